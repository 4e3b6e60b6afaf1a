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

#define NO_DEVICES "EGL_EXT_platform_device "
#define ONLY_GBM NO_DEVICES "EGL_MESA_platform_surfaceless "
#define NO_PLATFORM ONLY_GBM "EGL_KHR_platform_gbm "

static void check_display(const char *hidden) {
    shim.hidden = hidden;
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    assert_ok(run_workload(context, device, 1));
    close_backend(context);
}

TEST(a_missing_platform_is_got_round_or_named) {
    check_display(NO_DEVICES "default_display ");
    check_display(ONLY_GBM "default_display ");
    check_display(NO_PLATFORM "EGL_KHR_surfaceless_context ");
    check_display("eglQueryDevicesEXT default_display ");
    check_display("eglGetPlatformDisplayEXT ");
    check_no_device(NO_PLATFORM "default_display ", "libegl-mesa0");
    check_no_device("contexts ", "OpenGL ES 3.0");
    check_no_device("glGetString ", "EGL_KHR_get_all_proc_addresses");
}

static shoal_device_info play(const char *renderer, const char *hidden) {
    setenv("PLAYED_RENDERER", renderer, true);
    shim.hidden = hidden;
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    shoal_device_info info = *shoal_device_get_info(device);
    close_backend(context);
    unsetenv("PLAYED_RENDERER");
    return info;
}

TEST(an_apu_is_not_taken_for_a_card) {
    const char *const cards[] = {"AMD Radeon RX 6800 (radeonsi, navi21)",
                                 "Mesa Intel(R) Arc(tm) A770 Graphics (DG2)",
                                 "NVIDIA GeForce GTX 1060/PCIe/SSE2"};
    const char *const others[] = {"AMD Radeon 780M (radeonsi, phoenix)",
                                  "AMD Radeon(TM) RX Vega 11 Graphics",
                                  "NVIDIA Tegra Orin (nvgpu)/integrated"};
    for (int i = 0; i < 3; i++) {
        const char *untold = "GL_NVX_gpu_memory_info ";
        assert_int_equal(play(cards[i], untold).type, SHOAL_DEVICE_DISCRETE_GPU);
        assert_int_equal(play(others[i], untold).type, SHOAL_DEVICE_INTEGRATED_GPU);
    }
    shoal_device_info apu = play("AMD Radeon RX of a kind to come", "");
    assert_int_equal(apu.type, SHOAL_DEVICE_INTEGRATED_GPU);
    assert_int_equal(apu.memory >> 20, 256 + 8192);
    assert_true(apu.max_buffer > 300 << 20);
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
      CASE(a_missing_platform_is_got_round_or_named), CASE(an_apu_is_not_taken_for_a_card),
      CASE(binaries_spare_the_compiler), CASE(a_refused_kernel_does_no_harm),
      CASE(each_call_may_fail), CASE(the_device_may_be_lost_at_any_call),
      CASE(a_reset_that_raises_no_error_fails_the_launch))
