// Gives each register its place in scratch memory, by a linear scan of the code, and chooses how
// many lanes a batch has.
#include "backend/host/interpreter/translate/translator.h"

#include "base/debug.h"
#include "os/machine.h"

#include <string.h>

enum {
    MOST_LANES = 256, // beyond this, decoding is too small a share of the time to matter
    LEAST_LANES = 64,
    // What the registers of a batch may fill, so that they stay in the first-level cache.
    REGISTER_BUDGET = 32 << 10,
    PRIVATE_BUDGET = 256 << 10, // likewise, in the second
    // Between registers. Addresses a multiple of 4 KiB apart are mistaken for each other by x86.
    PADDING = 64,
    KINDS = 4, // of register: uniform or varying, of 32 or 64 bits
};

// The instructions over which a register holds something, and its number among those of its kind.
typedef struct Interval {
    uint32_t first, last;
    uint32_t last_read;
    uint32_t slot;
    bool used;
    Register merged_into, next_to_end;
} Interval;

typedef struct Allocator {
    Translator *t;
    Interval *intervals;
    uint32_t *innermost, *outer; // 1 + the loop round each position, and round each loop; or 0
    uint32_t slot_counts[KINDS];
    uint32_t *places; // by register
} Allocator;

static void nest_loops(Allocator *allocator) {
    Translator *t = allocator->t;
    for (uint32_t i = t->loops.count; i--;) {
        LoopSpan loop = t->loops.items[i];
        allocator->outer[i] = allocator->innermost[loop.last];
        for (uint32_t at = loop.first; at <= loop.last; at++)
            allocator->innermost[at] = i + 1;
    }
}

// The outermost loop that holds `inside` but not `outside`; or else `inside` alone.
static LoopSpan loop_between(const Allocator *allocator, uint32_t inside, uint32_t outside) {
    LoopSpan found = {inside, inside};
    for (uint32_t i = allocator->innermost[inside]; i; i = allocator->outer[i - 1]) {
        LoopSpan loop = allocator->t->loops.items[i - 1];
        if (outside >= loop.first && outside <= loop.last)
            break;
        found = loop;
    }
    return found;
}

static void mention(Interval *interval, uint32_t position) {
    interval->first = interval->used ? interval->first : position;
    interval->last = position;
    interval->used = true;
}

static void find_intervals(Allocator *allocator) {
    Translator *t = allocator->t;
    for (uint32_t i = 0; i < t->ops.count; i++) {
        const Op *op = &t->ops.items[i];
        for (int k = 0; k < 3; k++) {
            mention(&allocator->intervals[op->operands[k]], i);
            allocator->intervals[op->operands[k]].last_read = i;
        }
        mention(&allocator->intervals[op->result], i);
    }
    // What enters a loop, or leaves it, must last through every round.
    for (Register reg = 1; reg < t->registers.count; reg++) {
        Interval *interval = &allocator->intervals[reg];
        uint32_t first = interval->first, last = interval->last;
        interval->first = loop_between(allocator, first, last).first;
        interval->last = loop_between(allocator, last, first).last;
        // One past the back edge, so that it is never taken for the last read of all.
        interval->last += interval->last != last;
    }
}

// A loop's next value is computed straight into its phi, where the last is no longer needed by
// then.
static void merge_loop_values(Allocator *allocator, LoopSpan loop) {
    Translator *t = allocator->t;
    for (uint32_t i = loop.last; i > loop.first && t->ops.items[i - 1].code == OP_COPY; i--) {
        const Op *copy = &t->ops.items[i - 1];
        Register phi = copy->result, next = copy->operands[0];
        Interval *of_phi = &allocator->intervals[phi], *of_next = &allocator->intervals[next];
        const RegisterInfo *info = info_of(t, next);
        if (!info_of(t, phi)->is_phi || of_phi->first >= loop.first || info->constant ||
            info->pinned || info->varying != info_of(t, phi)->varying || of_next->merged_into ||
            of_next->first < loop.first || of_next->last > loop.last ||
            of_phi->last_read < loop.first)
            continue;
        uint32_t needed_until = loop_between(allocator, of_phi->last_read, i - 1).last;
        bool read_by_writer = needed_until == of_next->first && !info->is_phi &&
                              t->ops.items[needed_until].code < OP_SHUFFLE;
        if (needed_until < of_next->first || read_by_writer)
            of_next->merged_into = phi;
    }
}

static Register merged(const Allocator *allocator, Register reg) {
    while (allocator->intervals[reg].merged_into)
        reg = allocator->intervals[reg].merged_into;
    return reg;
}

static int kind_of(const RegisterInfo *info) {
    return info->varying * 2 + info->wide;
}

