// Built-in functions and operators on constants. Floats are computed as f64, and rounded once.
#include "lang/wgsl/builtin.h"

#include "spirv/fold.h"

#include <inttypes.h>
#include <math.h>

enum { SUBGROUP_LIMIT = 128 };

// One call being evaluated.
typedef struct Fold {
    Compiler *c;
    const Expr *call;
    Constant *const *in;
    ScalarKind kind; // of the first operand
} Fold;

static int compare(ScalarKind kind, Scalar a, Scalar b) {
    bool less = is_float(kind) ? a.f < b.f : is_unsigned(kind) ? a.u < b.u : a.i < b.i;
    bool equal = is_float(kind) ? a.f == b.f : a.u == b.u;
    return less ? COMPARE_LESS : equal ? COMPARE_EQUAL : COMPARE_GREATER;
}

static Scalar extreme(ScalarKind kind, int which, Scalar a, Scalar b) {
    return compare(kind, b, a) == which ? b : a;
}

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

static double float_lane(const Fold *fold, const Scalar *in) {
    double a = in[0].f, b = in[1].f, t = in[2].f;
    switch (fold->call->builtin->op) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / b;
    case OP_REMAINDER:
        return fmod(a, b);
    case OP_NEGATE:
        return -a;
    case OP_ABS:
        return fabs(a);
    case OP_SIGN:
        return (a > 0) - (a < 0);
    case OP_SATURATE:
        return clamp(a, 0, 1);
    case OP_ATAN2:
        return atan2(a, b);
    case OP_POW:
        return a < 0 || (a == 0 && b == 0) ? NAN : pow(a, b);
    case OP_STEP:
        return a <= b;
    case OP_FMA:
        return fma(a, b, t);
    case OP_MIX:
        return a * (1 - t) + b * t;
    case OP_SMOOTHSTEP:
        t = clamp((t - a) / (b - a), 0, 1);
        return t * t * (3 - 2 * t);
    case OP_LDEXP:
        return ldexp(a, (int)MAX(in[1].i, INT16_MIN));
    case OP_QUANTIZE:
        return wgsl_float(fold->c, fold->call->at, SCALAR_F16, a).f;
    default:
        return fold->call->builtin->real(a);
    }
}

static uint64_t require_fit(const Fold *fold, bool overflowed, uint64_t result) {
    if (overflowed)
        wgsl_fail(fold->c, fold->call->at, "this constant expression overflows %s",
                  is_abstract(fold->kind) ? "64 bits" : wgsl_scalar_names[fold->kind]);
    return result;
}

// Concrete integers wrap.
static Scalar arithmetic(const Fold *fold, BuiltinOp op, Scalar a, Scalar b) {
    int64_t result;
    bool overflowed = op == OP_ADD        ? __builtin_add_overflow(a.i, b.i, &result)
                      : op == OP_SUBTRACT ? __builtin_sub_overflow(a.i, b.i, &result)
                                          : __builtin_mul_overflow(a.i, b.i, &result);
    return wgsl_integer(fold->kind,
                        require_fit(fold, overflowed && is_abstract(fold->kind), result));
}

static uint64_t divide(const Fold *fold, Scalar a, Scalar b, bool remainder) {
    if (is_unsigned(fold->kind))
        return remainder ? a.u % b.u : a.u / b.u;
    require_fit(fold, a.i == wgsl_lowest(fold->kind) && b.i == -1, 0);
    return remainder ? a.i % b.i : a.i / b.i;
}

static uint64_t shift_right(ScalarKind kind, Scalar value, uint64_t count) {
    return is_unsigned(kind) ? value.u >> count : (uint64_t)(value.i >> MIN(count, 63));
}

static uint64_t shift_left(const Fold *fold, Scalar value, uint64_t count) {
    Scalar result = wgsl_integer(fold->kind, count < 64 ? value.u << count : 0);
    return require_fit(fold, shift_right(fold->kind, result, count) != value.u, result.u);
}

