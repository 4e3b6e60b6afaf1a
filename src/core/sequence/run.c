// One run of a sequence: its new values and inputs, its passes, and its outputs.
#include "core/sequence/sequence.h"

#include "core/launch/indices.h"

#include <inttypes.h>
#include <string.h>

typedef struct NewValue {
    Pass *pass;
    Named named;
    uint8_t *bytes;
    uint64_t size;
} NewValue;

// Data for a pipe, or from it.
typedef struct Port {
    Pipe *pipe;
    shoal_arg_kind kind;
    HostArray array;
    shoal_buffer *buffer;
    uint64_t offset;
} Port;

typedef struct Replay {
    shoal_sequence *sequence;
    shoal_replay_options options;
    ArgList args;
    LIST(NewValue) values;
    LIST(Port) ports;
    shoal_arg arg;       // the one in hand
    shoal_buffer **held; // the ports' buffers
    uint32_t held_count;
} Replay;

static bool is_round_index(Bound bound, Named named) {
    for (const RoundIndex *index = bound.round_indices; index; index = index->next)
        if (index->named.param == named.param && index->named.member == named.member)
            return true;
    return false;
}

static void read_value(Arena *arena, Replay *replay) {
    const shoal_sequence *sequence = replay->sequence;
    uint32_t found = 0;
    for (uint32_t i = 0; i < sequence->passes.count; i++) {
        NewValue value = {sequence->passes.items[i]};
        const char *name = replay->arg.name;
        size_t size = strlen(value.pass->name);
        if (strncmp(name, value.pass->name, size) == 0 && name[size] == '.')
            name += size + 1;
        const Call *call = &value.pass->call;
        if (find_name(call->kernel, name, &value.named) != 1)
            continue;
        const Argument *argument = &call->bound.arguments[value.named.param];
        shoal_param_kind kind = call->kernel->signature->params[value.named.param].info.kind;
        if (argument->kind != SHOAL_ARG_VALUE || kind == SHOAL_PARAM_SAMPLER ||
            kind == SHOAL_PARAM_LOCAL || is_round_index(call->bound, value.named))
            continue;
        HostArray bytes = read_value_arg(arena, call->kernel, value.named, &replay->arg, name);
        if (call->kernel->param_layouts[value.named.param].runtime && bytes.size != argument->size)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT, "pass `%s`: `%s` must keep its length",
                       value.pass->name, name);
        value.bytes = bytes.data;
        value.size = bytes.size;
        PUSH(arena, replay->values, value);
        found++;
    }
    if (!found)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "no pass was given a value named `%.200s`",
                   replay->arg.name);
}

static void read_port(Arena *arena, void *state) {
    Replay *replay = state;
    const shoal_arg *arg = &replay->arg;
    Port *port = &replay->ports.items[replay->ports.count - 1];
    const Call *call = &port->pipe->pass->call;
    ParamBinding binding = param_binding(call->kernel, call->bound, port->pipe->param);
    if (is_host_array(arg->kind)) {
        port->array = read_host_array(arena, &binding, arg);
        return;
    }
    if (arg->kind != SHOAL_ARG_BUFFER && arg->kind != SHOAL_ARG_RANGE)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "pipe `%s` takes an array or a buffer", arg->name);
    port->buffer = (shoal_buffer *)arg->data;
    if (!port->buffer)
        arena_unwind(arena, FAIL_NULL("the buffer"));
    port->offset = arg->offset;
    port->array.size = arg->kind == SHOAL_ARG_RANGE ? arg->count : port->buffer->size;
    arena_check(arena, buffer_check_range(port->buffer, port->offset, port->array.size));
    if (port->buffer->context != replay->sequence->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the buffer belongs to another context");
    check_buffer_content(arena, &binding, arg, port->array.size);
}

static void read_args(Arena *arena, Replay *replay) {
    arena_check(arena, check_arg_list(replay->args));
    for (size_t i = 0; i < replay->args.count; i++) {
        replay->arg = arg_at(replay->args, i);
        if (!replay->arg.name)
            arena_fail(arena, SHOAL_ERROR_USAGE, "each argument of a sequence's run needs a name");
        if (replay->arg.kind == SHOAL_ARG_VALUE) {
            read_value(arena, replay);
        } else {
            Pipe *pipe = require_pipe(arena, replay->sequence, replay->arg.name);
            PUSH(arena, replay->ports, (Port){pipe, replay->arg.kind});
            within_pass(arena, pipe->pass, read_port, replay);
        }
    }
}

