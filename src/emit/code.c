#include "emit/code.h"

#include "base/half.h"
#include "base/real_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERATIONS = 6, MAX_NAME = 40, MAX_BRACES = 128 };

Kind integer_kind(uint32_t bits) {
    return bits == 8 ? KIND_U8 : bits == 16 ? KIND_U16 : bits == 32 ? KIND_U32 : KIND_U64;
}

Kind kind_of(Inst *type) {
    uint32_t bits = type_bits(type);
    if (type_scalar(type)->op == SpvOpTypeFloat)
        return bits == 16 ? KIND_F16 : bits == 32 ? KIND_F32 : KIND_F64;
    return bits == 1 ? KIND_BOOL : integer_kind(bits);
}

static NumberType held_type(const Code *code, Kind kind, bool varying) {
    return (NumberType){kind == KIND_BOOL     ? 'i'
                        : kind_is_float(kind) ? 'f'
                                              : 'u',
                        MAX(kind_bits(kind), 32), varying ? code->lanes : 1};
}

const char *code_expand(Code *code, const char *pattern, NumberType type) {
    Text text = text_new(code->arena);
    expand_types(&text, pattern, type, code->dialect);
    return text.data;
}

const char *code_type(Code *code, Kind kind, bool varying) {
    return kind == KIND_BOOL && !varying ? "bool"
                                         : code_expand(code, "$T", held_type(code, kind, varying));
}

// No keyword, macro or built-in of either dialect starts with a letter and ends with an underscore.
const char *code_name(Code *code, const char *name) {
    if (!code->syntax->keeps_names)
        return code_label(code, "v");
    char stem[MAX_NAME + 2] = "";
    size_t size = 0;
    for (; *name && size < MAX_NAME; name++) {
        bool letter = (*name | 0x20) >= 'a' && (*name | 0x20) <= 'z';
        if (letter || (size && *name >= '0' && *name <= '9'))
            stem[size++] = *name;
        else if (size && stem[size - 1] != '_')
            stem[size++] = '_';
    }
    if (!size)
        stem[size++] = 'v';
    if (stem[size - 1] != '_')
        stem[size] = '_';
    const char *text = arena_string(code->arena, stem);
    uint32_t *taken = map_get(&code->names, text, strlen(text));
    while (map_get(&code->names, text, strlen(text)))
        text = arena_format(code->arena, "%s%u_", stem, ++*taken + 1);
    *map_slot(code->arena, &code->names, text, strlen(text)) = NEW(code->arena, uint32_t);
    return text;
}

const char *code_label(Code *code, const char *stem) {
    return arena_format(code->arena, "%s%u", stem, ++code->serial);
}

static void add_line(Code *code, const char *text, Scalar *declared, bool optional) {
    PUSH(code->arena, code->lines,
         (Line){text, declared, code->depth, optional, code->first_column, code->end_column});
}

void code_line(Code *code, const char *format, ...) {
    Text text = text_new(code->arena);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    add_line(code, text.data, NULL, false);
}

static void open_scope(Code *code) {
    Scope *scope = NEW(code->arena, Scope);
    scope->outer = code->scope;
    scope->code = code;
    scope->first_line = code->lines.count;
    code->scope = scope;
    code->depth++;
}

static void close_scope(Code *code) {
    code->scope->closed = true;
    code->scope = code->scope->outer;
    code->depth--;
}

void code_open(Code *code, const char *head) {
    code_line(code, "%s%s{", head, *head ? " " : "");
    open_scope(code);
}

static void open_by_jump(Code *code, const char *prefix) {
    const char *end = code_label(code, "skip");
    code_line(code, "%sgoto %s;", prefix, end);
    open_scope(code);
    code->scope->end = end;
}

void code_if(Code *code, const char *condition) {
    // Clang refuses braces 256 deep, which a long chain of `else if` would reach.
    if (code->depth >= MAX_BRACES && code->syntax->limits_braces)
        open_by_jump(code, arena_format(code->arena, "if (!(%s)) ", condition));
    else
        code_open(code, arena_format(code->arena, "if (%s)", condition));
}

