// PoCL 7 puts barriers round a loop that all threads leave together, and can then run a workgroup
// twice if its size in x is 1. It leaves alone a loop that has a second way out. Shoal's emitter
// adds one itself, and these macros add one to OpenCL C. They cost up to half of a kernel's speed,
// so the source is built with them a second time, for just the launches that need it.
#include "backend/opencl/internal.h"

#include "lang/scan.h"
#include "os/driver.h"

#include <stdlib.h>
#include <string.h>

#define SECOND_EXITS \
    "bool shoal_never(void) { volatile char kept = 0; return kept; }\n" \
    "#define for(...) for (__VA_ARGS__) if (shoal_never()) break; else\n" \
    "#define while(...) while ((__VA_ARGS__) && !shoal_never())\n" \
    "#pragma clang diagnostic ignored \"-Wreturn-type\"\n" \
    "#define goto if (shoal_never()) return; else goto\n"

struct PoclLoops {
    cl_kernel kernel; // NULL until it is needed
    char *text, *options, *symbol;
};

static bool has_loop(const char *source) {
    for (Token token = first_token(source); token.size; token = next_token(token))
        if (token_is(token, "for") || token_is(token, "while") || token_is(token, "goto"))
            return true;
    return false;
}

PoclLoops *pocl_loops_new(Arena *arena, const OpenclBuild *build, const Program *program) {
    if (!build->device->adapter->repeats_groups || !program->source.data ||
        !has_loop(program->code.data))
        return NULL;
    const char *text = arena_format(arena, SECOND_EXITS "%s", (const char *)program->code.data);
    PoclLoops *loops = malloc(sizeof *loops);
    if (loops)
        *loops = (PoclLoops){NULL, strdup(text), strdup(build->options), strdup(program->symbol)};
    if (!loops || !loops->text || !loops->options || !loops->symbol) {
        pocl_loops_destroy(build->device, loops);
        arena_unwind(arena, FAIL_NO_MEMORY());
    }
    return loops;
}

void pocl_loops_destroy(const OpenclDevice *device, PoclLoops *loops) {
    if (!loops)
        return;
    if (loops->kernel)
        device->cl.ReleaseKernel(loops->kernel);
    free(loops->text);
    free(loops->options);
    free(loops->symbol);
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
