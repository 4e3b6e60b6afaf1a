// Writes each operation on floats that is only a formula as that formula, so that it means the same
// on every device and its products can be fused like any others. Back ends never see these.
//
//     m = mix(x, y, t)        becomes        m = x * (1 - t) + y * t
//     p = pow(x, 2)                          p = x * x
#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

#include <math.h>

Inst *convert_angle(Builder *builder, const Inst *inst) {
    Inst *angle = argument(inst, 0);
    double factor = called_function(inst) == GLSLstd450Radians ? M_PI / 180 : 180 / M_PI;
    return build_multiply(builder, angle, real_like(builder, angle, factor));
}

static Inst *mix(Builder *builder, Inst *x, Inst *y, Inst *share) {
    Inst *rest = build_subtract(builder, real_like(builder, share, 1), share);
    Inst *first = build_multiply(builder, x, rest);
    return build_add(builder, first, build_multiply(builder, y, share));
}

static Inst *smooth_step(Builder *builder, Inst *low, Inst *high, Inst *x) {
    Inst *above = build_subtract(builder, x, low);
    Inst *t = build_real(builder, SpvOpFDiv, above, build_subtract(builder, high, low));
    t = BUILD_MATH(builder, FClamp, t, real_like(builder, t, 0), real_like(builder, t, 1));
    Inst *rest = build_subtract(builder, real_like(builder, t, 3), build_add(builder, t, t));
    return build_multiply(builder, build_multiply(builder, t, t), rest);
}

static Inst *step(Builder *builder, Inst *edge, Inst *x) {
    Module *module = builder->module;
    Inst *bools = type_vector(module, type_bool(module), type_components(x->type));
    return build_select(builder, BUILD(builder, SpvOpFOrdLessThan, bools, x, edge),
                        real_like(builder, x, 0), real_like(builder, x, 1));
}

static Inst *sign(Builder *builder, Inst *x) {
    Inst *rest = build_select(builder, build_comparison(builder, SpvOpFOrdLessThan, x, 0),
                              real_like(builder, x, -1), x);
    return build_select(builder, build_comparison(builder, SpvOpFOrdGreaterThan, x, 0),
                        real_like(builder, x, 1), rest);
}

// Up to the fourth power, products are both quicker and more accurate than the general function.
static Inst *power(const Lowering *lowering, Builder *builder, const Inst *inst) {
    Inst *x = argument(inst, 0), *y = argument(inst, 1);
    double n = NAN;
    real_constant(y, &n);
    if (n == 0 || n == 1)
        return n == 1 ? x : real_like(builder, x, 1);
    if (n == -1)
        return build_real(builder, SpvOpFDiv, real_like(builder, x, 1), x);
    if (n == 2 || n == 3 || n == 4) {
        Inst *square = build_multiply(builder, x, x);
        return n == 2 ? square : build_multiply(builder, square, n == 3 ? x : square);
    }
    if (!may_approximate(lowering, inst) || type_bits(x->type) != 32)
        return NULL;
    Inst *exponent = build_multiply(builder, BUILD_MATH(builder, Log2, x), y);
    return BUILD_MATH(builder, Exp2, exponent);
}

// Dividing by a power of two is multiplying by another, if both are normal numbers.
static Inst *divide(Builder *builder, Inst *x, const Inst *divisor) {
    double value = 0;
    int exponent = 0, largest = type_bits(x->type) == 16 ? 14 : 126;
    if (!real_constant(divisor, &value) || fabs(frexp(value, &exponent)) != 0.5 ||
        exponent - 1 > largest || exponent - 1 < -largest)
        return NULL;
    return build_multiply(builder, x, real_like(builder, x, 1 / value));
}

