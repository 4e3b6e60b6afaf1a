// Writes instructions into a module's functions, at a cursor.
#pragma once

#include "spirv/module.h"

typedef struct Builder {
    Module *module;
    Inst *block;     // the OpLabel being written
    Inst *before;    // new instructions go ahead of this one; NULL appends
    SourceLine line; // given to each new instruction
} Builder;

// A list of instructions as the two arguments that the calls here take.
#define INSTS(...) (Inst *[]){__VA_ARGS__}, sizeof((Inst *[]){__VA_ARGS__}) / sizeof(Inst *)

// A cursor just ahead of `inst`, with its source line.
Builder builder_before(Module *module, Inst *inst);

// A function with its parameters, which are its first children, and a first block, where it leaves
// the cursor.
Inst *build_function(Builder *builder, Inst *function_type);
// A block that is in no function yet, so that branches can name it.
Inst *block_new(Module *module);
// Places `block` after the cursor's block, and moves the cursor into it.
void build_block(Builder *builder, Inst *block);
bool block_is_terminated(const Inst *block);

// `type` is NULL for an instruction with no result. Literals can follow, by inst_add_literal.
Inst *build(Builder *builder, SpvOp op, Inst *type, Inst *const *operands, uint32_t count);
#define BUILD(builder, op, type, ...) build(builder, op, type, INSTS(__VA_ARGS__))
Inst *build_glsl(Builder *builder, enum GLSLstd450 op, Inst *type, Inst *const *operands,
                 uint32_t count);

// Declared at the top of the cursor's function, with no initial value.
Inst *build_variable(Builder *builder, Inst *pointee);
Inst *build_load(Builder *builder, Inst *pointer);
// Of a built-in value that is one u32.
Inst *build_load_builtin(Builder *builder, SpvBuiltIn builtin);
Inst *build_store(Builder *builder, Inst *pointer, Inst *value);
// These two work out the result type.
Inst *build_access(Builder *builder, Inst *base, Inst *const *indices, uint32_t count);
Inst *build_extract(Builder *builder, Inst *composite, uint32_t index);
// OpSelect and OpCopyLogical for any type, taken apart where SPIR-V 1.3 needs that.
Inst *build_select(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false);
Inst *build_copy_logical(Builder *builder, Inst *type, Inst *value);

void build_branch(Builder *builder, Inst *target);
// OpSelectionMerge and OpBranchConditional.
void build_selection(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false, Inst *merge);
// OpLoopMerge, and a branch to `body`.
void build_loop_header(Builder *builder, Inst *body, Inst *continuing, Inst *merge);

// Moves all that follows the cursor to a new block, which it returns, and leaves the cursor at the
// end of its own block, now unterminated. The cursor must not be in a loop's header; once lowering
// has inlined the calls, no code is.
Inst *build_split(Builder *builder);

typedef struct Conditional {
    Inst *header, *merge;
} Conditional;

// What is built between these two runs only if `condition` holds. The cursor may be in the middle
// of a block. The result is `value`, or zero where the code did not run; NULL gives NULL.
Conditional build_if(Builder *builder, Inst *condition);
Inst *build_end_if(Builder *builder, Conditional conditional, Inst *value);
