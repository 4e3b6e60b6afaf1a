// How integers change from round to round of a loop, and code that works them out ahead of time.
#pragma once

#include "spirv/analysis/range.h"
#include "spirv/passes/edit.h"

// A comparison that keeps a loop going, whose sides draw closer by `closing` in each round.
typedef struct LoopLimit {
    Comparison holds;
    Inst *closing;
    const Block *at;
} LoopLimit;

// A branch that goes one way for as long as the loop's limits and conditions hold.
typedef struct SettledBranch {
    Inst *label;
    uint32_t side; // the operand that it takes
} SettledBranch;

// A loop with no other in it, whose counters alone decide when it ends. They may also decide some
// guards in it, such as `if (i < n)`.
typedef struct SteppedLoop {
    Module *module;
    const Cfg *cfg;
    const Block *header;
    Inst *preheader, *latch;
    InstList phis;
    Inst **steps; // for each phi: what a round adds to it, or NULL if it is no counter
    LIST(LoopLimit) limits;
    InstList conditions; // in the preheader, that must be true too
    LIST(SettledBranch) settled;
    bool *sure;        // by a block's distance from the header: no round within the limits skips it
    bool has_guards;   // the loop may go on past one of its limits
    bool has_continue; // a round within the limits may jump to its end from inside a construct
} SteppedLoop;

// False for any other loop. This and the next three may move or add code to the preheader.
bool find_stepped_loop(Module *module, const Cfg *cfg, const Block *header, SteppedLoop *loop);
// Whether each round that is within the limits runs this instruction.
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
// True only if that many rounds, at most 255, will all be within the limits.
Inst *build_will_run(const SteppedLoop *loop, Builder *builder, Inst *const *state,
                     uint32_t rounds);
// Whether that many steps of this size reach different indices.
Inst *build_is_modest_step(Builder *builder, Inst *step);
