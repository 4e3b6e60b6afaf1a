// Unrolls the loops that step through a thread's own arrays. An array that is indexed at run time
// lives in slow memory; once its indices are constant it can be promoted to registers.
//
// It counts a loop's rounds by evaluating its exit condition, copies the body that many times, and
// promotes. Inner loops go first.
//
//   for (var k = 0; k < 2; k++) { w[k] = a[k]; }    =>    let w0 = a[0]; let w1 = a[1];
//
// On a CPU it also unrolls short loops of barriers, such as a reduction's tree. The threads that
// take part in each round are then known, and the vectors that hold none of them are left out.
//
// unroll_copy_loops does the same, earlier, to the short loops that move a tile between a buffer
// and workgroup memory. The passes that follow can then see each place that a thread stores to, and
// often need neither zero the tile nor check its indices.
//
// hint_short_loops then asks a GPU's driver to unroll the other loops that have few rounds.
#include "spirv/analysis/memory.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

enum { MAX_HINTED_TRIPS = 8, MAX_HINTED_SIZE = 400, MAX_COPY_LOOP = 60 };
enum { MAX_TRIPS = 128, MAX_GROWTH = 8000, MAX_NESTING = 3, MAX_DEPTH = 6 };
// A CPU has few registers and a fast cache, and its compiler takes seconds over long code.
enum { MAX_CPU_TRIPS = 64, SLOW_TO_COMPILE = 30, MAX_BARRIER_TRIPS = 10, MAX_BARRIER_LOOP = 60 };

// Whether it is made of constants and loop variables alone.
static bool only_counts(const Cfg *cfg, const Inst *value, int depth) {
    if (value->op == SpvOpPhi) {
        // Unrolling an earlier loop may have made the phi, in a block that the Cfg does not know.
        const Block *block = block_of(cfg, value->parent);
        return block && block->continuing;
    }
    if (inst_effect(value) != EFFECT_NONE || !is_speculable(value) || value->op == SpvOpExtInst ||
        depth == MAX_DEPTH)
        return value->op == SpvOpConstant;
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i) && !only_counts(cfg, operand(value, i), depth + 1))
            return false;
    return true;
}

static bool steps_through_array(const Cfg *cfg, const Inst *inst) {
    bool steps = false;
    for (uint32_t i = 0; is_access_to(inst, SpvStorageClassFunction) && i < access_depth(inst);
         i++) {
        if (!only_counts(cfg, access_index(inst, i), 0) ||
            type_child_count(access_container(inst, i)) > MAX_TRIPS)
            return false;
        steps |= access_index(inst, i)->op != SpvOpConstant;
    }
    return steps;
}

// For a CPU, these become many instructions and branches.
static bool is_slow_to_compile(const Inst *inst) {
    return is_access_to(inst, SpvStorageClassStorageBuffer) ||
           (inst->op == SpvOpExtInst && literal(inst, 1) >= GLSLstd450Sin &&
            literal(inst, 1) <= GLSLstd450Log2);
}

// Its instructions; 0 if it holds another loop. `most_trips` is how far it is worth unrolling.
static uint32_t measure(const Lowering *lowering, const Cfg *cfg, const Block *loop,
                        uint32_t *most_trips) {
    uint32_t size = 0;
    bool gains = false, waits = false;
    for (const Block *block = loop; block < loop->merge; block++) {
        if (block != loop && block->continuing)
            return 0;
        EACH_CHILD (inst, block->label) {
            size += lowering->target->cpu_lanes && is_slow_to_compile(inst) ? SLOW_TO_COMPILE : 1;
            gains |= steps_through_array(cfg, inst);
            waits |= inst->op == SpvOpControlBarrier;
        }
    }
    waits &= lowering->target->cpu_lanes && size <= MAX_BARRIER_LOOP &&
             !is_skipped(lowering->module, "unroll_barrier_loops");
    *most_trips = gains   ? (lowering->target->cpu_lanes ? MAX_CPU_TRIPS : MAX_TRIPS)
                  : waits ? MAX_BARRIER_TRIPS
                          : 0;
    return size;
}

typedef struct Unroller {
    Module *module;
    const Block *loop;
    Inst *before, *latch, *exit;
    uint32_t stay; // the operand of the exit's branch that leads on
    InstList phis;
    Inst **next; // their values for the coming round
} Unroller;

