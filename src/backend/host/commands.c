// Runs a dispatch, copy or fill, in ranges that the workers take in turn.
#include "backend/host/internal.h"

#include <string.h>

enum {
    // Nanoseconds. Work below the first runs on the calling thread, and below the second on one
    // thread.
    BRIEF = 10000,
    WORTH_SHARING = 10000,
    // A range of workgroups should take about this long: enough to hide the cost of taking it.
    RANGE_TIME = 50000,
    BYTES_A_NANOSECOND = 16, // that one core copies
    COPY_RANGE = 256 << 10,  // bytes
};

typedef struct Dispatching {
    HostDispatch dispatch;
    HostPipeline *pipeline;
    uint64_t total, threads;
    uint64_t expected_picoseconds; // of a workgroup
    _Alignas(64) _Atomic uint64_t next;
    _Atomic uint64_t spent; // nanoseconds, by all threads
} Dispatching;

static uint64_t count_groups(const uint32_t groups[3]) {
    return multiply_saturating((uint64_t)groups[0] * groups[1], groups[2]);
}

static uint64_t expected_nanoseconds(const HostPipeline *pipeline, uint64_t groups) {
    return multiply_saturating(groups, pipeline->workgroup_picoseconds) / 1000;
}

// Ranges shrink as the work runs out, so that the threads end together.
static uint64_t range_size(const Dispatching *state, uint64_t left, uint64_t picoseconds,
                           uint64_t grain) {
    uint64_t size = (uint64_t)RANGE_TIME * 1000 / MAX(picoseconds, 1);
    if (state->threads > 1)
        size = MIN(size, left / (2 * state->threads));
    if (size >= grain)
        return MIN(size - size % grain, left);
    return MIN(MIN(grain, divide_up(state->total, state->threads)), left);
}

// A thread that has no memory for the compiled code goes on with the interpreter. So does a user's
// thread with a small stack, which is only given brief work.
static const HostCode *best_code(HostPipeline *pipeline, Scratch *scratch) {
    const HostCode *code = pipeline->code;
    if (thread_stack_left() >= HOST_COMPILED_STACK && scratch_reserve(scratch, code->scratch_size))
        return code;
    code = &pipeline->interpreted->code;
    return scratch_reserve(scratch, code->scratch_size) ? code : NULL;
}

static void run_workgroups(void *shared, Scratch *scratch) {
    Dispatching *state = shared;
    HostPipeline *pipeline = state->pipeline;
    uint64_t picoseconds = state->expected_picoseconds, spent = 0, start = clock_nanoseconds();
    const HostCode *begun = NULL;
    for (uint64_t first; (first = state->next) < state->total && !*state->dispatch.stop;) {
        const HostCode *code = begun ? begun : best_code(pipeline, scratch);
        if (!code)
            break;
        uint64_t count = range_size(state, state->total - first, picoseconds, code->grain);
        if (!atomic_compare_exchange_weak(&state->next, &first, first + count))
            continue;
        if (code->begin && !begun) {
            code->begin(code, &state->dispatch, (state->total - first) / state->threads,
                        scratch->data);
            begun = code;
        }
        code->run(code, &state->dispatch, first, first + count, scratch->data);

        uint64_t now = clock_nanoseconds(), elapsed = now - start;
        // One quick range, such as an image's blank margin, says little about the next.
        picoseconds = MAX(elapsed * 1000 / count, picoseconds / 4);
        if (pipeline->compilation && code == &pipeline->interpreted->code)
            compilation_consider(
                pipeline->compilation,
                atomic_fetch_add(&pipeline->interpreted_nanoseconds, elapsed) + elapsed,
                multiply_saturating(state->total - first - count, picoseconds) / 1000);
        spent += elapsed;
        start = now;
    }
    if (begun)
        begun->end(begun, &state->dispatch, scratch->data);
    state->spent += spent;
}

