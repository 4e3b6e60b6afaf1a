#include "core/kernel/pipeline.h"

#include "base/text.h"
#include "build_digest.h"
#include "core/kernel/saved_binary.h"
#include "core/kernel/trace.h"
#include "core/kernel/tuning.h"
#include "lang/builder/compose.h"
#include "lang/own_arrays.h"
#include "lang/wgsl/wgsl.h"
#include "os/call.h"
#include "spirv/index_model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A kernel whose constants change with each launch would otherwise grow without end.
enum { MAX_PIPELINES = 64 };

static Module *module_for(Arena *arena, const shoal_kernel *kernel, const ParamVariant *params) {
    const shoal_kernel_info *info = &kernel->signature->info;

    LIST(WgslOverride) overrides = {0};
    bool has_constants = false;
    for (uint32_t i = 0; i < info->param_count; i++) {
        if (info->params[i]->kind != SHOAL_PARAM_CONSTANT)
            continue;
        has_constants = true;
        if (params[i].given)
            PUSH(arena, overrides, (WgslOverride){info->params[i]->name, params[i].constant});
    }
    if (kernel->language != SHOAL_LANGUAGE_WGSL || !has_constants)
        return module_read(arena, kernel->spirv);
    Module *module = wgsl_compile(arena, &kernel->source,
                                  &(WgslPipeline){info->entry, overrides.items, overrides.count});
    if (kernel->composed)
        relocate_module(module, kernel->composed);
    return module;
}

// A macro in the build options could name it.
static bool may_read_native(const shoal_kernel *kernel, const Param *param) {
    const char *name = param->info.name;
    return (kernel->build_options && strstr(kernel->build_options, name)) ||
           !native_array_is_never_read(kernel->source.text, name);
}

static const Lowered *place_native(Arena *arena, const shoal_kernel *kernel,
                                   const ParamVariant *params) {
    const shoal_kernel_info *info = &kernel->signature->info;
    Lowered *lowered = NEW(arena, Lowered);
    *lowered = (Lowered){.slots = NEW_ARRAY(arena, SlotKind, info->param_count),
                         .params = NEW_ARRAY(arena, Placement, info->param_count),
                         .block_slot = NOWHERE,
                         .fault_slot = NOWHERE,
                         .fault_tag = NOWHERE,
                         .print_slot = NOWHERE,
                         .notes = "Its own compiler builds it, and it runs as written.\n"};
    for (int d = 0; d < 3; d++)
        lowered->base_group[d] = lowered->group_count[d] = lowered->span[d] = lowered->asked[d] =
            NOWHERE;
    for (uint32_t i = 0; i < info->param_count; i++) {
        const Param *param = &kernel->signature->params[i];
        Placement *placement = &lowered->params[i];
        *placement = (Placement){NOWHERE,
                                 NOWHERE,
                                 NOWHERE,
                                 NOWHERE,
                                 NOWHERE,
                                 .reads_old = may_read_native(kernel, param),
                                 .reread = !kernel->simple_native,
                                 .overwritten_below = NOWHERE};
        // Each variant loads the code anew, so in one that never sets a __constant__ variable, that
        // keeps its initial value.
        if (param->symbol && !params[i].given)
            continue;
        shoal_param_kind kind = param->info.kind;
        if (kind == SHOAL_PARAM_VALUE || kind == SHOAL_PARAM_LOCAL || kind == SHOAL_PARAM_SAMPLER) {
            uint64_t size = kind == SHOAL_PARAM_VALUE ? param->info.layout->size : 4;
            placement->value = lowered->block_size;
            lowered->block_size += round_up(size, 4);
        } else {
            placement->slot = lowered->slot_count++;
            lowered->slots[placement->slot] = may_write(param) ? SLOT_WRITABLE : SLOT_READ_ONLY;
        }
    }
    return lowered;
}

// Keeps the letters and digits, with one underscore for each run of anything else between them.
static void add_words(Text *text, const char *name, size_t size) {
    enum { LONGEST = 60 };
    size_t start = text->size;
    bool gap = false;
    for (const char *at = name; at < name + size && text->size - start < LONGEST; at++) {
        bool letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        bool kept = letter || (text->size && *at >= '0' && *at <= '9');
        if (kept)
            text_format(text, "%s%c", gap && text->size > start ? "_" : "", *at);
        gap = !kept;
    }
    if (text->size == start)
        text_add(text, "kernel");
}