void code_else(Code *code) {
    const char *end = code->scope->end;
    close_scope(code);
    if (!end) {
        code_open(code, "} else");
        return;
    }
    open_by_jump(code, "");
    code_line(code, "%s:;", end);
}

void code_close(Code *code) {
    const Scope *scope = code->scope;
    close_scope(code);
    if (scope->end)
        code_line(code, "%s:;", scope->end);
    else if (scope->first_line == code->lines.count &&
             code->lines.items[scope->first_line - 1].text[0] == 'i')
        code->lines.count--; // an `if` with nothing in it
    else
        code_line(code, "}");
}

Scalar *code_term(Code *code, Kind kind, bool varying, const char *text) {
    Scalar *scalar = NEW(code->arena, Scalar);
    *scalar = (Scalar){.text = text, .kind = kind, .varying = varying};
    return scalar;
}

static const char *constant_text(Arena *arena, Kind kind, uint64_t bits) {
    float single = 0;
    uint32_t word = (uint32_t)bits;
    double real = 0;
    switch (kind) {
    case KIND_BOOL:
        return bits ? "true" : "false";
    case KIND_F16:
    case KIND_F32:
        memcpy(&single, &word, sizeof single);
        if (kind == KIND_F16)
            single = (float)half_to_double((uint16_t)bits);
        memcpy(&word, &single, sizeof word);
        return isfinite(single) ? arena_format(arena, "%sf", exact_real_text(arena, single, 32))
                                : arena_format(arena, "as_f32(0x%xu)", word);
    case KIND_F64:
        memcpy(&real, &bits, sizeof real);
        return isfinite(real) ? exact_real_text(arena, real, 64)
                              : arena_format(arena, "as_f64(0x%llxu)", (unsigned long long)bits);
    default:
        return arena_format(arena, bits > 0xffff ? "%s0x%llxu" : "%s%lluu",
                            kind == KIND_U64 ? "(u64)" : "", (unsigned long long)bits);
    }
}

Scalar *code_constant(Code *code, Kind kind, uint64_t bits) {
    bits &= UINT64_MAX >> (64 - kind_bits(kind));
    Scalar *scalar = code_term(code, kind, false, constant_text(code->arena, kind, bits));
    scalar->constant = true;
    scalar->bits = bits;
    return scalar;
}

Scalar *code_real(Code *code, Kind kind, double value) {
    float single = (float)value;
    uint32_t word = 0;
    uint64_t bits = 0;
    memcpy(&word, &single, sizeof word);
    memcpy(&bits, &value, sizeof bits);
    return code_constant(code, kind,
                         kind == KIND_F16   ? half_from_double(value)
                         : kind == KIND_F32 ? word
                                            : bits);
}

const char *code_marks(Code *code, bool varying, bool per_row) {
    static const char *const marks[] = {"", "x" COLUMN, "y" ROW, "x" COLUMN "y" ROW};
    return marks[(varying && code->columns > 1) + 2 * (per_row && code->rows > 1)];
}

bool code_is_per_row(const Scalar *scalar) {
    return strchr(scalar->text, *ROW);
}

static Scalar *declare(Code *code, Scalar *scalar, const char *value, bool optional) {
    scalar->marks = code_marks(code, scalar->varying || (value && strchr(value, *COLUMN)),
                               value && strchr(value, *ROW));
    scalar->text = arena_format(code->arena, "%s%s", code_label(code, "t"), scalar->marks);
    scalar->scope = code->scope;
    scalar->epoch = code->epoch;
    scalar->operations = 0;
    scalar->used = false;
    scalar->line = code->lines.count;
    add_line(code, value, scalar, optional);
    return scalar;
}

void code_make_per_row(Code *code, Scalar *variable) {
    if (code_is_per_row(variable))
        return;
    variable->text =
        arena_format(code->arena, "%s%s", variable->text, code_marks(code, false, true));
    variable->marks = code_marks(code, strchr(variable->marks, *COLUMN), true);
}

