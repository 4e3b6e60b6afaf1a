// Makes a sequence ready to run: its device, the sizes of its pipes, and its passes' pipelines.
#include "core/sequence/sequence.h"

#include "core/launch/indices.h"

#include <inttypes.h>

#define UNSIZED UINT64_MAX

typedef struct Planning {
    const shoal_sequence *sequence;
    Pass *pass;
} Planning;

static const Pass *later_writer(const shoal_sequence *sequence, uint32_t after, const Pipe *pipe) {
    for (uint32_t p = after; p < sequence->passes.count; p++) {
        const Pass *pass = sequence->passes.items[p];
        const Signature *signature = pass->call.kernel->signature;
        for (uint32_t i = 0; i < signature->info.param_count; i++)
            if (pass->pipes[i] == pipe && may_write(&signature->params[i]))
                return pass;
    }
    return NULL;
}

static void require_source(Arena *arena, const Planning *planning, const Pipe *pipe) {
    if (pipe->has_source)
        return;
    const Pass *writer = later_writer(planning->sequence, planning->pass->index, pipe);
    if (writer)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "it reads pipe `%s` before pass `%s` writes it, which is a cycle; put that pass "
                   "first, or give the pipe data when the sequence runs",
                   pipe->name, writer->name);
    arena_fail(
        arena, SHOAL_ERROR_ARGUMENT,
        "it reads pipe `%s`, which no pass writes; check the name, or give the pipe data when "
        "the sequence runs",
        pipe->name);
}

// Through this parameter, or through another view that has the same pipe.
static bool fills_pipe(const Call *call, uint32_t index) {
    const Param *param = &call->kernel->signature->params[index];
    return may_write(param) || (call->bound.arguments[index].shared && param->any_view_written);
}

static void size_pipes_of_pass(Arena *arena, void *state) {
    const Planning *planning = state;
    Pass *pass = planning->pass;
    Call *call = &pass->call;
    const Signature *signature = call->kernel->signature;
    if (pass->counts_pipe)
        require_source(arena, planning, pass->counts_pipe);
    for (uint32_t i = 0; i < signature->info.param_count; i++)
        if (pass->pipes[i] && signature->params[i].info.used && !fills_pipe(call, i))
            require_source(arena, planning, pass->pipes[i]);
    for (uint32_t i = 0; i < signature->info.param_count; i++) {
        Pipe *pipe = pass->pipes[i];
        const ParamLayout *param_layout = &call->kernel->param_layouts[i];
        if (!pipe || !fills_pipe(call, i) || call->bound.arguments[i].follows)
            continue;
        pipe->has_source = true;
        if (pipe->size == UNSIZED && pipe->partner)
            pipe->size = pipe->partner->size;
        if (pipe->size != UNSIZED)
            continue;
        if (call_placement(call, i)->least_size) {
            pipe->size = call_placement(call, i)->least_size;
            continue;
        }
        uint64_t threads = 1;
        for (int d = 0; d < 3; d++)
            threads = multiply_saturating(threads, call_most_threads(call, d));
        pipe->size = param_layout->runtime
                         ? param_layout->prefix +
                               MIN(multiply_saturating(threads, param_layout->stride), INT64_MAX)
                         : round_up(param_layout->prefix, param_layout->stride);
    }
}

static void check_pipes_of_pass(Arena *arena, void *state) {
    const Pass *pass = ((const Planning *)state)->pass;
    const Call *call = &pass->call;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        ParamBinding binding = param_binding(call->kernel, call->bound, i);
        if (pass->pipes[i] && binding.param->info.used)
            check_array_size(arena, &binding, pass->pipes[i]->size);
    }
    if (pass->counts_pipe && pass->counts_pipe->size < call->dimensions * sizeof(uint32_t))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "pipe `%s` is too short for %u thread counts",
                   pass->counts_pipe->name, call->dimensions);
}