// The entry point and the file's stem, as in main_of_blur. No keyword or built-in of a driver's
// language has that form, and the emitter's own names for variables end with an underscore.
static const char *symbol_of(Arena *arena, const shoal_kernel *kernel) {
    const char *entry = kernel->signature->info.entry, *file = kernel->source.name;
    for (const char *at = file; *at; at++)
        if (*at == '/' || *at == '\\')
            file = at + 1;
    const char *dot = strrchr(file, '.');
    Text text = text_new(arena);
    add_words(&text, entry, strlen(entry));
    text_add(&text, "_of_");
    add_words(&text, file, dot ? (size_t)(dot - file) : strlen(file));
    return text.data;
}

void lower_program(Arena *scratch, Arena *lasting, const shoal_kernel *kernel, const Target *target,
                   Program *program) {
    program->name = kernel->source.name;
    program->signature = kernel->signature;
    program->build_options = kernel->build_options;
    if (kernel_is_native(kernel)) {
        program->source = (Bytes){kernel->source.text, kernel->source.size};
        program->symbol = kernel->symbol;
        program->lowered = place_native(lasting, kernel, program->params);
        return;
    }
    program->symbol = symbol_of(lasting, kernel);
    program->module = module_for(scratch, kernel, program->params);
    EntryPoint *entry = find_entry(program->module, kernel->signature->info.entry, false);
    program->lowered =
        lower(lasting, program->module, entry, target, program->variant, program->params);
}

typedef struct Building {
    const shoal_kernel *kernel;
    Pipeline *pipeline;
    const ParamVariant *params;
} Building;

static void fit_slots(Arena *arena, Pipeline *pipeline) {
    const Lowered *lowered = pipeline->lowered;
    const shoal_device *device = pipeline->device;
    const Adapter *adapter = &device->adapter;
    uint32_t uniforms = 0;
    for (uint32_t i = 0; adapter->max_uniform_blocks && i < lowered->slot_count; i++)
        uniforms += lowered->slots[i] == SLOT_UNIFORM;
    if (uniforms > adapter->max_uniform_blocks)
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "the kernel uses %u uniform blocks, and %s allows %u; merge some", uniforms,
                   device->label, adapter->max_uniform_blocks);
    uint32_t bindings = lowered->slot_count - uniforms;
    bool image = lowered->fault_slot != NOWHERE && adapter->binds_log_as_image &&
                 bindings > adapter->info.max_bindings;
    bool uniform = lowered->block_slot != NOWHERE && adapter->binds_block_as_uniform &&
                   bindings - image > adapter->info.max_bindings &&
                   uniforms < adapter->max_uniform_blocks &&
                   lowered->block_size <= adapter->max_uniform_binding;
    bindings -= image + uniform;
    if (bindings > adapter->info.max_bindings)
        arena_fail(arena, SHOAL_ERROR_LIMIT, "the kernel needs %u bindings, and %s has %u%s",
                   bindings, device->label, adapter->info.max_bindings,
                   lowered->fault_slot == NOWHERE || pipeline->variant.lenient || image
                       ? "; merge some arrays, or choose another device"
                       : "; one reports faults, which a `lenient` launch does without");
    pipeline->program.log_is_image = image;
    pipeline->program.block_is_uniform = uniform;
}

static void translate(Arena *scratch, void *state) {
    const Building *building = state;
    const shoal_kernel *kernel = building->kernel;
    Pipeline *pipeline = building->pipeline;
    shoal_device *device = pipeline->device;
    Arena *arena = &pipeline->arena;
    Program *program = &pipeline->program;
    arena_join(arena, scratch);
    pipeline->params = arena_copy(arena, building->params,
                                  kernel->signature->info.param_count * sizeof(ParamVariant));
    *program = (Program){.variant = &pipeline->variant, .params = pipeline->params};
    lower_program(scratch, arena, kernel, &device->target, program);
    pipeline->lowered = program->lowered;
    const IndexModel *premises = pipeline->lowered->premises;
    if (premises)
        pipeline->premises.inputs = NEW_ARRAY(arena, uint64_t, premises->input_count);
    pipeline->fault_sites = (FaultSites){arena_string(arena, kernel->source.name),
                                         arena_string(arena, kernel->signature->info.entry),
                                         kernel->fault_text,
                                         pipeline->lowered->sites,
                                         pipeline->lowered->site_count,
                                         pipeline->lowered->prints,
                                         pipeline->lowered->print_count,
                                         kernel->built_in};
    fit_slots(scratch, pipeline);
    device->backend->translate(scratch, device->state, program);
    program->module = NULL;
    program->code.data = arena_copy(arena, program->code.data, program->code.size);

    Digest key = digest_add_string(device->identity, SHOAL_BUILD);
    key = digest_add_string(digest_add_string(key, program->symbol), program->build_options);
    key = digest_add(key, &pipeline->variant.strict, sizeof pipeline->variant.strict);
    key = digest_add(key, &pipeline->variant.fast, sizeof pipeline->variant.fast);
    pipeline->key = digest_add(key, program->code.data, program->code.size);
    trace_program(scratch, program, device->label, pipeline->key);
    program->readable_code = (Bytes){0};
}