static void dispatch(HostDevice *device, const Command *command, Scratch *scratch) {
    uint8_t *slots[MAX_SLOTS];
    uint64_t sizes[MAX_SLOTS];
    for (uint32_t i = 0; i < command->dispatch.binding_count; i++) {
        const Binding *binding = &command->dispatch.bindings[i];
        slots[i] = binding->memory->mapped + binding->offset;
        sizes[i] = binding->size;
    }
    _Alignas(16) uint8_t block[HOST_INLINE_BLOCK];
    if (command->dispatch.block_size)
        memcpy(block, command->dispatch.block, command->dispatch.block_size);
    HostPipeline *pipeline = command->dispatch.pipeline;
    Dispatching state = {{slots, sizes, block, &device->stop},
                         pipeline,
                         .expected_picoseconds = pipeline->workgroup_picoseconds};
    const Memory *indirect = command->dispatch.indirect;
    memcpy(state.dispatch.groups,
           indirect ? (const void *)(indirect->mapped + command->dispatch.indirect_offset)
                    : command->dispatch.groups,
           sizeof state.dispatch.groups);
    state.total = count_groups(state.dispatch.groups);
    if (!state.total)
        return;

    if (command->dispatch.findings) {
        interpreter_watch(pipeline->interpreted, &state.dispatch, state.total, scratch->data,
                          command->dispatch.findings);
        return;
    }
    // How long loops took last time promises nothing.
    bool shares = state.total > 1 && (pipeline->interpreted->has_loops ||
                                      expected_nanoseconds(pipeline, state.total) > WORTH_SHARING);
    state.threads = shares ? device->threads : 1;
    if (state.threads > 1)
        workers_share(&device->workers, run_workgroups, &state, scratch);
    else
        run_workgroups(&state, scratch);
    if (state.next)
        pipeline->workgroup_picoseconds = MAX(state.spent * 1000 / state.next, 1);
}

typedef struct Copying {
    uint8_t *to;
    const uint8_t *from; // or NULL, for a fill
    uint64_t size;
    uint32_t pattern;
    _Atomic uint64_t next;
} Copying;

static void fill_words(uint8_t *to, uint64_t size, uint32_t pattern) {
    if (pattern == (pattern & 0xff) * 0x01010101) {
        memset(to, (int)(pattern & 0xff), size);
        return;
    }
    memcpy(to, &pattern, sizeof pattern);
    for (uint64_t done = sizeof pattern; done < size; done *= 2)
        memcpy(to + done, to, MIN(done, size - done));
}

static void copy_ranges(void *shared, Scratch *scratch) {
    (void)scratch;
    Copying *state = shared;
    for (uint64_t at; (at = atomic_fetch_add(&state->next, COPY_RANGE)) < state->size;) {
        uint64_t size = MIN(state->size - at, COPY_RANGE);
        if (state->from)
            memcpy(state->to + at, state->from + at, size);
        else
            fill_words(state->to + at, size, state->pattern);
    }
}

static void copy_or_fill(HostDevice *device, Copying *copying) {
    if (copying->size > COPY_RANGE)
        workers_share(&device->workers, copy_ranges, copying, NULL);
    else
        copy_ranges(copying, NULL);
}

void host_command_run(HostDevice *device, const Command *command, Scratch *scratch) {
    if (command->kind == COMMAND_DISPATCH)
        dispatch(device, command, scratch);
    else if (command->kind == COMMAND_COPY)
        copy_or_fill(device, &(Copying){command->copy.to->mapped + command->copy.to_offset,
                                        command->copy.from->mapped + command->copy.from_offset,
                                        command->copy.size});
    else if (command->kind == COMMAND_FILL)
        copy_or_fill(device, &(Copying){command->fill.memory->mapped + command->fill.offset, NULL,
                                        command->fill.size, command->fill.pattern});
    else
        device->timestamps[command->timestamp] = clock_nanoseconds();
}

bool host_command_is_brief(const Command *command) {
    if (command->kind == COMMAND_COPY || command->kind == COMMAND_FILL)
        return (command->kind == COMMAND_COPY ? command->copy.size : command->fill.size) <=
               BRIEF * BYTES_A_NANOSECOND;
    if (command->kind != COMMAND_DISPATCH)
        return true;
    const HostPipeline *pipeline = command->dispatch.pipeline;
    return !pipeline->interpreted->has_loops && !command->dispatch.indirect &&
           !command->dispatch.findings &&
           expected_nanoseconds(pipeline, count_groups(command->dispatch.groups)) <= BRIEF;
}

size_t host_command_scratch(const Command *command) {
    if (command->kind != COMMAND_DISPATCH)
        return 0;
    return ((const HostPipeline *)command->dispatch.pipeline)->interpreted->code.scratch_size;
}
