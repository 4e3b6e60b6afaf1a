// Choosing devices, moving buffers between them, and sharing a map among them.
#include "device/harness.h"
#include "device/kernels.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static shoal_device *devices[32];
static size_t device_count;

// Every suite here needs two devices, as any machine with two of the back ends has.
static void list_devices(void) {
    assert_ok(shoal_devices(NULL, devices, 32, &device_count));
    assert_in_range(device_count, 2, 32);
}

typedef struct Log {
    char text[1 << 16];
    int errors;
} Log;

static void keep_log(void *user, shoal_log_level level, const char *message) {
    Log *log = user;
    size_t used = strlen(log->text);
    snprintf(log->text + used, sizeof log->text - used, "%s\n", message);
    log->errors += level == SHOAL_LOG_ERROR;
}

static shoal_device *find(shoal_device_query query) {
    shoal_device *device;
    assert_ok(shoal_device_find(&query, &device));
    return device;
}

TEST(queries_by_name_index_type_and_limits) {
    list_devices();
    shoal_device *device;
    assert_ptr_equal(find((shoal_device_query){.features = SHOAL_FEATURE_COMPUTE}), devices[0]);
    for (size_t i = 0; i < device_count; i++) {
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        char name[32];
        snprintf(name, sizeof name, "%s:%u", shoal_backend_name(info->backend), info->index);
        assert_ptr_equal(find((shoal_device_query){.name = name}), devices[i]);
        device = find((shoal_device_query){.name = info->name + 1, .backend = info->backend});
        assert_string_equal(shoal_device_get_info(device)->name, info->name);
        bool cpu = info->type == SHOAL_DEVICE_CPU;
        device = find((shoal_device_query){.name = cpu ? "CPU" : "gpu"});
        assert_int_equal(shoal_device_get_info(device)->type == SHOAL_DEVICE_CPU, cpu);
        device = find((shoal_device_query){
            .max_binding = info->max_binding, .power = SHOAL_POWER_LOW, .turn = 7});
        assert_true(shoal_device_get_info(device)->max_binding >= info->max_binding);
        if (cpu && shoal_device_get_info(devices[0])->type == SHOAL_DEVICE_CPU) {
            assert_int_equal(info->processor, shoal_device_get_info(devices[0])->processor);
            assert_fails(shoal_device_find(&(shoal_device_query){.no_cpu = true}, &device),
                         SHOAL_ERROR_NO_DEVICE, "found no GPU");
        }
    }
    assert_fails(shoal_device_find(&(shoal_device_query){.name = "vulkan:31"}, &device),
                 SHOAL_ERROR_NO_DEVICE, "there is ");
    assert_fails(
        shoal_device_find(&(shoal_device_query){.max_workgroup_threads = 1 << 30}, &device),
        SHOAL_ERROR_NO_DEVICE, "threads in a workgroup");
}

static void *ask_default(void *result) {
    shoal_device_find(NULL, result);
    return NULL;
}

TEST(each_thread_has_its_own_current_device) {
    list_devices();
    shoal_device *theirs = NULL, *usual = find((shoal_device_query){0});
    shoal_device *other = devices[usual == devices[0]];
    pthread_t thread;
    assert_ok(shoal_device_use(other));
    assert_int_equal(pthread_create(&thread, NULL, ask_default, &theirs), 0);
    pthread_join(thread, NULL);
    assert_ptr_equal(theirs, usual);
    assert_ptr_equal(shoal_buffer_device(test_buffer(NULL, 4)), other);
}

TEST(a_launch_goes_to_its_buffers_and_a_buffer_follows_a_launch) {
    enum { N = 400001 };
    list_devices();
    Log *log = TEST_ARRAY(Log, 1);
    uint32_t *x = test_random_words(N), one[] = {1};
    shoal_buffer *y = test_buffer(NULL, N * 4), *fixed;
    shoal_kernel *kernel = test_kernel(AXPY, NULL);
    shoal_arg args[] = {SHOAL_IN(x, N), SHOAL_BUFFER(y), SHOAL_VALUE(1)};
    assert_ok(shoal_set_log(NULL, keep_log, log));
    for (size_t i = 0; i < device_count; i++) {
        shoal_ticket ticket;
        shoal_launch_options options = {.threads = {N}, .device = devices[i]};
        assert_ok(shoal_launch_with(kernel, &options, args, 3, sizeof *args));
        options = (shoal_launch_options){.threads = {N}, .ticket = &ticket};
        assert_ok(shoal_launch_with(kernel, &options, args, 3, sizeof *args));
        assert_true(ticket.device == devices[i] && shoal_buffer_device(y) == devices[i]);
    }
    assert_ok(shoal_buffer_create(
        one, 4, &(shoal_buffer_options){.device = devices[0], .fixed = true}, &fixed));
    assert_fails(shoal_launch_with(kernel,
                                   &(shoal_launch_options){.threads = {1}, .device = devices[1]},
                                   SHOAL_ARGS(SHOAL_BUFFER(fixed), args[1], args[2])),
                 SHOAL_ERROR_USAGE, "fixed to");
    assert_ok(shoal_set_log(NULL, NULL, NULL));
    assert_true(strstr(log->text, "moved a buffer of 1600004 bytes") &&
                strstr(log->text, "fixed to"));
    assert_int_equal(log->errors, 1);
    const uint32_t *result = test_read(y);
    for (size_t i = 0; i < N; i++)
        assert_int_equal(result[i], x[i] * 2 * (uint32_t)device_count);
    assert_ok(shoal_buffer_copy(fixed, 0, y, 8, 4, NULL));
    assert_int_equal(*(uint32_t *)test_read(fixed), result[2]);
    shoal_buffer_destroy(fixed);
}

