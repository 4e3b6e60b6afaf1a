// What the passes on floating-point arithmetic share.
#pragma once

#include "spirv/passes/lowering.h"
#include "spirv/passes/packed.h"

// The function of GLSL.std.450 that it calls, or GLSLstd450Bad.
static inline enum GLSLstd450 called_function(const Inst *inst) {
    return inst->op == SpvOpExtInst ? (enum GLSLstd450)literal(inst, 1) : GLSLstd450Bad;
}

// An operand, not counting those that name an extended instruction.
static inline Inst *argument(const Inst *inst, uint32_t index) {
    return operand(inst, index + (inst->op == SpvOpExtInst ? 2 : 0));
}

static inline uint32_t argument_count(const Inst *inst) {
    return inst->count - (inst->op == SpvOpExtInst ? 2 : 0);
}

// GLSL's `precise`.
static inline bool is_precise(const Inst *inst) {
    return find_decoration(inst, NO_MEMBER, SpvDecorationNoContraction);
}

// Marks it so, if it is arithmetic on floats.
void make_precise(Module *module, Inst *inst);
// Whether it may trade accuracy for speed. f64 never does.
bool may_approximate(const Lowering *lowering, const Inst *inst);
// False unless it is a float constant, or a vector that repeats one.
bool real_constant(const Inst *inst, double *value);

// These three repeat a scalar operand to match a vector one.
Inst *build_real(Builder *builder, SpvOp op, Inst *a, Inst *b);
Inst *build_comparison(Builder *builder, SpvOp op, Inst *a, double b);
Inst *build_splat(Builder *builder, Inst *type, Inst *value);
// A function of GLSL.std.450 whose result has the type of its first argument.
Inst *build_math(Builder *builder, enum GLSLstd450 function, Inst *const *arguments,
                 uint32_t count);
#define BUILD_MATH(builder, function, ...) \
    build_math(builder, GLSLstd450##function, INSTS(__VA_ARGS__))

static inline Inst *build_add(Builder *builder, Inst *a, Inst *b) {
    return build_real(builder, SpvOpFAdd, a, b);
}

static inline Inst *build_subtract(Builder *builder, Inst *a, Inst *b) {
    return build_real(builder, SpvOpFSub, a, b);
}

static inline Inst *build_multiply(Builder *builder, Inst *a, Inst *b) {
    return build_real(builder, SpvOpFMul, a, b);
}

static inline Inst *build_negate(Builder *builder, Inst *a) {
    return BUILD(builder, SpvOpFNegate, a->type, a);
}

// A constant of the same type as `value`.
static inline Inst *real_like(const Builder *builder, const Inst *value, double number) {
    return constant_float(builder->module, value->type, number);
}

// Builds, at the cursor, what is to replace `inst`; or gives NULL to keep it.
typedef Inst *Rewrite(const Lowering *lowering, Builder *builder, Inst *inst);
// Offers each instruction to `rewrite`, and then those that replace it, which are precise if it
// was. Returns whether anything changed.
bool rewrite_each(const Lowering *lowering, Inst *function, Rewrite *rewrite);

// algebra.c. A product of vectors or matrices, or a function of geometry, in simpler operations.
Inst *expand_algebra(const Lowering *lowering, Builder *builder, Inst *inst);
// expand.c. The same for radians and degrees.
Inst *convert_angle(Builder *builder, const Inst *inst);