// As the shading languages define it. An approximate quotient would be a whole unit out at
// multiples of y, so it asks for a rounded one where the driver has that.
static Inst *rough_remainder(const Lowering *lowering, Builder *builder, const Inst *inst) {
    Inst *x = operand(inst, 0), *y = operand(inst, 1);
    Inst *quotient = build_real(builder, SpvOpFDiv, x, y);
    if (lowering->target->arithmetic.ieee_division)
        make_precise(builder->module, quotient);
    Inst *whole = build_math(builder, inst->op == SpvOpFRem ? GLSLstd450Trunc : GLSLstd450Floor,
                             &quotient, 1);
    return build_subtract(builder, x, build_multiply(builder, y, whole));
}

// It has the divisor's sign, where C's remainder has the dividend's.
static Inst *modulo(Builder *builder, Inst *x, Inst *y) {
    Inst *rest = build_real(builder, SpvOpFRem, x, y);
    Inst *direction = sign(builder, y);
    Inst *along = build_multiply(builder, rest, direction);
    Inst *wraps = build_comparison(builder, SpvOpFOrdLessThan, along, 0);
    Inst *same = build_multiply(builder, BUILD_MATH(builder, FAbs, rest), direction);
    return build_select(builder, wraps, build_add(builder, rest, y), same);
}

static Inst *expand_function(const Lowering *lowering, Builder *builder, Inst *inst) {
    Inst *x = argument(inst, 0), *y = argument(inst, MIN(1, argument_count(inst) - 1));
    bool rough = may_approximate(lowering, inst);
    switch (called_function(inst)) {
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
        return convert_angle(builder, inst);
    case GLSLstd450Round:
        return BUILD_MATH(builder, RoundEven, x);
    case GLSLstd450Fract:
        return build_subtract(builder, x, BUILD_MATH(builder, Floor, x));
    case GLSLstd450FSign:
        return sign(builder, x);
    case GLSLstd450Step:
        return step(builder, x, y);
    case GLSLstd450FMix:
        return mix(builder, x, y, argument(inst, 2));
    case GLSLstd450SmoothStep:
        return smooth_step(builder, x, y, argument(inst, 2));
    case GLSLstd450Pow:
        return power(lowering, builder, inst);
    // The N forms are C's fmin and fmax, which ignore a NaN.
    case GLSLstd450FMin:
        return rough ? NULL : BUILD_MATH(builder, NMin, x, y);
    case GLSLstd450FMax:
        return rough ? NULL : BUILD_MATH(builder, NMax, x, y);
    case GLSLstd450FClamp:
        x = BUILD_MATH(builder, FMax, x, y);
        return BUILD_MATH(builder, FMin, x, argument(inst, 2));
    case GLSLstd450NClamp:
        x = BUILD_MATH(builder, NMax, x, y);
        return BUILD_MATH(builder, NMin, x, argument(inst, 2));
    case GLSLstd450InverseSqrt:
        if (has_inverse_root(&lowering->target->arithmetic, type_bits(x->type)))
            return NULL;
        return build_real(builder, SpvOpFDiv, real_like(builder, x, 1),
                          BUILD_MATH(builder, Sqrt, x));
    default:
        return expand_algebra(lowering, builder, inst);
    }
}

static Inst *expand(const Lowering *lowering, Builder *builder, Inst *inst) {
    // GLSL's mediump would let a driver compute in half precision.
    if (!lowering->variant->fast)
        remove_decoration(inst, NO_MEMBER, SpvDecorationRelaxedPrecision);
    if (lowering->variant->strict && glsl_family(called_function(inst)) == GLSL_UNPACK)
        make_precise(builder->module, inst);
    switch (inst->op) {
    case SpvOpFDiv:
        return divide(builder, operand(inst, 0), operand(inst, 1));
    case SpvOpFRem:
    case SpvOpFMod:
        if (may_approximate(lowering, inst))
            return rough_remainder(lowering, builder, inst);
        return inst->op == SpvOpFMod ? modulo(builder, operand(inst, 0), operand(inst, 1)) : NULL;
    case SpvOpExtInst:
        return expand_function(lowering, builder, inst);
    default:
        return expand_algebra(lowering, builder, inst);
    }
}

void expand_arithmetic(Lowering *lowering) {
    if (rewrite_each(lowering, lowering->function, expand))
        simplify(lowering->module, lowering->function);
}