static Bytes get_kept(void *state, Arena *arena, Digest key) {
    const Pipeline *pipeline = state;
    return disk_cache_get(pipeline->device->context->disk, arena,
                          digest_add(pipeline->key, &key, sizeof key));
}

static void keep(void *state, Digest key, Bytes value) {
    const Pipeline *pipeline = state;
    disk_cache_put(pipeline->device->context->disk, digest_add(pipeline->key, &key, sizeof key),
                   value);
}

// The log's callback may need a lock, such as Python's, that is held by a thread that waits for the
// back end's. So a note is logged at the next use of the pipeline.
static void take_note(void *state, const char *text) {
    Pipeline *pipeline = state;
    free(atomic_exchange(&pipeline->note, strdup(text)));
}

static void log_note(Pipeline *pipeline) {
    char *note = pipeline->note ? atomic_exchange(&pipeline->note, NULL) : NULL;
    if (note)
        context_log(pipeline->device->context, SHOAL_LOG_INFO, "%s of %s %s",
                    pipeline->fault_sites.entry, pipeline->fault_sites.file, note);
    free(note);
}

typedef struct Creation {
    Pipeline *pipeline;
    Bytes *binary;
} Creation;

static void create_handle(Arena *scratch, void *state) {
    const Creation *creation = state;
    Pipeline *pipeline = creation->pipeline;
    shoal_device *device = pipeline->device;
    pipeline->handle = device->backend->pipeline_create(scratch, device->state, &pipeline->program,
                                                        creation->binary);
}

// No API states how large a thread's arrays may be. NVIDIA's Vulkan and OpenGL can give up at 16
// KB, with an error that says nothing of use.
static void create_or_blame_arrays(Arena *scratch, void *state) {
    const Pipeline *pipeline = ((const Creation *)state)->pipeline;
    shoal_status status = arena_try(scratch, create_handle, state);
    if (status == SHOAL_ERROR_DRIVER && pipeline->lowered->thread_memory > KIB(8))
        arena_fail(scratch, SHOAL_ERROR_LIMIT,
                   "each thread needs %" PRIu64
                   " bytes for its own arrays, and the compiler of %s refuses that; move the "
                   "arrays into a buffer, or choose another device",
                   pipeline->lowered->thread_memory, pipeline->device->label);
    arena_check(scratch, status);
}

static void build(Arena *scratch, void *state) {
    const Building *building = state;
    const shoal_kernel *kernel = building->kernel;
    Pipeline *pipeline = building->pipeline;
    shoal_device *device = pipeline->device;
    DiskCache *disk = kernel->context->disk;
    Bytes known = saved_binary_find(scratch, kernel, pipeline);
    if (!known.data)
        known = disk_cache_get(disk, scratch, pipeline->key);
    Bytes binary = known;
    pipeline->program.keeper = (Keeper){pipeline, get_kept, keep, take_note};
    device_compile(device, scratch, create_or_blame_arrays, &(Creation){pipeline, &binary});
    if (binary.size && binary.data != known.data)
        disk_cache_put(disk, pipeline->key, binary);
    if (!pipeline->program.hot) { // a rival is built on one of Shoal's threads; see take_note
        context_log(kernel->context, SHOAL_LOG_INFO, "%s %s of %s for %s",
                    known.data && binary.data == known.data ? "loaded" : "compiled",
                    kernel->signature->info.entry, kernel->source.name, device->label);
        log_note(pipeline);
    }
    arena_join(&pipeline->arena, scratch);
    pipeline->binary = (Bytes){arena_copy(&pipeline->arena, binary.data, binary.size), binary.size};
}

