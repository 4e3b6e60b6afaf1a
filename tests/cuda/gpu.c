// CUDA C++, and life beside other CUDA code, on a real GPU. Without one the program is skipped.
#include "backend/cuda/api.h"
#include "cuda/source.h"
#include "miscompiles/native.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static CudaFunctions cu;

TEST(threads_are_exact) {
    enum { WIDTH = 1009, HEIGHT = 6 };
    uint32_t *out = TEST_ARRAY(uint32_t, WIDTH * HEIGHT);
    assert_ok(shoal_launch_with(cuda_kernel("number"),
                                &(shoal_launch_options){.threads = {WIDTH, HEIGHT}},
                                SHOAL_ARGS(SHOAL_OUT(out, WIDTH * HEIGHT), SHOAL_VALUE(0))));
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        assert_int_equal(out[i], i / WIDTH * 1000 + i % WIDTH);
}

TEST(a_load_from_either_of_two_arrays_sees_a_store) {
    check_either_array("__global__ void k(const int *__restrict__ fixed, int *__restrict__ "
                       "data)" EITHER_ARRAY_BODY);
}

TEST(a_value_that_equals_a_constant_has_its_complement) {
    check_complement("__global__ void k(int *data)" COMPLEMENT_BODY);
}

TEST(the_least_integer_is_its_own_negative) {
    check_signs("__global__ void k(int *data)" SIGNS_BODY);
}

TEST(a_counter_may_wrap) {
    check_wrapping("__global__ void k(unsigned *data)" WRAPPING_BODY);
}

TEST(a_comparison_fails_for_nan) {
    check_nan("__global__ void k(float *data)" NAN_BODY);
}

TEST(extremes_keep_a_negation) {
    check_negations("__global__ void k(int *data)" NEGATIONS_BODY);
}

TEST(a_template_takes_structs_and_small_values) {
    struct {
        float position[3];
        int32_t cells[2][3];
        bool alive;
    } body = {.cells[1][2] = 100};
    struct {
        unsigned low : 3, high : 5;
    } flags = {1, 20};
    const float in[2][4] = {{0, 0, 0, 1}, {0, 0, 0, 2}};
    double out[2];
    assert_ok(
        shoal_launch(cuda_kernel("move<double>"), 2,
                     SHOAL_ARGS(SHOAL_OUT(out, 2), SHOAL_IN(in, 2), SHOAL_VALUES(&body, 1),
                                SHOAL_VALUE(-1), SHOAL_VALUES(&flags, 1), SHOAL_IN_BYTES("", 0))));
    assert_true(out[0] == 119 && out[1] == 118);
}

TEST(constant_memory_has_what_each_launch_gives_or_its_initial_value) {
    shoal_kernel *filter = test_kernel(cuda_constants, &(shoal_kernel_options){.entry = "filter"});
    float out[3];
    const float weights[] = {1, 2, 3}, others[] = {4, 5, 6};
    const int32_t steps[4] = {0};
    shoal_buffer *on_device = test_buffer(others, sizeof others);
    for (int round = 0; round < 2; round++) {
        assert_ok(shoal_launch(filter, 3, SHOAL_ARGS(SHOAL_OUT(out, 3), SHOAL_IN(weights, 3))));
        assert_memory_equal(out, ((float[]){101, 112, 1123}), sizeof out);
        assert_ok(shoal_launch(filter, 3,
                               SHOAL_ARGS(SHOAL_OUT(out, 3), SHOAL_BUFFER(on_device),
                                          SHOAL_NAMED("offset", SHOAL_VALUE(round)),
                                          SHOAL_NAMED("slope", SHOAL_VALUE(2)),
                                          SHOAL_NAMED("flag", SHOAL_VALUE(1)),
                                          SHOAL_NAMED("steps", SHOAL_IN(steps, 4)))));
        assert_memory_equal(out, ((float[]){10 + round, 12 + round, 1014 + round}), sizeof out);
    }

    shoal_sequence *sequence;
    assert_ok(shoal_sequence_create(&(shoal_sequence_options){.device = test_device}, &sequence));
    for (int pass = 0; pass < 6; pass++)
        assert_ok(shoal_sequence_add(
            sequence, NULL, filter, &(shoal_launch_options){.threads = {3}},
            SHOAL_ARGS(SHOAL_PIPE("out"), SHOAL_VALUES(pass < 5 ? weights : others, 3))));
    for (int run = 0; run < 3; run++) {
        assert_ok(
            shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("out", SHOAL_OUT(out, 3)))));
        assert_memory_equal(out, ((float[]){104, 115, 1126}), sizeof out);
    }
    shoal_sequence_destroy(sequence);
}

TEST(dynamic_shared_memory_may_pass_48_kib) {
    int32_t data[] = {1, 2, 3, 4};
    shoal_launch_options launch = {.groups = {1}, .local_size = {4}, .shared_memory = 60 << 10};
    assert_ok(shoal_launch_with(cuda_kernel("reverse"), &launch,
                                SHOAL_ARGS(SHOAL_INOUT(data, 4), SHOAL_VALUE(15 << 10))));
    assert_memory_equal(data, ((int32_t[]){4, 3, 2, 1}), sizeof data);
}