static void check_repeat(Arena *arena, void *state) {
    const Repeat *repeat = state;
    if (repeat->until && repeat->until->size < sizeof(uint32_t))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "pipe `%s` is too short for a flag",
                   repeat->until->name);
    for (uint32_t i = 0; i < repeat->swap_count; i++) {
        Pipe *const *pair = repeat->swaps[i].pipes;
        if (pair[0]->size != pair[1]->size)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "pipes `%s` and `%s` swap, but have %" PRIu64 " and %" PRIu64 " bytes",
                       pair[0]->name, pair[1]->name, pair[0]->size, pair[1]->size);
    }
}

static void prepare_pass(Arena *arena, void *state) {
    const Planning *planning = state;
    Pass *pass = planning->pass;
    for (uint32_t i = 0; i < pass->call.kernel->signature->info.param_count; i++)
        if (pass->pipes[i])
            pass->call.bound.arguments[i].size = pass->pipes[i]->size;
    call_prepare(arena, &pass->call, planning->sequence->device);
    indirect_prepare(arena, &pass->indirect, &pass->call, pass->name);
}

// Constants can change a workgroup's size, which only lowering tells.
static void shape_pass(Arena *arena, void *state) {
    const Planning *planning = state;
    call_find_pipeline(arena, &planning->pass->call, planning->sequence->device);
}

static void each_pass(Arena *arena, const shoal_sequence *sequence,
                      void (*work)(Arena *arena, void *state)) {
    for (uint32_t i = 0; i < sequence->passes.count; i++)
        within_pass(arena, sequence->passes.items[i], work,
                    &(Planning){sequence, sequence->passes.items[i]});
}

static void size_pipes(Arena *arena, const shoal_sequence *sequence) {
    for (uint32_t i = 0; i < sequence->pipes.count; i++) {
        Pipe *pipe = sequence->pipes.items[i];
        if (pipe->supplied && pipe->declared_size && pipe->supplied_size != pipe->declared_size)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "pass `%s`: pipe `%s` has %" PRIu64 " bytes, and its data has %" PRIu64,
                       pipe->pass->name, pipe->name, pipe->declared_size, pipe->supplied_size);
        pipe->has_source = pipe->supplied;
        pipe->size = pipe->supplied        ? pipe->supplied_size
                     : pipe->declared_size ? pipe->declared_size
                                           : UNSIZED;
    }
    each_pass(arena, sequence, size_pipes_of_pass);
    for (uint32_t i = 0; i < sequence->pipes.count; i++)
        if (sequence->pipes.items[i]->size == UNSIZED)
            sequence->pipes.items[i]->size = 0;
    each_pass(arena, sequence, check_pipes_of_pass);
    for (uint32_t i = 0; i < sequence->repeats.count; i++) {
        Repeat *repeat = sequence->repeats.items[i];
        within_pass(arena, sequence->passes.items[repeat->first], check_repeat, repeat);
    }
}

static void check_indices_of_pass(Arena *arena, void *state) {
    check_round_indices(arena, ((const Planning *)state)->pass);
}

void check_indices_of_passes(Arena *arena, const shoal_sequence *sequence) {
    each_pass(arena, sequence, check_indices_of_pass);
}

// The bytes at the start of a parameter that the pass's threads can touch, or UINT64_MAX where that
// is not known.
static uint64_t reach_of(Arena *arena, const Pass *pass, uint32_t param) {
    const Call *call = &pass->call;
    const ParamLayout *layout = &call->kernel->param_layouts[param];
    uint64_t own = call_placement(call, param)->own_elements;
    if (!layout->runtime || layout->prefix)
        return UINT64_MAX;
    // Asking the model costs a lowering of its own.
    uint64_t elements = own ? call->threads[0] * own : infer_reach(arena, call, param);
    return elements == UINT64_MAX ? elements : multiply_saturating(elements, layout->stride);
}