static uint64_t bit_lane(const Fold *fold, const Scalar *in) {
    uint32_t bits = in[0].u, reversed = 0;
    bool is_signed = fold->kind == SCALAR_I32;
    switch (fold->call->builtin->op) {
    case OP_COUNT_LEADING:
        return bits ? __builtin_clz(bits) : 32;
    case OP_COUNT_ONES:
        return __builtin_popcount(bits);
    case OP_COUNT_TRAILING:
        return bits ? __builtin_ctz(bits) : 32;
    case OP_FIRST_LEADING:
        bits = in[0].i < 0 ? ~bits : bits;
        return bits ? 31 - __builtin_clz(bits) : -1;
    case OP_FIRST_TRAILING:
        return bits ? __builtin_ctz(bits) : -1;
    case OP_REVERSE_BITS:
        for (int i = 0; i < 32; i++)
            reversed |= (bits >> i & 1) << (31 - i);
        return reversed;
    case OP_EXTRACT_BITS: {
        uint64_t field = (uint64_t)bits >> in[1].u & (((uint64_t)1 << in[2].u) - 1);
        return is_signed && field ? (uint64_t)sign_extend(field, in[2].u) : field;
    }
    default: {
        uint64_t mask = (((uint64_t)1 << in[3].u) - 1) << in[2].u;
        return (in[0].u & ~mask) | (in[1].u << in[2].u & mask);
    }
    }
}

static uint64_t integer_lane(const Fold *fold, const Scalar *in) {
    BuiltinOp op = fold->call->builtin->op;
    Scalar a = in[0], b = in[1];
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
        return arithmetic(fold, op, a, b).u;
    case OP_DIVIDE:
    case OP_REMAINDER:
        return divide(fold, a, b, op == OP_REMAINDER);
    case OP_NEGATE:
        return arithmetic(fold, OP_SUBTRACT, (Scalar){0}, a).u;
    case OP_ABS:
        return a.i < 0 && !is_unsigned(fold->kind) ? -a.u : a.u;
    case OP_SIGN:
        return (a.i > 0) - (a.i < 0);
    case OP_NOT:
        return fold->kind == SCALAR_BOOL ? !a.u : ~a.u;
    case OP_AND:
        return a.u & b.u;
    case OP_OR:
        return a.u | b.u;
    case OP_XOR:
        return a.u ^ b.u;
    case OP_SHIFT_LEFT:
        return shift_left(fold, a, b.u);
    case OP_SHIFT_RIGHT:
        return shift_right(fold->kind, a, b.u);
    default:
        return bit_lane(fold, in);
    }
}

static Scalar fold_lane(const Fold *fold, uint32_t lane) {
    const Builtin *builtin = fold->call->builtin;
    ScalarKind kind = fold->kind;
    Scalar in[4] = {0};
    for (uint32_t i = 0; i < fold->call->count; i++)
        in[i] = lane_of(fold->in[i], lane);
    switch (builtin->op) {
    case OP_COMPARE:
        return (Scalar){.u = (compare(kind, in[0], in[1]) & builtin->detail) != 0};
    case OP_SELECT:
        return in[in[2].u];
    case OP_MIN:
        return extreme(kind, COMPARE_LESS, in[0], in[1]);
    case OP_MAX:
        return extreme(kind, COMPARE_GREATER, in[0], in[1]);
    case OP_CLAMP:
        return extreme(kind, COMPARE_LESS, extreme(kind, COMPARE_GREATER, in[0], in[1]), in[2]);
    default:
        return is_float(kind) ? wgsl_float(fold->c, fold->call->at, kind, float_lane(fold, in))
                              : wgsl_integer(kind, integer_lane(fold, in));
    }
}

// The lanes of `a` are `step` apart.
static double dot(const Scalar *a, uint32_t step, const Scalar *b, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += a[i * step].f * b[i].f;
    return sum;
}