// Trades the new values with those in the passes, so that a second call undoes the first.
static void trade_values(Replay *replay, bool undo) {
    shoal_sequence *sequence = replay->sequence;
    for (uint32_t n = 0; n < replay->values.count; n++) {
        const NewValue *value = &replay->values.items[undo ? replay->values.count - 1 - n : n];
        const Call *call = &value->pass->call;
        uint8_t *held = call->bound.arguments[value->named.param].host.data + value->named.offset;
        if (memcmp(held, value->bytes, value->size) == 0)
            continue;
        for (uint64_t i = 0; i < value->size; i++) {
            uint8_t was = held[i];
            held[i] = value->bytes[i];
            value->bytes[i] = was;
        }
        value->pass->version = ++sequence->version;
        if (call->kernel->signature->params[value->named.param].info.kind == SHOAL_PARAM_CONSTANT) {
            bind_refresh_constants(call->kernel, call->bound);
            sequence->planned = false;
        }
    }
}

static void fit_port(Arena *arena, Port *port) {
    const Pipe *pipe = port->pipe;
    // Of a parameter of fixed size, C and the kernel may count different padding at the end.
    bool padded = !pipe->pass->call.kernel->param_layouts[pipe->param].runtime &&
                  round_up(port->array.size, 16) == round_up(pipe->size, 16);
    if (port->kind == SHOAL_ARG_OUT && padded)
        port->array.size = MIN(port->array.size, pipe->size);
    else if (port->array.size != pipe->size)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "pass `%s`: pipe `%s` has %" PRIu64 " bytes, and the array for it has %" PRIu64,
                   pipe->pass->name, pipe->name, pipe->size, port->array.size);
}

// A port's buffer may be another pipe's, which must then outlive that pipe's change of size.
static void hold_ports(Arena *arena, Replay *replay) {
    uint32_t count = 0;
    replay->held = NEW_ARRAY(arena, shoal_buffer *, replay->ports.count);
    for (uint32_t i = 0; i < replay->ports.count; i++)
        if (replay->ports.items[i].buffer)
            replay->held[count++] = replay->ports.items[i].buffer;
    arena_check(arena, buffers_hold(replay->held, &count, replay->sequence->device));
    while (replay->held_count < count)
        buffer_retain(replay->held[replay->held_count++]);
}

static void let_ports_go(const Replay *replay) {
    buffers_end_hold(replay->held, replay->held_count);
    for (uint32_t i = 0; i < replay->held_count; i++)
        buffer_release(replay->held[i]);
}

static void plan_run(Arena *arena, void *state) {
    Replay *replay = state;
    shoal_sequence *sequence = replay->sequence;
    for (uint32_t i = 0; i < replay->ports.count; i++) {
        const Port *port = &replay->ports.items[i];
        if (port->kind == SHOAL_ARG_OUT)
            continue;
        sequence->planned &= port->pipe->supplied && port->pipe->supplied_size == port->array.size;
        port->pipe->supplied = true;
        port->pipe->supplied_size = port->array.size;
    }
    // A new value may take an index past what the pass's variant assumes.
    for (uint32_t i = 0; sequence->planned && i < replay->values.count; i++)
        sequence->planned = !unmet_premises(&replay->values.items[i].pass->call);
    // The index of a run has a new range, which its parameter may not hold.
    bool more_runs = replay->options.runs > sequence->runs.times;
    sequence->runs.times = MAX(replay->options.runs, 1);
    if (!sequence->planned || more_runs)
        check_indices_of_passes(arena, sequence);
    if (!sequence->planned)
        plan_passes(arena, sequence);
    for (uint32_t i = 0; i < replay->ports.count; i++)
        fit_port(arena, &replay->ports.items[i]);
    if (replay->options.timed &&
        !(sequence->device->adapter.info.features & SHOAL_FEATURE_TIMESTAMPS))
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "%s lacks timestamps", sequence->device->label);
    fix_buffers(arena, sequence);
    hold_ports(arena, replay);
    if (!sequence->planned)
        allocate_pipes(arena, sequence);
    sequence->planned = true;
}

// A run that is refused leaves the sequence's values, and what it knows of its pipes, as they were.
static void plan_or_undo(Arena *arena, Replay *replay) {
    Pipe *before = NEW_ARRAY(arena, Pipe, replay->ports.count);
    for (uint32_t i = 0; i < replay->ports.count; i++)
        before[i] = *replay->ports.items[i].pipe;
    shoal_device *device = replay->sequence->device;
    trade_values(replay, false);
    shoal_status status = arena_try(arena, plan_run, replay);
    if (!status)
        return;
    trade_values(replay, true);
    for (uint32_t i = 0; i < replay->ports.count; i++) {
        replay->ports.items[i].pipe->supplied = before[i].supplied;
        replay->ports.items[i].pipe->supplied_size = before[i].supplied_size;
    }
    let_ports_go(replay);
    if (!replay->sequence->fixed_count)
        replay->sequence->device = device;
    replay->sequence->planned = false;
    arena_unwind(arena, status);
}