static void assign_slots(Allocator *allocator) {
    Translator *t = allocator->t;
    Interval *intervals = allocator->intervals;
    // Lists of the registers that start, and that end, at each position.
    Register *starting = NEW_ARRAY(t->arena, Register, t->ops.count + 1);
    Register *ending = NEW_ARRAY(t->arena, Register, t->ops.count + 1);
    Register *next_to_start = NEW_ARRAY(t->arena, Register, t->registers.count);
    for (Register reg = 1; reg < t->registers.count; reg++) {
        const RegisterInfo *info = info_of(t, reg);
        if (!intervals[reg].used || intervals[reg].merged_into || info->constant)
            continue;
        if (info->pinned) {
            intervals[reg].slot = allocator->slot_counts[kind_of(info)]++;
            continue;
        }
        next_to_start[reg] = starting[intervals[reg].first];
        starting[intervals[reg].first] = reg;
        // An access reads its index as it goes, so only other instructions can write over an
        // operand.
        uint32_t last = intervals[reg].last;
        bool reusable = last > intervals[reg].first &&
                        t->ops.items[MIN(last, t->ops.count - 1)].code < OP_SHUFFLE;
        uint32_t free_at = MIN(reusable ? last : last + 1, t->ops.count);
        intervals[reg].next_to_end = ending[free_at];
        ending[free_at] = reg;
    }
    LIST(uint32_t) spare[KINDS] = {0};
    for (uint32_t i = 0; i < t->ops.count; i++) {
        for (Register reg = ending[i]; reg; reg = intervals[reg].next_to_end)
            PUSH(t->arena, spare[kind_of(info_of(t, reg))], intervals[reg].slot);
        for (Register reg = starting[i]; reg; reg = next_to_start[reg]) {
            int kind = kind_of(info_of(t, reg));
            intervals[reg].slot = spare[kind].count ? spare[kind].items[--spare[kind].count]
                                                    : allocator->slot_counts[kind]++;
        }
    }
}

static uint32_t choose_lanes(const Allocator *allocator) {
    const Translator *t = allocator->t;
    uint32_t whole_group = (uint32_t)round_up(t->code->workgroup_threads, LEAST_LANES);
    if (!t->code->mixes_groups && (t->cooperates || t->runs_ahead))
        return whole_group;
    uint64_t lane_size =
        4 * (uint64_t)allocator->slot_counts[2] + 8 * (uint64_t)allocator->slot_counts[3];
    uint32_t lanes = MOST_LANES;
    uint32_t least = t->code->mixes_groups ? whole_group : LEAST_LANES;
    while (lanes / 2 >= least &&
           (lanes * lane_size > REGISTER_BUDGET || lanes * t->private_size > PRIVATE_BUDGET))
        lanes /= 2;
    return t->code->mixes_groups ? lanes : MIN(lanes, whole_group);
}

// Constants come first, so that one copy sets them all. Gives the end of them.
static uint64_t place_constants(Allocator *allocator, Arena *lasting) {
    Translator *t = allocator->t;
    size_t size = 0;
    uint8_t *chunks = NEW_ARRAY(t->arena, uint8_t, t->constants.count * CHUNK * sizeof(uint64_t));
    for (Register reg = 1; reg < t->registers.count; reg++) {
        const RegisterInfo *info = info_of(t, reg);
        if (!info->constant || !allocator->intervals[reg].used)
            continue;
        allocator->places[reg] = (uint32_t)(REGISTERS_AT + size);
        for (int lane = 0; lane < CHUNK; lane++, size += info->wide ? 8 : 4)
            memcpy(chunks + size, &info->bits, info->wide ? 8 : 4);
    }
    t->code->constants = (Bytes){arena_copy(lasting, chunks, size), size};
    return REGISTERS_AT + size;
}

static void lay_out_scratch(Allocator *allocator, uint64_t end) {
    Translator *t = allocator->t;
    Bytecode *code = t->code;
    uint64_t starts[KINDS],
        sizes[KINDS] = {4 * CHUNK, 8 * CHUNK, 4 * code->lanes + PADDING, 8 * code->lanes + PADDING};
    for (int kind = 0; kind < KINDS; kind++) {
        starts[kind] = end;
        end += allocator->slot_counts[kind] * sizes[kind];
    }
    for (Register reg = 1; reg < t->registers.count; reg++) {
        int kind = kind_of(info_of(t, reg));
        const Interval *interval = &allocator->intervals[merged(allocator, reg)];
        if (!info_of(t, reg)->constant && interval->used)
            allocator->places[reg] = (uint32_t)(starts[kind] + interval->slot * sizes[kind]);
    }
    // Each list has an entry for an instruction at most, and for a lane.
    code->parked_capacity = MIN(t->ops.count, code->lanes);
    code->parked_at = end;
    end += (t->runs_ahead ? 3 : 1) * (uint64_t)code->parked_capacity * sizeof(Parked);
    code->workgroup_at = round_up(end, HOST_SCRATCH_ALIGNMENT);
    code->private_at = round_up(code->workgroup_at + t->workgroup_size, HOST_SCRATCH_ALIGNMENT);
    uint64_t total = code->private_at + t->private_size * code->lanes;
    if (end > UINT32_MAX || total > SIZE_MAX / 2)
        arena_fail(t->arena, SHOAL_ERROR_LIMIT,
                   "the kernel has too many values at once for the CPU device; split it");
    code->interpreted.code.scratch_size = total;
}

