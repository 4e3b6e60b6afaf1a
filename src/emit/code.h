// The C text of a kernel's body, built from scalars.
//
// Every value is taken apart into scalars, so that the two dialects differ only in a few names. On
// a CPU a scalar may be varying: a vector with a lane for each of several invocations.
#pragma once

#include "emit/prelude.h"

// Integers are held unsigned, so that they wrap, and narrow ones zero-extended to 32 bits. An f16
// is held in an f32.
typedef enum Kind {
    KIND_BOOL,
    KIND_U8,
    KIND_U16,
    KIND_U32,
    KIND_U64,
    KIND_F16,
    KIND_F32,
    KIND_F64
} Kind;

typedef struct Scope {
    struct Scope *outer;
    bool closed;
    const char *end; // of an `if` that has no braces, its label
    uint32_t first_line;
} Scope;

// A constant, a variable, or an expression with no side effect and no load.
typedef struct Scalar {
    const char *text;
    Kind kind;
    bool varying;
    bool irregular; // as an index, it is unlikely to count up from lane to lane
    bool constant;
    uint64_t bits;             // of a constant
    uint32_t operations;       // of an expression; else 0
    struct Scalar *factors[2]; // of a product that may fuse with a sum
    Scope *scope;              // of a variable
    uint32_t line;             // that declares it
    bool used, named;
    bool hoisted; // it is used outside its scope, so it is declared at the top
} Scalar;

typedef struct Line {
    const char *text; // a statement, or the first value of `declared`, or NULL
    Scalar *declared;
    uint32_t depth;
    bool optional; // needless unless `declared` is used
} Line;

typedef struct Code {
    Arena *arena;
    Dialect dialect;
    uint32_t lanes;
    LIST(Line) lines;
    Scope *scope;
    uint32_t depth, serial;
    uint32_t operations; // a count of all so far
    Map names;
} Code;

static inline uint32_t kind_bits(Kind kind) {
    return (uint32_t[]){1, 8, 16, 32, 64, 16, 32, 64}[kind];
}

static inline bool kind_is_float(Kind kind) {
    return kind >= KIND_F16;
}

Kind kind_of(Inst *type);
Kind integer_kind(uint32_t bits);
const char *code_type(Code *code, Kind kind, bool varying);
// Fills in the placeholders of expand_type.
const char *code_expand(Code *code, const char *pattern, NumberType type);

// A new identifier like the user's `name`, which may be any text.
const char *code_name(Code *code, const char *name);
const char *code_label(Code *code, const char *stem);

PRINTF_LIKE(2, 3) void code_line(Code *code, const char *format, ...);
// Opens a brace after `head`, which may be "".
void code_open(Code *code, const char *head);
void code_if(Code *code, const char *condition);
void code_else(Code *code);
void code_close(Code *code);
void code_write(Code *code, Text *text);

Scalar *code_constant(Code *code, Kind kind, uint64_t bits);
Scalar *code_real(Code *code, Kind kind, double value);
// Text that is as cheap as a variable, and stays valid.
Scalar *code_term(Code *code, Kind kind, bool varying, const char *text);
// `value` is its first value, or NULL.
Scalar *code_variable(Code *code, Kind kind, bool varying, const char *value);
// A variable that is left out if nothing reads it.
Scalar *code_define(Code *code, Kind kind, bool varying, const char *value);
// Turns an expression into a variable, so that it is computed here and once.
Scalar *code_keep(Code *code, Scalar *scalar);
// Names a variable after the user's, unless it is too late for that.
void code_rename(Code *code, Scalar *scalar, const char *name);

// Every mention of a scalar goes through one of these.
const char *code_use(Scalar *scalar);
// With the same value in each lane, if `varying` is asked of one that is not.
const char *code_use_as(Code *code, Scalar *scalar, bool varying);
void code_assign(Code *code, Scalar *variable, Scalar *value);

// An expression, which is varying if an operand is. In the pattern, $0 to $9 are the operands, and
// @0 to @9 the same as signed integers. $R is the result's type, and the placeholders of
// expand_type describe the first operand as it is held.
Scalar *code_apply(Code *code, Kind kind, const char *pattern, Scalar *const *operands,
                   uint32_t count);
#define SCALARS(...) (Scalar *[]){__VA_ARGS__}, sizeof((Scalar *[]){__VA_ARGS__}) / sizeof(Scalar *)
#define APPLY(code, kind, pattern, ...) code_apply(code, kind, pattern, SCALARS(__VA_ARGS__))
// Wraps or rounds a result that may be outside the range of its narrow kind.
Scalar *code_narrow(Code *code, Scalar *scalar);
#define COMPUTE(code, kind, pattern, ...) code_narrow(code, APPLY(code, kind, pattern, __VA_ARGS__))
Scalar *code_choose(Code *code, Scalar *condition, Scalar *if_true, Scalar *if_false);
// Truncates or zero-extends an integer.
Scalar *code_resize(Code *code, Scalar *scalar, Kind kind);
// The same bits as another kind of the same size.
Scalar *code_reinterpret(Code *code, Scalar *scalar, Kind kind);