TEST(a_kernel_gets_a_device_that_can_run_it) {
    static const char opencl[] = "kernel void twice(global uint *y) { y[get_global_id(0)] *= 2; }";
    list_devices();
    shoal_buffer *y;
    shoal_device *device, *vulkan = find((shoal_device_query){.backend = SHOAL_BACKEND_VULKAN});
    assert_ok(
        shoal_buffer_create(&(uint32_t){21}, 4, &(shoal_buffer_options){.device = vulkan}, &y));
    shoal_kernel *kernel = test_kernel(opencl, NULL);
    shoal_launch_options options = {.threads = {1}};
    assert_ok(shoal_prepare(kernel, &options, SHOAL_ARGS(SHOAL_BUFFER(y)), &device));
    assert_int_equal(shoal_device_get_info(device)->backend, SHOAL_BACKEND_OPENCL);
    assert_ptr_equal(shoal_buffer_device(y), vulkan);
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(y))));
    assert_int_equal(*(uint32_t *)test_read(y), 42);
    options.device = vulkan;
    assert_fails(shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_BUFFER(y))),
                 SHOAL_ERROR_UNSUPPORTED, "lacks OpenCL C");
    shoal_buffer_destroy(y);
}

TEST(a_map_on_all_devices_gives_the_result_of_one) {
    enum { N = 1000003 };
    list_devices();
    uint32_t *x = test_random_words(N), *y = test_random_words(N);
    shoal_launch_options options = {.devices = devices, .device_count = device_count};
    static const uint64_t threads[] = {N, N - 1000, 5, 0};
    for (size_t n = 0; n < sizeof threads / sizeof *threads; n++) {
        options.threads[0] = threads[n];
        assert_ok(shoal_launch_with(test_kernel(AXPY, NULL), &options,
                                    SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(y, N), SHOAL_VALUE(3))));
        for (size_t i = 0; i < N; i++)
            assert_int_equal(y[i], i < threads[n] ? x[i] * 3 : 0);
    }
    options.threads[0] = N;
    assert_ok(shoal_launch_with(test_kernel(REVERSE, NULL), &options,
                                SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(y, N))));
    for (size_t i = 0; i < N; i++)
        assert_int_equal(y[i], x[N - 1 - i]);
    static const char scatter[] = WRITE(0, y, "array<u32>") MAIN("64", "y[i / 2] = 1;");
    assert_fails(
        shoal_launch_with(test_kernel(scatter, NULL), &options, SHOAL_ARGS(SHOAL_OUT(y, N))),
        SHOAL_ERROR_UNSUPPORTED, "not a map");
    assert_int_equal(y[0], x[N - 1]);
}

TEST(objects_of_two_contexts_do_not_mix) {
    shoal_context *context;
    shoal_kernel *kernel;
    assert_ok(shoal_context_create(&(shoal_context_options){.checked = true}, &context));
    assert_ok(shoal_kernel_create(CHURN, &(shoal_kernel_options){.context = context}, &kernel));
    assert_fails(
        shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(test_buffer(NULL, 4)), SHOAL_VALUE(1))),
        SHOAL_ERROR_USAGE, "different contexts");
    assert_fails(shoal_launch(kernel, 2, SHOAL_ARGS(SHOAL_OUT(&(uint32_t){0}, 1), SHOAL_VALUE(1))),
                 SHOAL_ERROR_FAULT, "y[1]");
    shoal_kernel_destroy(kernel);
    shoal_context_destroy(context);
}

SUITE(CASE(queries_by_name_index_type_and_limits), CASE(each_thread_has_its_own_current_device),
      CASE(a_launch_goes_to_its_buffers_and_a_buffer_follows_a_launch),
      CASE(a_kernel_gets_a_device_that_can_run_it),
      CASE(a_map_on_all_devices_gives_the_result_of_one), CASE(objects_of_two_contexts_do_not_mix))
