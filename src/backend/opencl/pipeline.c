#include "backend/opencl/internal.h"
#include "backend/ptx/repair.h"
#include "backend/translate.h"
#include "os/driver.h"

#include <stdlib.h>
#include <string.h>

// Stops PoCL's compiler from printing a count of errors. PoCL takes only OpenCL's own options, and
// splits them at spaces; its compiler then splits them at the tab as well.
#define POCL_QUIET " -DSHOAL_QUIET\t-fno-caret-diagnostics"

OpenclBuild opencl_build_begin(Arena *arena, OpenclDevice *device, const Program *program) {
    bool native = program->source.data;
    // The code that Shoal writes asks for each approximation by name.
    bool relaxed = native && program->variant && program->variant->fast;
    const char *precision = relaxed ? " -cl-fast-relaxed-math"
                            : device->adapter->described.arithmetic.ieee_division
                                ? " -cl-fp32-correctly-rounded-divide-sqrt"
                                : "";
    const char *options = arena_format(
        arena, "-w %s%s%s %s", native ? "-cl-kernel-arg-info" : "-cl-std=CL1.2", precision,
        device->adapter->pocl ? POCL_QUIET : "", native ? program->build_options : "");
    return (OpenclBuild){device, options};
}

void opencl_build_end(OpenclBuild *build) {
    if (build->program)
        build->device->cl.ReleaseProgram(build->program);
    build->program = NULL;
}

static cl_int run_compiler(const OpenclBuild *build) {
    const OpenclDevice *device = build->device;
    return device->cl.BuildProgram(build->program, 1, &device->adapter->id, build->options, NULL,
                                   NULL);
}

static bool build_once(Arena *arena, OpenclBuild *build, const char *text) {
    const OpenclDevice *device = build->device;
    cl_int result;
    opencl_build_end(build);
    build->program = device->cl.CreateProgramWithSource(device->context, 1, &text, NULL, &result);
    if (!result)
        result = run_compiler(build);
    // NVIDIA's driver calls it an invalid binary when its assembler refuses the kernel.
    if (build->program && (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BINARY))
        return false;
    arena_check(arena, opencl_check(result, "compile the kernel"));
    return true;
}

