#include "core/launch/call.h"

#include "core/kernel/views.h"
#include "core/launch/indices.h"
#include "core/launch/route.h"

#include <inttypes.h>
#include <string.h>

// Days of work on any device, so surely a mistake.
#define MOST_THREADS ((uint64_t)1 << 50)
// Enough to fill the largest GPU with several elements a thread.
#define LARGE_LAUNCH ((uint64_t)1 << 20)
#define NARROW_DIMENSION 64

static uint32_t last_extent(const uint64_t *extents) {
    uint32_t count = SHOAL_MAX_DIMENSIONS;
    while (count && !extents[count - 1])
        count--;
    return count;
}

static void read_extent(Arena *arena, Call *call) {
    const shoal_launch_options *options = call->options;
    uint32_t threads = last_extent(options->threads), groups = last_extent(options->groups);
    uint32_t count = options->dimensions ? options->dimensions : MAX(MAX(threads, groups), 1);
    if (threads && groups)
        arena_fail(arena, SHOAL_ERROR_USAGE, "give a launch threads or groups, not both");
    if (count > SHOAL_MAX_DIMENSIONS || count < MAX(threads, groups))
        arena_fail(arena, SHOAL_ERROR_USAGE, "the launch's extents do not fit its %u dimensions",
                   count);
    call->by_groups = groups != 0;
    call->dimensions = count > 3 || call->kernel->vertex ? 1 : count;
    call->extent[0] = call->extent[1] = call->extent[2] = 1;
    for (uint32_t d = 0; d < count; d++) {
        uint64_t *extent = &call->extent[call->dimensions == 1 ? 0 : d];
        *extent = multiply_saturating(*extent, groups ? options->groups[d] : options->threads[d]);
    }
    if (call->by_groups && call->kernel->vertex) { // whatever workgroup the device has room for
        call->extent[0] = multiply_saturating(call->extent[0], VERTEX_LOCAL_SIZE);
        call->by_groups = false;
    }
}

static bool gives_local_size(const Call *call) {
    const uint32_t *given = call->options->local_size;
    return given[0] || given[1] || given[2];
}

// A module's workgroup size is open only where a constant decides it, so the size sets that.
static ArgList add_size_constants(Arena *arena, const Call *call, ArgList given) {
    static const char *const names[] = {"local_size_x", "local_size_y", "local_size_z"};
    arena_check(arena, check_arg_list(given));
    shoal_arg *args = NEW_ARRAY(arena, shoal_arg, given.count + COUNT_OF(names));
    size_t count = 0;
    for (; count < given.count; count++)
        args[count] = arg_at(given, count);
    Named axes[3] = {{NOWHERE}, {NOWHERE}, {NOWHERE}};
    for (int d = 0; d < 3; d++)
        if (find_name(call->kernel, names[d], &axes[d]) == 1 &&
            call->kernel->signature->params[axes[d].param].info.kind == SHOAL_PARAM_CONSTANT &&
            (d < 1 || axes[d].param != axes[0].param) && (d < 2 || axes[d].param != axes[1].param))
            args[count++] = SHOAL_NAMED(names[d], SHOAL_VALUE(call->local_size[d]));
    return (ArgList){args, count, sizeof *args};
}

void call_begin(Arena *arena, Call *call, shoal_kernel *kernel, const shoal_launch_options *options,
                ArgList args, bool pipes) {
    *call = (Call){.kernel = kernel, .options = options};
    read_extent(arena, call);
    for (int d = 0; d < 3; d++)
        call->local_size[d] = gives_local_size(call) ? MAX(options->local_size[d], 1)
                                                     : kernel->signature->info.local_size[d];
    if (gives_local_size(call) && !kernel_is_native(kernel))
        args = add_size_constants(arena, call, args);
    call->bound = bind_args(arena, kernel, args, pipes);
    call->streamed = NEW_ARRAY(arena, bool, kernel->signature->info.param_count);
    if (options->threads[0] == SHOAL_INFER_THREADS && last_extent(options->threads) == 1)
        infer_threads(arena, call);
}

