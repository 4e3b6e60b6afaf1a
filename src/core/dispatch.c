// The launch block, and a launch cut into dispatches that the device's limits allow.
#include "core/stage.h"

#include <string.h>

#define LONGEST_SPAN ((uint64_t)1 << 31)

static void put_word(uint8_t *block, uint32_t position, uint64_t value) {
    if (position != NOWHERE)
        memcpy(block + position, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static uint64_t length_of(const Call *call, uint32_t param) {
    const Argument *argument = &call->bound.arguments[param];
    uint64_t prefix = call->kernel->forms[param].prefix;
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
    uint64_t threads = call->threads[0];
    if (!placement->overwritten || threads * placement->own_elements > (uint64_t)1 << 32)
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
        const Place *place = &staged->places[i];
        const Argument *argument = &call->bound.arguments[i];
        const Form *form = &call->kernel->forms[i];
        if (slot == NOWHERE)
            continue;
        uint64_t size = place->size;
        // Drivers read a block of fixed size in 16-byte pieces, and limit a uniform's binding.
        if (!form->runtime && !argument->texture)
            size =
                MIN(round_up(form->prefix, 16), place->span.block->capacity - place->span.offset) &
                ~(uint64_t)3;
        bind_slot(step, bindings, slot, place->span, size, may_write(&signature->params[i]));
        bindings[slot].texture = argument->texture;
        Use *use = &step->uses[slot];
        use->read = signature->params[i].info.read || !signature->params[i].info.written;
        if (use->written && is_overwritten(staged, i) && !call->pipeline->variant.aliased) {
            use->read = false;
            use->replaced = !staged->dispatched && place->size >= place->span.block->size &&
                            !place->span.offset;
        }
    }
}

static Span upload_block(Job *job, const uint8_t *block, uint32_t size) {
    Span span = {job_borrow(job, MEMORY_HOST, size)};
    memcpy(span_address(span), block, size);
    if (job->device->adapter.unified && job->device->adapter.binds_host)
        return span;
    Span near = {job_borrow(job, MEMORY_DEVICE, size)};
    job_copy(job, near, span, size);
    return near;
}

// The step of one dispatch, with all but its extent.
static Step *add_dispatch(Staged *staged, const uint8_t *block, Span fault_record) {
    Job *job = staged->job;
    const Pipeline *pipeline = staged->call->pipeline;
    const Lowered *lowered = pipeline->lowered;
    bool in_slot = lowered->block_slot != NOWHERE;
    Span block_span = in_slot ? upload_block(job, block, lowered->block_size) : (Span){0};
    Binding *bindings = NEW_ARRAY(job->arena, Binding, lowered->slot_count);
    Step *step = job_add(job, COMMAND_DISPATCH, lowered->slot_count);
    bind_params(staged, step, bindings);
    if (in_slot)
        bind_slot(step, bindings, lowered->block_slot, block_span, lowered->block_size, false);
    if (fault_record.block) {
        bind_slot(step, bindings, lowered->fault_slot, fault_record, sizeof(FaultRecord), true);
        step->uses[lowered->fault_slot].read = false;
    }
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
    memcpy(command->dispatch.threads, call->threads, sizeof call->threads);
    memcpy(command->dispatch.local_size, call->local_size, sizeof call->local_size);
    command->dispatch.dimensions = MAX(call->dimensions, call->threads[2] > 1   ? 3U
                                                         : call->threads[1] > 1 ? 2U
                                                                                : 1U);
    command->dispatch.shared_memory = call->options->shared_memory;
}

static uint64_t unit_of(const Lowered *lowered, int d) {
    return (uint64_t)lowered->local_size[d] * lowered->packing[d];
}

uint64_t dispatch_unit(const Call *call) {
    return unit_of(call->pipeline->lowered, 0);
}

static void dispatch_box(Staged *staged, const uint64_t start[3], const uint64_t span[3],
                         Span fault_record) {
    const Call *call = staged->call;
    const Lowered *lowered = call->pipeline->lowered;
    uint8_t *block = arena_copy(staged->job->arena, staged->block, lowered->block_size);
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        put_word(block, lowered->params[i].shift, staged->places[i].shift);
    for (int d = 0; d < 3; d++) {
        put_word(block, lowered->base_group[d], start[d] ? start[d] / lowered->local_size[d] : 0);
        put_word(block, lowered->span[d], span[d]);
    }
    Command *command = &add_dispatch(staged, block, fault_record)->command;
    for (int d = 0; d < 3; d++)
        command->dispatch.groups[d] = divide_up(span[d], unit_of(lowered, d));
}

// Has the last step answer for the launch's faults, once the record is where the host can read it.
static void watch_faults(Staged *staged, Span fault_record) {
    Job *job = staged->job;
    if (fault_record.block != staged->fault_record) {
        Step dispatch = job->steps.items[job->steps.count - 1];
        job_copy(job, (Span){staged->fault_record}, fault_record, sizeof(FaultRecord));
        Step *copy = &job->steps.items[job->steps.count - 1];
        Use *uses = NEW_ARRAY(job->arena, Use, dispatch.use_count + 1);
        memcpy(uses, dispatch.uses, dispatch.use_count * sizeof *uses);
        uses[dispatch.use_count] = copy->uses[0];
        copy->uses = uses;
        copy->use_count = dispatch.use_count + 1;
    }
    job->steps.items[job->steps.count - 1].pipeline = staged->call->pipeline;
    job->steps.items[job->steps.count - 1].fault_record = staged->fault_record;
}

void dispatch_threads(Staged *staged, uint64_t first, uint64_t end) {
    const Call *call = staged->call;
    const Adapter *adapter = &staged->job->device->adapter;
    if (first >= end || !call_thread_count(call))
        return;
    if (kernel_is_native(call->kernel)) {
        dispatch_native(staged);
        return;
    }
    Span fault_record = {staged->fault_record};
    if (fault_record.block && !adapter->binds_host) {
        fault_record.block = job_borrow(staged->job, MEMORY_DEVICE, sizeof(FaultRecord));
        job_fill(staged->job, fault_record, sizeof(FaultRecord), 0);
    }
    uint64_t ends[3] = {end, call->threads[1], call->threads[2]}, step[3], at[3], span[3];
    for (int d = 0; d < 3; d++) {
        uint64_t unit = unit_of(call->pipeline->lowered, d);
        step[d] = MIN(adapter->info.max_groups[d], LONGEST_SPAN / unit) * unit;
    }
    for (at[2] = 0; at[2] < ends[2]; at[2] += step[2])
        for (at[1] = 0; at[1] < ends[1]; at[1] += step[1])
            for (at[0] = first; at[0] < ends[0]; at[0] += step[0]) {
                for (int d = 0; d < 3; d++)
                    span[d] = MIN(step[d], ends[d] - at[d]);
                dispatch_box(staged, at, span, fault_record);
            }
    if (fault_record.block)
        watch_faults(staged, fault_record);
}
