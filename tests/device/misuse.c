// NULL and absurd arguments to every public function.
#include "device/harness.h"
#include "device/kernels.h"

#include <math.h>

#define assert_refused(call) assert_fails(call, SHOAL_ERROR_USAGE, "")

static const size_t bad_size = 3; // as an option struct

TEST(contexts_and_devices) {
    shoal_context *context;
    shoal_device *device;
    size_t count;
    assert_refused(shoal_context_create(NULL, NULL));
    assert_refused(shoal_context_create((const void *)&bad_size, &context));
    assert_refused(shoal_devices(NULL, NULL, 4, &count));
    assert_refused(shoal_devices(NULL, &device, 1, NULL));
    assert_refused(shoal_device_find(NULL, NULL));
    assert_refused(shoal_device_find(&(shoal_device_query){.backend = 99}, &device));
    assert_refused(shoal_device_find(&(shoal_device_query){.size = SIZE_MAX}, &device));
    struct {
        shoal_device_query query;
        uint64_t newer;
    } future = {{.size = sizeof future}, 1};
    assert_fails(shoal_device_find(&future.query, &device), SHOAL_ERROR_UNSUPPORTED, "newer");
    assert_null(shoal_device_get_info(NULL));
    assert_refused(shoal_device_set_memory(NULL, NULL));
    assert_refused(shoal_device_get_memory(test_device, NULL));
    assert_refused(shoal_device_get_native(NULL, &(shoal_native_device){0}));
    assert_refused(shoal_device_get_native(test_device, NULL));
    assert_refused(shoal_device_after_stream(NULL, NULL));
    assert_refused(shoal_device_before_stream(NULL, NULL));
    assert_refused(shoal_wait(NULL, 0));
    assert_refused(shoal_wait(&(shoal_ticket){test_device, UINT64_MAX}, 0));
    assert_refused(shoal_finish(test_device, NAN));
    assert_ok(shoal_wait(&(shoal_ticket){0}, 0));
    assert_ok(shoal_finish(NULL, INFINITY));
    assert_non_null(shoal_backend_problem(NULL, 99));
    assert_string_equal(shoal_status_name(-1), "unknown");
    assert_string_equal(shoal_backend_name(99), "unknown");
    assert_string_equal(shoal_language_name(99), "unknown");
    assert_null(shoal_feature_name(3));
    assert_int_equal(shoal_type_size(99), 0);

    shoal_native_device native = {0};
    assert_ok(shoal_device_get_native(test_device, &native));
    assert_int_equal(native.device == NULL, test_info()->backend == SHOAL_BACKEND_HOST);
}

TEST(kernels) {
    shoal_kernel *kernel, *good = test_kernel(ADD, NULL);
    const void *code;
    size_t size;
    assert_refused(shoal_kernel_create(NULL, NULL, &kernel));
    assert_refused(shoal_kernel_create(ADD, NULL, NULL));
    assert_refused(shoal_kernel_from_file(NULL, NULL, &kernel));
    assert_refused(shoal_kernel_create(ADD, &(shoal_kernel_options){.language = 99}, &kernel));
    assert_refused(shoal_kernel_create(ADD, &(shoal_kernel_options){.macro_count = 1}, &kernel));
    assert_refused(shoal_kernel_create(ADD, &(shoal_kernel_options){.constant_count = 1}, &kernel));
    assert_fails(shoal_kernel_from_bytes(ADD, SIZE_MAX, NULL, &kernel), SHOAL_ERROR_LIMIT,
                 "256 MiB");
    assert_fails(shoal_kernel_create("", NULL, &kernel), SHOAL_ERROR_COMPILE, "cannot tell");
    assert_refused(shoal_kernel_save(NULL, "x"));
    assert_refused(shoal_kernel_save(good, NULL));
    assert_fails(shoal_kernel_save(good, test_path("no/such/folder")), SHOAL_ERROR_FILE, "no/such");
    assert_refused(shoal_kernel_get_code(NULL, SHOAL_LANGUAGE_SPIRV, &code, &size));
    assert_refused(shoal_kernel_get_code(good, 99, &code, &size));
    assert_refused(shoal_kernel_get_code(good, SHOAL_LANGUAGE_SPIRV, NULL, &size));
    assert_fails(shoal_kernel_get_code(good, SHOAL_LANGUAGE_AUTO, &code, &size),
                 SHOAL_ERROR_UNSUPPORTED, "name a language");
    assert_refused(shoal_kernel_explain(good, NULL));
    assert_refused(shoal_kernel_find_param(good, NULL, NULL, NULL));
    assert_refused(shoal_kernel_check_struct(NULL, NULL, 0, NULL, 0));
    assert_refused(shoal_kernel_build(NULL, NULL, &kernel));
    assert_refused(shoal_map(NULL, 1, SHOAL_NO_ARGS));
    assert_null(shoal_kernel_get_info(NULL));
    shoal_kernel_destroy(NULL);
}

