// The launch block, and a launch cut into dispatches that the device's limits allow.
#include "core/launch/slices.h"

#include <string.h>

#define LONGEST_SPAN ((uint64_t)1 << 31)

static void put_word(uint8_t *block, uint32_t position, uint64_t value) {
    if (position != NOWHERE)
        memcpy(block + position, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

uint8_t *write_launch_block(Arena *arena, const Call *call) {
    const Lowered *lowered = call->pipeline->lowered;
    uint8_t *block = arena_alloc(arena, lowered->block_size, 1);
    for (int d = 0; d < 3; d++) {
        put_word(block, lowered->group_count[d], call->groups[d]);
        put_word(block, lowered->asked[d], call_most_threads(call, d));
    }
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Placement *placement = &lowered->params[i];
        const Argument *argument = &call->bound.arguments[i];
        if (placement->value != NOWHERE && argument->size)
            memcpy(block + placement->value, argument->host.data, argument->size);
        if (placement->length != NOWHERE)
            put_word(block, placement->length, call_length(call, i));
        if (placement->extent != NOWHERE && argument->texture)
            memcpy(block + placement->extent, argument->texture->extent, sizeof(uint32_t[3]));
    }
    return block;
}

bool is_overwritten(const Staged *staged, uint32_t param) {
    const Call *call = staged->call;
    const Placement *placement = &call->pipeline->lowered->params[param];
    uint64_t threads = call_thread_count(call);
    // The operations give a kernel just the range that it is to fill.
    if (call->kernel->built_in && !call->kernel->signature->params[param].info.read)
        return true;
    if (!placement->overwritten || call->pipeline->variant.indirect || call->gate ||
        threads * placement->own_elements > (uint64_t)1 << 32)
        return false;
    if (placement->overwritten_below != NOWHERE) {
        uint32_t guard;
        memcpy(&guard, staged->block + placement->overwritten_below, sizeof guard);
        threads = guard > INT32_MAX ? 0 : MIN(threads, guard);
    }
    return threads * placement->own_elements >= call_length(call, param);
}

static void bind_slot(Step *step, Binding *bindings, uint32_t slot, Span span, uint64_t size,
                      bool written) {
    bindings[slot] = (Binding){span.block->memory, span.block->offset + span.offset, size, written};
    step->uses[slot] = (Use){span.block, span.offset, size, .read = true, .written = written};
}

// The least that a kernel stores to a parameter at once, as far as its type tells.
static uint8_t scalar_size_of(const Call *call, uint32_t param) {
    const TextureShape *texture = call->bound.arguments[param].texture;
    shoal_type type = call->bound.params[param].type;
    if (texture && shoal_type_size(texture->type) * texture->channels % 4 == 0)
        return 4;
    if (!type)
        type = texture ? texture->type : call->kernel->param_layouts[param].layout->type;
    return MIN(shoal_type_size(type), 4);
}

// Which bytes the dispatch depends on and changes, for the tracing of faults.
static void describe_use(const Staged *staged, uint32_t param, Use *use) {
    const Call *call = staged->call;
    const ArgumentPlace *place = &staged->places[param];
    const Argument *argument = &call->bound.arguments[param];
    const ParamLayout *param_layout = &call->kernel->param_layouts[param];
    const shoal_param *info = &call->kernel->signature->params[param].info;
    bool streams = route_streams(call, param);
    if (!streams) {
        use->offset += place->shift * argument->stride;
        use->size = param_layout->runtime || argument->texture
                        ? argument->size
                        : MIN(argument->size, param_layout->prefix);
    }
    use->read = info->read || !info->written;
    use->untraced = argument->buffer && argument->buffer->untraced;
    if (!use->written)
        return;
    if (!call->may_alias) {
        bool overwritten = is_overwritten(staged, param);
        use->read &= call_placement(call, param)->reads_old && !overwritten;
        use->replaced = overwritten && !staged->dispatched && !streams;
    }
    if (argument->buffer) {
        use->scalar_size = scalar_size_of(call, param);
        use->layout = info->kind == SHOAL_PARAM_STORAGE ? param_layout->layout : NULL;
    }
}

static void bind_params(Staged *staged, Step *step, Binding *bindings) {
    const Call *call = staged->call;
    const Lowered *lowered = call->pipeline->lowered;
    const Signature *signature = call->kernel->signature;
    for (uint32_t i = 0; i < signature->info.param_count; i++) {
        uint32_t slot = lowered->params[i].slot;
        const ArgumentPlace *place = &staged->places[i];
        const Argument *argument = &call->bound.arguments[i];
        const ParamLayout *param_layout = &call->kernel->param_layouts[i];
        if (slot == NOWHERE)
            continue;
        uint64_t size = place->size;
        // Drivers read a block of fixed size in 16-byte pieces, and limit a uniform's binding.
        if (!param_layout->runtime && !argument->texture)
            size = MIN(round_up(param_layout->prefix, 16),
                       place->span.block->capacity - place->span.offset) &
                   ~(uint64_t)3;
        bind_slot(step, bindings, slot, place->span, size, may_write(&signature->params[i]));
        bindings[slot].texture = argument->texture;
        describe_use(staged, i, &step->uses[slot]);
    }
}

static Span upload_block(Job *job, const uint8_t *block, uint32_t size) {
    Span span = {job_borrow(job, MEMORY_HOST, size)};
    host_array_move((HostArray){(uint8_t *)block, size}, span_address(span), TO_STAGING);
    if (job->device->adapter.unified && job->device->adapter.binds_host)
        return span;
    Span near = {job_borrow(job, MEMORY_DEVICE, size)};
    job_copy(job, near, span, size);
    return near;
}

// The tag is relative at first, as a recording needs it. Its base follows from the job's first
// kernel, so that a recording made afresh has the same launch blocks.
static void tag_block(const Staged *staged, uint8_t *block) {
    Job *job = staged->job;
    const Pipeline *pipeline = staged->call->pipeline;
    if (pipeline->lowered->fault_slot == NOWHERE)
        return;
    if (!job->fault_records)
        job->fault_base = ((uintptr_t)pipeline * 0x9E3779B97F4A7C15U >> 32) % FAULT_BASES;
    put_word(block, pipeline->lowered->fault_tag, fault_tag(job->fault_base, job->fault_records++));
}

// The log is no Use of the step, or each dispatch would have to wait for the one before.
static void bind_fault_log(const Staged *staged, const uint8_t *block, Step *step,
                           Binding *bindings) {
    const Pipeline *pipeline = staged->call->pipeline;
    const Lowered *lowered = pipeline->lowered;
    step->use_count--;
    step->faults =
        (StepFaults){.sites = &pipeline->fault_sites,
                     .launch = staged,
                     .records = 1,
                     .tag_position = lowered->block_slot == NOWHERE ? lowered->fault_tag : NOWHERE,
                     .continues = staged->dispatched};
    memcpy(&step->faults.tag, block + lowered->fault_tag, sizeof step->faults.tag);
    arena_check(staged->job->arena,
                fault_log_binding(staged->job->device, &bindings[lowered->fault_slot]));
}

static void bind_print_log(const Staged *staged, Step *step, Binding *bindings) {
    const Pipeline *pipeline = staged->call->pipeline;
    step->use_count--;
    step->faults.sites = &pipeline->fault_sites;
    step->faults.launch = staged;
    step->faults.continues = staged->dispatched;
    step->faults.prints = true;
    arena_check(staged->job->arena,
                print_log_binding(staged->job->device, &bindings[pipeline->lowered->print_slot]));
}

// The step of one dispatch, with all but its extent. Its launch block is `block`, or a copy of
// that at `block_span`.
static Step *add_dispatch(Staged *staged, const uint8_t *block, Span block_span) {
    Job *job = staged->job;
    const Pipeline *pipeline = staged->call->pipeline;
    const Lowered *lowered = pipeline->lowered;
    bool in_slot = lowered->block_slot != NOWHERE;
    if (in_slot && !block_span.block)
        block_span = upload_block(job, block, lowered->block_size);
    Binding *bindings = NEW_ARRAY(job->arena, Binding, lowered->slot_count);
    Step *step = job_add(job, COMMAND_DISPATCH, lowered->slot_count);
    bind_params(staged, step, bindings);
    if (in_slot)
        bind_slot(step, bindings, lowered->block_slot, block_span, lowered->block_size, false);
    if (staged->call->gate)
        bind_slot(step, bindings, lowered->gate_slot, (Span){staged->call->gate->block},
                  sizeof(uint32_t), false);
    if (lowered->fault_slot != NOWHERE)
        bind_fault_log(staged, block, step, bindings);
    step->faults.watched = pipeline->variant.races;
    if (lowered->print_slot != NOWHERE)
        bind_print_log(staged, step, bindings);
    step->command.dispatch.pipeline = pipeline->handle;
    step->command.dispatch.bindings = bindings;
    step->command.dispatch.binding_count = lowered->slot_count;
    step->command.dispatch.block = in_slot ? NULL : block;
    step->command.dispatch.block_size = in_slot ? 0 : lowered->block_size;
    staged->dispatched = true;
    return step;
}

static void dispatch_native(Staged *staged) {
    const Call *call = staged->call;
    Command *command = &add_dispatch(staged, staged->block, (Span){0})->command;
    slice_whole(staged);
    memcpy(command->dispatch.threads, call->threads, sizeof call->threads);
    memcpy(command->dispatch.local_size, call->local_size, sizeof call->local_size);
    command->dispatch.dimensions = MAX(call->dimensions, call_used_dimensions(call));
    command->dispatch.shared_memory = call->options->shared_memory;
}

uint64_t dispatch_unit(const Call *call, uint32_t d) {
    const Lowered *lowered = call->pipeline->lowered;
    return (uint64_t)lowered->local_size[d] * lowered->packing[d];
}

uint64_t longest_dispatch(const Call *call, uint32_t d) {
    uint64_t unit = dispatch_unit(call, d);
    uint64_t groups = call->pipeline->device->adapter.info.max_groups[d];
    return MIN(groups * call->pipeline->lowered->tile[d], LONGEST_SPAN) / unit * unit;
}

uint8_t *write_dispatch_block(const Staged *staged) {
    const Lowered *lowered = staged->call->pipeline->lowered;
    uint8_t *block = arena_copy(staged->job->arena, staged->block, lowered->block_size);
    for (uint32_t i = 0; i < staged->call->kernel->signature->info.param_count; i++)
        put_word(block, lowered->params[i].shift, staged->places[i].shift);
    tag_block(staged, block);
    return block;
}

static void dispatch_box(Staged *staged, const uint64_t start[3], const uint64_t span[3]) {
    const Lowered *lowered = staged->call->pipeline->lowered;
    uint8_t *block = write_dispatch_block(staged);
    for (int d = 0; d < 3; d++) {
        put_word(block, lowered->base_group[d], start[d] ? start[d] / lowered->local_size[d] : 0);
        put_word(block, lowered->span[d], span[d]);
    }
    Command *command = &add_dispatch(staged, block, (Span){0})->command;
    for (int d = 0; d < 3; d++)
        command->dispatch.groups[d] = divide_up(span[d], lowered->tile[d]);
}

void dispatch_threads(Staged *staged, uint64_t first, uint64_t end) {
    const Call *call = staged->call;
    if (first >= end || !call_thread_count(call))
        return;
    if (kernel_is_native(call->kernel)) {
        dispatch_native(staged);
        return;
    }
    uint64_t ends[3] = {end, call->threads[1], call->threads[2]}, step[3], at[3], span[3];
    for (int d = 0; d < 3; d++)
        step[d] = longest_dispatch(call, d);
    bool paced = staged->job->device->adapter.watchdog;
    Slicing slicing;
    if (paced)
        slicing = slice_launch(staged, end - first, step);
    for (at[2] = 0; at[2] < ends[2]; at[2] += step[2])
        for (at[1] = 0; at[1] < ends[1]; at[1] += step[1])
            for (at[0] = first; at[0] < ends[0]; at[0] += step[0]) {
                for (int d = 0; d < 3; d++)
                    span[d] = MIN(step[d], ends[d] - at[d]);
                dispatch_box(staged, at, span);
                if (paced)
                    slice_next(&slicing, job_last_step(staged->job));
                limit_groups(call->pipeline->lowered,
                             job_last_step(staged->job)->command.dispatch.groups);
                job_last_step(staged->job)->faults.unfinished = true;
            }
    job_last_step(staged->job)->faults.unfinished = staged->unfinished;
}

void dispatch_indirectly(Staged *staged, const uint8_t *block, Span copy, uint32_t groups_at) {
    Command *command = &add_dispatch(staged, block, copy)->command;
    slice_whole(staged);
    command->dispatch.indirect = copy.block->memory;
    command->dispatch.indirect_offset = copy.block->offset + groups_at;
    job_add_use(staged->job, (Use){copy.block, groups_at, sizeof(uint32_t[3]), .read = true});
}
