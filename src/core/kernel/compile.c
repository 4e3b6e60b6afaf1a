// From source to a kernel's portable code and signature, by way of the disk cache.
#include "core/kernel/kernel.h"

#include "build_digest.h"
#include "core/device/device.h"
#include "core/device/select.h"
#include "lang/builder/compose.h"
#include "lang/detect.h"
#include "lang/glsl/glsl.h"
#include "lang/native/native.h"
#include "lang/spirv/validate.h"
#include "lang/wgsl/wgsl.h"
#include "spirv/math_library.h"

#include <string.h>

static Bytes keep(shoal_kernel *kernel, Bytes bytes) {
    return (Bytes){arena_copy(&kernel->arena, bytes.data, bytes.size), bytes.size};
}

static inline _Noreturn void fail_left_out(Arena *arena, const char *language) {
    arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "this build of Shoal leaves out %s", language);
}

#ifdef SHOAL_HAS_GLSL
// A cache entry is the size of the SPIR-V, the SPIR-V, and each dependency's digest and path.
static Bytes read_cached_glsl(Arena *arena, Bytes entry, Source *source) {
    uint64_t size;
    if (!entry.data)
        return entry;
    memcpy(&size, entry.data, sizeof size);
    const char *words = (const char *)entry.data + sizeof size;
    for (const char *at = words + size; at < (const char *)entry.data + entry.size;) {
        Dependency dependency = {.path = at + sizeof(Digest)};
        memcpy(&dependency.content, at, sizeof(Digest));
        if (!dependency_is_current(arena, &dependency)) {
            source->dependencies.count = 0;
            return (Bytes){0};
        }
        PUSH(arena, source->dependencies, dependency);
        at = dependency.path + strlen(dependency.path) + 1;
    }
    return (Bytes){words, size};
}

// glslang takes 70 ms to start, so a hit must not touch it.
static Bytes compile_glsl(Arena *arena, const shoal_kernel *kernel, Source *source) {
    DiskCache *disk = kernel->context->disk;
    Digest key = digest_add_string(digest_add_string((Digest){0}, SHOAL_BUILD), glsl_compiler());
    uint32_t facts[] = {kernel->language, source->macro_count};
    key = digest_add_string(digest_add(key, facts, sizeof facts), source->name);
    key = digest_add(key, source->text, source->size);
    for (uint32_t i = 0; i < source->macro_count; i++)
        key = digest_add_string(key, source->macros[i]);
    for (uint32_t i = 0; i < source->include_folder_count; i++)
        key = digest_add_string(key, source->include_folders[i]);
    Bytes words = read_cached_glsl(arena, disk_cache_get(disk, arena, key), source);
    if (words.data)
        return words;

    bool vertex = kernel->language == SHOAL_LANGUAGE_GLSL_VERTEX;
    words = module_write(glsl_compile(arena, source, vertex));
    Text entry = text_new(arena);
    text_add_bytes(&entry, &(uint64_t){words.size}, sizeof(uint64_t));
    text_add_bytes(&entry, words.data, words.size);
    for (uint32_t i = 0; i < source->dependencies.count; i++) {
        const Dependency *dependency = &source->dependencies.items[i];
        text_add_bytes(&entry, &dependency->content, sizeof(Digest));
        text_add_bytes(&entry, dependency->path, strlen(dependency->path) + 1);
    }
    disk_cache_put(disk, key, (Bytes){entry.data, entry.size});
    return words;
}
#else
static Bytes compile_glsl(Arena *arena, const shoal_kernel *kernel, Source *source) {
    (void)kernel, (void)source;
    fail_left_out(arena, "GLSL");
}
#endif

#if defined(SHOAL_HAS_OPENCL) || defined(SHOAL_HAS_CUDA)
static Bytes expand_native(Arena *arena, const shoal_kernel *kernel, Source *source) {
    return native_expand(arena, source, kernel->language, kernel->build_options);
}

typedef struct Inspection {
    const shoal_device *device;
    const Program *program;
    Bytes description;
} Inspection;

static void inspect(Arena *arena, void *state) {
    Inspection *inspection = state;
    const shoal_device *device = inspection->device;
    inspection->description = device->backend->inspect(arena, device->state, inspection->program);
}

static Bytes describe_native(Arena *arena, const shoal_kernel *kernel, shoal_device *device) {
    DiskCache *disk = kernel->context->disk;
    Program program = {.name = kernel->source.name,
                       .source = {kernel->source.text, kernel->source.size},
                       .build_options = kernel->build_options,
                       .variant = &(Variant){.strict = kernel->strict, .fast = kernel->fast}};
    Digest key = digest_add_string(device->identity, "description " SHOAL_BUILD);
    key = digest_add(digest_add_string(key, program.build_options), program.source.data,
                     program.source.size);
    Bytes description = disk_cache_get(disk, arena, key);
    if (!description.data) {
        arena_check(arena, device_open(device));
        Inspection inspection = {device, &program};
        device_compile(device, arena, inspect, &inspection);
        description = inspection.description;
        disk_cache_put(disk, key, description);
    }
    return description;
}

