// What the emitter finds out about a loop, and the hints and polls that it adds to one.
#include "emit/emitter.h"

#include "spirv/analysis/counted_loop.h"
#include "spirv/passes/edit.h"

enum { MAX_UNROLLED_ROUNDS = 32, MAX_UNROLLED_OPERATIONS = 4096, MAX_TIGHT_LOOP = 50 };
// An innermost loop this short need not look whether it is to stop.
enum { MAX_UNPOLLED_ROUNDS = 1024 };

// The fewest values that one of its counters takes.
static uint64_t most_rounds(Emitter *out, const Node *loop) {
    uint64_t rounds = UINT32_MAX;
    for (Inst *phi = loop->block->first; phi->op == SpvOpPhi; phi = phi->next) {
        const Range *range = out->ranges->loops[phi->id];
        if (range && range->high > range->low)
            rounds = MIN(rounds, (uint64_t)(range->high - range->low));
    }
    return rounds;
}

// GPU compilers for C are less willing to unroll than those for shaders.
const char *c_unroll(Emitter *out, const Node *loop, uint32_t size, bool accesses_memory) {
    uint32_t control = literal(loop->block->last->previous, 2);
    if (c_is_host(out))
        return NULL;
    if (control & SpvLoopControlDontUnrollMask)
        return "#pragma unroll 1";
    if (!out->ranges || out->options->cpu_lanes)
        return NULL;
    uint64_t rounds = most_rounds(out, loop);
    bool wholly = rounds <= MAX_UNROLLED_ROUNDS && rounds * size <= MAX_UNROLLED_OPERATIONS;
    if (!wholly && (size > MAX_TIGHT_LOOP || loop->cooperative))
        return NULL;
    // So that the loops around it see its new size.
    out->code->operations += wholly ? (rounds - 1) * size : 8 * MAX_TIGHT_LOOP;
    if (wholly)
        return "#pragma unroll";
    // In a loop of arithmetic alone, the count and the branch are a large part of each round.
    return accesses_memory || loop->escapes ? "#pragma unroll 8" : "#pragma unroll 16";
}

void c_move_steps_out_of_loops(Module *module) {
    Cfg cfg = find_cfg(module, module->entries.items[0]->function);
    for (const Block *header = cfg.blocks; header < cfg.blocks + cfg.count; header++) {
        if (!header->continuing || !header->reachable || !header->continuing->reachable)
            continue;
        Builder ahead = builder_at_end(module, loop_preheader(&cfg, header));
        Induction induction;
        for (const Inst *phi = header->label->first; phi->op == SpvOpPhi; phi = phi->next)
            if (find_induction(&cfg, header, phi, &induction))
                move_out_of_loop(&ahead, &cfg, header, induction.step);
    }
}

// Whether a masked loop moves consecutive lanes on by more than they cover, as a grid-stride loop
// does. It then suits memory better for every turn to go round once before any goes round again.
// Gives the step, or NULL for any other loop.
Inst *c_find_stride(Emitter *out, const Node *loop) {
    for (Inst *phi = loop->block->first; phi->op == SpvOpPhi; phi = phi->next) {
        const Value *value = &out->values[phi->id];
        for (uint32_t i = 0;
             value->count == 1 && c_is_consecutive(value->parts[0]) && i < phi->count; i += 2) {
            const Inst *next = operand(phi, i);
            uint64_t step = UINT32_MAX;
            if (next->op != SpvOpIAdd || (operand(next, 0) != phi && operand(next, 1) != phi))
                continue;
            Inst *stride = operand(next, operand(next, 0) == phi);
            constant_value(stride, &step);
            if (step > code_span(out->code))
                return loop->masked ? stride : NULL;
        }
    }
    return NULL;
}

void c_count_carried(Emitter *out, const Node *loop) {
    uint32_t vectors = 0;
    for (Inst *phi = loop->block->first; phi->op == SpvOpPhi; phi = phi->next)
        for (uint32_t i = 0; i < out->values[phi->id].count; i++)
            vectors += out->values[phi->id].parts[i]->varying;
    out->cost.carried = MAX(out->cost.carried, vectors);
    out->cost.diverges |= loop->masked;
    out->cost.strides |= loop->strides;
}

void c_poll_stop(Emitter *out, const Node *loop) {
    bool brief = out->ranges && !loop->holds_loop && most_rounds(out, loop) <= MAX_UNPOLLED_ROUNDS;
    if (c_is_host(out) && !brief)
        code_line(out->code, "if (unlikely(*stop)) return true;");
}