// Nothing can mask the spare threads of a kernel that Shoal does not rewrite.
static void check_native_workgroup(Arena *arena, const Call *call, int d) {
    uint32_t local = call->local_size[d], required = call->kernel->signature->info.local_size[d];
    if (required && local != required)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "the kernel requires a local size of %u in %c, not %u; leave it out", required,
                   "xyz"[d], local);
    if (call->threads[d] % local)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "%" PRIu64 " threads in %c are not whole workgroups of %u; round them up and "
                   "let the kernel skip the rest, or change the local size",
                   call->threads[d], "xyz"[d], local);
}

void call_shape(Arena *arena, Call *call) {
    bool native = kernel_is_native(call->kernel);
    bool whole = call->by_groups || call->kernel->signature->info.whole_workgroups;
    if (call->by_groups && !call->local_size[0] && native)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "a launch by groups of this kernel needs a local size");
    for (int d = 0; d < 3; d++) {
        uint64_t local = MAX(call->local_size[d], 1), extent = call->extent[d];
        call->groups[d] = call->by_groups ? extent : divide_up(extent, local);
        call->threads[d] = whole && (call->by_groups || !native)
                               ? multiply_saturating(call->groups[d], local)
                               : extent;
        if (!native && (call->threads[d] > (uint64_t)1 << 32 || call->groups[d] > UINT32_MAX))
            arena_fail(arena, SHOAL_ERROR_LIMIT,
                       "%" PRIu64 " threads in %c are more than the kernel's 32-bit ids can count; "
                       "use more dimensions",
                       call->threads[d], "xyz"[d]);
        if (native && call->local_size[0])
            check_native_workgroup(arena, call, d);
    }
    if (call_thread_count(call) > MOST_THREADS)
        arena_fail(arena, SHOAL_ERROR_LIMIT, "a launch has at most 2^50 threads");
}

uint64_t call_length(const Call *call, uint32_t param) {
    const Argument *argument = &call->bound.arguments[param];
    uint64_t prefix = call->kernel->param_layouts[param].prefix;
    if (argument->size <= prefix)
        return 0;
    // Bytes may end within a word, which then counts. A view has only its whole elements.
    bool whole = prefix || (argument->follows && argument->stride != 4);
    return (whole ? argument->size - prefix : argument->size + argument->stride - 1) /
           argument->stride;
}

bool arguments_overlap(const Argument *a, const Argument *b) {
    if (share_an_argument(a, b))
        return true;
    // A pipe has no buffer yet while its pass is planned, and one that was given out may be its.
    if (a->pipe && b->pipe && !(a->buffer && b->buffer))
        return strcmp(a->pipe, b->pipe) == 0;
    if (!a->buffer || !b->buffer)
        return (a->pipe && b->buffer && b->buffer->piped) ||
               (b->pipe && a->buffer && a->buffer->piped);
    if (a->buffer != b->buffer)
        return buffers_may_alias(a->buffer, b->buffer);
    return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool is_aliased(const Call *call) {
    const Signature *signature = call->kernel->signature;
    const Argument *arguments = call->bound.arguments;
    for (uint32_t i = 0; i < signature->info.param_count; i++)
        for (uint32_t j = 0; may_write(&signature->params[i]) && j < signature->info.param_count;
             j++)
            if (i != j && arguments_overlap(&arguments[i], &arguments[j]))
                return true;
    return false;
}

// The launch decides before the kernel, and that before the context.
static void choose_checking(const Call *call, Variant *variant) {
    const shoal_kernel *kernel = call->kernel;
    const shoal_context_options *settings = &kernel->context->options;
    const bool checked[] = {call->options->checked, kernel->checked, settings->checked};
    const bool lenient[] = {call->options->lenient, kernel->lenient, settings->lenient};
    for (size_t i = 0; i < COUNT_OF(checked) && !variant->checked && !variant->lenient; i++) {
        variant->checked = checked[i];
        variant->lenient = lenient[i];
    }
    variant->trusted = kernel->trusted && !variant->checked;
}

// An indirect launch may be given any number of threads.
static bool may_be_rounded(const Call *call, int d) {
    return call->kernel->signature->info.whole_workgroups && !call->by_groups &&
           (call->threads[d] != call->extent[d] || (call->indirect && call->local_size[d] > 1));
}

// Shoal can neither check a raw pointer nor make it safe. A context's setting is for the kernels
// that it can apply to.
static void check_checking(Arena *arena, const Call *call) {
    const shoal_kernel *kernel = call->kernel;
    const shoal_launch_options *options = call->options;
    bool checked = options->checked || kernel->checked;
    if ((options->checked && options->lenient) || (kernel->checked && kernel->lenient))
        arena_fail(arena, SHOAL_ERROR_USAGE, "give `checked` or `lenient`, not both");
    if (kernel_is_native(kernel) && (checked || options->lenient || kernel->lenient))
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "`%s` cannot apply to %s, which has raw pointers; leave it out, or write the "
                   "kernel in WGSL or GLSL",
                   checked ? "checked" : "lenient", shoal_language_name(kernel->language));
    if (kernel_is_native(kernel) && kernel->context->options.checked)
        context_log(kernel->context, SHOAL_LOG_WARNING,
                    "%s is not checked, since it has raw pointers", kernel->source.name);
}