static VectorFunctions *best_functions(void) {
#ifdef HAS_X86_FUNCTIONS
    uint32_t size = debug_has(debug_settings(), "skip", "avx2") ? 0 : machine_vector_size();
    if (size >= 64 && !debug_has(debug_settings(), "skip", "avx512"))
        return &avx512_functions;
    if (size >= 32)
        return &avx2_functions;
#endif
    return &portable_functions;
}

static OpFunction *const scalar_functions[OP_COUNT] = {
    [OP_ATOMIC] = run_atomic,
    [OP_MARK_NANS] = run_mark_nans,
    [OP_WATCH_ACCESS] = run_watch_access,
    [OP_WATCH_NANS] = run_watch_nans,
    [OP_WATCH_BARRIER] = run_watch_barrier,
    [OP_FENCE] = run_fence,
    [OP_JUMP] = run_jump,
    [OP_BRANCH_UNIFORM] = run_branch_uniform,
    [OP_REPEAT] = run_repeat,
    [OP_REPEAT_SPINNING] = run_repeat_spinning,
    [OP_AWAIT_SUBGROUP] = run_await,
    [OP_AWAIT_WORKGROUP] = run_await,
    [OP_RETURN] = run_return,
};

static uint16_t lanes_of(const Translator *t, Register reg) {
    return info_of(t, reg)->varying ? UINT16_MAX : 0;
}

static Op finish_op(const Allocator *allocator, VectorFunctions *functions, Op op) {
    const Translator *t = allocator->t;
    op.run = scalar_functions[op.code] ? scalar_functions[op.code] : (*functions)[op.code][op.wide];
    op.result_lanes = lanes_of(t, op.result);
    op.result = allocator->places[op.result];
    for (int k = 0; k < 3; k++) {
        op.operand_lanes[k] = lanes_of(t, op.operands[k]);
        op.operands[k] = allocator->places[op.operands[k]];
    }
    if (op.code >= OP_LOAD && op.code <= OP_ATOMIC && op.access.base == BASE_PRIVATE) {
        op.access.offset *= t->code->lanes;
        op.access.scale *= t->code->lanes;
    }
    return op;
}

// Leaves out the copies that merging has made needless.
static void finish_ops(const Allocator *allocator, Arena *lasting) {
    Translator *t = allocator->t;
    VectorFunctions *functions = best_functions();
    Op *ops = NEW_ARRAY(lasting, Op, t->ops.count);
    int32_t count = 0, *positions = NEW_ARRAY(t->arena, int32_t, t->ops.count);
    for (uint32_t i = 0; i < t->ops.count; i++) {
        positions[i] = count;
        ops[count] = finish_op(allocator, functions, t->ops.items[i]);
        count += ops[count].code != OP_COPY || ops[count].result != ops[count].operands[0];
    }
    for (int32_t i = 0; i < (int32_t)t->ops.count; i++)
        for (int k = 0; k < 2 && has_targets(&t->ops.items[i]); k++)
            ops[positions[i]].targets[k] = positions[i + t->ops.items[i].targets[k]] - positions[i];
    t->code->ops = ops;
    t->code->op_count = (uint32_t)count;
}

void allocate_registers(Translator *t, Arena *lasting) {
    Allocator allocator = {t, NEW_ARRAY(t->arena, Interval, t->registers.count),
                           NEW_ARRAY(t->arena, uint32_t, t->ops.count),
                           NEW_ARRAY(t->arena, uint32_t, t->loops.count),
                           .places = NEW_ARRAY(t->arena, uint32_t, t->registers.count)};
    nest_loops(&allocator);
    find_intervals(&allocator);
    for (uint32_t i = 0; i < t->loops.count && !t->runs_ahead; i++)
        merge_loop_values(&allocator, t->loops.items[i]);
    assign_slots(&allocator);
    Bytecode *code = t->code;
    code->lanes = choose_lanes(&allocator);
    lay_out_scratch(&allocator, place_constants(&allocator, lasting));
    finish_ops(&allocator, lasting);
    for (int i = 0; i < INPUT_COUNT; i++)
        code->inputs[i] = allocator.places[t->inputs[i]];
    code->tables = arena_copy(lasting, t->tables.items, t->tables.count);
    code->interpreted.code.run = interpreter_run;
    code->interpreted.code.grain = code->mixes_groups ? code->lanes / code->workgroup_threads : 1;
    // An instruction takes a few nanoseconds, and a fraction of one for each lane.
    code->interpreted.workgroup_nanoseconds =
        code->op_count * (uint64_t)(8 + code->workgroup_threads) / 4;
}
