// What the WebGPU back end must do for itself, where the other back ends' drivers do it.
#include "device/harness.h"

#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#endif

#define SCALE \
    "@group(0) @binding(0) var<storage> from_: array<u32>;\n" \
    "@group(0) @binding(1) var<storage, read_write> to: array<u32>;\n" \
    "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {\n" \
    "    to[id.x] = 3 * from_[id.x];\n" \
    "}"

// WebGPU itself moves only whole words, between different buffers, and fills only with zeros.
TEST(any_bytes_can_be_written_copied_filled_and_read) {
    enum { SIZE = 1500, ROUNDS = 300 };
    uint8_t *expected[] = {test_array(SIZE, 1), test_array(SIZE, 1)}, *part = test_array(SIZE, 1);
    shoal_buffer *buffers[] = {test_buffer(NULL, SIZE), test_buffer(NULL, SIZE)};
    const uint8_t *noise = (const uint8_t *)test_random_words(SIZE);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t to = test_random() % 2, from = test_random() % 2, step = round % 5 ? 1 : 4;
        size_t size = 1 + test_random() % (round % 2 ? 9 : SIZE / 2);
        size_t at = test_random() % (SIZE - size) / step * step;
        size_t source = test_random() % (SIZE - size) / step * step;
        uint32_t pattern = test_random();
        if (round % 3 == 0) {
            assert_ok(shoal_buffer_write(buffers[to], at, noise + source, size, NULL));
            memcpy(expected[to] + at, noise + source, size);
        } else if (round % 3 == 1) {
            assert_ok(shoal_buffer_copy(buffers[to], at, buffers[from], source, size, NULL));
            memmove(expected[to] + at, expected[from] + source, size);
        } else {
            assert_ok(shoal_buffer_fill(buffers[to], at, pattern, size, NULL));
            for (size_t i = 0; i < size; i++)
                expected[to][at + i] = (uint8_t)(pattern >> i % 4 * 8);
        }
        assert_ok(shoal_buffer_read(buffers[from], source, part, size, NULL));
        assert_memory_equal(part, expected[from] + source, size);
    }
    for (int i = 0; i < 2; i++)
        assert_memory_equal(test_read(buffers[i]), expected[i], SIZE);
}

TEST(long_moves_go_in_parts) {
    enum { WORDS = 5 << 20, SIZE = 4 * WORDS, HALF = SIZE / 2 };
    uint8_t *expected = (uint8_t *)test_random_words(WORDS);
    shoal_buffer *buffer = test_buffer(expected, SIZE);
    assert_ok(shoal_buffer_copy(buffer, HALF + 1, buffer, 2, HALF - 2, NULL));
    memmove(expected + HALF + 1, expected + 2, HALF - 2);
    assert_ok(shoal_buffer_fill(buffer, 4, 0x5a5a5a5a, HALF - 8, NULL));
    memset(expected + 4, 0x5a, HALF - 8);
    assert_int_equal(memcmp(test_read(buffer), expected, SIZE), 0);
}

TEST(a_kernel_reads_one_part_of_a_buffer_and_writes_another) {
    enum { COUNT = 256, SIZE = 4 * COUNT };
    uint32_t *words = test_random_words(2 * (size_t)COUNT);
    shoal_buffer *buffer = test_buffer(words, 2 * (uint64_t)SIZE);
    assert_ok(
        shoal_launch(test_kernel(SCALE, NULL), COUNT,
                     SHOAL_ARGS(SHOAL_RANGE(buffer, SIZE, SIZE), SHOAL_RANGE(buffer, 0, SIZE))));
    const uint32_t *result = test_read(buffer);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(result[i], 3 * words[COUNT + i]);
}

// The second launch's input has still to come from the device when that launch is queued.
TEST(a_pinned_array_goes_from_one_asynchronous_launch_to_the_next) {
    enum { COUNT = 100, LAUNCHES = 4 };
    uint32_t *arrays;
    assert_ok(shoal_host_alloc(NULL, sizeof *arrays * COUNT * (LAUNCHES + 1), (void **)&arrays));
    arrays[7] = 1;
    shoal_launch_options options = {.threads = {COUNT}, .asynchronous = true};
    for (size_t i = 0; i < LAUNCHES; i++)
        assert_ok(shoal_launch_with(test_kernel(SCALE, NULL), &options,
                                    SHOAL_ARGS(SHOAL_IN(arrays + i * COUNT, COUNT),
                                               SHOAL_OUT(arrays + (i + 1) * COUNT, COUNT))));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    assert_int_equal(arrays[LAUNCHES * COUNT + 7], 81);
    shoal_host_free(NULL, arrays);
}

// The last workgroup to finish adds up what the others left, which needs a fence between them.
static const char last_one_sums[] =
    "#version 450\n"
    "layout(local_size_x = 1) in;\n"
    "layout(binding = 0) coherent buffer Data { uint finished, total, parts[]; };\n"
    "void main() {\n"
    "    parts[gl_WorkGroupID.x] = gl_WorkGroupID.x;\n"
    "    memoryBarrierBuffer();\n"
    "    if (atomicAdd(finished, 1) == 3) total = parts[0] + parts[1] + parts[2] + parts[3];\n"
    "}";

