#include "lang/glsl/value.h"

#include "base/half.h"
#include "base/real_text.h"
#include "spirv/fold.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A vector's name is the prefix, "vec" and its size, and a matrix's has "mat".
static const struct {
    const char *scalar, *prefix;
    Kind kind;
} types[] = {
    // The first of each kind is the one that is written.
    {"bool", "b", KIND_BOOL},
    {"int", "i", KIND_INT},
    {"uint", "u", KIND_UINT},
    {"int64_t", "i64", KIND_OTHER_INTEGER},
    {"float16_t", "f16", KIND_HALF},
    {"float", "", KIND_FLOAT},
    {"double", "d", KIND_DOUBLE},
    {"int32_t", "i32", KIND_INT},
    {"uint32_t", "u32", KIND_UINT},
    {"float32_t", "f32", KIND_FLOAT},
    {"float64_t", "f64", KIND_DOUBLE},
    {"uint64_t", "u64", KIND_OTHER_INTEGER},
    {"int16_t", "i16", KIND_OTHER_INTEGER},
    {"uint16_t", "u16", KIND_OTHER_INTEGER},
    {"int8_t", "i8", KIND_OTHER_INTEGER},
    {"uint8_t", "u8", KIND_OTHER_INTEGER},
};

static bool is_size(char digit) {
    return digit >= '2' && digit <= '4';
}

bool find_type(GlslToken name, Value *type) {
    for (size_t i = 0; name.word && i < COUNT_OF(types); i++) {
        size_t prefix = strlen(types[i].prefix);
        *type = (Value){types[i].kind, 1};
        if (spells(name, types[i].scalar))
            return true;
        if (name.size < prefix + 4 || strncmp(name.start, types[i].prefix, prefix) != 0)
            continue;
        const char *shape = name.start + prefix;
        bool square = name.size == prefix + 4;
        bool oblong = name.size == prefix + 6 && shape[4] == 'x' && is_size(shape[5]);
        type->count = strncmp(shape, "vec", 3) ? 0 : (uint32_t)(shape[3] - '0');
        if (is_size(shape[3]) &&
            (type->count ? square : !strncmp(shape, "mat", 3) && (square || oblong)))
            return true;
    }
    return false;
}

static Value scalar(Kind kind, double number) {
    return (Value){kind, 1, {number}};
}

// The int or uint that has those low bits.
static double wrap(uint64_t bits, Kind kind) {
    return kind == KIND_INT ? (double)sign_extend(bits, 32) : (uint32_t)bits;
}

static Value read_integer(const char *text) {
    char *suffix;
    uint64_t bits = strtoull(text, &suffix, 0);
    Kind kind = *suffix ? KIND_UINT : KIND_INT;
    if (bits > UINT32_MAX || (*suffix && ((*suffix | 0x20) != 'u' || suffix[1])))
        return (Value){KIND_OTHER_INTEGER};
    return scalar(kind, wrap(bits, kind));
}

static Value read_real(Arena *arena, const char *text) {
    static const struct {
        const char *small, *capital;
        Kind kind;
    } suffixes[] = {{"", "", KIND_FLOAT},
                    {"f", "F", KIND_FLOAT},
                    {"lf", "LF", KIND_DOUBLE},
                    {"hf", "HF", KIND_HALF}};
    char *suffix;
    double number = strtod(with_local_point(arena, text), &suffix);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (!strcmp(suffix, suffixes[i].small) || !strcmp(suffix, suffixes[i].capital))
            return scalar(suffixes[i].kind, number);
    return (Value){KIND_FLOAT};
}

bool read_literal(Arena *arena, GlslToken token, Value *value) {
    if (spells(token, "true") || spells(token, "false")) {
        *value = scalar(KIND_BOOL, spells(token, "true"));
        return true;
    }
    const char *digit = token.start + (token.size > 1 && *token.start == '.');
    if (*digit < '0' || *digit > '9')
        return false;
    const char *text = arena_copy(arena, token.start, token.size);
    *value = strpbrk(text, strpbrk(text, "xX") ? "." : ".eE") ? read_real(arena, text)
                                                              : read_integer(text);
    return true;
}

static const char *number_text(Arena *arena, double number, Kind kind) {
    if (!is_real(kind))
        return arena_format(arena, kind == KIND_UINT ? "%.0fu" : "%.0f", number);
    if (!isfinite(number))
        return isnan(number) ? "0.0 / 0.0" : number < 0 ? "-1.0 / 0.0" : "1.0 / 0.0";
    // glslang reads every literal as a double.
    return arena_format(arena, "%s%s", exact_real_text(arena, number, 64),
                        kind == KIND_DOUBLE ? "lf" : "");
}

