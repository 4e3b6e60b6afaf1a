// Drivers simplify floats by rules that do not hold for NaN, infinities, -0 or rounding, even where
// the code says `precise`. These passes stop them with values that they cannot know:
//
//     x * 0.0          =>    x * zero
//     abs(x) >= 0.0    =>    abs(x) >= zero
//     a < b            =>    (a < b) != never
//     f16(x)           =>    f16(x) * one
#include "spirv/cooperative.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/hidden.h"
#include "spirv/passes/matrices.h"
#include "spirv/passes/reals.h"

#include <math.h>

enum { MOST_STEPS = 64 };

// Hides those components of a constant operand that lie from `low` to `high`.
static void hide_constants(Lowering *lowering, Inst *inst, uint32_t index, double low,
                           double high) {
    Inst *value = operand(inst, index), *parts[4];
    if (!is_plain_constant(value))
        return;
    Builder builder = builder_before(lowering->module, inst);
    bool any = false;
    uint32_t count = type_components(value->type);
    for (uint32_t i = 0; i < count; i++) {
        double number = NAN;
        parts[i] = count > 1 ? constant_part(lowering->module, value, i) : value;
        if (real_constant(parts[i], &number) && number >= low && number <= high) {
            parts[i] = build_hidden_real(lowering, &builder, parts[i]->type, number);
            any = true;
        }
    }
    if (any)
        inst_set_operand(inst, index, build_vector(&builder, parts, count));
}

static bool has_only_constants(const Inst *inst) {
    for (uint32_t i = 0; i < argument_count(inst); i++)
        if (!is_plain_constant(argument(inst, i)))
            return false;
    return true;
}

// A driver would fold a sum of constants, and could so come to a zero of its own.
void hide_float_zeros(Lowering *lowering) {
    EACH_IN_FUNCTION (inst, lowering->function) {
        if ((inst->op == SpvOpConvertSToF || inst->op == SpvOpConvertUToF) &&
            operand(inst, 0) == constant_null(lowering->module, operand(inst, 0)->type))
            hide_integer_operand(lowering, inst, 0, SpvOpBitwiseXor);
        bool computes =
            op_has(inst->op, TRAIT_FLOAT_MATH) || called_function(inst) == GLSLstd450Fma;
        // An f16 is divided as an f32.
        if (!(computes && !may_approximate(lowering, inst)) && inst->op != SpvOpFConvert)
            continue;
        bool adds = inst->op == SpvOpFAdd || inst->op == SpvOpFSub || inst->op == SpvOpExtInst;
        if (adds && has_only_constants(inst))
            hide_constants(lowering, inst, inst->count - 1, -INFINITY, INFINITY);
        for (uint32_t i = inst->count - argument_count(inst); i < inst->count; i++)
            hide_constants(lowering, inst, i, 0, 0);
    }
}

// What a compiler may take to be true of a value, having forgotten that it could be NaN.
enum { NOT_NEGATIVE = 1, NOT_POSITIVE = 2, ANY_BOUNDS = 4 };

// NVIDIA's assembler has bounds for an absolute value and for a power of two. It follows them
// through choices and negations, but not through arithmetic that is precise.
static uint32_t presumed_bounds(const Inst *value, int *steps_left) {
    enum GLSLstd450 function = called_function(value);
    if (function == GLSLstd450Exp2 || --*steps_left < 0)
        return ANY_BOUNDS;
    if (function == GLSLstd450FAbs)
        return NOT_NEGATIVE | (presumed_bounds(argument(value, 0), steps_left) & ANY_BOUNDS);
    bool passes_on = op_has(value->op, TRAIT_MOVES) || value->op == SpvOpPhi ||
                     value->op == SpvOpSelect || value->op == SpvOpFNegate ||
                     value->op == SpvOpFConvert || glsl_family(function) == GLSL_MIN_MAX ||
                     (function >= GLSLstd450NMin && function <= GLSLstd450NClamp);
    uint32_t bounds = 0;
    for (uint32_t i = 0; passes_on && i < value->count && !(bounds & ANY_BOUNDS); i++)
        if (operand(value, i) && operand(value, i)->type)
            bounds |= presumed_bounds(operand(value, i), steps_left);
    bool flips = value->op == SpvOpFNegate && (bounds == NOT_NEGATIVE || bounds == NOT_POSITIVE);
    return flips ? bounds ^ (NOT_NEGATIVE | NOT_POSITIVE) : bounds;
}

// A compiler cannot then turn `!(a < b)` into `a >= b`, nor `a < b ? a : b` into a minimum.
static void hide_outcome(Lowering *lowering, Inst *comparison) {
    Module *module = lowering->module;
    Inst *zero = build_hidden_zero(lowering, type_u32(module));
    Builder builder = builder_before(module, comparison);
    Inst *outcome = inst_clone(module, comparison);
    move_to(&builder, outcome);
    Inst *never =
        build_splat(&builder, outcome->type, build_with(&builder, SpvOpINotEqual, zero, 0));
    inst_replace(comparison, BUILD(&builder, SpvOpLogicalNotEqual, outcome->type, outcome, never));
}

void hide_comparisons(Lowering *lowering) {
    bool forgets_nan = lowering->target->quirks.forgets_nan;
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (!op_has(inst->op, TRAIT_FLOAT_COMPARISON))
            continue;
        for (uint32_t side = 0; side < 2; side++) {
            if (!is_plain_constant(operand(inst, side)))
                continue;
            uint32_t bounds = forgets_nan
                                  ? ANY_BOUNDS
                                  : presumed_bounds(operand(inst, 1 - side), &(int){MOST_STEPS});
            if (bounds)
                hide_constants(lowering, inst, side,
                               bounds & (NOT_NEGATIVE | ANY_BOUNDS) ? -INFINITY : 0,
                               bounds & (NOT_POSITIVE | ANY_BOUNDS) ? INFINITY : 0);
        }
        if (forgets_nan)
            hide_outcome(lowering, inst);
    }
}

static Inst *component_type(const Inst *value) {
    return is_cooperative(value->type) ? cooperative_of(value->type).component
                                       : type_scalar(value->type);
}

static bool converts_floats(const Inst *inst) {
    return inst->op == SpvOpFConvert ||
           (inst->op == OP_MATRIX_EACH && literal(inst, 2) == SpvOpFConvert);
}

static void multiply_by_one(Lowering *lowering, Inst *conversion) {
    Builder builder = builder_before(lowering->module, conversion);
    Inst *type = conversion->type, *half = inst_clone(lowering->module, conversion);
    move_to(&builder, half);
    Inst *one = build_hidden_real(lowering, &builder, component_type(half), 1);
    if (is_cooperative(type))
        one = build_matrix_each(&builder, SpvOpCompositeConstruct, type, one, one);
    inst_replace(conversion, is_cooperative(type)
                                 ? build_matrix_each(&builder, SpvOpFMul, type, half, one)
                                 : build_multiply(&builder, half, one));
}

// A driver follows values through branches and memory, so any narrowing may meet any widening.
void keep_half_rounding(Lowering *lowering) {
    bool widens = false;
    EACH_IN_FUNCTION (inst, lowering->function)
        widens |= converts_floats(inst) && type_bits(component_type(operand(inst, 0))) == 16;
    EACH_IN_FUNCTION (inst, lowering->function)
        if (widens && converts_floats(inst) && type_bits(component_type(inst)) == 16)
            multiply_by_one(lowering, inst);
}