TEST(what_webgpu_lacks_is_refused_and_goes_to_another_device) {
    shoal_kernel *kernel = test_kernel(last_one_sums, NULL);
    shoal_buffer *data = test_buffer(NULL, 6 * sizeof(uint32_t));
    assert_fails(shoal_launch(kernel, 4, SHOAL_ARGS(SHOAL_BUFFER(data))), SHOAL_ERROR_UNSUPPORTED,
                 "line 6 needs a memory fence");
    assert_ok(shoal_device_use(NULL));
    assert_ok(shoal_launch(kernel, 4, SHOAL_ARGS(SHOAL_BUFFER(data))));
    assert_int_equal(((uint32_t *)test_read(data))[1], 6);
}

TEST(a_subgroup_operation_on_wide_integers_is_refused) {
    if (!test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_SUBGROUPS))
        skip();
    shoal_kernel *kernel = test_kernel(
        "enable subgroups; @group(0) @binding(0) var<storage, read_write> x: array<u64>;\n"
        "@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {\n"
        "  x[i] = subgroupAdd(x[i]); }",
        NULL);
    uint64_t x[4] = {0};
    assert_fails(shoal_launch(kernel, 4, SHOAL_ARGS(SHOAL_INOUT(x, 4))), SHOAL_ERROR_UNSUPPORTED,
                 "line 3 needs a subgroup operation on 64-bit integers");
}

TEST(it_comes_after_the_processors_other_back_ends) {
#ifdef __EMSCRIPTEN__ // which has no others
    skip();
#endif
    enum { MOST = 32 };
    shoal_device *devices[MOST];
    size_t count;
    assert_ok(shoal_devices(NULL, devices, MOST, &count));
    bool seen = false;
    for (size_t i = 0; i < count && i < MOST; i++) {
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        assert_false(seen && info->processor == test_info()->processor &&
                     info->features & SHOAL_FEATURE_COMPUTE);
        seen |= devices[i] == test_device;
    }
    assert_true(seen);
}

#ifdef __linux__
static int destroy_if_wgpu(struct dl_phdr_info *info, size_t size, void *device) {
    (void)size;
    if (!strstr(info->dlpi_name, "libwgpu_native"))
        return 0;
    void *library = dlopen(info->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    ((void (*)(void *))dlsym(library, "wgpuDeviceDestroy"))(device);
    dlclose(library);
    return 1;
}
#endif

// wgpu calls it an invalid use of the device, as it does a kernel that it cannot compile.
TEST(a_device_that_is_lost_is_not_taken_for_a_bad_kernel) {
#ifdef __linux__
    shoal_context *context;
    shoal_kernel *kernel;
    shoal_launch_options options = {.threads = {1}};
    shoal_native_device native = {sizeof native};
    uint32_t from = 1, to = 0;
    assert_ok(shoal_context_create(NULL, &context));
    assert_ok(shoal_device_find(&(shoal_device_query){.context = context, .name = "webgpu"},
                                &options.device));
    assert_ok(shoal_device_get_native(options.device, &native));
    assert_true(dl_iterate_phdr(destroy_if_wgpu, native.device));
    assert_ok(shoal_kernel_create(SCALE, &(shoal_kernel_options){.context = context}, &kernel));
    assert_fails(
        shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_IN(&from, 1), SHOAL_OUT(&to, 1))),
        SHOAL_ERROR_DEVICE_LOST, "was lost");
    shoal_kernel_destroy(kernel);
    shoal_context_destroy(context);
#else
    skip();
#endif
}

static int run_on_webgpu(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    enum { NO_DEVICE_STATUS = 77 };
    shoal_device *device;
    const char *only = getenv("SHOAL_TEST_DEVICE");
    if ((only && strncmp(only, "webgpu", strlen("webgpu")) != 0) ||
        shoal_device_find(&(shoal_device_query){.name = "webgpu"}, &device))
        return NO_DEVICE_STATUS;
    setenv("SHOAL_TEST_DEVICE", "webgpu", 0);
    return run_on_every_device(tests, count, argc, argv);
}

SUITE_OF(run_on_webgpu, CASE(any_bytes_can_be_written_copied_filled_and_read),
         CASE(long_moves_go_in_parts), CASE(a_kernel_reads_one_part_of_a_buffer_and_writes_another),
         CASE(a_pinned_array_goes_from_one_asynchronous_launch_to_the_next),
         CASE(what_webgpu_lacks_is_refused_and_goes_to_another_device),
         CASE(a_subgroup_operation_on_wide_integers_is_refused),
         CASE(it_comes_after_the_processors_other_back_ends),
         CASE(a_device_that_is_lost_is_not_taken_for_a_bad_kernel))
