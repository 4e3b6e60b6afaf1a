// The OpenCL back end behind a shim of the loader.
#include "device/kernels.h"
#include "shim/workload.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

const char backend_name[] = "opencl";

static const char source[] =
    "typedef uint word;\n"
    "kernel void advance(global const word *before, global word *after, word gain) {\n"
    "    after[get_global_id(0)] = before[get_global_id(0)] + gain + get_global_id(0);\n"
    "}\n";
static const char image_source[] =
    "kernel void paint(read_only image2d_t in, sampler_t how, write_only image2d_t out) {\n"
    "    write_imagef(out, (int2)0, 2 * read_imagef(in, how, (int2)0));\n"
    "}\n";

static shoal_status paint(shoal_context *context, shoal_device *device) {
    float texel[] = {1, 2, 3};
    shoal_kernel *kernel = NULL;
    shoal_texture *in = NULL, *out = NULL;
    shoal_texture_options options = {sizeof options, context, device, 1, 1, .channels = 3};
    shoal_status status =
        shoal_kernel_create(image_source, &(shoal_kernel_options){.context = context}, &kernel);
    if (!status && !(status = shoal_texture_create(texel, &options, &in)))
        status = shoal_texture_create(NULL, &options, &out);
    if (!status)
        status = shoal_launch(kernel, 1,
                              SHOAL_ARGS(SHOAL_TEXTURE(in), SHOAL_SAMPLER(0), SHOAL_TEXTURE(out)));
    if (!status && !(status = shoal_texture_read(out, NULL, texel, NULL)))
        assert_true(texel[2] == 6);
    shoal_texture_destroy(in);
    shoal_texture_destroy(out);
    shoal_kernel_destroy(kernel);
    return status;
}

TEST(it_works_on_shared_memory_and_from_cached_binaries) {
    check_workload("", test_path("cache"));
    assert_int_equal(shim_calls("EnqueueWriteBuffer"), 0);
    check_workload("", test_path("cache"));
    assert_int_equal(shim_calls("CreateProgramWithSource"), 0);
    check_threads("");
}

TEST(it_works_where_the_device_has_its_own_memory) {
    check_workload("pocl ", "");
    assert_true(shim_calls("EnqueueWriteBuffer") > 0);
    check_threads("pocl ");
}

TEST(a_kernel_is_not_packed_past_what_its_registers_allow) {
    enum { THREADS = 1 << 20 };
    shoal_context *context;
    shoal_device *device;
    shoal_kernel *kernel;
    shim.hidden = "pocl cpu registers ";
    assert_ok(open_backend("", &context, &device));
    assert_ok(shoal_kernel_create(WRITE(0, y, "array<u32>") MAIN("8", "y[i] = 2 * i;"),
                                  &(shoal_kernel_options){.context = context}, &kernel));
    uint32_t *y = TEST_ARRAY(uint32_t, THREADS);
    assert_ok(shoal_launch(kernel, THREADS, SHOAL_ARGS(SHOAL_OUT(y, THREADS))));
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(y[i], 2 * i);
    shoal_kernel_destroy(kernel);
    close_backend(context);
}

TEST(a_device_that_is_held_says_so_when_it_is_the_only_choice) {
    shoal_context *context;
    shoal_device *device;
    shim.hidden = "availability ";
    assert_ok(open_backend("", &context, &device));
    assert_int_not_equal(run_workload(context, device, 1), SHOAL_OK);
    shim.hidden = "";
    assert_ok(run_workload(context, device, 1));
    close_backend(context);
}

TEST(an_old_device_is_named) {
    check_no_device("1.2 ", "lacks OpenCL 1.2");
}

TEST(the_list_of_drivers_stays_whole_for_child_processes) {
    shoal_context *context;
    shoal_device *device;
    shim.hidden = "";
    // The real loader has started by now, and does not look at it again.
    cl_uint platforms;
    assert_int_equal(clGetPlatformIDs(0, NULL, &platforms), CL_SUCCESS);
    setenv("OCL_ICD_FILENAMES", "first.so:second.so", true);
    assert_ok(open_backend("", &context, &device));
    assert_string_equal(getenv("OCL_ICD_FILENAMES"), "first.so:second.so");
    unsetenv("OCL_ICD_FILENAMES");
    close_backend(context);
}

TEST(the_users_buffer_is_wrapped) {
    shoal_context *context;
    shoal_device *device;
    shim.hidden = "";
    assert_ok(open_backend("", &context, &device));
    shoal_native_device native = {sizeof native};
    assert_ok(shoal_device_get_native(device, &native));
    uint32_t words[4] = {1, 2, 3, 4};
    cl_int result;
    cl_mem memory =
        clCreateBuffer(native.device, CL_MEM_COPY_HOST_PTR, sizeof words, words, &result);
    shoal_buffer_options options = {sizeof options, context, device};
    shoal_buffer *buffer;
    assert_fails(shoal_buffer_wrap((uintptr_t)memory, 20, &options, &buffer), SHOAL_ERROR_USAGE,
                 "holds 16 bytes");
    assert_ok(shoal_buffer_wrap((uintptr_t)memory, 16, &options, &buffer));
    assert_ok(shoal_buffer_fill(buffer, 4, 9, 8, NULL));
    assert_int_equal(
        clEnqueueReadBuffer(native.queue, memory, true, 0, sizeof words, words, 0, NULL, NULL), 0);
    assert_memory_equal(words, ((uint32_t[]){1, 9, 9, 4}), sizeof words);
    assert_memory_equal(test_read(buffer), words, sizeof words);
    shoal_buffer_destroy(buffer);
    clReleaseMemObject(memory);
    close_backend(context);
}

// SHOAL_TEST_FAILURES=N fails the first N calls of each function, which takes minutes.
TEST(each_call_of_the_driver_may_fail) {
    const char *most = getenv("SHOAL_TEST_FAILURES");
    check_failures("pocl ", false, most ? atoi(most) : 1);
    if (most)
        check_failures("", false, atoi(most));
}

int main(int argc, char **argv) {
    static const struct CMUnitTest tests[] = {
        CASE(it_works_on_shared_memory_and_from_cached_binaries),
        CASE(it_works_where_the_device_has_its_own_memory),
        CASE(a_kernel_is_not_packed_past_what_its_registers_allow),
        CASE(a_device_that_is_held_says_so_when_it_is_the_only_choice),
        CASE(an_old_device_is_named),
        CASE(the_list_of_drivers_stays_whole_for_child_processes),
        CASE(the_users_buffer_is_wrapped),
        CASE(each_call_of_the_driver_may_fail)};
    workload_settings = (WorkloadSettings){source, SHOAL_LANGUAGE_OPENCL, paint};
    return run_once(tests, sizeof tests / sizeof *tests, argc, argv);
}
