// wgsl_speed [FILE...]: times WGSL to SPIR-V against wgpu-native's CreateShaderModule, on the files
// and on generated programs of growing size. Each figure is the median CPU time of the thread.
#include "random/generator.h"
#include "wgsl/support.h"

#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <webgpu.h>

enum { ROUNDS = 41 };

static WGPUDevice device;

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView message,
                       void *result, void *unused) {
    (void)status, (void)message, (void)unused;
    *(WGPUAdapter *)result = adapter;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice result, WGPUStringView message,
                      void *first, void *second) {
    (void)status, (void)message, (void)first, (void)second;
    device = result;
}

static void compile_with_shoal(const char *source) {
    Arena arena = {0};
    if (compile_wgsl(&arena, "source", (Bytes){source, strlen(source)}, NULL).status) {
        fprintf(stderr, "%s\n", shoal_error());
        exit(1);
    }
    arena_free(&arena);
}

// With no error callback, wgpu-native ends the process if it refuses the source.
static void compile_with_wgpu(const char *source) {
    WGPUShaderSourceWGSL wgsl = {{.sType = WGPUSType_ShaderSourceWGSL}, {source, WGPU_STRLEN}};
    wgpuShaderModuleRelease(
        wgpuDeviceCreateShaderModule(device, &(WGPUShaderModuleDescriptor){&wgsl.chain}));
}

static double microseconds(void (*compile)(const char *), const char *source) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    compile(source);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, const char *source) {
    double ours[ROUNDS], theirs[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        ours[i] = microseconds(compile_with_shoal, source);
        theirs[i] = microseconds(compile_with_wgpu, source);
    }
    qsort(ours, ROUNDS, sizeof *ours, by_value);
    qsort(theirs, ROUNDS, sizeof *theirs, by_value);
    unsigned lines = 0;
    for (const char *next = source; *next; next++)
        lines += *next == '\n';
    printf("%7u %8zu %10.1f %10.1f %6.2f  %s\n", lines, strlen(source), ours[ROUNDS / 2],
           theirs[ROUNDS / 2], ours[ROUNDS / 2] / theirs[ROUNDS / 2], name);
}

static void measure_file(Arena *arena, void *path) {
    measure(path, file_read(arena, path, SOURCE_LIMIT).data);
}

static void measure_generated(Arena *arena, __attribute__((unused)) void *state) {
    for (unsigned functions = 12; functions < 400; functions *= 4)
        measure("generated", generate_program(arena, (Recipe){0, functions, .plain = true}).wgsl);
}

int main(int argc, char **argv) {
    WGPUAdapter adapter = NULL;
    wgpuInstanceRequestAdapter(
        wgpuCreateInstance(NULL), NULL,
        (WGPURequestAdapterCallbackInfo){.callback = on_adapter, .userdata1 = &adapter});
    if (adapter)
        wgpuAdapterRequestDevice(adapter, NULL,
                                 (WGPURequestDeviceCallbackInfo){.callback = on_device});
    if (!device) {
        fputs("wgpu-native has no device\n", stderr);
        return 1;
    }
    puts("  lines    bytes  Shoal, µs   wgpu, µs  ratio");
    for (int i = 1; i < argc; i++) {
        Arena arena = {0};
        if (arena_try(&arena, measure_file, argv[i])) {
            fprintf(stderr, "%s\n", shoal_error());
            return 1;
        }
        arena_free(&arena);
    }
    return arena_try_once(measure_generated, NULL) != SHOAL_OK;
}
