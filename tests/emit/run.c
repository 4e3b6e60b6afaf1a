#include "emit/run.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEVICES = 32 };

bool test_unoptimized;

int run_on_emitted_devices(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    shoal_device *devices[MAX_DEVICES];
    char names[MAX_DEVICES][32];
    size_t total = 1, served = 0;
    shoal_device_query only = {.name = getenv("SHOAL_TEST_DEVICE")};
    if (only.name ? shoal_device_find(&only, devices)
                  : shoal_devices(NULL, devices, MAX_DEVICES, &total))
        total = 0;
    for (size_t i = 0; i < total && i < MAX_DEVICES; i++) {
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        if (info->backend == SHOAL_BACKEND_CUDA || info->backend == SHOAL_BACKEND_OPENCL ||
            info->backend == SHOAL_BACKEND_HOST || info->backend == SHOAL_BACKEND_WEBGPU)
            snprintf(names[served++], sizeof *names, "%s:%u", shoal_backend_name(info->backend),
                     info->index);
    }
    int failed = 0;
    for (size_t i = 0; i < 2 * served; i++) {
        test_unoptimized = i % 2;
        setenv("SHOAL_TEST_DEVICE", names[i / 2], 1);
        failed |= run_on_every_device(tests, count, argc, argv);
    }
    return served ? failed : NO_DEVICE_STATUS;
}

void skip_unless_in_c(void) {
    if (test_info()->backend == SHOAL_BACKEND_WEBGPU)
        skip();
}

static void launch(const char *file, shoal_launch_options options, SHOAL_ARG_LIST) {
    char path[64];
    snprintf(path, sizeof path, "kernels/%s", file);
    shoal_kernel *kernel = NULL;
    assert_ok(shoal_kernel_from_file(path, NULL, &kernel));
    if (test_info()->backend == SHOAL_BACKEND_WEBGPU &&
        !test_device_has(shoal_kernel_get_info(kernel)->features)) {
        shoal_kernel_destroy(kernel);
        skip();
    }
    options.unoptimized = test_unoptimized;
    assert_ok(shoal_launch_with(kernel, &options, args, arg_count, arg_stride));
    shoal_kernel_destroy(kernel);
}

void run_groups(const char *file, uint64_t groups, SHOAL_ARG_LIST) {
    launch(file, (shoal_launch_options){.groups = {groups}}, args, arg_count, arg_stride);
}

void run(const char *file, uint64_t threads, SHOAL_ARG_LIST) {
    launch(file, (shoal_launch_options){.threads = {threads}}, args, arg_count, arg_stride);
}
