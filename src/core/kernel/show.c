// A kernel's code, and how it is optimised, for people to read.
#include "core/kernel/pipeline.h"

#include "backend/arithmetic.h"
#include "backend/matrix_units.h"
#include "os/call.h"
#include "spirv/print.h"

#include <string.h>

typedef struct Showing {
    shoal_kernel *kernel;
    shoal_language language; // SHOAL_LANGUAGE_AUTO for the IR
    bool optimized;
} Showing;

// As for a large launch on a typical GPU, with no device at hand.
static Program lower_for_show(Arena *arena, const shoal_kernel *kernel, shoal_language language,
                              bool optimize) {
    Target gpu = {.features = UINT64_MAX,
                  .max_inline_block = 4096,
                  .max_workgroup_threads = 1024,
                  .max_workgroup_size = {1024, 1024, 1024},
                  .max_workgroup_memory = UINT32_MAX,
                  .subgroup_size = 32};
    gpu.arithmetic = language == SHOAL_LANGUAGE_CUDA     ? cuda_arithmetic()
                     : language == SHOAL_LANGUAGE_OPENCL ? opencl_arithmetic(false, true, true)
                                                         : shader_arithmetic(0, false);
    if (language == SHOAL_LANGUAGE_CUDA)
        gpu.matrix_units = cuda_matrix_units(UINT8_MAX);
    if (language == SHOAL_LANGUAGE_WGSL) { // with only what every WebGPU has
        gpu.features =
            SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_PRINT | kernel->signature->info.features;
        gpu.max_inline_block = 0;
        gpu.quirks.forgets_nan = true;
    }
    const shoal_kernel_info *info = &kernel->signature->info;
    ParamVariant *params = arena_copy(arena, kernel->constants, info->param_count * sizeof *params);
    for (uint32_t i = 0; i < info->param_count; i++) {
        const shoal_param *param = info->params[i];
        params[i].given |= param->kind == SHOAL_PARAM_ATTRIBUTE && param->written;
        params[i].by_value = optimize && param->kind == SHOAL_PARAM_UNIFORM;
        if (param->kind != SHOAL_PARAM_TEXTURE)
            continue;
        params[i].type = param->format_type ? param->format_type : param->layout->type;
        params[i].channels = param->format_channels ? param->format_channels : 4;
    }
    Variant *variant = NEW(arena, Variant);
    bool flat = optimize && info->local_size[1] <= 1 && info->local_size[2] <= 1;
    *variant = (Variant){.dimensions = flat || kernel->vertex                 ? 1
                                       : optimize && info->local_size[2] <= 1 ? 2
                                                                              : 3,
                         .checked = kernel->checked,
                         .lenient = kernel->lenient,
                         .strict = kernel->strict,
                         .fast = kernel->fast,
                         .optimize = optimize,
                         .assumed = optimize ? UINT8_MAX : 0,
                         .large = optimize,
                         .advised = optimize,
                         .scale = optimize ? 22 : 0};
    Program program = {.variant = variant, .params = params};
    lower_program(arena, arena, kernel, &gpu, &program);
    return program;
}

static const Backend *backend_that_takes(shoal_language language) {
    return backend_built_in(language == SHOAL_LANGUAGE_OPENCL ? SHOAL_BACKEND_OPENCL
                            : language == SHOAL_LANGUAGE_CUDA ? SHOAL_BACKEND_CUDA
                            : language == SHOAL_LANGUAGE_GLSL ? SHOAL_BACKEND_OPENGL
                            : language == SHOAL_LANGUAGE_WGSL ? SHOAL_BACKEND_WEBGPU
                                                              : SHOAL_BACKEND_ANY);
}

static Bytes ir_of(Arena *arena, const Program *program) {
    Text text = text_new(arena);
    print_module(&text, program->module, NULL);
    return (Bytes){text.data, text.size};
}

static Bytes code_of(Arena *scratch, const Showing *showing) {
    const shoal_kernel *kernel = showing->kernel;
    shoal_language language = showing->language;
    bool is_ir = language == SHOAL_LANGUAGE_AUTO, is_spirv = language == SHOAL_LANGUAGE_SPIRV;
    const Backend *backend = backend_that_takes(language);
    if (kernel_is_native(kernel) && language == kernel->language)
        return (Bytes){kernel->source.text, kernel->source.size};
    if (kernel_is_native(kernel) || (!backend && !is_ir && !is_spirv))
        arena_fail(scratch, SHOAL_ERROR_UNSUPPORTED, "%s cannot be turned into %s",
                   shoal_language_name(kernel->language),
                   is_ir ? "Shoal's IR" : shoal_language_name(language));
    if (is_spirv && !showing->optimized)
        return kernel_standard_spirv(scratch, kernel);
    Program program = lower_for_show(scratch, kernel, language, showing->optimized);
    if (is_ir)
        return ir_of(scratch, &program);
    if (is_spirv)
        return module_write(program.module);
    backend->translate(scratch, NULL, &program);
    return program.code;
}

static void keep_code(Arena *scratch, void *state) {
    const Showing *showing = state;
    shoal_kernel *kernel = showing->kernel;
    Bytes code = code_of(scratch, showing);
    arena_join(&kernel->arena, scratch);
    if (!kernel_is_native(kernel))
        code.data = arena_copy(&kernel->arena, code.data, code.size);
    kernel->shown[showing->optimized][showing->language] = code;
}

shoal_status kernel_get_code(shoal_kernel *kernel, shoal_language language, bool optimized,
                             Bytes *code) {
    mutex_lock(&kernel->compiling);
    const Bytes *shown = &kernel->shown[optimized][language];
    shoal_status status =
        shown->data ? SHOAL_OK : arena_try_deep(keep_code, &(Showing){kernel, language, optimized});
    *code = *shown;
    mutex_unlock(&kernel->compiling);
    return status;
}

static void keep_notes(Arena *scratch, void *state) {
    shoal_kernel *kernel = state;
    const char *notes = lower_for_show(scratch, kernel, SHOAL_LANGUAGE_CUDA, true).lowered->notes;
    arena_join(&kernel->arena, scratch);
    kernel->explanation = arena_string(&kernel->arena, notes ? notes : "");
}

// A kernel is worth describing even if a launch would be refused, or must first give an override.
static void explain(Arena *scratch, void *state) {
    shoal_kernel *kernel = state;
    shoal_status status = arena_try(scratch, keep_notes, kernel);
    if (status != SHOAL_ERROR_UNSUPPORTED && status != SHOAL_ERROR_ARGUMENT) {
        arena_check(scratch, status);
        return;
    }
    arena_join(&kernel->arena, scratch);
    kernel->explanation = arena_format(
        &kernel->arena, "%s: %s\n",
        status == SHOAL_ERROR_ARGUMENT ? "depends on the launch" : "cannot run", shoal_error());
}

shoal_status kernel_explain(shoal_kernel *kernel, const char **text) {
    mutex_lock(&kernel->compiling);
    shoal_status status = kernel->explanation ? SHOAL_OK : arena_try_deep(explain, kernel);
    *text = kernel->explanation;
    mutex_unlock(&kernel->compiling);
    return status;
}
