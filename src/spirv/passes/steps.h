// How integers change from round to round of a loop, and code that works them out ahead of time.
#pragma once

#include "spirv/analysis/range.h"
#include "spirv/passes/edit.h"

// A comparison that keeps a loop going, whose sides draw closer by `closing` in each round.
typedef struct LoopLimit {
    Comparison holds;
    Inst *closing;
} LoopLimit;

// A loop with no other in it, which has one exit and is ended by its counters alone.
typedef struct SteppedLoop {
    Module *module;
    const Cfg *cfg;
    const Block *header;
    Inst *preheader, *latch, *exit;
    uint32_t stay; // the operand of the exit's branch that leads on
    InstList phis;
    LIST(LoopLimit) limits;
} SteppedLoop;

// False for any other loop. It may leave unused code in the preheader.
bool find_stepped_loop(Module *module, const Cfg *cfg, const Block *header, SteppedLoop *loop);
// Whether each round that goes on to another runs this instruction.
bool runs_every_round(const SteppedLoop *loop, const Inst *inst);
// What each round adds to a 32-bit integer, modulo 2^32, as a constant or code in the preheader.
// NULL where that is not always the same.
Inst *step_of(const SteppedLoop *loop, Inst *value);
// Whether it is made of the loop's counters and what the loop leaves alone.
bool is_predictable(const SteppedLoop *loop, Inst *value);

// These write code for a round in which the loop's phis are `state`.
// A predictable value as it will be `rounds` later.
Inst *build_ahead(const SteppedLoop *loop, Builder *builder, Inst *const *state, Inst *value,
                  uint32_t rounds);
// True only if that many rounds, at most 255, will all pass the exit.
Inst *build_will_run(const SteppedLoop *loop, Builder *builder, Inst *const *state,
                     uint32_t rounds);
// Whether that many steps of this size reach different indices.
Inst *build_is_modest_step(Builder *builder, Inst *step);