Scalar *code_variable(Code *code, Kind kind, bool varying, const char *value) {
    if (value && varying && code->syntax->plain_c && !strcmp(value, "0"))
        value = arena_format(code->arena, "(%s){0}", code_type(code, kind, true));
    Scalar *variable = declare(code, code_term(code, kind, varying, NULL), value, false);
    if (varying)
        code_make_per_row(code, variable);
    return variable;
}

Scalar *code_define(Code *code, Kind kind, bool varying, const char *value) {
    return declare(code, code_term(code, kind, varying, NULL), value, true);
}

Scalar *code_keep(Code *code, Scalar *scalar) {
    return scalar->operations ? declare(code, scalar, scalar->text, true) : scalar;
}

void code_rename(Code *code, Scalar *scalar, const char *name) {
    if (!scalar->scope || scalar->used || scalar->named)
        return;
    scalar->text = arena_format(code->arena, "%s%s", code_name(code, name), scalar->marks);
    scalar->named = true;
}

const char *code_use(Scalar *scalar) {
    scalar->used = true;
    if (scalar->scope) {
        scalar->hoisted |= scalar->scope->closed;
        scalar->saved |= scalar->epoch != scalar->scope->code->epoch;
    }
    if (scalar->base) {
        code_use(scalar->base);
        code_use(scalar->step);
    }
    return scalar->text;
}

const char *code_use_as(Code *code, Scalar *scalar, bool varying) {
    if (!varying || scalar->varying)
        return code_use(scalar);
    const char *type = code_type(code, scalar->kind, true);
    const char *splat =
        arena_format(code->arena, code->syntax->plain_c ? "splat_%s" : "(%s)", type);
    return arena_format(code->arena, scalar->kind == KIND_BOOL ? "%s(-(i32)(%s))" : "%s(%s)", splat,
                        code_use(scalar));
}

void code_assign(Code *code, Scalar *variable, Scalar *value) {
    if (variable == value)
        return;
    variable->irregular |= value->irregular;
    variable->loaded |= value->loaded;
    variable->placed |= value->placed;
    const char *text = code_use_as(code, value, variable->varying);
    if (variable->used || variable->scope != code->scope ||
        code->lines.items[variable->line].text) {
        code_line(code, "%s = %s;", code_use(variable), text);
        return;
    }
    // The declaration moves down to its first value.
    code->lines.items[variable->line].declared = NULL;
    add_line(code, text, variable, false);
    variable->epoch = code->epoch;
    code_use(variable);
}

// Whether an operator beside it could split it.
static bool needs_brackets(const char *text) {
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (*at == ' ' && !depth)
            return true;
    }
    return *text == '-';
}

static const char *operand_text(Code *code, Scalar *scalar, bool as_signed, bool varying) {
    if (as_signed && !varying && scalar->constant && scalar->kind == KIND_U32 &&
        scalar->bits != 1U << 31)
        return arena_format(code->arena, "%d", (int)(int32_t)scalar->bits);
    const char *text = code_use_as(code, scalar, varying);
    if (!as_signed)
        return text;
    const char *cast = code_expand(code, "as_$I", held_type(code, scalar->kind, varying));
    if (kind_bits(scalar->kind) >= 32)
        return arena_format(code->arena, "%s(%s)", cast, text);
    uint32_t spare = 32 - kind_bits(scalar->kind);
    return arena_format(code->arena, "%s((%s) << %u) >> %u", cast, text, spare, spare);
}

static bool is_operand(const char *at) {
    return (*at == '$' || *at == '@') && at[1] >= '0' && at[1] <= '9';
}

static void keep_repeated(Code *code, const char *pattern, Scalar *const *operands) {
    uint32_t seen = 0;
    for (const char *at = pattern; *at; at++) {
        if (!is_operand(at))
            continue;
        Scalar *scalar = operands[at[1] - '0'];
        if (seen >> (at[1] - '0') & 1 || scalar->operations > MAX_OPERATIONS)
            code_keep(code, scalar);
        seen |= 1U << (at[1] - '0');
    }
}