// Of the columns from `column` on, and the rows in the set `rows`.
static double determinant(const Constant *matrix, uint32_t column, uint32_t rows) {
    double sum = rows ? 0 : 1, sign = 1;
    for (uint32_t row = 0; row < matrix->type->rows; row++) {
        if (!(rows >> row & 1))
            continue;
        sum += sign * matrix->lanes[column * matrix->type->rows + row].f *
               determinant(matrix, column + 1, rows & ~(1u << row));
        sign = -sign;
    }
    return sum;
}

static double distance(const Constant *from, const Constant *to) {
    double length = 0;
    for (uint32_t i = 0; i < from->type->rows; i++)
        length = hypot(length, from->lanes[i].f - (to ? to->lanes[i].f : 0));
    return length;
}

static double geometric_lane(const Fold *fold, uint32_t lane) {
    const Type *type = fold->in[0]->type;
    const Constant *second = fold->call->count > 1 ? fold->in[1] : NULL;
    const Scalar *a = fold->in[0]->lanes, *b = second ? second->lanes : a;
    uint32_t rows = type->rows;
    switch (fold->call->builtin->op) {
    case OP_MULTIPLY:
        if (type->kind == TYPE_VECTOR)
            return dot(a, 1, b + lane * rows, rows);
        return dot(a + lane % rows, rows, b + lane / rows * type->columns, type->columns);
    case OP_DOT:
        return dot(a, 1, b, rows);
    case OP_CROSS:
        return a[(lane + 1) % 3].f * b[(lane + 2) % 3].f -
               a[(lane + 2) % 3].f * b[(lane + 1) % 3].f;
    case OP_LENGTH:
    case OP_DISTANCE:
        return distance(fold->in[0], second);
    case OP_NORMALIZE:
        return a[lane].f / distance(fold->in[0], NULL);
    case OP_FACE_FORWARD:
        return dot(b, 1, fold->in[2]->lanes, rows) < 0 ? a[lane].f : -a[lane].f;
    case OP_REFLECT:
        return a[lane].f - 2 * dot(a, 1, b, rows) * b[lane].f;
    case OP_REFRACT: {
        double ratio = fold->in[2]->lanes[0].f, cosine = dot(a, 1, b, rows);
        double k = 1 - ratio * ratio * (1 - cosine * cosine);
        return k < 0 ? 0 : ratio * a[lane].f - (ratio * cosine + sqrt(k)) * b[lane].f;
    }
    case OP_DETERMINANT:
        return determinant(fold->in[0], 0, (1u << rows) - 1);
    default:
        return a[lane % type->columns * rows + lane / type->columns].f;
    }
}

static uint32_t pack(const Fold *fold) {
    const Constant *in = fold->in[0];
    uint32_t detail = fold->call->builtin->detail, width = 32 / in->type->rows, packed = 0;
    int64_t mask = (1 << width) - 1, high = detail & PACK_SIGNED ? mask / 2 : mask;
    for (uint32_t i = 0; i < in->type->rows; i++) {
        int64_t field = in->lanes[i].i;
        if (detail & PACK_NORMALIZED)
            field = (int64_t)floor(
                0.5 + (double)high * clamp(in->lanes[i].f, detail & PACK_SIGNED ? -1 : 0, 1));
        else if (detail & PACK_CLAMPED)
            field = MIN(MAX(field, high - mask), high);
        else if (is_float(fold->kind))
            field = (int64_t)wgsl_to_bits(
                SCALAR_F16, wgsl_float(fold->c, fold->call->at, SCALAR_F16, in->lanes[i].f));
        packed |= (uint32_t)(field & mask) << i * width;
    }
    return packed;
}

