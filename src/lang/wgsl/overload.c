// Matches a call's arguments against the forms of a built-in function or operator.
#include "lang/wgsl/check.h"

#include <string.h>

// One parameter or result, as builtin.h spells it.
typedef struct Pattern {
    char scalar, shape;
} Pattern;

// What the letters of a form stand for. Zero is not yet known.
typedef struct Match {
    ScalarKind scalar;
    uint32_t size, columns, rows, inner;
    bool concrete;
} Match;

static Pattern next_pattern(const char **form) {
    Pattern pattern = {*(*form)++};
    if (**form && **form != ' ' && **form != '>' && **form != '|')
        pattern.shape = *(*form)++;
    *form += **form == ' ';
    return pattern;
}

static const char *next_form(const char *form) {
    form = strchr(form, '|');
    return form ? form + 1 : NULL;
}

static bool bind(uint32_t *variable, uint32_t value) {
    *variable = *variable ? *variable : value;
    return *variable == value;
}

static bool match_shape(Match *match, char shape, const Type *type) {
    bool vector = type->kind == TYPE_VECTOR, matrix = type->kind == TYPE_MATRIX;
    switch (shape) {
    case 0:
        return type->kind == TYPE_SCALAR;
    case 'N':
    case 'V':
        return (vector || (shape == 'N' && type->kind == TYPE_SCALAR)) &&
               bind(&match->size, type->rows);
    case 'M':
        return matrix && bind(&match->columns, type->columns) && bind(&match->rows, type->rows);
    case 'Q':
        return matrix && bind(&match->columns, type->columns) && type->columns == type->rows;
    case 'K':
        return matrix && bind(&match->inner, type->columns) && bind(&match->columns, type->rows);
    case 'C':
        return vector && bind(&match->columns, type->rows);
    case 'R':
        return vector && bind(&match->rows, type->rows);
    default:
        return vector && type->rows == shape - '0';
    }
}

// `given` is the argument's own scalar.
static ScalarKind pattern_scalar(const Match *match, char letter, ScalarKind given) {
    switch (letter) {
    case 'b':
        return SCALAR_BOOL;
    case 'u':
        return SCALAR_U32;
    case 'f':
        return SCALAR_F32;
    case 'i':
    case 'x':
        return letter == 'x' && given == SCALAR_U32 ? given : SCALAR_I32;
    case 'e':
        return is_abstract(match->scalar) ? SCALAR_ABSTRACT_INT : SCALAR_I32;
    default:
        return match->scalar;
    }
}

static bool match_pointer(Match *match, char letter, const Type *type) {
    const Type *pointee = type->element;
    if (letter == 'B')
        return pointee->kind == TYPE_BUFFER;
    if (letter == 'R')
        return pointee->kind == TYPE_ARRAY && pointee->holds & HOLDS_RUNTIME_ARRAY;
    if (letter == 'W')
        return type->space == SPACE_WORKGROUP &&
               (is_constructible(pointee) || pointee->kind == TYPE_ATOMIC);
    if (letter != 'A' || pointee->kind != TYPE_ATOMIC)
        return false;
    match->scalar = pointee->element->scalar;
    return true;
}

static bool match_argument(Match *match, Pattern pattern, const Expr *argument) {
    const Type *type = argument->type;
    match->concrete |= argument->phase != PHASE_CONSTANT && !is_adaptive(argument);
    if (type->kind == TYPE_POINTER || (pattern.scalar < 'a' && pattern.scalar != 'S'))
        return type->kind == TYPE_POINTER && match_pointer(match, pattern.scalar, type);
    if (!match_shape(match, pattern.shape, type))
        return false;
    if (pattern.scalar == 'S') {
        match->scalar =
            match->scalar ? wgsl_common_scalar(match->scalar, type->scalar) : type->scalar;
        return match->scalar;
    }
    match->concrete |= pattern.scalar == 'e' && type->scalar == SCALAR_I32;
    ScalarKind wanted =
        pattern.scalar == 'e' ? SCALAR_I32 : pattern_scalar(match, pattern.scalar, type->scalar);
    return wgsl_common_scalar(type->scalar, wanted) == wanted;
}

static bool match_form(Match *match, const char *form, const Expr *call) {
    *match = (Match){.concrete = call->builtin->op >= OP_FIRST_RUNTIME};
    for (uint32_t i = 0; i < call->count; i++)
        if (*form == '>' || !match_argument(match, next_pattern(&form), call->operands[i]))
            return false;
    if (*form != '>' || !match->scalar)
        return *form == '>';
    for (ScalarKind kind = match->scalar; kind < SCALAR_COUNT; kind++) {
        if (call->builtin->scalars >> kind & 1 && !(match->concrete && is_abstract(kind)) &&
            wgsl_common_scalar(match->scalar, kind) == kind) {
            match->scalar = kind;
            return true;
        }
    }
    return false;
}

