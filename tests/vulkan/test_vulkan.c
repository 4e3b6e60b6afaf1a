// The Vulkan back end on devices poorer than the one at hand, and on a driver that fails.
#include "shim/workload.h"

const char backend_name[] = "vulkan";

// Plain Vulkan 1.1, on memory that the host does not share.
#define BARE "extensions cached VK_KHR_portability_enumeration "

TEST(all_that_is_offered_is_valid) {
    check_workload("", "");
    assert_int_equal(shim_calls("AllocateDescriptorSets"), 0);
    assert_int_equal(shim_calls("CreateFence"), 0);
    check_threads("");
}

TEST(no_extension_is_needed) {
    check_workload(BARE, "");
    assert_true(shim_calls("AllocateDescriptorSets") > 0);
    assert_int_equal(shim_calls("CreateSemaphore"), 0);
    check_threads(BARE);
}

TEST(hidden_features_are_refused_by_name) {
    shim.hidden = "extensions shaderFloat64 ";
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    assert_false(shoal_device_get_info(device)->features &
                 (SHOAL_FEATURE_F64 | SHOAL_FEATURE_F16 | SHOAL_FEATURE_STORAGE_8 |
                  SHOAL_FEATURE_ATOMIC_I64 | SHOAL_FEATURE_ATOMIC_F32));
    shoal_kernel *kernel;
    assert_int_equal(shoal_kernel_create(
                         "#version 450\nlayout(local_size_x = 1) in;\n"
                         "buffer B { double x; }; void main() { x *= x; }",
                         &(shoal_kernel_options){sizeof(shoal_kernel_options), context}, &kernel),
                     SHOAL_OK);
    double x = 3;
    assert_fails(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_INOUT(&x, 1))), SHOAL_ERROR_UNSUPPORTED,
                 "f64");
    shoal_kernel_destroy(kernel);
    close_backend(context);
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

SUITE(CASE(all_that_is_offered_is_valid), CASE(no_extension_is_needed),
      CASE(hidden_features_are_refused_by_name), CASE(a_missing_driver_says_what_to_install),
      CASE(each_call_may_fail), CASE(the_device_may_be_lost_at_any_call))
