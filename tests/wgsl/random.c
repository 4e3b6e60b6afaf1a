// test_wgsl_random [FIRST_SEED [COUNT]]: runs random programs on every device, and compares the
// results with wgpu-native's or, in a build without that, with those of the first device
// unoptimised.
#include "wgsl/generator.h"

#include "shoal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INPUTS = 61,
    OUTPUTS = GENERATED_THREADS * GENERATED_WORDS,
    FUNCTIONS = 2,
    MAX_DEVICES = 16
};

static uint32_t in[INPUTS];

static void run(shoal_kernel *kernel, shoal_device *device, bool unoptimized, uint32_t *out) {
    shoal_launch_options options = {
        .threads = {GENERATED_THREADS}, .device = device, .unoptimized = unoptimized};
    if (shoal_launch_with(kernel, &options,
                          SHOAL_ARGS(SHOAL_IN(in, INPUTS), SHOAL_OUT(out, OUTPUTS)))) {
        fprintf(stderr, "%s\n", shoal_error());
        exit(1);
    }
}

#ifdef HAS_WGPU
#include "peer.h"

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    exit(1);
}

// False if wgpu-native has no device.
static bool run_wgpu(Generated program, uint32_t *out) {
    static const char *device;
    if (!device && !(device = wgpu_api.open(NULL, false)))
        return false;
    Task task = {.mode = EACH};
    task_array(&task, INPUT, SHOAL_TYPE_U32, INPUTS, 1);
    task_array(&task, OUTPUT, SHOAL_TYPE_U32, OUTPUTS, 1);
    memcpy(task.arrays[0].data, in, sizeof in);
    task_pass(&task, (Pass){.source = program.source,
                            .threads = {GENERATED_THREADS},
                            .local = {program.workgroup_size},
                            .array_count = 2,
                            .arrays = {0, 1}});
    wgpu_api.load(&task);
    wgpu_api.write(0);
    wgpu_api.launch(1);
    wgpu_api.read(1);
    memcpy(out, task.arrays[1].result, OUTPUTS * sizeof *out);
    wgpu_api.unload();
    task_free(&task);
    return true;
}
#else
#define run_wgpu(program, out) false
#endif

// Returns the number of devices that disagree.
static unsigned try_seed(unsigned seed, shoal_device **devices, size_t count, bool *by_wgpu) {
    Generated program = generate_wgsl(seed, FUNCTIONS);
    shoal_kernel *kernel;
    if (shoal_kernel_create(program.source, NULL, &kernel)) {
        fprintf(stderr, "seed %u: %s\n", seed, shoal_error());
        exit(1);
    }
    uint32_t expected[OUTPUTS], actual[OUTPUTS];
    if (!(*by_wgpu = run_wgpu(program, expected)))
        run(kernel, devices[0], true, expected);
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++) {
        run(kernel, devices[i], false, actual);
        if (memcmp(actual, expected, sizeof actual) == 0)
            continue;
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        printf("seed %u differs on %s:%u\n", seed, shoal_backend_name(info->backend), info->index);
        faults++;
    }
    if (faults)
        fputs(program.source, stderr);
    shoal_kernel_destroy(kernel);
    free(program.source);
    return faults;
}

int main(int argc, char **argv) {
    unsigned first = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    unsigned seeds = argc > 2 ? strtoul(argv[2], NULL, 10) : 3, faults = 0;
    const uint32_t edges[] = {0, 1, 2, 31, 32, 0x7fffffff, 0x80000000, 0xffffffff};
    for (uint32_t i = 0; i < INPUTS; i++)
        in[i] = i % 3 ? i * 2654435761u : edges[i % 8];
    shoal_device *devices[MAX_DEVICES];
    size_t count = 1;
    const char *only = getenv("SHOAL_TEST_DEVICE");
    if (only ? shoal_device_find(&(shoal_device_query){.name = only}, devices)
             : shoal_devices(NULL, devices, MAX_DEVICES, &count) || !count) {
        fprintf(stderr, "no device: %s\n", shoal_error());
        return 1;
    }
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    bool by_wgpu = false;
    for (unsigned seed = first; seed < first + seeds; seed++)
        faults += try_seed(seed, devices, count, &by_wgpu);
    printf("%u programs on %zu devices: %u results differ from %s\n", seeds, count, faults,
           by_wgpu ? "wgpu-native's" : "the first device's, unoptimised");
    shoal_context_destroy(NULL);
    return faults != 0;
}
