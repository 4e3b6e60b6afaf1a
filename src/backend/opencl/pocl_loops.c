// PoCL 7 puts barriers round a loop that all threads leave together, and can then run a workgroup
// twice if its size in x is 1. It leaves alone a loop that has a second way out. Shoal's emitter
// adds one itself, and these macros add one to OpenCL C. They cost up to half of a kernel's speed,
// so the source is built with them a second time, for just the launches that need it.
#include "backend/opencl/internal.h"

#include "lang/scan.h"
#include "os/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECOND_EXITS \
    "bool shoal_never(void) { volatile char kept = 0; return kept; }\n" \
    "#define for(...) for (__VA_ARGS__) if (shoal_never()) break; else\n" \
    "#define while(...) while ((__VA_ARGS__) && !shoal_never())\n"

struct PoclLoops {
    cl_kernel kernel; // NULL until it is needed
    const char *options, *symbol;
    char text[];
};

static bool has_loop(const char *source) {
    for (Token token = first_token(source); token.size; token = next_token(token))
        if (token_is(token, "for") || token_is(token, "while"))
            return true;
    return false;
}

PoclLoops *pocl_loops_new(Arena *arena, const OpenclBuild *build, const Program *program) {
    if (!build->device->adapter->repeats_groups || !program->source.data ||
        !has_loop(program->code.data))
        return NULL;
    size_t text = sizeof SECOND_EXITS + program->code.size, options = strlen(build->options) + 1;
    size_t size = text + options + strlen(program->symbol) + 1;
    PoclLoops *loops = malloc(sizeof *loops + size);
    if (!loops)
        arena_unwind(arena, FAIL_NO_MEMORY());
    *loops = (PoclLoops){NULL, loops->text + text, loops->text + text + options};
    snprintf(loops->text, size, SECOND_EXITS "%s%c%s%c%s", (const char *)program->code.data, 0,
             build->options, 0, program->symbol);
    return loops;
}

void pocl_loops_destroy(const OpenclDevice *device, PoclLoops *loops) {
    if (loops && loops->kernel)
        device->cl.ReleaseKernel(loops->kernel);
    free(loops);
}

typedef struct Rebuild {
    OpenclBuild build;
    PoclLoops *loops;
} Rebuild;

static void build_kernel(Arena *arena, void *state) {
    Rebuild *rebuild = state;
    PoclLoops *loops = rebuild->loops;
    opencl_build(arena, &rebuild->build, loops->symbol, loops->text);
    loops->kernel = opencl_load_kernel(arena, &rebuild->build, loops->symbol);
}

static shoal_status build_guarded(void *state) {
    Rebuild *rebuild = state;
    pocl_begin_compile(rebuild->build.device);
    shoal_status status = arena_try_once(build_kernel, rebuild);
    pocl_end_compile(rebuild->build.device);
    opencl_build_end(&rebuild->build);
    return status;
}

shoal_status pocl_loops_kernel(OpenclDevice *device, PoclLoops *loops, cl_kernel *kernel) {
    if (!loops->kernel)
        TRY(driver_call(SHOAL_BACKEND_OPENCL, DRIVER_LAUNCHES, build_guarded,
                        &(Rebuild){{device, loops->options}, loops}));
    *kernel = loops->kernel;
    return SHOAL_OK;
}
