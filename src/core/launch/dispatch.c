// The launch block, and a launch cut into dispatches that the device's limits allow.
#include "core/launch/stage.h"

#include <string.h>

#define LONGEST_SPAN ((uint64_t)1 << 31)

static void put_word(uint8_t *block, uint32_t position, uint64_t value) {
    if (position != NOWHERE)
        memcpy(block + position, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static uint64_t length_of(const Call *call, uint32_t param) {
    const Argument *argument = &call->bound.arguments[param];
    uint64_t prefix = call->kernel->param_layouts[param].prefix;
    if (argument->size <= prefix)
        return 0;
    return (prefix ? argument->size - prefix : argument->size + argument->stride - 1) /
           argument->stride;
}

uint8_t *write_launch_block(Arena *arena, const Call *call) {
    const Lowered *lowered = call->pipeline->lowered;
    uint8_t *block = arena_alloc(arena, lowered->block_size, 1);
    for (int d = 0; d < 3; d++)
        put_word(block, lowered->group_count[d], call->groups[d]);
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Placement *placement = &lowered->params[i];
        const Argument *argument = &call->bound.arguments[i];
        if (placement->value != NOWHERE && argument->size)
            memcpy(block + placement->value, argument->host.data, argument->size);
        if (placement->length != NOWHERE)
            put_word(block, placement->length, length_of(call, i));
        if (placement->extent != NOWHERE && argument->texture)
            memcpy(block + placement->extent, argument->texture->extent, sizeof(uint32_t[3]));
    }
    return block;
}

bool is_overwritten(const Staged *staged, uint32_t param) {
    const Call *call = staged->call;
    const Placement *placement = &call->pipeline->lowered->params[param];
    uint64_t threads = call_thread_count(call);
    if (!placement->overwritten || call->pipeline->variant.indirect ||
        threads * placement->own_elements > (uint64_t)1 << 32)
        return false;
    if (placement->overwritten_below != NOWHERE) {
        uint32_t guard;
        memcpy(&guard, staged->block + placement->overwritten_below, sizeof guard);
        threads = guard > INT32_MAX ? 0 : MIN(threads, guard);
    }
    return threads * placement->own_elements >= length_of(call, param);
}

static void bind_slot(Step *step, Binding *bindings, uint32_t slot, Span span, uint64_t size,
                      bool written) {
    bindings[slot] = (Binding){span.block->memory, span.block->offset + span.offset, size, written};
    step->uses[slot] = (Use){span.block, .read = true, .written = written};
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
        Use *use = &step->uses[slot];
        use->read = signature->params[i].info.read || !signature->params[i].info.written;
        if (use->written && is_overwritten(staged, i) && !call->pipeline->variant.aliased) {
            use->read = false;
            use->replaced = !staged->dispatched && !place->span.offset && !place->shift &&
                            place->size >= place->span.block->size;
        }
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

// The step of one dispatch, with all but its extent. Its launch block is `block`, or at
// `block_span`.
static Step *add_dispatch(Staged *staged, const uint8_t *block, Span block_span,
                          Span fault_record) {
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
    if (fault_record.block)
        bind_slot(step, bindings, lowered->fault_slot, fault_record, sizeof(FaultRecord), true);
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
    Command *command = &add_dispatch(staged, staged->block, (Span){0}, (Span){0})->command;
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
    return MIN(call->pipeline->device->adapter.info.max_groups[d], LONGEST_SPAN / unit) * unit;
}

uint8_t *write_dispatch_block(const Staged *staged) {
    const Lowered *lowered = staged->call->pipeline->lowered;
    uint8_t *block = arena_copy(staged->job->arena, staged->block, lowered->block_size);
    for (uint32_t i = 0; i < staged->call->kernel->signature->info.param_count; i++)
        put_word(block, lowered->params[i].shift, staged->places[i].shift);
    return block;
}

static void dispatch_box(Staged *staged, const uint64_t start[3], const uint64_t span[3],
                         Span fault_record) {
    const Lowered *lowered = staged->call->pipeline->lowered;
    uint8_t *block = write_dispatch_block(staged);
    for (int d = 0; d < 3; d++) {
        put_word(block, lowered->base_group[d], start[d] ? start[d] / lowered->local_size[d] : 0);
        put_word(block, lowered->span[d], span[d]);
    }
    Command *command = &add_dispatch(staged, block, (Span){0}, fault_record)->command;
    for (int d = 0; d < 3; d++)
        command->dispatch.groups[d] = divide_up(span[d], dispatch_unit(staged->call, d));
}

// Where the kernel leaves its fault record, if it has one.
static Span open_fault_record(Staged *staged) {
    Span record = {staged->fault_record};
    if (record.block && !staged->job->device->adapter.binds_host) {
        record.block = job_borrow(staged->job, MEMORY_DEVICE, sizeof(FaultRecord));
        job_fill(staged->job, record, sizeof(FaultRecord), 0);
    }
    return record;
}

// Has the last step answer for the launch's faults, once the record is where the host can read it.
static void check_faults_after(Staged *staged, Span fault_record) {
    Job *job = staged->job;
    if (!fault_record.block)
        return;
    if (fault_record.block != staged->fault_record) {
        Step dispatch = *job_last_step(job);
        job_copy(job, (Span){staged->fault_record}, fault_record, sizeof(FaultRecord));
        // Reading it makes the chunks of one launch share one fault.
        job_last_step(job)->uses[0].read = true;
        for (uint32_t i = 0; i < dispatch.use_count; i++)
            job_add_use(job, dispatch.uses[i]);
    }
    job_last_step(job)->fault_sites = &staged->call->pipeline->fault_sites;
    job_last_step(job)->fault_record = staged->fault_record;
}

void dispatch_threads(Staged *staged, uint64_t first, uint64_t end) {
    const Call *call = staged->call;
    if (first >= end || !call_thread_count(call))
        return;
    if (kernel_is_native(call->kernel)) {
        dispatch_native(staged);
        return;
    }
    Span fault_record = open_fault_record(staged);
    uint64_t ends[3] = {end, call->threads[1], call->threads[2]}, step[3], at[3], span[3];
    for (int d = 0; d < 3; d++)
        step[d] = longest_dispatch(call, d);
    for (at[2] = 0; at[2] < ends[2]; at[2] += step[2])
        for (at[1] = 0; at[1] < ends[1]; at[1] += step[1])
            for (at[0] = first; at[0] < ends[0]; at[0] += step[0]) {
                for (int d = 0; d < 3; d++)
                    span[d] = MIN(step[d], ends[d] - at[d]);
                dispatch_box(staged, at, span, fault_record);
            }
    check_faults_after(staged, fault_record);
}

void dispatch_indirectly(Staged *staged, Span block, uint32_t groups_at) {
    Span fault_record = open_fault_record(staged);
    Command *command = &add_dispatch(staged, NULL, block, fault_record)->command;
    command->dispatch.indirect = block.block->memory;
    command->dispatch.indirect_offset = block.block->offset + groups_at;
    job_add_use(staged->job, (Use){block.block, .read = true});
    check_faults_after(staged, fault_record);
}
