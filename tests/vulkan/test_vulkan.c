// The Vulkan back end on devices poorer than the one at hand, and on a driver that fails.
#include "shim/workload.h"

#include <stdio.h>
#include <string.h>

const char backend_name[] = "vulkan";

// Plain Vulkan 1.1, on memory that the host does not share.
#define BARE "extensions cached VK_KHR_portability_enumeration "

TEST(all_that_is_offered_is_valid) {
    check_workload("", "");
    assert_int_equal(shim_calls("AllocateDescriptorSets"), 0);
    assert_int_equal(shim_calls("ResetFences"), 0);
    check_threads("");
}

TEST(no_extension_is_needed) {
    check_workload(BARE, "");
    assert_true(shim_calls("AllocateDescriptorSets") > 0);
    assert_int_equal(shim_calls("CreateSemaphore"), 0);
    check_threads(BARE);
}

static void check_refused(const char *hidden, const char *body, const char *feature) {
    char source[512];
    snprintf(source, sizeof source,
             "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
             "#extension GL_EXT_shader_subgroup_extended_types_int64 : require\n"
             "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
             "#extension GL_EXT_shader_atomic_float : require\n"
             "layout(local_size_x = 8) in; buffer B { float x; }; shared float sum;\n"
             "void main() { %s; }",
             body);
    shim.hidden = hidden;
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    shoal_kernel *kernel;
    assert_ok(shoal_kernel_create(source, &(shoal_kernel_options){.context = context}, &kernel));
    float x = 3;
    assert_fails(shoal_launch(kernel, 8, SHOAL_ARGS(SHOAL_INOUT(&x, 1))), SHOAL_ERROR_UNSUPPORTED,
                 feature);
    shoal_kernel_destroy(kernel);
    close_backend(context);
}

TEST(hidden_features_are_refused_by_name) {
    check_refused("shaderFloat64 ", "x = float(sqrt(double(x)))", "f64");
    check_refused("extensions ", "x = float(sqrt(float16_t(x)))", "f16");
    check_refused("extensions ", "x = float(subgroupAdd(int64_t(x)))",
                  "shaderSubgroupExtendedTypes");
    check_refused("sharedAtomics ", "x = atomicAdd(sum, x)", "shaderSharedFloat32AtomicAdd");
}

// `feature` is what a device with no extension lacks for a block, or NULL.
static void check_layout(const char *block, const char *feature) {
    char source[512];
    snprintf(source, sizeof source,
             "#version 450\n#extension GL_EXT_scalar_block_layout : require\n"
             "layout(local_size_x = 8) in; struct S { vec2 a; float b; };\n"
             "layout(binding = 0) buffer B { float x; }; layout(binding = 1) %s;\n"
             "void main() { x = last; }",
             block);
    const char *const hidden[] = {"", "extensions "};
    for (int bare = 0; bare < 2; bare++) {
        shim.hidden = hidden[bare];
        shoal_context *context;
        shoal_device *device;
        shoal_kernel *kernel;
        shoal_buffer *zeros;
        assert_ok(open_backend("", &context, &device));
        assert_ok(
            shoal_kernel_create(source, &(shoal_kernel_options){.context = context}, &kernel));
        assert_ok(
            shoal_buffer_create(NULL, 256, &(shoal_buffer_options){.context = context}, &zeros));
        float x = 3;
        shoal_status status =
            shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_INOUT(&x, 1), SHOAL_BUFFER(zeros)));
        if (bare && feature) {
            assert_fails(status, SHOAL_ERROR_UNSUPPORTED, feature);
        } else {
            assert_ok(status);
            assert_true(x == 0);
        }
        shoal_buffer_destroy(zeros);
        shoal_kernel_destroy(kernel);
        close_backend(context);
    }
}

TEST(a_tight_layout_needs_its_feature) {
    const char *scalar = "scalarBlockLayout", *standard = "uniformBufferStandardLayout";
    check_layout("layout(scalar) buffer C { vec3 v[2]; float last; }", scalar);
    check_layout("layout(scalar) buffer C { vec2 u; vec3 v; float last; }", scalar);
    check_layout("layout(scalar) buffer C { S s; float last; }", scalar);
    check_layout("layout(scalar, row_major) buffer C { mat3x2 m; float last; }", scalar);
    check_layout("layout(scalar) buffer C { float f; vec3 v; mat3x2 m; float last; }", NULL);
    check_layout("layout(std430) uniform C { mat2 m; float last; }", standard);
    check_layout("layout(std140) uniform C { mat2 m; S s[2]; vec3 v; float last; }", NULL);
}

TEST(a_missing_driver_says_what_to_install) {
    check_no_device("driver ", "mesa-vulkan-drivers");
    check_no_device("1.1 ", "only Vulkan 1.0");
}

TEST(each_call_may_fail) {
    check_failures(BARE, false, 8);
    check_failures("", false, 3);
}

TEST(the_device_may_be_lost_at_any_call) {
    check_failures("", true, 3);
}

TEST(polling_learns_of_a_hang) {
    shim.hidden = "";
    shoal_context *context;
    shoal_device *device;
    shoal_buffer *buffer;
    assert_ok(open_backend("", &context, &device));
    shoal_buffer_options options = {sizeof options, context, device};
    assert_ok(shoal_buffer_create(NULL, 1 << 20, &options, &buffer));
    assert_ok(shoal_finish(device, SHOAL_FOREVER));
    if (strstr(shoal_device_get_info(device)->driver, "Mesa")) {
        shim.hidden = "hang ";
        shoal_status status = shoal_buffer_fill(buffer, 0, 7, 1 << 20, NULL);
        for (bool busy = !status; busy; busy = status == SHOAL_ERROR_TIMEOUT)
            status = shoal_finish(device, 0);
        assert_fails(status, SHOAL_ERROR_DEVICE_LOST, "was lost");
    }
    shoal_buffer_destroy(buffer);
    close_backend(context);
    shim.hidden = "";
}

SUITE(CASE(all_that_is_offered_is_valid), CASE(no_extension_is_needed),
      CASE(hidden_features_are_refused_by_name), CASE(a_tight_layout_needs_its_feature),
      CASE(a_missing_driver_says_what_to_install), CASE(each_call_may_fail),
      CASE(the_device_may_be_lost_at_any_call), CASE(polling_learns_of_a_hang))
