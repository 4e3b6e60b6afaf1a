#include "lang/wgsl/compiler.h"

#include "base/half.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define F16_MAX 65504.0

Constant *wgsl_zero(Compiler *c, Type *type) {
    Constant *value = arena_alloc(c->arena, 1, sizeof *value + lane_count(type) * sizeof(Scalar));
    value->type = type;
    return value;
}

Constant *wgsl_part(Compiler *c, const Constant *value, uint32_t index) {
    if (value->parts)
        return value->parts[index];
    Constant *part = wgsl_zero(c, part_type(value->type, index));
    if (has_lanes(value->type))
        memcpy(part->lanes, &value->lanes[index * part->type->rows],
               part->type->rows * sizeof(Scalar));
    return part;
}

Scalar wgsl_float(Compiler *c, Position at, ScalarKind kind, double value) {
    if (isnan(value))
        wgsl_fail(c, at,
                  "this constant expression has no numeric value: an operand is outside "
                  "the operation's domain");
    // Halfway between the largest f32 and the next power of two.
    const double f32_overflow = 0x1.ffffffp127;
    double rounded = value;
    if (kind == SCALAR_F32)
        rounded = fabs(value) < f32_overflow ? (float)value : INFINITY;
    else if (kind == SCALAR_F16)
        rounded = half_to_double(half_from_double(value));
    if (isinf(rounded))
        wgsl_fail(c, at, "this constant is infinite or too large for %s", wgsl_scalar_names[kind]);
    return (Scalar){.f = rounded};
}

Scalar wgsl_integer(ScalarKind kind, uint64_t value) {
    if (kind == SCALAR_I32)
        return (Scalar){.i = (int32_t)value};
    return (Scalar){.u = kind == SCALAR_U32 ? (uint32_t)value : value};
}

uint64_t wgsl_highest(ScalarKind kind) {
    return UINT64_MAX >> (64 - scalar_bits(kind) + !is_unsigned(kind));
}

int64_t wgsl_lowest(ScalarKind kind) {
    return is_unsigned(kind) ? 0 : -(int64_t)wgsl_highest(kind) - 1;
}

void wgsl_conversion_range(ScalarKind from, ScalarKind to, double *low, double *high) {
    int bits = (int)scalar_bits(to) - !is_unsigned(to);
    int precision = from == SCALAR_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    *low = (double)wgsl_lowest(to);
    *high = ldexp(1, bits) - ldexp(1, MAX(bits - precision, 0));
    if (from == SCALAR_F16) {
        *low = fmax(*low, -F16_MAX);
        *high = F16_MAX;
    }
}

uint64_t wgsl_to_bits(ScalarKind kind, Scalar value) {
    if (kind == SCALAR_F16)
        return half_from_double(value.f);
    if (kind == SCALAR_F32) {
        float narrow = (float)value.f;
        uint32_t bits;
        memcpy(&bits, &narrow, sizeof bits);
        return bits;
    }
    return kind == SCALAR_I32 ? (uint32_t)value.u : value.u;
}

Scalar wgsl_from_bits(ScalarKind kind, uint64_t bits) {
    if (kind == SCALAR_F16)
        return (Scalar){.f = half_to_double(bits)};
    if (kind == SCALAR_F32) {
        uint32_t word = bits;
        float narrow;
        memcpy(&narrow, &word, sizeof narrow);
        return (Scalar){.f = narrow};
    }
    return wgsl_integer(kind, kind == SCALAR_BOOL ? bits != 0 : bits);
}

static Scalar convert_lane(Compiler *c, Position at, Scalar value, ScalarKind from, ScalarKind to) {
    if (to == SCALAR_BOOL)
        return (Scalar){.u = is_float(from) ? value.f != 0 : value.u != 0};
    if (is_float(to))
        return wgsl_float(c, at, to,
                          is_float(from)      ? value.f
                          : is_unsigned(from) ? (double)value.u
                                              : (double)value.i);
    if (is_float(from)) {
        double low, high;
        wgsl_conversion_range(from, to, &low, &high);
        double clamped = fmin(fmax(value.f, low), high);
        return is_unsigned(to) ? (Scalar){.u = (uint64_t)clamped} : (Scalar){.i = (int64_t)clamped};
    }
    if (from == SCALAR_ABSTRACT_INT &&
        (value.i < 0 ? value.i < wgsl_lowest(to) : value.u > wgsl_highest(to)))
        wgsl_fail(c, at, "%" PRId64 " does not fit in %s", value.i, wgsl_scalar_names[to]);
    return wgsl_integer(to, value.u);
}