static int64_t field_of(const Fold *fold, uint32_t operand, uint32_t index, uint32_t width) {
    uint64_t field = fold->in[operand]->lanes[0].u >> index * width & ((1u << width) - 1);
    return fold->call->builtin->detail & PACK_SIGNED ? sign_extend(field, width) : (int64_t)field;
}

static Scalar unpack_lane(const Fold *fold, uint32_t lane) {
    uint32_t detail = fold->call->builtin->detail, width = 32 / fold->call->type->rows;
    int64_t field = field_of(fold, 0, lane, width);
    if (is_integer(fold->call->type->scalar))
        return (Scalar){.i = field};
    double high = (1 << (width - (detail & PACK_SIGNED))) - 1;
    return wgsl_float(fold->c, fold->call->at, SCALAR_F32,
                      detail & PACK_NORMALIZED ? fmax((double)field / high, -1)
                                               : wgsl_from_bits(SCALAR_F16, field).f);
}

static Scalar whole_lane(const Fold *fold, uint32_t lane) {
    BuiltinOp op = fold->call->builtin->op;
    const Constant *first = fold->in[0];
    Scalar sum = {0};
    if (op == OP_PACK)
        return (Scalar){.u = pack(fold)};
    if (op == OP_UNPACK)
        return unpack_lane(fold, lane);
    if (is_float(fold->kind))
        return wgsl_float(fold->c, fold->call->at, fold->kind, geometric_lane(fold, lane));
    for (uint32_t i = 0; i < (op == OP_DOT_PACKED ? 4 : first->type->rows); i++) {
        if (op == OP_DOT)
            sum = arithmetic(fold, OP_ADD, sum,
                             arithmetic(fold, OP_MULTIPLY, first->lanes[i], fold->in[1]->lanes[i]));
        else if (op == OP_DOT_PACKED)
            sum.i += field_of(fold, 0, i, 8) * field_of(fold, 1, i, 8);
        else
            sum.u += first->lanes[i].u;
    }
    if (op == OP_ALL || op == OP_ANY)
        sum.u = op == OP_ALL ? sum.u == first->type->rows : sum.u != 0;
    return sum;
}

// frexp and modf.
static void split(const Fold *fold, Constant *result) {
    result->parts = NEW_ARRAY(fold->c->arena, Constant *, 2);
    for (uint32_t i = 0; i < 2; i++)
        result->parts[i] = wgsl_zero(fold->c, part_type(result->type, i));
    for (uint32_t i = 0; i < fold->in[0]->type->rows; i++) {
        Scalar *fraction = &result->parts[0]->lanes[i], *rest = &result->parts[1]->lanes[i];
        if (fold->call->builtin->op == OP_MODF) {
            fraction->f = modf(fold->in[0]->lanes[i].f, &rest->f);
        } else {
            int exponent;
            fraction->f = frexp(fold->in[0]->lanes[i].f, &exponent);
            rest->i = exponent;
        }
    }
}

Constant *wgsl_fold_builtin(Compiler *c, const Expr *call, Constant *const *operands) {
    Fold fold = {c, call, operands, operands[0]->type->scalar};
    Constant *result = wgsl_zero(c, call->type);
    if (call->type->kind == TYPE_STRUCT)
        split(&fold, result);
    bool whole = call->builtin->op >= OP_FIRST_WHOLE;
    if (call->builtin->op == OP_MULTIPLY) {
        TypeKind left = operands[0]->type->kind, right = operands[1]->type->kind;
        whole = MAX(left, right) == TYPE_MATRIX && MIN(left, right) != TYPE_SCALAR;
    }
    for (uint32_t i = 0; i < lane_count(call->type); i++)
        result->lanes[i] = whole ? whole_lane(&fold, i) : fold_lane(&fold, i);
    return result;
}

