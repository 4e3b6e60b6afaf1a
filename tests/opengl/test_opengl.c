// The OpenGL back end on whichever version the driver offers, and on a driver that fails.
#include "opengl/kernels.h"
#include "shim/workload.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>
#include <string.h>

const char backend_name[] = "opengl";

// Part of the version string of the older driver that Mesa was told to play, or "".
static const char *played_version(void) {
    const char *version = getenv("PLAYED_VERSION");
    return version ? version : "";
}

TEST(the_version_is_the_one_meant) {
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    assert_non_null(strstr(shoal_device_get_info(device)->driver, played_version()));
    close_backend(context);
}

TEST(any_thread_may_call) {
    check_workload("", "");
    check_threads("");
}

TEST(the_callers_context_stays_current) {
    shoal_context *context;
    shoal_device *device;
    shoal_native_device native = {sizeof native};
    assert_ok(open_backend("", &context, &device));
    assert_ok(shoal_device_get_native(device, &native));
    EGLContext own = eglCreateContext(native.instance, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                                      (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE});
    assert_true(eglMakeCurrent(native.instance, EGL_NO_SURFACE, EGL_NO_SURFACE, own));
    assert_ok(run_workload(context, device, 1));
    shoal_context_destroy(context);
    assert_ptr_equal(eglGetCurrentContext(), own);
    assert_true(eglMakeCurrent(native.instance, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
    assert_true(eglDestroyContext(native.instance, own));
}

TEST(a_missing_platform_is_got_round_or_named) {
    check_workload("EGL_EXT_platform_device ", "");
    check_no_device("EGL_EXT_platform_device EGL_MESA_platform_surfaceless ", "libegl-mesa0");
    check_no_device("contexts ", "OpenGL ES 3.0");
}

TEST(binaries_spare_the_compiler) {
    const char *folder = test_path("cache");
    check_workload("", folder);
    check_workload("compiler ", folder);
    check_workload("binaries ", folder);
}

TEST(a_refused_kernel_does_no_harm) {
    shim.hidden = "compiler ";
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    assert_fails(run_workload(context, device, 1), SHOAL_ERROR_DRIVER, "the compiler is hidden");
    shim.hidden = NULL;
    assert_ok(run_workload(context, device, 1));
    close_backend(context);
}

TEST(each_call_may_fail) {
    check_failures("", false, 20);
}

TEST(the_device_may_be_lost_at_any_call) {
    check_failures("", true, 20);
}

TEST(a_reset_that_raises_no_error_fails_the_launch) {
    shim.hidden = "reset ";
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    if (strstr(shoal_device_get_info(device)->driver, "Mesa"))
        assert_fails(run_workload(context, device, 1), SHOAL_ERROR_DEVICE_LOST, "was reset");
    shim.hidden = NULL;
    close_backend(context);
}

SUITE(CASE(the_version_is_the_one_meant), CASE(any_thread_may_call),
      CASE(the_callers_context_stays_current), CASE(blocks_of_any_layout),
      CASE(casts_between_widths), CASE(one_buffer_as_input_and_output),
      CASE(loads_stay_ahead_of_barriers), CASE(attributes_of_any_shape),
      CASE(textures_and_uniform_blocks), CASE(long_loops_never_pass_as_done),
      CASE(a_missing_platform_is_got_round_or_named), CASE(binaries_spare_the_compiler),
      CASE(a_refused_kernel_does_no_harm), CASE(each_call_may_fail),
      CASE(the_device_may_be_lost_at_any_call), CASE(a_reset_that_raises_no_error_fails_the_launch))
