#include "backend/cuda/internal.h"
#include "backend/cuda/ptx.h"
#include "backend/translate.h"

#include "spirv/cooperative.h"

#include <stdlib.h>
#include <string.h>

// The library's own product on matrix units is written for EmitOptions.copy_barriers.
static bool is_own_product(const Program *program) {
    if (!program->module || !program->variant->trusted)
        return false;
    EACH_IN_FUNCTION (inst, program->module->entries.items[0]->function)
        if (inst->op == OP_MMA)
            return true;
    return false;
}

// From compute capability 9.0, CUDA can prepare a launch while the kernel before it still runs. It
// calls that a programmatic dependent launch, and it saves about a microsecond.
static bool waits_itself(const CudaDevice *device, const Program *program) {
    return device && device->adapter->architecture >= 90 && !program->source.data;
}

void cuda_translate(Arena *arena, void *state, Program *program) {
    const CudaDevice *device = state;
    Halves halves = device ? nvidia_halves(device->adapter->architecture / 10) : HALVES_PTX;
    bool copies = device && device->adapter->architecture >= 80 && is_own_product(program);
    uint32_t barriers = copies ? product_stages(device->adapter->shared_memory) - 1 : 0;
    translate_to_c(arena, program,
                   (EmitOptions){DIALECT_CUDA, .halves = halves, .copy_barriers = barriers,
                                 .waits_itself = waits_itself(device, program)},
                   "");
}

static void list_arguments(CudaPipeline *pipeline, const Program *program) {
    const Lowered *lowered = program->lowered;
    CudaArgument *next = pipeline->arguments;
    if (program->source.data) {
        for (uint32_t i = 0; i < program->signature->info.param_count; i++) {
            const Placement *place = &lowered->params[i];
            bool value = place->slot == NOWHERE;
            if (!program->signature->params[i].symbol)
                *next++ = (CudaArgument){value, value ? place->value : place->slot};
        }
    } else {
        for (uint32_t slot = 0; slot < lowered->slot_count; slot++)
            *next++ = (CudaArgument){false, slot};
        if (lowered->block_size && lowered->block_slot == NOWHERE)
            *next++ = (CudaArgument){true, 0};
        memcpy(pipeline->local_size, program->local_size, sizeof pipeline->local_size);
    }
    pipeline->argument_count = (uint32_t)(next - pipeline->arguments);
}

static shoal_status find_constants(const CudaFunctions *cu, CudaPipeline *pipeline,
                                   const Program *program) {
    uint32_t count = program->signature->info.param_count;
    for (uint32_t i = 0; i < count; i++) {
        const Param *param = &program->signature->params[i];
        uint32_t slot = program->lowered->params[i].slot;
        if (!param->symbol || slot == NOWHERE)
            continue;
        if (!cu->ModuleGetGlobal)
            return FAIL(
                SHOAL_ERROR_UNSUPPORTED,
                "this CUDA driver cannot set a __constant__ variable; pass it as an argument");
        if (!pipeline->constants && !(pipeline->constants = calloc(count, sizeof(CudaConstant))))
            return FAIL_NO_MEMORY();
        CudaAddress address;
        size_t size;
        TRY(cuda_check(cu, cu->ModuleGetGlobal(&address, &size, pipeline->module, param->symbol),
                       "find a __constant__ variable"));
        pipeline->constants[pipeline->constant_count++] =
            (CudaConstant){address, MIN(size, param->info.layout->size), slot};
    }
    return SHOAL_OK;
}

// NVRTC marks PTX with the newest version that it knows, which an older driver refuses. Few kernels
// use anything so new, so each older minor version is tried.
static CudaResult load_module(const CudaFunctions *cu, Bytes binary, CudaModule *module) {
    CudaResult result = cu->ModuleLoadData(module, binary.data);
    char *ptx = result == CUDA_RESULT_UNSUPPORTED_PTX_VERSION ? strdup(binary.data) : NULL;
    while (ptx && result == CUDA_RESULT_UNSUPPORTED_PTX_VERSION && ptx_lower_version(ptx))
        result = cu->ModuleLoadData(module, ptx);
    free(ptx);
    return result;
}

static shoal_status load(CudaDevice *device, const Program *program, Bytes binary,
                         CudaPipeline **loaded) {
    const CudaFunctions *cu = &device->cu;
    size_t count = program->signature->info.param_count + program->lowered->slot_count + 1;
    CudaPipeline *pipeline = calloc(1, sizeof *pipeline + count * sizeof(CudaArgument));
    if (!pipeline)
        return FAIL_NO_MEMORY();
    list_arguments(pipeline, program);
    pipeline->waits_itself = waits_itself(device, program);
    bool entered = cuda_enter(device);
    CudaResult result = load_module(cu, binary, &pipeline->module);
    if (!result)
        result = cu->ModuleGetFunction(&pipeline->function, pipeline->module, program->symbol);
    if (!result)
        result = cu->FuncGetAttribute(
            &pipeline->max_threads, CUDA_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, pipeline->function);
    shoal_status status = cuda_check(cu, result, "load the kernel");
    if (!status)
        status = cuda_allow_shared_memory(device, pipeline, program->shared_memory);
    if (!status)
        status = find_constants(cu, pipeline, program);
    cuda_leave(device, entered);
    if (status)
        cuda_pipeline_destroy(device, pipeline);
    else
        *loaded = pipeline;
    return status;
}

void *cuda_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary) {
    CudaDevice *device = state;
    CudaPipeline *pipeline = NULL;
    if (binary->size && !load(device, program, *binary, &pipeline))
        return pipeline;
    Bytes compiled = cuda_compile(arena, device->nvrtc, device->adapter->architecture, program,
                                  program->code.data, false);
    arena_check(arena, load(device, program, compiled, &pipeline));
    *binary = compiled;
    return pipeline;
}

void cuda_pipeline_destroy(void *state, void *pipeline) {
    const CudaDevice *device = state;
    CudaModule module = ((CudaPipeline *)pipeline)->module;
    bool entered = cuda_enter(device);
    if (module)
        device->cu.ModuleUnload(module);
    cuda_leave(device, entered);
    free(((CudaPipeline *)pipeline)->constants);
    free(pipeline);
}