const char *value_text(Arena *arena, Value value) {
    Text text = text_new(arena);
    if (value.count == 1)
        text_add(&text, types[value.kind].scalar);
    else
        text_format(&text, "%svec%u", types[value.kind].prefix, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        text_format(&text, "%s%s", i ? ", " : "(",
                    number_text(arena, value.numbers[i], value.kind));
    text_add(&text, ")");
    return text.data;
}

double round_to(double number, Kind kind) {
    if (kind == KIND_HALF)
        return half_to_double(half_from_double(number));
    return kind == KIND_FLOAT ? (float)number : number;
}

static double convert_number(double number, Kind from, Kind to) {
    if (to == KIND_DOUBLE) // so a literal that is given to a double keeps its digits
        return number;
    number = round_to(number, from);
    if (is_real(to))
        return round_to(number, to);
    if (to == KIND_BOOL)
        return number != 0;
    if (is_real(from))
        number = isnan(number)    ? 0
                 : to == KIND_INT ? fmin(fmax(number, INT32_MIN), INT32_MAX)
                                  : fmin(fmax(number, 0), UINT32_MAX);
    return wrap((uint64_t)(int64_t)number, to);
}

Value convert_value(Value value, Kind kind) {
    Value result = {kind, kind == KIND_OTHER_INTEGER || kind == KIND_STRUCT ? 0 : value.count};
    for (uint32_t i = 0; i < result.count; i++)
        result.numbers[i] = convert_number(value.numbers[i], value.kind, kind);
    return result;
}

Value construct_value(Value type, const Value *arguments, uint32_t count) {
    uint32_t filled = 0;
    for (uint32_t i = 0; i < count; i++) {
        Value part = convert_value(arguments[i], type.kind);
        if (!part.count || filled == type.count)
            return (Value){type.kind};
        for (uint32_t k = 0; k < part.count && filled < type.count; k++)
            type.numbers[filled++] = part.numbers[k];
    }
    for (; count == 1 && arguments[0].count == 1 && filled < type.count; filled++)
        type.numbers[filled] = type.numbers[0];
    return filled == type.count ? type : (Value){type.kind};
}

Value select_components(Value vector, GlslToken letters) {
    static const char names[] = "xyzwrgbastpq";
    Value result = {vector.kind, letters.size};
    for (uint32_t i = 0; i < letters.size; i++) {
        const char *name = strchr(names, letters.start[i]);
        if (i == 4 || !name || (name - names) % 4 >= vector.count)
            return (Value){vector.kind};
        result.numbers[i] = vector.numbers[(name - names) % 4];
    }
    return result;
}

Value apply_unary(GlslToken sign, Value value) {
    if (spells(sign, "!"))
        return value.count == 1 && !is_real(value.kind) ? scalar(KIND_BOOL, value.numbers[0] == 0)
                                                        : (Value){KIND_BOOL};
    if (is_real(value.kind) && spells(sign, "~"))
        return (Value){value.kind};
    value.kind = MAX(value.kind, KIND_INT); // in an #if, a truth is a number
    for (uint32_t i = 0; i < value.count && !spells(sign, "+"); i++) {
        double negated = -value.numbers[i];
        value.numbers[i] = is_real(value.kind)
                               ? negated
                               : wrap((uint64_t)(int64_t)negated - spells(sign, "~"), value.kind);
    }
    return value;
}

Value unify_values(Value *operands, uint32_t count, Kind least) {
    Value shape = {least, 1};
    for (uint32_t i = 0; i < count; i++) {
        shape.kind = MAX(shape.kind, operands[i].kind);
        shape.count = MAX(shape.count, operands[i].count);
    }
    for (uint32_t i = 0; i < count; i++) {
        bool fits = operands[i].count == 1 || operands[i].count == shape.count;
        if (!fits || (operands[i].kind == KIND_BOOL && is_real(shape.kind)))
            return (Value){shape.kind};
        operands[i] = construct_value(shape, &operands[i], 1);
        if (!operands[i].count)
            return (Value){shape.kind};
    }
    return shape;
}

typedef enum OperatorGroup { LOGICAL, EQUALITY, ORDER, SHIFT, ARITHMETIC } OperatorGroup;

typedef struct Operator {
    const char *sign;
    uint32_t precedence;
    OperatorGroup group;
    SpvOp on_int, on_uint, on_real;
} Operator;

static const Operator *find_operator(GlslToken token) {
    static const Operator operators[] = {
        {"||", 1, LOGICAL, SpvOpLogicalOr, SpvOpLogicalOr},
        {"^^", 2, LOGICAL, SpvOpLogicalNotEqual, SpvOpLogicalNotEqual},
        {"&&", 3, LOGICAL, SpvOpLogicalAnd, SpvOpLogicalAnd},
        {"|", 4, ARITHMETIC, SpvOpBitwiseOr, SpvOpBitwiseOr},
        {"^", 5, ARITHMETIC, SpvOpBitwiseXor, SpvOpBitwiseXor},
        {"&", 6, ARITHMETIC, SpvOpBitwiseAnd, SpvOpBitwiseAnd},
        {"==", 7, EQUALITY, SpvOpIEqual, SpvOpIEqual, SpvOpFOrdEqual},
        {"!=", 7, EQUALITY, SpvOpINotEqual, SpvOpINotEqual, SpvOpFUnordNotEqual},
        {"<", 8, ORDER, SpvOpSLessThan, SpvOpULessThan, SpvOpFOrdLessThan},
        {">", 8, ORDER, SpvOpSGreaterThan, SpvOpUGreaterThan, SpvOpFOrdGreaterThan},
        {"<=", 8, ORDER, SpvOpSLessThanEqual, SpvOpULessThanEqual, SpvOpFOrdLessThanEqual},
        {">=", 8, ORDER, SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual, SpvOpFOrdGreaterThanEqual},
        {"<<", 9, SHIFT, SpvOpShiftLeftLogical, SpvOpShiftLeftLogical},
        {">>", 9, SHIFT, SpvOpShiftRightArithmetic, SpvOpShiftRightLogical},
        {"+", 10, ARITHMETIC, SpvOpIAdd, SpvOpIAdd, SpvOpFAdd},
        {"-", 10, ARITHMETIC, SpvOpISub, SpvOpISub, SpvOpFSub},
        {"*", 11, ARITHMETIC, SpvOpIMul, SpvOpIMul, SpvOpFMul},
        {"/", 11, ARITHMETIC, SpvOpSDiv, SpvOpUDiv, SpvOpFDiv},
        {"%", 11, ARITHMETIC, SpvOpSRem, SpvOpUMod},
    };
    for (size_t i = 0; !token.word && i < COUNT_OF(operators); i++)
        if (spells(token, operators[i].sign))
            return &operators[i];
    return NULL;
}

uint32_t precedence_of(GlslToken token) {
    const Operator *found = find_operator(token);
    return found ? found->precedence : 0;
}

// A comparison gives 0 or 1.
static bool operate(const Operator *entry, Kind kind, double a, double b, double *result) {
    uint64_t bits = 0;
    if (is_real(kind)) {
        if (!fold_real(entry->on_real, a, b, 64, &bits))
            return false;
        *result = entry->group == ARITHMETIC ? round_to(to_real(bits, 64), kind) : (double)bits;
        return true;
    }
    const uint64_t values[] = {(uint32_t)(int64_t)a, (uint32_t)(int64_t)b};
    bool known =
        fold_integer(kind == KIND_UINT ? entry->on_uint : entry->on_int, values, 32, &bits);
    *result = wrap(bits, kind);
    return known;
}

Value apply_binary(GlslToken sign, Value left, Value right) {
    const Operator *entry = find_operator(sign);
    if (entry->group == LOGICAL) {
        if (is_real(left.kind) || is_real(right.kind))
            return (Value){KIND_BOOL};
        left = convert_value(left, KIND_BOOL);
        right = convert_value(right, KIND_BOOL);
        if (left.count == 1 && spells(sign, left.numbers[0] != 0 ? "||" : "&&"))
            return left;
    } else if (entry->group == SHIFT && !is_real(right.kind)) {
        right = convert_value(right, MAX(left.kind, KIND_INT));
    }
    Value operands[] = {left, right}, result = unify_values(operands, 2, KIND_INT);
    uint32_t true_count = 0;
    for (uint32_t i = 0; i < result.count; i++) {
        if (!operate(entry, result.kind, operands[0].numbers[i], operands[1].numbers[i],
                     &result.numbers[i]))
            result.count = 0;
        true_count += result.numbers[i] != 0;
    }
    if (entry->group >= SHIFT)
        return result;
    if (!result.count || left.count != right.count ||
        (result.count > 1 && entry->group != EQUALITY))
        return (Value){KIND_BOOL};
    return scalar(KIND_BOOL, spells(sign, "!=") ? true_count > 0 : true_count == result.count);
}