static Span pipe_span(const Pipe *pipe) {
    return (Span){pipe_buffer(pipe, NULL, false)->block};
}

static bool is_input(const Replay *replay, const Pipe *pipe) {
    for (uint32_t i = 0; i < replay->ports.count; i++)
        if (replay->ports.items[i].pipe == pipe && replay->ports.items[i].kind != SHOAL_ARG_OUT)
            return true;
    return false;
}

// A buffer that is itself a pipe may be overwritten by this run's inputs, so it is copied first.
static Span source_of(Job *job, const Port *port) {
    Span source = {port->buffer->block, port->offset};
    if (!port->buffer->piped)
        return source;
    Span copy = {job_borrow(job, MEMORY_DEVICE, port->pipe->size)};
    job_copy(job, copy, source, port->pipe->size);
    return copy;
}

static Span replace_content(Job *job, const Replay *replay, Pipe *pipe) {
    pipe->shows = NULL;
    separate_before_write(job, replay->sequence, pipe);
    return pipe_span(pipe);
}

// True if the steps read a host array.
static bool fill_pipes(Job *job, const Replay *replay) {
    Span *sources = NEW_ARRAY(job->arena, Span, replay->ports.count);
    for (uint32_t i = 0; i < replay->ports.count; i++)
        if (replay->ports.items[i].buffer)
            sources[i] = source_of(job, &replay->ports.items[i]);
    bool reads_host = false;
    for (uint32_t i = 0; i < replay->ports.count; i++) {
        const Port *port = &replay->ports.items[i];
        Pipe *pipe = port->pipe, *partner = pipe->partner;
        if (port->kind == SHOAL_ARG_OUT)
            continue;
        if (partner)
            partner->shows = NULL; // it is filled too, by its own input or below
        Span to = replace_content(job, replay, pipe);
        if (port->buffer)
            job_copy(job, to, sources[i], pipe->size);
        else
            reads_host |= transfer_upload(job, to, port->array);
        // A kernel that skips its borders then finds them in both.
        if (partner && !partner->is_users && !is_input(replay, partner))
            job_copy(job, replace_content(job, replay, partner), to, pipe->size);
    }
    return reads_host;
}

static void run_passes(Job *job, void *state) {
    const Replay *replay = state;
    shoal_sequence *sequence = replay->sequence;
    Pass **passes = sequence->passes.items;
    bool waits = fill_pipes(job, replay) || replay->options.timed;
    for (uint32_t i = 0; replay->options.timed && i < sequence->passes.count; i++)
        passes[i]->seconds = 0;
    sequence->timing = replay->options.timed;
    sequence->unsubmitted = sequence->runs.total = 0;
    for (uint32_t i = 0; i < sequence->repeats.count; i++)
        sequence->repeats.items[i]->total = 0;
    run_rounds(job, sequence, &sequence->runs);
    Readback *readbacks = NEW_ARRAY(job->arena, Readback, replay->ports.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < replay->ports.count; i++) {
        const Port *port = &replay->ports.items[i];
        if (is_host_output(port->kind))
            readbacks[count++] = transfer_fetch(job, pipe_span(port->pipe), port->array, false);
    }
    if (count)
        transfer_collect(job, readbacks, count);
    if (waits)
        job_finish(job);
    sequence->timed |= replay->options.timed;
    job_settle(job, replay->options.ticket);
}

static void run(Arena *arena, void *state) {
    Replay *replay = state;
    shoal_sequence *sequence = replay->sequence;
    if (replay->options.ticket)
        *replay->options.ticket = (shoal_ticket){0};
    read_args(arena, replay);
    if (!sequence->passes.count)
        return;
    plan_or_undo(arena, replay);
    shoal_status status = job_run(sequence->device, run_passes, replay);
    let_ports_go(replay);
    for (uint32_t i = 0; status && replay->options.timed && i < sequence->passes.count; i++)
        job_cancel_timers(sequence->device, &sequence->passes.items[i]->seconds);
    arena_check(arena, status);
}

shoal_status sequence_run(shoal_sequence *sequence, const shoal_replay_options *options,
                          ArgList args) {
    return arena_try_once(run, &(Replay){sequence, *options, args});
}
