// Cocaine's way: list the devices, make one active on this thread, save and load a compiled GLSL
// 430 program, run a count of jobs on buffers, time it, and read part of the result.
#include "example.h"

enum { JOBS = 1000000, LAST = 10 };

static void on_message(void *stream, shoal_log_level level, const char *message) {
    if (level == SHOAL_LOG_ERROR)
        fprintf(stream, "the error callback heard: %s\n", message);
}

static void choose_device(void) {
    shoal_device *devices[16];
    size_t count;
    check(shoal_devices(NULL, devices, 16, &count));
    for (size_t i = 0; i < count && i < 16; i++) {
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        printf("%s through %s, at most %u threads a workgroup\n", info->name,
               shoal_backend_name(info->backend), info->max_workgroup_threads);
    }
    check(shoal_device_use(count ? devices[0] : NULL));
}

int main(void) {
    check(shoal_set_log(NULL, on_message, stderr));
    choose_device();

    shoal_kernel *kernel;
    check(shoal_kernel_from_file(KERNELS "halve.comp", NULL, &kernel));
    check(shoal_kernel_save(kernel, "halve.shoal"));
    shoal_kernel_destroy(kernel);
    check(shoal_kernel_from_file("halve.shoal", NULL, &kernel));
    remove("halve.shoal");

    static float numbers[JOBS];
    for (int i = 0; i < JOBS; i++)
        numbers[i] = (float)i;
    shoal_buffer *wholes, *halves;
    shoal_buffer_options constant = {sizeof constant, .constant = true};
    check(shoal_buffer_create(numbers, sizeof numbers, &constant, &wholes));
    check(shoal_buffer_create(NULL, sizeof numbers, NULL, &halves));

    float last[LAST];
    double start = shoal_clock();
    check(shoal_launch(kernel, JOBS, SHOAL_ARGS(SHOAL_BUFFER(wholes), SHOAL_BUFFER(halves))));
    check(shoal_buffer_read(halves, sizeof numbers - sizeof last, last, sizeof last, NULL));
    printf("%d jobs in %.1f ms\n", JOBS, (shoal_clock() - start) * 1e3);
    shoal_buffer_destroy(wholes);
    shoal_buffer_destroy(halves);
    shoal_kernel_destroy(kernel);

    bool right = true;
    for (int i = 0; i < LAST; i++)
        right &= 2 * last[i] == numbers[JOBS - LAST + i];
    return verdict(right, "the last jobs gave their halves");
}