// Leaves each phi's `scratch` as its value in that round.
static void begin_round(Unroller *unroller, bool first) {
    for (uint32_t i = 0; i < unroller->phis.count; i++) {
        Inst *phi = unroller->phis.items[i];
        phi->scratch = first ? phi_value(phi, unroller->before) : unroller->next[i];
    }
}

// Works out, where it can, the values that the phis take on the edge from this block.
static void evaluate_phis(Unroller *unroller, Evaluator *evaluator, const Inst *from) {
    for (uint32_t i = 0; i < unroller->phis.count; i++) {
        const Inst *next = phi_value(unroller->phis.items[i], from);
        uint64_t value = 0;
        unroller->next[i] = evaluate_scalar(evaluator, next, &value)
                                ? constant_bits(unroller->module, next->type, value)
                                : NULL;
    }
}

// The rounds that go past the exit; more than MAX_TRIPS if that is unknown. They are those of one
// thread, or of all if `local_id` is NULL.
static uint32_t count_trips(Unroller *unroller, const uint32_t *local_id) {
    Evaluator evaluator = {unroller->module, local_id};
    uint32_t trips = 0;
    for (; trips <= MAX_TRIPS; trips++) {
        uint64_t value = 0;
        evaluate_phis(unroller, &evaluator, trips ? unroller->latch : unroller->before);
        begin_round(unroller, false);
        if (!evaluate_scalar(&evaluator, operand(unroller->exit->last, 0), &value))
            trips = MAX_TRIPS;
        else if (2 - value != unroller->stay)
            break;
    }
    forget_copies(unroller->loop->label, unroller->loop->label);
    return trips;
}

// Likewise, for a loop such as `for (row = local.y; row < 32; row += 8)`, which each thread starts
// from a place of its own. They must all go round alike.
static uint32_t count_common_trips(Unroller *unroller, const uint32_t size[3]) {
    uint32_t trips = count_trips(unroller, NULL);
    if (trips <= MAX_TRIPS)
        return trips;
    trips = count_trips(unroller, (uint32_t[3]){0});
    for (uint32_t thread = 1; trips <= MAX_HINTED_TRIPS && thread < volume(size); thread++) {
        uint32_t id[] = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]};
        if (count_trips(unroller, id) != trips)
            return UINT32_MAX;
    }
    return trips <= MAX_HINTED_TRIPS ? trips : UINT32_MAX;
}

// The loop's own blocks become the last round, which ends at the exit.
static void unroll(Unroller *unroller, uint32_t trips) {
    Module *module = unroller->module;
    Inst *header = unroller->loop->label;
    Inst *last = unroller->loop->merge[-1].label;
    Inst *tail = unroller->before;
    inst_remove(block_merge(header));
    for (uint32_t trip = 0; trip < trips; trip++) {
        begin_round(unroller, !trip);
        copy_blocks(module, header, last, header->parent, header);
        set_branch(module, tail, header->scratch);
        Inst *exit = unroller->exit->scratch;
        set_branch(module, exit, operand(exit->last, unroller->stay));
        tail = unroller->latch->scratch;
        for (uint32_t i = 0; i < unroller->phis.count; i++)
            unroller->next[i] = copy_of(phi_value(unroller->phis.items[i], unroller->latch));
        forget_copies(header, last);
    }
    begin_round(unroller, !trips);
    for (uint32_t i = 0; i < unroller->phis.count; i++)
        inst_replace(unroller->phis.items[i], unroller->phis.items[i]->scratch);
    set_branch(module, tail, header);
    set_branch(module, unroller->exit, unroller->loop->merge->label);
}

// False unless the loop has one exit.
static bool start_unroller(Unroller *unroller, Module *module, const Cfg *cfg, const Block *loop) {
    const Block *exit = loop_sole_exit(cfg, loop);
    if (!exit)
        return false;
    *unroller = (Unroller){module,
                           loop,
                           loop_preheader(cfg, loop),
                           loop_latch(cfg, loop),
                           exit->label,
                           operand(exit->label->last, 1) == loop->merge->label ? 2 : 1};
    for (Inst *phi = loop->label->first; phi->op == SpvOpPhi; phi = phi->next)
        PUSH(module->arena, unroller->phis, phi);
    unroller->next = NEW_ARRAY(module->arena, Inst *, unroller->phis.count);
    return true;
}

