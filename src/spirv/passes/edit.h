// Edits that several passes make.
#pragma once

#include "spirv/analysis/cfg.h"
#include "spirv/builder.h"
#include "spirv/capabilities.h"

// A cursor at the top of a function, after its variables.
Builder builder_at_top(Module *module, Inst *function);
// A cursor ahead of a block's merge instruction and terminator.
Builder builder_at_end(Module *module, Inst *label);
// A cursor after `inst`, and after the phis if it is one.
Builder builder_after(Module *module, Inst *inst);

// An operation on 32-bit integers or bools, whose result is a u32 or bool. It folds constants and
// leaves out what has no effect.
Inst *build_binary(Builder *builder, SpvOp op, Inst *a, Inst *b);
Inst *build_with(Builder *builder, SpvOp op, Inst *a, uint32_t b);
Inst *build_not(Builder *builder, Inst *condition);
Inst *build_multiply_add(Builder *builder, Inst *value, uint32_t factor, Inst *more);
// What an atomic operation or a subgroup's reduction makes of two integers: by default, their sum.
Inst *build_combination(Builder *builder, SpvOp op, Inst *a, Inst *b);
// As build_select, but it folds a constant condition.
Inst *build_choice(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false);
// Whether a branch goes to `target`, when its condition or selector has that value.
Inst *build_takes_edge(Builder *builder, const Inst *branch, Inst *selector, const Inst *target);
// The same bits as a value of `type`.
Inst *build_cast(Builder *builder, Inst *type, Inst *value);
// What an operation on integers or bools comes to when an operand decides that; else NULL.
Inst *identity_of(SpvOp op, Inst *a, Inst *b);

// Waits for the workgroup's threads, and for their accesses to its memory.
Inst *build_workgroup_barrier(Builder *builder);

typedef struct Counter {
    Inst *value; // a phi
    Inst *merge, *continuing;
} Counter;

// What is built between these two runs for each u32 from `first` that is below `limit`.
Counter build_count(Builder *builder, Inst *first, Inst *limit);
void build_end_count(Builder *builder, Counter counter, uint32_t step);
void build_end_count_by(Builder *builder, Counter counter, Inst *step);
// Asks the driver to leave the loop with this header as it is.
void forbid_unrolling(Inst *header);

static inline void set_use(Operand *use, Inst *def) {
    inst_set_operand(use->user, (uint32_t)(use - use->user->operands), def);
}

// Points the branches to one block, and no other mention of it, at another.
void redirect_branch(Inst *terminator, Inst *from, Inst *to);
// Replaces a block's terminator, and any merge instruction, by a branch. Phis are left as they are.
void set_branch(Module *module, Inst *label, Inst *target);
// Removes a load, store or atomic with its access chain.
void remove_access(Inst *access);
// Moves an instruction to the cursor, with its access chain if it has one.
void move_to(const Builder *builder, Inst *inst);

// Moves a value to the cursor, which is ahead of the loop, if it is the same in every round and
// safe to compute there. Returns whether it is now outside the loop.
bool move_out_of_loop(const Builder *builder, const Cfg *cfg, const Block *loop, Inst *value);

// Copies the blocks from `first` to `last` into `function`, ahead of `before`. Each original's
// `scratch` is its copy until forget_copies; one that is set already is used and not copied.
void copy_blocks(Module *module, Inst *first, Inst *last, Inst *function, Inst *before);
void forget_copies(Inst *first, Inst *last);

// The original's blocks run from `entrance` to `merge`, and the copy's from there up to `join`.
typedef struct LoopCopy {
    Inst *entrance, *merge, *join;
} LoopCopy;

// The copy runs where `guard` is false. The blocks must be in structured order, and the caller
// ends with forget_copies.
LoopCopy copy_loop(Module *module, const Block *loop, Inst *guard);

static inline Inst *copy_of(Inst *inst) {
    return inst->scratch ? inst->scratch : inst;
}

// Moves accesses to the cursor and makes them depend on a condition; where they do not run their
// results are zeros. The cursor ends after them.
Conditional guard_accesses(Builder *builder, Inst *condition, Inst *const *accesses,
                           uint32_t count);
