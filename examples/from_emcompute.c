// EMCompute's way: choose a device, then one blocking call that uploads, runs some workgroups of a
// named WGSL entry point, and downloads, with the arrays given by group and binding.
#include "example.h"

enum { COUNT = 60000 };

int main(void) {
    static uint32_t totals[COUNT], deposits[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        totals[i] = i;
        deposits[i] = 2 * i;
    }

    shoal_device *device;
    shoal_device_query query = {sizeof query, .power = SHOAL_POWER_LOW,
                                .max_binding = sizeof totals};
    check(shoal_device_find(&query, &device));
    printf("on %s\n", shoal_device_get_info(device)->name);

    shoal_kernel *kernel;
    shoal_kernel_options options = {sizeof options, .entry = "deposit"};
    check(shoal_kernel_from_file(KERNELS "accounts.wgsl", &options, &kernel));
    shoal_launch_options launch = {sizeof launch, .groups = {COUNT / 10}, .device = device};
    check(shoal_launch_with(kernel, &launch,
                            SHOAL_ARGS(SHOAL_NAMED("0.0", SHOAL_INOUT(totals, COUNT)),
                                       SHOAL_NAMED("1.0", SHOAL_IN(deposits, COUNT)))));
    shoal_kernel_destroy(kernel);
    check(shoal_trim(NULL));

    bool right = true;
    for (uint32_t i = 0; i < COUNT; i++)
        right &= totals[i] == 3 * i;
    return verdict(right, "every account has its deposit");
}