static void reflect_native(Arena *arena, shoal_kernel *kernel,
                           const shoal_kernel_options *options) {
    Needs needs = {.query.features = kernel->language == SHOAL_LANGUAGE_OPENCL
                                         ? SHOAL_FEATURE_OPENCL_C
                                         : SHOAL_FEATURE_CUDA_CPP};
    shoal_device *device = options->device ? options->device : thread_device(kernel->context);
    if (!device)
        arena_check(arena, select_device(kernel->context, &needs, &device));
    if (!device_meets(device, &needs, true))
        arena_unwind(arena, SHOAL_ERROR_UNSUPPORTED);
    kernel->signature = native_signature(&kernel->arena, describe_native(arena, kernel, device),
                                         options->entry, options->first_entry, &kernel->symbol);
    kernel->signature->info.features = needs.query.features;
    const char *text = kernel->source.text;
    kernel->simple_native = !strstr(text, "atom") && !strstr(text, "for") &&
                            !strstr(text, "while") && !strstr(text, "goto");
}
#else
static Bytes expand_native(Arena *arena, const shoal_kernel *kernel, Source *source) {
    (void)kernel, (void)source;
    fail_left_out(arena, "OpenCL C and CUDA C++");
}

static void reflect_native(Arena *arena, shoal_kernel *kernel,
                           const shoal_kernel_options *options) {
    (void)options;
    expand_native(arena, kernel, &kernel->source);
}
#endif

void kernel_validate_spirv(Arena *scratch, const shoal_kernel *kernel) {
#ifdef SHOAL_HAS_SPIRV
    spirv_validate(scratch, kernel->source.name, kernel->spirv);
#else
    (void)kernel;
    fail_left_out(scratch, "SPIR-V input");
#endif
}

Bytes kernel_standard_spirv(Arena *scratch, const shoal_kernel *kernel) {
    Module *module = module_read(scratch, kernel->spirv);
    return link_wide_functions(module) ? module_write(module) : kernel->spirv;
}

void kernel_compile_wgsl(Arena *scratch, shoal_kernel *kernel) {
    kernel->spirv = keep(kernel, module_write(wgsl_compile(scratch, &kernel->source, NULL)));
}

void kernel_relocate(Arena *scratch, shoal_kernel *kernel) {
    Module *module = module_read(scratch, kernel->spirv);
    relocate_module(module, kernel->composed);
    kernel->spirv = keep(kernel, module_write(module));
}

void kernel_reflect(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options) {
    // Either may have come from a saved kernel.
    if (kernel->strict && kernel->fast)
        arena_fail(scratch, SHOAL_ERROR_USAGE,
                   "%s cannot be both strict and fast; leave one out, or compile a saved kernel "
                   "again from its source",
                   kernel->source.name);
    if (kernel_is_native(kernel)) {
        reflect_native(scratch, kernel, options);
    } else {
        Module *module = module_read(scratch, kernel->spirv);
        const EntryPoint *entry = find_entry(module, options->entry, options->first_entry);
        kernel->signature = reflect(&kernel->arena, module, entry);
        // In WGSL, the variables at one binding belong to different entry points.
        if (kernel->language != SHOAL_LANGUAGE_WGSL)
            link_views(kernel->signature);
        kernel->vertex = entry->model == SpvExecutionModelVertex;
        if (!kernel->vertex)
            kernel->signature->info.features |= SHOAL_FEATURE_COMPUTE;
    }
    shoal_kernel_info *info = &kernel->signature->info;
    info->language = kernel->language;
    info->name = kernel->source.name;
    kernel->constants = NEW_ARRAY(&kernel->arena, ParamVariant, info->param_count);
    kernel->param_layouts = NEW_ARRAY(&kernel->arena, ParamLayout, info->param_count);
    for (uint32_t i = 0; i < info->param_count; i++) {
        const shoal_layout *layout = info->params[i]->layout;
        // The length is known only at a launch, which checks it then.
        if (kernel->signature->params[i].sized_by_constant)
            layout = with_open_end(&kernel->arena, layout);
        kernel->param_layouts[i] = param_layout_of(layout);
        kernel->param_layouts[i].declared_size = kernel->signature->params[i].declared_size;
    }
}

static void compile_text(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                         Bytes saved) {
    Source source = {.name = kernel->source.name,
                     .macros = options->macros,
                     .macro_count = options->macro_count,
                     .include_folders = options->include_folders,
                     .include_folder_count = options->include_folder_count};
    source_set_text(scratch, &source, saved);
    if (!kernel->language)
        kernel->language = language_of_text(scratch, &source);
    Bytes text = {0};
    if (kernel_is_native(kernel)) {
        text = keep(kernel, expand_native(scratch, kernel, &source));
    } else if (kernel->language != SHOAL_LANGUAGE_WGSL) {
        kernel->spirv = keep(kernel, compile_glsl(scratch, kernel, &source));
    } else if (source.macro_count) {
        arena_fail(scratch, SHOAL_ERROR_USAGE, "WGSL has no macros; use an override");
    } else {
        text = keep(kernel, (Bytes){source.text, source.size});
    }
    kernel->source.text = text.data;
    kernel->source.size = text.size;
    if (kernel->language == SHOAL_LANGUAGE_WGSL)
        kernel_compile_wgsl(scratch, kernel);
    for (uint32_t i = 0; i < source.dependencies.count; i++) {
        Dependency dependency = source.dependencies.items[i];
        dependency.path = arena_string(&kernel->arena, dependency.path);
        PUSH(&kernel->arena, kernel->source.dependencies, dependency);
    }
}

void kernel_compile(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                    const void *input) {
    Bytes bytes = *(const Bytes *)input;
    kernel->language = options->language ? options->language
                       : is_spirv(bytes) ? SHOAL_LANGUAGE_SPIRV
                                         : language_of_name(kernel->source.name);
    if (kernel->language == SHOAL_LANGUAGE_SPIRV) {
        kernel->spirv = keep(kernel, bytes);
        kernel_validate_spirv(scratch, kernel);
    } else {
        compile_text(scratch, kernel, options, bytes);
    }
    kernel_reflect(scratch, kernel, options);
}