Constant *wgsl_convert_constant(Compiler *c, Position at, Constant *value, Type *type) {
    if (value->type == type)
        return value;
    // Arrays share their parts, and converting each use afresh could take exponential time.
    for (Constant *known = value->conversions; known; known = known->conversions)
        if (known->type == type)
            return known;
    Constant *result = wgsl_zero(c, type);
    for (uint32_t i = 0; i < lane_count(type); i++)
        result->lanes[i] = convert_lane(c, at, value->lanes[i], value->type->scalar, type->scalar);
    if (value->parts) {
        result->parts = NEW_ARRAY(c->arena, Constant *, type->count);
        for (uint32_t i = 0; i < type->count; i++)
            result->parts[i] = wgsl_convert_constant(c, at, value->parts[i], part_type(type, i));
        result->conversions = value->conversions;
        value->conversions = result;
    }
    return result;
}

static Constant *construct(Compiler *c, const Expr *expr, Constant *const *operands) {
    Constant *result = wgsl_zero(c, expr->type);
    if (!expr->count)
        return result;
    if (!has_lanes(expr->type)) {
        result->parts = arena_copy(c->arena, operands, expr->count * sizeof *operands);
        return result;
    }
    // Going round the operands again repeats a lone scalar.
    for (uint32_t lane = 0, i = 0; lane < lane_count(expr->type); i = (i + 1) % expr->count)
        for (uint32_t j = 0; j < lane_count(operands[i]->type); j++)
            result->lanes[lane++] = operands[i]->lanes[j];
    return result;
}

static Constant *bitcast(Compiler *c, const Expr *expr, const Constant *value) {
    uint16_t pieces[16] = {0};
    ScalarKind from = value->type->scalar, to = expr->type->scalar;
    uint32_t from_pieces = scalar_bits(from) / 16, to_pieces = scalar_bits(to) / 16;
    for (uint32_t i = 0; i < value->type->rows * from_pieces; i++)
        pieces[i] = wgsl_to_bits(from, value->lanes[i / from_pieces]) >> i % from_pieces * 16;
    Constant *result = wgsl_zero(c, expr->type);
    for (uint32_t lane = 0; lane < expr->type->rows; lane++) {
        uint64_t bits = 0;
        for (uint32_t i = 0; i < to_pieces; i++)
            bits |= (uint64_t)pieces[lane * to_pieces + i] << i * 16;
        result->lanes[lane] = wgsl_from_bits(to, bits);
        if (is_float(to) && !isfinite(result->lanes[lane].f))
            wgsl_fail(c, expr->at,
                      "a constant cannot be infinite or NaN; to make one at run time, "
                      "put the bits in a 'let' first");
    }
    return result;
}

Constant *wgsl_fold(Compiler *c, const Expr *expr, Constant *const *operands) {
    switch (expr->kind) {
    case EXPR_CONSTRUCT:
        return construct(c, expr, operands);
    case EXPR_CONVERT:
        return wgsl_convert_constant(c, expr->at, operands[0], expr->type);
    case EXPR_BITCAST:
        return bitcast(c, expr, operands[0]);
    case EXPR_INDEX:
        return wgsl_part(c, operands[0], operands[1]->lanes[0].u);
    case EXPR_MEMBER:
        return wgsl_part(c, operands[0], expr->member);
    case EXPR_SWIZZLE: {
        Constant *result = wgsl_zero(c, expr->type);
        for (uint32_t i = 0; i < expr->type->rows; i++)
            result->lanes[i] = operands[0]->lanes[expr->swizzle[i]];
        return result;
    }
    case EXPR_AND:
    case EXPR_OR:
        return operands[!short_circuits(expr, operands[0])];
    default:
        return wgsl_fold_builtin(c, expr, operands);
    }
}

// Reports why an override has no value, following those that its default depends on.
_Noreturn static void fail_override(Compiler *c, const Decl *decl) {
    if (c->tentative)
        arena_unwind(c->arena, SHOAL_ERROR_COMPILE);
    for (uint32_t i = 0; i < decl->mentions.count;) {
        const Decl *used = decl->mentions.items[i++]->decl;
        if (used && used->kind == DECL_OVERRIDE && !used->value) {
            decl = used;
            i = 0;
        }
    }
    if (decl->initializer)
        wgsl_evaluate(c, decl->initializer);
    arena_fail(c->arena, SHOAL_ERROR_ARGUMENT, "the override '%s' has no default; give it a value",
               decl->name->text);
}

Constant *wgsl_evaluate(Compiler *c, const Expr *expr) {
    if (expr->value)
        return expr->value;
    if (expr->kind == EXPR_NAME && !expr->decl->value)
        fail_override(c, expr->decl);
    if (expr->kind == EXPR_NAME)
        return expr->decl->value;
    Constant **operands = NEW_ARRAY(c->arena, Constant *, expr->count);
    for (uint32_t i = 0; i < expr->count; i++) {
        operands[i] = wgsl_evaluate(c, expr->operands[i]);
        if (short_circuits(expr, operands[0]))
            return operands[0];
    }
    wgsl_check_known_operands(c, expr, operands);
    return wgsl_fold(c, expr, operands);
}