static Variant variant_of(const Call *call, const shoal_device *device) {
    const shoal_kernel *kernel = call->kernel;
    const shoal_launch_options *options = call->options;
    const shoal_context_options *settings = &kernel->context->options;
    Variant variant = {.strict = kernel->strict, .fast = kernel->fast};
    if (kernel_is_native(kernel))
        return variant;

    variant.dimensions = call_used_dimensions(call);
    choose_checking(call, &variant);
    for (int d = 0; d < 3; d++)
        variant.rounded |= may_be_rounded(call, d) << d;
    variant.group_bits = call->group_bits;
    variant.aliased = call->may_alias;
    variant.indirect = call->indirect && device->adapter.indirect_dispatch && !kernel->vertex;
    variant.gated = call->gate != NULL;
    variant.races = options->races;
    variant.optimize = !options->unoptimized && !options->races && !settings->unoptimized &&
                       (device->adapter.info.features & SHOAL_FEATURE_COMPUTE);
    // Only the device knows the counts of an indirect launch.
    variant.assumed = variant.optimize && !call->indirect ? ~call->unmet : 0;
    variant.large = variant.optimize && !call->over_link && call_thread_count(call) >= LARGE_LAUNCH;
    variant.scale = call->scale;
    if (call->scale)
        memcpy(variant.sizes, call->sizes, sizeof variant.sizes);
    for (int d = 0; variant.optimize && variant.dimensions > 1 && d < 3; d++)
        variant.narrow |= (call->threads[d] < NARROW_DIMENSION) << d;
    return variant;
}

void call_find_pipeline(Arena *arena, Call *call, shoal_device *device) {
    call->may_alias = is_aliased(call);
    // Constants can change the workgroup, and with it the shape that the variant is keyed on.
    for (bool settled = false; !settled;) {
        call_shape(arena, call);
        Variant variant = variant_of(call, device);
        call_end(call);
        arena_check(arena, pipeline_find(call->kernel, device, &variant, call->bound.params,
                                         &call->pipeline));
        const uint32_t *local_size = call->pipeline->lowered->local_size;
        settled = kernel_is_native(call->kernel) ||
                  memcmp(call->local_size, local_size, sizeof call->local_size) == 0;
        if (!settled && gives_local_size(call))
            arena_fail(arena, SHOAL_ERROR_USAGE,
                       "the kernel's workgroup is %u, %u, %u; leave the local size out, or let "
                       "constants decide it in the kernel",
                       local_size[0], local_size[1], local_size[2]);
        if (!settled)
            memcpy(call->local_size, local_size, sizeof call->local_size);
    }
}