shoal_status pipeline_build(shoal_kernel *kernel, Pipeline *pipeline) {
    if (pipeline->handle) {
        log_note(pipeline);
        return SHOAL_OK;
    }
    TRY(device_lock(pipeline->device));
    shoal_status status = device_await_driver(pipeline->device);
    device_unlock(pipeline->device);
    TRY(status);
    mutex_lock(&kernel->compiling);
    status = pipeline->handle ? SHOAL_OK : arena_try_once(build, &(Building){kernel, pipeline});
    mutex_unlock(&kernel->compiling);
    if (status == SHOAL_ERROR_DEVICE_LOST && !device_lock(pipeline->device)) {
        queue_note_failure(pipeline->device, status);
        device_unlock(pipeline->device);
    }
    return status;
}

static Pipeline *look_up(shoal_kernel *kernel, const shoal_device *device, const Variant *variant,
                         const ParamVariant *params) {
    size_t size = kernel->signature->info.param_count * sizeof *params;
    mutex_lock(&kernel->lock);
    Pipeline **link = &kernel->pipelines, *found;
    while ((found = *link) &&
           (found->device != device || memcmp(&found->variant, variant, sizeof *variant) != 0 ||
            memcmp(found->params, params, size) != 0))
        link = &found->next;
    if (found) {
        *link = found->next;
        found->next = kernel->pipelines;
        kernel->pipelines = found;
        found->references++;
    }
    mutex_unlock(&kernel->lock);
    return found;
}

static void remember(shoal_kernel *kernel, Pipeline *pipeline) {
    mutex_lock(&kernel->lock);
    pipeline->references++;
    pipeline->next = kernel->pipelines;
    kernel->pipelines = pipeline;
    Pipeline **link = &kernel->pipelines;
    for (int count = 0; *link && count < MAX_PIPELINES; count++)
        link = &(*link)->next;
    Pipeline *dropped = *link;
    *link = NULL;
    mutex_unlock(&kernel->lock);
    pipeline_release(dropped);
}

static shoal_status create(shoal_kernel *kernel, shoal_device *device, const Variant *variant,
                           const ParamVariant *params, Pipeline **result) {
    Pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return FAIL_NO_MEMORY();
    pipeline->references = 1;
    pipeline->device = device;
    pipeline->variant = *variant;
    shoal_status status = arena_try_deep(translate, &(Building){kernel, pipeline, params});
    if (status) {
        pipeline_release(pipeline);
        return status;
    }
    *result = pipeline;
    return SHOAL_OK;
}

shoal_status pipeline_lower_rival(shoal_kernel *kernel, const Pipeline *guess, Choices choices,
                                  Pipeline **rival) {
    Variant variant = guess->variant;
    variant.choices = choices;
    return create(kernel, guess->device, &variant, guess->params, rival);
}

shoal_status pipeline_build_rival(shoal_kernel *kernel, Pipeline *rival) {
    rival->program.hot = true;
    return arena_try_once(build, &(Building){kernel, rival});
}

shoal_status pipeline_find(shoal_kernel *kernel, shoal_device *device, const Variant *variant,
                           const ParamVariant *params, Pipeline **pipeline) {
    if ((*pipeline = look_up(kernel, device, variant, params)))
        return SHOAL_OK;
    TRY(device_open(device));
    mutex_lock(&kernel->compiling);
    *pipeline = look_up(kernel, device, variant, params);
    shoal_status status = SHOAL_OK;
    if (!*pipeline && !(status = create(kernel, device, variant, params, pipeline)))
        remember(kernel, *pipeline);
    mutex_unlock(&kernel->compiling);
    return status;
}

static void destroy(shoal_device *device, Deferred *deferred) {
    Pipeline *pipeline = (Pipeline *)deferred;
    if (device)
        device->backend->pipeline_destroy(device->state, pipeline->handle);
    tuner_free(pipeline->tuner);
    free(pipeline->note);
    arena_free(&pipeline->arena);
    free(pipeline);
}

void pipeline_release(Pipeline *pipeline) {
    if (!pipeline || --pipeline->references)
        return;
    shoal_device *device = pipeline->device;
    tuner_release(pipeline->tuner);
    if (pipeline->handle && device_lock_to_free(device)) {
        launch_cache_clear(device);
        queue_defer(device, &pipeline->destruction, destroy);
        device_unlock(device);
    } else {
        destroy(NULL, &pipeline->destruction);
    }
}