// As `measure`, for unroll_copy_loops.
static uint32_t measure_copy(const Lowering *lowering, const Cfg *cfg, const Block *loop,
                             uint32_t *most_trips) {
    (void)lowering, (void)cfg;
    uint32_t size = 0;
    bool in_tile = false, in_buffer = false;
    for (const Block *block = loop; block < loop->merge; block++)
        EACH_CHILD (inst, block->label) {
            if ((block != loop && block->continuing) || is_collective(inst))
                return 0;
            size++;
            in_tile |= is_access_to(inst, SpvStorageClassWorkgroup);
            in_buffer |= is_access_to(inst, SpvStorageClassStorageBuffer);
        }
    *most_trips = in_tile && in_buffer && size <= MAX_COPY_LOOP ? MAX_HINTED_TRIPS : 0;
    return size;
}

typedef uint32_t Measure(const Lowering *lowering, const Cfg *cfg, const Block *loop,
                         uint32_t *most_trips);

// Returns the instructions that it added.
static uint32_t try_to_unroll(Lowering *lowering, const Cfg *cfg, const Block *loop,
                              Measure *measure_loop, uint32_t budget) {
    Module *module = lowering->module;
    uint32_t most_trips = 0, size = measure_loop(lowering, cfg, loop, &most_trips);
    Unroller unroller;
    if (!most_trips || !start_unroller(&unroller, module, cfg, loop))
        return 0;
    uint32_t trips = count_common_trips(&unroller, lowering->lowered->local_size);
    if (trips > most_trips || size * (trips + 1) > budget)
        return 0;
    unroll(&unroller, trips);
    return size * (trips + 1);
}

static void hint_short_loops(Module *module, Inst *function) {
    Cfg cfg = find_cfg(module, function);
    for (const Block *loop = cfg.blocks; loop < cfg.blocks + cfg.count; loop++) {
        Unroller unroller;
        if (!loop->continuing || literal(block_merge(loop->label), 2) ||
            !start_unroller(&unroller, module, &cfg, loop))
            continue;
        uint32_t trips = count_trips(&unroller, NULL);
        uint32_t size = 0;
        for (const Block *block = loop; block < loop->merge; block++)
            EACH_CHILD (inst, block->label)
                size++;
        if (trips <= MAX_HINTED_TRIPS && trips * size <= MAX_HINTED_SIZE)
            block_merge(loop->label)->operands[2].literal = SpvLoopControlUnrollMask;
    }
}

// Returns how many loops it unrolled.
static uint32_t unroll_all(Lowering *lowering, Measure *measure_loop) {
    Module *module = lowering->module;
    uint32_t budget = MAX_GROWTH;
    uint32_t unrolled = 0;
    for (int round = 0; round < MAX_NESTING; round++) {
        Cfg cfg = tidy_blocks(module, lowering->function);
        uint32_t earlier = unrolled;
        for (const Block *loop = cfg.blocks; loop < cfg.blocks + cfg.count; loop++) {
            uint32_t added =
                loop->continuing ? try_to_unroll(lowering, &cfg, loop, measure_loop, budget) : 0;
            budget -= added;
            unrolled += added > 0;
        }
        if (unrolled == earlier)
            break;
        simplify(module, lowering->function);
        promote_variables(module, lowering->function);
    }
    return unrolled;
}

void unroll_copy_loops(Lowering *lowering) {
    uint32_t unrolled =
        lowering->lowered->workgroup_memory ? unroll_all(lowering, measure_copy) : 0;
    if (unrolled)
        add_note(lowering, "loops unrolled that copy a tile: %u", unrolled);
}

void unroll_loops(Lowering *lowering) {
    Module *module = lowering->module;
    uint32_t unrolled = unroll_all(lowering, measure);
    if (!lowering->target->cpu_lanes && !is_skipped(module, "hint_short_loops"))
        hint_short_loops(module, lowering->function);
    if (unrolled)
        add_note(lowering, "loops unrolled to keep arrays in registers: %u", unrolled);
}