Scalar *code_apply(Code *code, Kind kind, const char *pattern, Scalar *const *operands,
                   uint32_t count) {
    keep_repeated(code, pattern, operands);
    Scalar *result = code_term(code, kind, false, NULL);
    result->operations = 1;
    code->operations++;
    for (uint32_t i = 0; i < count; i++) {
        result->varying |= operands[i]->varying;
        result->irregular |= operands[i]->irregular;
        result->loaded |= operands[i]->loaded;
        result->placed |= operands[i]->placed;
        result->operations += operands[i]->operations;
    }
    NumberType subject = held_type(code, operands[0]->kind, result->varying);
    // Comparing wide lanes gives a wide mask.
    if (kind == KIND_BOOL && result->varying && subject.bits == 64)
        pattern = arena_format(code->arena, "to_$M(%s)", pattern);
    if (code->syntax->plain_c)
        pattern = pattern_in_plain_c(code->arena, pattern, result->varying);
    Text text = text_new(code->arena);
    for (const char *at = pattern; *at; at++) {
        if (is_operand(at)) {
            const char *piece =
                operand_text(code, operands[at[1] - '0'], *at == '@', result->varying);
            bool alone = (at == pattern || at[-1] == '(' || (at[-1] == ' ' && at[-2] == ',')) &&
                         strchr("),", at[2]);
            text_format(&text, !alone && needs_brackets(piece) ? "(%s)" : "%s", piece);
            at++;
        } else if (*at == '$' && *++at == 'R') {
            text_add(&text, code_type(code, kind, result->varying));
        } else if (at > pattern && at[-1] == '$') {
            expand_type(&text, *at, subject, code->dialect);
        } else {
            text_add_bytes(&text, at, 1);
        }
    }
    result->text = text.data;
    return result;
}

static Scalar *from_half_bits(Code *code, Scalar *bits) {
    Scalar *kept = code->keeps_half_bits ? code_keep(code, bits) : NULL;
    Scalar *half = APPLY(code, KIND_F16, "from_half_$T($0)", bits);
    half->half_bits = kept;
    return half;
}

Scalar *code_narrow(Code *code, Scalar *scalar) {
    Kind kind = scalar->kind;
    if (kind == KIND_F16)
        return from_half_bits(code, APPLY(code, KIND_U16, "to_half_$T($0)", scalar));
    if (kind == KIND_U8 || kind == KIND_U16)
        return APPLY(code, kind, kind == KIND_U8 ? "$0 & 0xff" : "$0 & 0xffff", scalar);
    return scalar;
}

Scalar *code_choose(Code *code, Scalar *condition, Scalar *if_true, Scalar *if_false) {
    if (condition->constant || if_true == if_false)
        return condition->bits ? if_true : if_false;
    if (if_true->kind == KIND_F16 && code->keeps_half_bits) {
        Scalar *first = code_reinterpret(code, if_true, KIND_U16);
        Scalar *bits =
            code_choose(code, condition, first, code_reinterpret(code, if_false, KIND_U16));
        return code_reinterpret(code, bits, KIND_F16);
    }
    bool wide = kind_bits(if_true->kind) == 64 &&
                (condition->varying || if_true->varying || if_false->varying);
    return APPLY(code, if_true->kind, wide ? "to_$I($2) ? $0 : $1" : "$2 ? $0 : $1", if_true,
                 if_false, condition);
}

Scalar *code_resize(Code *code, Scalar *scalar, Kind kind) {
    if (scalar->kind == kind)
        return scalar;
    if (scalar->constant)
        return code_constant(code, kind, scalar->bits);
    bool held_alike = (kind == KIND_U64) == (scalar->kind == KIND_U64);
    Scalar *result = APPLY(code, kind, held_alike ? "$0" : "to_$R($0)", scalar);
    return kind < scalar->kind ? code_narrow(code, result) : result;
}

Scalar *code_reinterpret(Code *code, Scalar *scalar, Kind kind) {
    if (scalar->kind == kind)
        return scalar;
    if (scalar->constant)
        return code_constant(code, kind, scalar->bits);
    if (scalar->kind == KIND_F16)
        return scalar->half_bits ? scalar->half_bits : APPLY(code, kind, "to_half_$T($0)", scalar);
    return kind == KIND_F16 ? from_half_bits(code, scalar) : APPLY(code, kind, "as_$R($0)", scalar);
}