TEST(launches) {
    shoal_kernel *kernel = test_kernel(CHURN, NULL);
    uint32_t y = 7;
    shoal_arg out = SHOAL_OUT(&y, 1), one = SHOAL_VALUE(1);
    assert_refused(shoal_run(NULL, 1, SHOAL_NO_ARGS));
    assert_refused(shoal_launch(NULL, 1, SHOAL_NO_ARGS));
    assert_refused(shoal_prepare(NULL, NULL, SHOAL_NO_ARGS, NULL));
    assert_refused(shoal_launch(kernel, 1, NULL, 2, sizeof out));
    assert_refused(shoal_launch(kernel, 1, &out, SIZE_MAX, sizeof out));
    assert_refused(shoal_launch(kernel, 1, &out, 1, 4));
    assert_refused(shoal_launch_with(kernel, (const void *)&bad_size, SHOAL_ARGS(out, one)));
    const shoal_arg arrays[] = {
        SHOAL_OUT((uint32_t *)NULL, 1),
        SHOAL_OUT(&y, UINT64_MAX),
        SHOAL_BUFFER(NULL),
        SHOAL_RANGE(test_buffer(NULL, 8), UINT64_MAX - 3, 8),
        SHOAL_PIPE("p"),
        shoal_make_arg(99, SHOAL_TYPE_U32, &y, 1, 4),
        shoal_make_arg(SHOAL_ARG_OUT, 99, &y, 1, 4),
        shoal_make_arg(SHOAL_ARG_OUT, SHOAL_TYPE_U32, &y, 1, 0),
    };
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        assert_refused(shoal_launch(kernel, 1, SHOAL_ARGS(arrays[i], one)));
    assert_refused(shoal_launch(kernel, 1, SHOAL_ARGS(out, SHOAL_VALUES((uint32_t *)NULL, 1))));
    assert_refused(shoal_launch(kernel, 1, SHOAL_ARGS(out, SHOAL_IN((uint32_t *)NULL, 1))));
    const shoal_launch_options options[] = {
        {.threads = {1}, .groups = {1}},
        {.threads = {1, 1}, .dimensions = 1},
        {.threads = {1}, .dimensions = 9},
        {.threads = {1}, .device_count = 1},
        {.threads = {1}, .devices = (shoal_device *[]){NULL}, .device_count = 1},
    };
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        assert_refused(shoal_launch_with(kernel, &options[i], SHOAL_ARGS(out, one)));
    const shoal_launch_options too_large[] = {
        {.threads = {UINT64_MAX}},
        {.groups = {UINT32_MAX, UINT32_MAX, UINT32_MAX}},
        {.threads = {1 << 20, 1 << 20, 1 << 20, 1 << 20}},
        {.threads = {1}, .local_size = {UINT32_MAX, UINT32_MAX, 2}},
    };
    for (size_t i = 0; i < sizeof too_large / sizeof *too_large; i++)
        assert_fails(shoal_launch_with(kernel, &too_large[i], SHOAL_ARGS(out, one)),
                     SHOAL_ERROR_LIMIT, "");
    assert_int_equal(y, 7);
}