static void check_index(Compiler *c, const Expr *expr, const Constant *index) {
    const Type *base = expr->operands[0]->type;
    Scalar value = index->lanes[0];
    if (!is_unsigned(index->type->scalar) && value.i < 0)
        wgsl_fail(c, expr->at, "the index %" PRId64 " is negative", value.i);
    if (base->count && value.u >= base->count)
        wgsl_fail(c, expr->at, "the index %" PRIu64 " is outside %s, whose last index is %u",
                  value.u, wgsl_type_name(c, base), base->count - 1);
}

static void check_view(Compiler *c, const Expr *call, Constant *const *operands) {
    const Type *type = call->type->element;
    int64_t room = call->operands[0]->type->element->count, least = least_size(type);
    int64_t offset = operands[1] ? operands[1]->lanes[0].i : 0;
    int64_t size = call->count > 2 && operands[2] ? operands[2]->lanes[0].i : least;
    int64_t stride = (type->kind == TYPE_STRUCT ? type->members[type->count - 1].type : type)->size;
    if (offset < 0 || offset % type->align)
        wgsl_fail(c, call->at, "this view's offset must be 0 or more, and a multiple of %u",
                  type->align);
    if (size < least || (size - least) % stride)
        wgsl_fail(c, call->at, "this view's size must be %" PRId64 " or more, in steps of %" PRId64,
                  least, stride);
    if (room && offset + size > room)
        wgsl_fail(c, call->at, "this view passes the end of its buffer");
}

// What is wrong with one lane of the last operand, given that of the one before if it is known.
static const char *operand_problem(const Expr *call, Scalar last, const Scalar *previous) {
    ScalarKind kind = call->operands[0]->type->scalar;
    switch (call->builtin->op) {
    case OP_DIVIDE:
    case OP_REMAINDER:
        return is_integer(kind) && !last.u ? "this divides an integer by zero" : NULL;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return !is_abstract(kind) && last.u >= scalar_bits(kind)
                   ? "a shift must be by fewer bits than the value has"
                   : NULL;
    case OP_CLAMP:
        return previous && compare(kind, *previous, last) == COMPARE_GREATER
                   ? "clamp's low bound is above its high bound"
                   : NULL;
    case OP_SMOOTHSTEP:
        return previous && previous->f == last.f ? "smoothstep's two edges must differ" : NULL;
    case OP_EXTRACT_BITS:
    case OP_INSERT_BITS:
        return previous && previous->u + last.u > 32 ? "the offset plus the count is more than 32"
                                                     : NULL;
    case OP_LDEXP:
        return last.i > (kind == SCALAR_F16   ? 16
                         : kind == SCALAR_F32 ? 128
                                              : 1024)
                   ? "ldexp's exponent is too large for the type"
                   : NULL;
    case OP_RANDOM:
    case OP_WORKGROUP:
    case OP_SUBGROUP:
        if (call->builtin->codes[0] == SpvOpGroupNonUniformQuadBroadcast)
            return last.u > 3 ? "a thread of a quad is numbered from 0 to 3" : NULL;
        return last.u >= SUBGROUP_LIMIT ? "a thread of a subgroup is numbered from 0 to 127" : NULL;
    default:
        return NULL;
    }
}

void wgsl_check_known_operands(Compiler *c, const Expr *expr, Constant *const *operands) {
    if (expr->kind == EXPR_INDEX && operands[1])
        check_index(c, expr, operands[1]);
    if (expr->kind != EXPR_BUILTIN || expr->count < 2)
        return;
    if (expr->builtin->op == OP_VIEW)
        check_view(c, expr, operands);
    uint32_t index = expr->builtin->op == OP_SMOOTHSTEP ? 1 : expr->count - 1;
    const Constant *last = operands[index], *previous = operands[index - 1];
    for (uint32_t i = 0; last && i < last->type->rows; i++) {
        Scalar before = previous && i < previous->type->rows ? previous->lanes[i] : (Scalar){0};
        const char *problem = operand_problem(expr, last->lanes[i], previous ? &before : NULL);
        if (problem)
            wgsl_fail(c, expr->at, "%s", problem);
    }
}