static Type *result_type(Compiler *c, const Match *match, Pattern pattern, const Expr *call) {
    if (pattern.scalar == 'W') {
        Type *pointee = call->operands[0]->type->element;
        return pointee->kind == TYPE_ATOMIC ? pointee->element : pointee;
    }
    ScalarKind scalar = pattern_scalar(match, pattern.scalar, SCALAR_NONE);
    char shape = pattern.shape;
    if (shape == 'M' || shape == 'P')
        return wgsl_matrix(c, scalar, shape == 'M' ? match->columns : match->inner, match->rows);
    if (shape == 'T')
        return wgsl_matrix(c, scalar, match->rows, match->columns);
    Type *type = wgsl_vector(c, scalar,
                             shape == 'N' || shape == 'V' ? match->size
                             : shape == 'C'               ? match->columns
                             : shape == 'R'               ? match->rows
                             : shape                      ? shape - (uint32_t)'0'
                                                          : 1);
    return pattern.scalar <= '9' ? wgsl_result_struct(c, pattern.scalar - '0', type) : type;
}

static void describe_pattern(Text *text, Pattern pattern) {
    static const char letters[] = "SbiufxeABRW";
    static const char *const meanings[] = {"T",
                                           "bool",
                                           "i32",
                                           "u32",
                                           "f32",
                                           "i32 or u32",
                                           "i32",
                                           "&atomic<T>",
                                           "&buffer",
                                           "&runtime-sized array",
                                           "&workgroup variable"};
    const char *scalar = meanings[strchr(letters, pattern.scalar) - letters];
    if (!pattern.shape)
        text_add(text, scalar);
    else if (pattern.shape == 'N')
        text_format(text, "%s or vecN<%s>", scalar, scalar);
    else if (pattern.shape == 'M' || pattern.shape == 'Q')
        text_format(text, "matCx%c<%s>", pattern.shape == 'M' ? 'R' : 'C', scalar);
    else
        text_format(text, "vec%c<%s>", pattern.shape == 'V' ? 'N' : pattern.shape, scalar);
}

static void describe_forms(Text *text, const Builtin *builtin) {
    for (const char *form = builtin->forms; form; form = next_form(form)) {
        text_add(text, form == builtin->forms ? "; it takes (" : " or (");
        while (*form != '>') {
            describe_pattern(text, next_pattern(&form));
            text_add(text, *form == '>' ? "" : ", ");
        }
        text_add(text, ")");
    }
    const char *separator = ", where T is one of";
    for (ScalarKind kind = SCALAR_I32; kind < SCALAR_COUNT; kind++) {
        if (builtin->scalars >> kind & 1 && !is_abstract(kind)) {
            text_format(text, "%s %s", separator, wgsl_scalar_names[kind]);
            separator = ",";
        }
    }
}

// What to do about an operator's operands.
static const char *advice(Compiler *c, const Expr *call) {
    const Type *left = call->operands[0]->type, *right = call->operands[call->count - 1]->type;
    BuiltinOp op = call->builtin->op;
    if (left->kind == TYPE_POINTER || right->kind == TYPE_POINTER)
        return "; write '*' before a pointer to get its value";
    if (!has_lanes(left) || !has_lanes(right))
        return "";
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
        return "; it shifts integers, by u32 of the same shape";
    if (wgsl_common_scalar(left->scalar, right->scalar))
        return "";
    Type *goal = wgsl_with_scalar(c, call->operands[1]->type, left->scalar);
    if (is_float(right->scalar) && !is_float(left->scalar))
        goal = wgsl_with_scalar(c, call->operands[0]->type, right->scalar);
    return arena_format(c->arena, "; WGSL converts nothing by itself, so write %s(...)",
                        wgsl_type_name(c, wgsl_concrete(c, goal)));
}

_Noreturn static void fail_call(Compiler *c, const Expr *call) {
    bool function = call->builtin->name[0] >= 'a' && call->builtin->name[0] <= 'z';
    Text text = text_new(c->arena);
    for (uint32_t i = 0; i < call->count; i++)
        text_format(&text, "%s%s",
                    !i         ? ""
                    : function ? ", "
                               : " and ",
                    wgsl_type_name(c, call->operands[i]->type));
    if (!function)
        wgsl_fail(c, call->at, "'%s' cannot be applied to %s%s", call->builtin->name, text.data,
                  advice(c, call));
    text_add(&text, ")");
    describe_forms(&text, call->builtin);
    wgsl_fail(c, call->at, "'%s' cannot take (%s", call->builtin->name, text.data);
}

void wgsl_choose_overload(Compiler *c, Expr *call) {
    Match match;
    const char *form = call->builtin->forms;
    while (!match_form(&match, form, call))
        if (!(form = next_form(form)))
            fail_call(c, call);
    for (uint32_t i = 0; i < call->count; i++) {
        Pattern pattern = next_pattern(&form);
        Type *given = call->operands[i]->type;
        if (!is_abstract(given->scalar))
            continue;
        Type *wanted =
            wgsl_with_scalar(c, given, pattern_scalar(&match, pattern.scalar, given->scalar));
        if (is_adaptive(call->operands[i]) && wanted != given)
            wgsl_adapt(c, call->operands[i], wanted, wgsl_wraps(call));
        else
            wgsl_convert(c, call->operands[i], wanted, "this");
    }
    form++;
    call->type = *form ? result_type(c, &match, next_pattern(&form), call) : NULL;
}
