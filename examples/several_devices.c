// One launch spreads a map over every device, in proportion to their speed.
#include "example.h"

enum { COUNT = 100000, MAX_DEVICES = 16 };

static uint32_t collatz_steps(uint32_t n) {
    uint32_t steps = 0;
    for (; n > 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

int main(void) {
    shoal_device *all[MAX_DEVICES], *pool[MAX_DEVICES];
    size_t count, pool_size = 0;
    check(shoal_devices(NULL, all, MAX_DEVICES, &count));
    for (size_t i = 0; i < count && i < MAX_DEVICES; i++) {
        const shoal_device_info *info = shoal_device_get_info(all[i]);
        if (info->features & SHOAL_FEATURE_COMPUTE) {
            pool[pool_size++] = all[i];
            printf("%s through %s\n", info->name, shoal_backend_name(info->backend));
        }
    }

    static uint32_t starts[COUNT], steps[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        starts[i] = i + 1;
    shoal_kernel *kernel;
    check(shoal_kernel_from_file(KERNELS "collatz.wgsl", NULL, &kernel));
    shoal_launch_options spread = {sizeof spread, .threads = {COUNT}, .devices = pool,
                                   .device_count = pool_size};
    check(shoal_launch_with(kernel, &spread,
                            SHOAL_ARGS(SHOAL_IN(starts, COUNT), SHOAL_OUT(steps, COUNT))));
    shoal_kernel_destroy(kernel);

    bool right = true;
    for (uint32_t i = 0; i < COUNT; i++)
        right &= steps[i] == collatz_steps(starts[i]);
    return verdict(right, "the devices agree with the host");
}