TEST(buffers_and_textures) {
    shoal_buffer *buffer, *good = test_buffer(NULL, 8);
    shoal_texture *texture;
    uint64_t word = 0;
    void *array;
    assert_refused(shoal_buffer_create(NULL, 4, NULL, NULL));
    assert_refused(shoal_buffer_create(NULL, 4, &(shoal_buffer_options){.type = 99}, &buffer));
    assert_fails(shoal_buffer_create(NULL, UINT64_MAX, NULL, &buffer), SHOAL_ERROR_OUT_OF_MEMORY,
                 "");
    assert_refused(shoal_buffer_wrap(0, 4, NULL, &buffer));
    assert_refused(shoal_buffer_write(NULL, 0, &word, 4, NULL));
    assert_refused(shoal_buffer_write(good, 0, NULL, 4, NULL));
    assert_refused(shoal_buffer_read(good, 5, &word, 4, NULL));
    assert_refused(shoal_buffer_read(good, UINT64_MAX, &word, 2, NULL));
    assert_refused(shoal_buffer_fill(good, 1, 0, UINT64_MAX, NULL));
    assert_refused(shoal_buffer_copy(good, 0, NULL, 0, 4, NULL));
    assert_refused(shoal_buffer_copy(NULL, 0, good, 0, 4, NULL));
    assert_refused(shoal_buffer_copy(good, 0, good, 6, 4, NULL));
    assert_refused(shoal_buffer_get_native(good, NULL, &word));
    assert_ok(shoal_buffer_read(good, 8, NULL, 0, NULL));
    assert_true(shoal_buffer_size(NULL) == 0 && !shoal_buffer_device(NULL));
    assert_refused(shoal_host_alloc(NULL, 4, NULL));
    assert_fails(shoal_host_alloc(NULL, UINT64_MAX, &array), SHOAL_ERROR_OUT_OF_MEMORY, "");
    shoal_host_free(NULL, NULL);
    shoal_host_free(NULL, &word);
    shoal_buffer_destroy(NULL);

    const shoal_texture_options shapes[] = {
        {0},
        {.width = 1, .depth = 1},
        {.width = 1, .channels = 5},
        {.width = 1, .type = SHOAL_TYPE_F64},
        {.width = 1, .sampling = SHOAL_SAMPLE_REPEAT | SHOAL_SAMPLE_MIRROR},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_refused(shoal_texture_create(NULL, &shapes[i], &texture));
    shoal_texture_options huge = {.width = UINT32_MAX, .height = UINT32_MAX, .depth = UINT32_MAX};
    assert_fails(shoal_texture_create(NULL, &huge, &texture), SHOAL_ERROR_LIMIT, "2^31");
    assert_refused(shoal_texture_read(NULL, NULL, &word, NULL));
    assert_ok(
        shoal_texture_create(NULL, &(shoal_texture_options){.width = 2, .height = 2}, &texture));
    assert_refused(shoal_texture_write(texture, NULL, NULL, NULL));
    assert_refused(shoal_texture_write(texture, &(shoal_region){.row_pitch = 1}, &word, NULL));
    assert_refused(
        shoal_texture_write(texture, &(shoal_region){.row_pitch = UINT64_MAX}, &word, NULL));
    shoal_texture_destroy(texture);
    shoal_texture_destroy(NULL);
}

TEST(sequences) {
    shoal_sequence *sequence = test_sequence();
    shoal_buffer *buffer;
    double seconds;
    assert_refused(shoal_sequence_create(NULL, NULL));
    assert_refused(shoal_sequence_add(NULL, NULL, NULL, NULL, SHOAL_NO_ARGS));
    assert_refused(shoal_sequence_add(sequence, NULL, NULL, NULL, SHOAL_NO_ARGS));
    assert_refused(shoal_sequence_run(NULL, NULL, SHOAL_NO_ARGS));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    assert_fails(shoal_sequence_repeat(sequence, NULL), SHOAL_ERROR_ARGUMENT, "no pass");
    shoal_launch_options one = {.threads = {1}};
    assert_refused(shoal_sequence_add(sequence, "p", test_kernel(CHURN, NULL), &one,
                                      SHOAL_ARGS(SHOAL_PIPE(NULL), SHOAL_VALUE(1))));
    assert_ok(shoal_sequence_add(sequence, "p", test_kernel(CHURN, NULL), &one,
                                 SHOAL_ARGS(SHOAL_PIPE("y"), SHOAL_VALUE(1))));
    assert_refused(
        shoal_sequence_add(sequence, "p", test_kernel(CHURN, NULL), &one, SHOAL_NO_ARGS));
    assert_refused(shoal_sequence_threads_from(sequence, "p", NULL));
    assert_refused(
        shoal_sequence_repeat(sequence, &(shoal_repeat_options){.swap_count = SIZE_MAX - 1}));
    assert_refused(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_VALUE(1))));
    assert_refused(shoal_sequence_buffer(sequence, "y", &buffer));
    assert_refused(shoal_sequence_buffer(sequence, "y", NULL));
    assert_refused(shoal_sequence_seconds(NULL, "p", &seconds));
    shoal_sequence_destroy(NULL);
}

DEVICE_SUITE(CASE(contexts_and_devices), CASE(kernels), CASE(launches), CASE(buffers_and_textures),
             CASE(sequences))