static const char *build_log(Arena *arena, const OpenclBuild *build) {
    const OpenclDevice *device = build->device;
    cl_device_id id = device->adapter->id;
    size_t size = 0;
    device->cl.GetProgramBuildInfo(build->program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = arena_alloc(arena, size + 1, 1);
    device->cl.GetProgramBuildInfo(build->program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

// A signal that comes in the moment when PoCL's LLVM has the handlers makes it delete its files.
bool opencl_build_try(Arena *arena, OpenclBuild *build, const char *text) {
    enum { ATTEMPTS = 16 };
    for (int attempt = 1; !build_once(arena, build, text); attempt++)
        if (attempt == ATTEMPTS || !strstr(build_log(arena, build), "unable to rename temporary"))
            return false;
    return true;
}

void opencl_build(Arena *arena, OpenclBuild *build, const char *name, const char *text) {
    if (opencl_build_try(arena, build, text))
        return;
    const char *log = build_log(arena, build);
    if (strstr(log, "Error in processing command line")) // NVIDIA's way to say so
        arena_unwind(arena, opencl_fail(CL_INVALID_BUILD_OPTIONS, "compile the kernel"));
    native_fail(arena, name, text, log);
}

cl_kernel opencl_load_kernel(Arena *arena, const OpenclBuild *build, const char *symbol) {
    const OpenclFunctions *cl = &build->device->cl;
    cl_int result;
    cl_kernel kernel = cl->CreateKernel(build->program, symbol, &result);
    if (result == CL_INVALID_KERNEL_NAME)
        kernel = cl->CreateKernel(build->program, arena_format(arena, POCL_PREFIX "%s", symbol),
                                  &result);
    arena_check(arena, opencl_check(result, "load the kernel"));
    return kernel;
}

void opencl_translate(Arena *arena, void *state, Program *program) {
    const OpenclDevice *device = state;
    EmitOptions options = {DIALECT_OPENCL};
    if (device) {
        options.cpu_lanes = device->adapter->described.cpu_lanes;
        options.halves = device->adapter->halves;
        options.serial_groups = options.cpu_lanes && device->adapter->pocl;
    }
    translate_to_c(arena, program, options, "#pragma OPENCL FP_CONTRACT OFF\n");
}

typedef struct Creation {
    OpenclBuild build;
    const Program *program;
    Bytes *binary;
    OpenclPipeline *pipeline;
} Creation;

static bool load_binary(OpenclBuild *build, const Bytes *binary) {
    const OpenclDevice *device = build->device;
    const unsigned char *data = binary->data;
    cl_int result;
    build->program = device->cl.CreateProgramWithBinary(device->context, 1, &device->adapter->id,
                                                        &binary->size, &data, NULL, &result);
    return !result && !run_compiler(build);
}

// Having no binary only makes the next start slower.
static Bytes fetch_binary(Arena *arena, const OpenclBuild *build) {
    const OpenclFunctions *cl = &build->device->cl;
    size_t size = 0;
    if (cl->GetProgramInfo(build->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) ||
        !size)
        return (Bytes){0};
    void *data = arena_alloc(arena, size, 1);
    return cl->GetProgramInfo(build->program, CL_PROGRAM_BINARIES, sizeof data, &data, NULL)
               ? (Bytes){0}
               : (Bytes){data, size};
}

static void list_arguments(OpenclPipeline *pipeline, const Program *program) {
    const Lowered *lowered = program->lowered;
    OpenclArgument *next = pipeline->arguments;
    for (uint32_t i = 0; pipeline->native && i < program->signature->info.param_count; i++) {
        const shoal_param *param = &program->signature->params[i].info;
        const Placement *place = &lowered->params[i];
        *next++ = (OpenclArgument){.kind = param->kind,
                                   .place = place->slot != NOWHERE ? place->slot : place->value,
                                   .size = param->layout ? (uint32_t)param->layout->size : 0,
                                   .texel = param->layout ? param->layout->type : SHOAL_TYPE_ANY,
                                   .written = param->written};
        if (param->kind == SHOAL_PARAM_TEXTURE && param->layout)
            next[-1].texels_unused = strcmp(param->layout->name, UNUSED_TEXEL) == 0;
    }
    for (uint32_t slot = 0; !pipeline->native && slot < lowered->slot_count; slot++)
        *next++ = (OpenclArgument){SHOAL_PARAM_STORAGE, slot};
    if (!pipeline->native && lowered->block_size && lowered->block_slot == NOWHERE)
        *next++ = (OpenclArgument){SHOAL_PARAM_VALUE, 0, lowered->block_size};
    pipeline->argument_count = (uint32_t)(next - pipeline->arguments);
}

// NVIDIA's binaries are PTX.
static void repair_binary(Arena *arena, OpenclBuild *build, Bytes *binary, bool native) {
    Bytes edited = ptx_repair(arena, arena_copy(arena, binary->data, binary->size),
                              build->device->adapter->nvidia_generation, native);
    if (!edited.size)
        return;
    *binary = edited;
    opencl_build_end(build);
    if (!load_binary(build, binary))
        arena_unwind(arena, opencl_fail(CL_INVALID_BINARY, "compile the kernel"));
}

static void create_pipeline(Arena *arena, void *state) {
    Creation *creation = state;
    const Program *program = creation->program;
    OpenclBuild *build = &creation->build;
    bool native = program->source.data;
    if (!creation->binary->size || !load_binary(build, creation->binary)) {
        opencl_build(arena, build, program->name, program->code.data);
        *creation->binary = fetch_binary(arena, build);
        if (build->device->adapter->nvidia_generation)
            repair_binary(arena, build, creation->binary, native);
    }
    size_t count = native ? program->signature->info.param_count : program->lowered->slot_count + 1;
    OpenclPipeline *pipeline = calloc(1, sizeof *pipeline + count * sizeof(OpenclArgument));
    if (!(creation->pipeline = pipeline))
        arena_unwind(arena, FAIL_NO_MEMORY());
    pipeline->native = native;
    memcpy(pipeline->local_size, program->local_size, sizeof pipeline->local_size);
    pipeline->workgroup_memory = native ? program->signature->info.workgroup_memory : 0;
    list_arguments(pipeline, program);
    pipeline->kernel = opencl_load_kernel(arena, build, program->symbol);
    pipeline->loops = pocl_loops_new(arena, build, program);
    const OpenclFunctions *cl = &build->device->cl;
    cl_int result = CL_SUCCESS;
    if (!native)
        result = cl->GetKernelWorkGroupInfo(pipeline->kernel, build->device->adapter->id,
                                            CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                            &pipeline->most_threads, NULL);
    arena_check(arena, opencl_check(result, "describe the kernel"));
}

uint32_t opencl_pipeline_threads(const void *pipeline) {
    return (uint32_t)((const OpenclPipeline *)pipeline)->most_threads;
}

void *opencl_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary) {
    Creation creation = {opencl_build_begin(arena, state, program), program, binary};
    // Emitted code tests its divisors, but OpenCL C may divide by zero.
    if (program->source.data && strpbrk(program->source.data, "/%"))
        driver_allow_division_by_zero();
    pocl_begin_compile(state);
    shoal_status status = arena_try(arena, create_pipeline, &creation);
    pocl_end_compile(state);
    opencl_build_end(&creation.build);
    if (status && creation.pipeline && creation.pipeline->kernel)
        opencl_pipeline_destroy(state, creation.pipeline);
    else if (status)
        free(creation.pipeline);
    arena_check(arena, status);
    return creation.pipeline;
}

void opencl_pipeline_destroy(void *state, void *pipeline) {
    const OpenclDevice *device = state;
    device->cl.ReleaseKernel(((OpenclPipeline *)pipeline)->kernel);
    pocl_loops_destroy(device, ((OpenclPipeline *)pipeline)->loops);
    free(pipeline);
}