// A launch's threads are fixed when its pass is added, and a run can bring any amount of data. Data
// that no thread can reach would come back as if it had been worked on.
static void check_inputs_are_reached(Arena *arena, const shoal_sequence *sequence) {
    for (uint32_t i = 0; i < sequence->pipes.count; i++)
        sequence->pipes.items[i]->reach = 0;
    for (uint32_t p = 0; p < sequence->passes.count; p++) {
        const Pass *pass = sequence->passes.items[p];
        const shoal_kernel_info *info = &pass->call.kernel->signature->info;
        for (uint32_t i = 0; i < info->param_count; i++)
            if (pass->pipes[i] && info->params[i]->used &&
                (pass->pipes[i]->supplied || pass->pipes[i]->partner))
                pass->pipes[i]->reach = MAX(pass->pipes[i]->reach, reach_of(arena, pass, i));
    }
    for (uint32_t i = 0; i < sequence->pipes.count; i++) {
        const Pipe *pipe = sequence->pipes.items[i];
        const Pipe *given = pipe->supplied || !pipe->partner ? pipe : pipe->partner;
        if (!given->supplied || given->declared_size || pipe->declared_size || !pipe->reach ||
            pipe->reach >= pipe->size)
            continue;
        uint64_t stride = pipe_use_layout(pipe->layouts.items[0])->stride;
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "pass `%s`: pipe `%s` is given %" PRIu64
                   " elements, and the threads reach only %" PRIu64
                   "; add the pass with more threads, or declare the pipe's length if the rest is "
                   "to be left alone",
                   pipe->pass->name, given->name, divide_up(pipe->size, stride),
                   divide_up(pipe->reach, stride));
    }
}

void fix_buffers(Arena *arena, shoal_sequence *sequence) {
    for (; sequence->fixed_count < sequence->retained.count; sequence->fixed_count++) {
        shoal_buffer *buffer = sequence->retained.items[sequence->fixed_count];
        uint32_t count = 1;
        arena_check(arena, buffers_hold(&buffer, &count, sequence->device));
        buffer->fixed++;
        buffers_end_hold(&buffer, count);
    }
}

void allocate_pipes(Arena *arena, const shoal_sequence *sequence) {
    Pipe *const *pipes = sequence->pipes.items;
    shoal_buffer **fresh = NEW_ARRAY(arena, shoal_buffer *, sequence->pipes.count);
    shoal_buffer_options home = {
        .context = sequence->context, .device = sequence->device, .fixed = true};
    shoal_status status = SHOAL_OK;
    for (uint32_t i = 0; i < sequence->pipes.count && !status; i++)
        if (!pipes[i]->buffer || pipes[i]->buffer->size != pipes[i]->size)
            status = buffer_create((HostArray){.size = pipes[i]->size}, home, &fresh[i]);
    // All the pipes change, or none.
    for (uint32_t i = 0; i < sequence->pipes.count; i++)
        if (status) {
            buffer_release(fresh[i]);
        } else if (fresh[i]) {
            buffer_release(pipes[i]->buffer);
            pipes[i]->buffer = fresh[i];
            fresh[i]->piped = true;
        }
    arena_check(arena, status);
}

void plan_passes(Arena *arena, shoal_sequence *sequence) {
    recordings_drop(sequence);
    const Call **calls = NEW_ARRAY(arena, const Call *, sequence->passes.count);
    for (uint32_t i = 0; i < sequence->passes.count; i++) {
        Pass *pass = sequence->passes.items[i];
        for (uint32_t k = 0; k < pass->call.kernel->signature->info.param_count; k++)
            pass->call.bound.arguments[k].buffer = pass->buffers[k];
        pass->call.gate = NULL;
        calls[i] = &pass->call;
    }
    sequence->device = choose_device(arena, sequence->device, calls, sequence->passes.count, false);
    for (uint32_t i = 0; i < sequence->repeats.count; i++)
        stopper_plan(arena, sequence, sequence->repeats.items[i]);
    each_pass(arena, sequence, shape_pass);
    size_pipes(arena, sequence);
    each_pass(arena, sequence, prepare_pass);
    check_inputs_are_reached(arena, sequence);
    for (uint32_t i = 0; i < sequence->repeats.count; i++)
        plan_swaps(sequence, sequence->repeats.items[i]);
}