TEST(the_users_memory_and_stream_work_with_shoals) {
    enum { COUNT = 1 << 24, SIZE = 4 * COUNT };
    shoal_native_device native = {sizeof native};
    assert_ok(shoal_device_get_native(test_device, &native));
    CudaContext current;
    cu.CtxGetCurrent(&current);
    assert_null(current);
    assert_int_equal(cu.CtxPushCurrent(native.device), 0);
    CudaAddress address;
    CudaStream stream;
    assert_int_equal(cu.MemAlloc(&address, SIZE), 0);
    assert_int_equal(cu.StreamCreate(&stream, CUDA_STREAM_NON_BLOCKING), 0);

    shoal_buffer *wrapped, *own = test_buffer(NULL, SIZE);
    shoal_buffer_options options = {.device = test_device};
    assert_fails(shoal_buffer_wrap(address, SIZE + 4, &options, &wrapped), SHOAL_ERROR_USAGE,
                 "ends");
    assert_fails(shoal_buffer_wrap((uintptr_t)&options, 4, &options, &wrapped), SHOAL_ERROR_USAGE,
                 "reach");
    assert_ok(shoal_buffer_wrap(address, SIZE, &options, &wrapped));
    shoal_kernel *kernel = test_kernel(
        "__global__ void k(unsigned *data) { data[blockIdx.x * blockDim.x + threadIdx.x] += 1; }",
        NULL);
    uint64_t handle, offset;
    assert_ok(shoal_buffer_get_native(own, &handle, &offset));
    assert_ok(shoal_launch(kernel, COUNT, SHOAL_ARGS(SHOAL_BUFFER(wrapped))));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));

    for (unsigned value = 0; value <= 50; value++)
        assert_int_equal(cu.MemsetD32Async(address, value, COUNT, stream), 0);
    assert_ok(shoal_device_after_stream(test_device, stream));
    for (int i = 0; i < 50; i++)
        assert_ok(shoal_launch(kernel, COUNT, SHOAL_ARGS(SHOAL_BUFFER(wrapped))));
    assert_ok(shoal_device_before_stream(test_device, stream));
    assert_int_equal(cu.MemcpyAsync(handle + offset, address, SIZE, stream), 0);
    assert_ok(shoal_device_after_stream(test_device, stream));
    const uint32_t *words = test_read(own);
    for (uint32_t i = 0; i < COUNT; i += 4099)
        assert_int_equal(words[i], 100);

    // Launches in two of the user's streams and in Shoal's own take effect in the order given.
    for (unsigned value = 0; value <= 50; value++)
        assert_int_equal(cu.MemsetD32Async(address, value, COUNT, stream), 0);
    void *streams[] = {stream, stream, (void *)1, (void *)1, NULL};
    for (int i = 0; i < 51; i++) {
        shoal_launch_options in_stream = {.threads = {COUNT}, .stream = streams[i % 5]};
        assert_ok(shoal_launch_with(kernel, &in_stream, SHOAL_ARGS(SHOAL_BUFFER(wrapped))));
    }
    words = test_read(wrapped);
    for (uint32_t i = 0; i < COUNT; i += 4099)
        assert_int_equal(words[i], 101);

    shoal_buffer_destroy(wrapped);
    cu.StreamDestroy(stream);
    assert_int_equal(cu.MemFree(address), 0);
    assert_int_equal(cu.CtxPopCurrent(&current), 0);
    assert_ptr_equal(current, native.device);
}

// It ends CUDA in the process, so it comes last.
TEST(a_wild_store_loses_the_device) {
    shoal_kernel *kernel = test_kernel("__global__ void k() { *(volatile int *)16 = 1; }", NULL);
    shoal_ticket ticket;
    shoal_status status = shoal_launch_with(
        kernel, &(shoal_launch_options){.threads = {1}, .ticket = &ticket}, SHOAL_NO_ARGS);
    for (double end = shoal_clock() + 10;
         (!status || status == SHOAL_ERROR_TIMEOUT) && shoal_clock() < end;)
        status = shoal_wait(&ticket, 0);
    assert_fails(status, SHOAL_ERROR_DEVICE_LOST, "illegal memory access");
    test_device = NULL;
}

int main(int argc, char **argv) {
    static const struct CMUnitTest tests[] = {
        SOURCE_CASES,
        CASE(threads_are_exact),
        CASE(extremes_keep_a_negation),
        CASE(a_counter_may_wrap),
        CASE(a_comparison_fails_for_nan),
        CASE(the_least_integer_is_its_own_negative),
        CASE(a_value_that_equals_a_constant_has_its_complement),
        CASE(a_load_from_either_of_two_arrays_sees_a_store),
        CASE(a_template_takes_structs_and_small_values),
        CASE(constant_memory_has_what_each_launch_gives_or_its_initial_value),
        CASE(dynamic_shared_memory_may_pass_48_kib),
        CASE(the_users_memory_and_stream_work_with_shoals),
        CASE(a_wild_store_loses_the_device)};
    const char *problem = shoal_backend_problem(NULL, SHOAL_BACKEND_CUDA);
    if (problem) {
        printf("[  SKIPPED ] %s\n", problem);
        return 77;
    }
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
#define LOAD(name, suffix, ...) *(void **)&cu.name = dlsym(library, "cu" #name #suffix);
    CUDA_FUNCTIONS(LOAD)
    setenv("SHOAL_TEST_DEVICE", "cuda", true);
    return run_on_every_device(tests, sizeof tests / sizeof *tests, argc, argv);
}