static void check_sizes(Arena *arena, const Call *call, const shoal_device *device) {
    const shoal_kernel_info *info = &call->kernel->signature->info;
    uint64_t local_memory = info->workgroup_memory, staged = 0;
    for (uint32_t i = 0; i < info->param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        const shoal_param *param = info->params[i];
        const Lowered *lowered = call->pipeline->lowered;
        if (param->kind == SHOAL_PARAM_LOCAL)
            local_memory += *(const uint32_t *)argument->host.data;
        if (local_memory > device->adapter.info.max_workgroup_memory &&
            param->kind == SHOAL_PARAM_LOCAL)
            arena_fail(arena, SHOAL_ERROR_LIMIT, "`%s` passes the %u bytes of local memory on %s",
                       param->name, device->adapter.info.max_workgroup_memory, device->label);
        if (lowered->params[i].slot == NOWHERE)
            continue;
        if (argument->size < lowered->params[i].least_size)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "with these constants `%s` needs %" PRIu64
                       " bytes, and the data has %" PRIu64,
                       param->name, lowered->params[i].least_size, argument->size);
        if (param->kind == SHOAL_PARAM_ATTRIBUTE &&
            argument->size / argument->stride < call->threads[0])
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "`%s` has %" PRIu64 " elements, and the launch has %" PRIu64
                       " threads; a vertex kernel needs one for each",
                       param->name, argument->size / argument->stride, call->threads[0]);
        const ParamLayout *param_layout = &call->kernel->param_layouts[i];
        uint64_t size =
            param_layout->runtime || argument->texture ? argument->size : param_layout->prefix;
        uint64_t limit = lowered->slots[lowered->params[i].slot] == SLOT_UNIFORM
                             ? device->adapter.max_uniform_binding
                             : device->adapter.info.max_binding;
        if (size > limit && !route_streams(call, i))
            arena_fail(arena, SHOAL_ERROR_LIMIT,
                       "`%s` has %" PRIu64 " bytes, and %s binds at most %" PRIu64
                       "; pass it in parts, or choose another device",
                       param->name, size, device->label, limit);
        staged += is_host_array(argument->kind) && !route_streams(call, i) ? size : 0;
    }
    if (staged > device->adapter.info.memory && !device->adapter.unified)
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "the arrays have %" PRIu64 " bytes, and %s has %" PRIu64
                   "; pass them in parts, or choose another device",
                   staged, device->label, device->adapter.info.memory);
}

static void prepare_variant(Arena *arena, Call *call, shoal_device *device) {
    call->unmet = call->scale = 0;
    route_before_lowering(call, device);
    call_find_pipeline(arena, call, device);
    if (route_after_lowering(call))
        call_find_pipeline(arena, call, device);
    for (uint8_t unmet; (unmet = unmet_premises(call));) {
        call->unmet |= unmet;
        call_find_pipeline(arena, call, device);
    }
    find_scaled_pipeline(arena, call);
    check_sizes(arena, call, device);
    try_indices(arena, call);
    arena_check(arena, pipeline_build(call->kernel, call->pipeline));
}

// A kernel's registers can limit its workgroup to less than the device's limit, which shows only
// once it is compiled. If the optimiser has packed it past that, this asks for a smaller one.
static bool ask_for_smaller_group(Call *call) {
    const Pipeline *pipeline = call->pipeline;
    const Backend *backend = pipeline->device->backend;
    const Lowered *lowered = pipeline->lowered;
    uint32_t most = backend->pipeline_threads ? backend->pipeline_threads(pipeline->handle) : 0;
    uint32_t threads = 1, written = 1, bits = 0;
    for (int d = 0; most && d < 3; d++) {
        threads *= lowered->physical_size[d];
        written *= lowered->local_size[d];
    }
    if (threads <= MAX(most, written))
        return false;
    while (most >> bits)
        bits++;
    bool smaller = !call->group_bits || bits < call->group_bits;
    call->group_bits = bits;
    return smaller;
}

void call_prepare(Arena *arena, Call *call, shoal_device *device) {
    check_checking(arena, call);
    call->group_bits = 0;
    do
        prepare_variant(arena, call, device);
    while (ask_for_smaller_group(call));
}

void call_end(Call *call) {
    pipeline_release(call->pipeline);
    call->pipeline = NULL;
}
