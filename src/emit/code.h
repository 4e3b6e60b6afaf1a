// The C text of a kernel's body, built from scalars.
//
// Every value is taken apart into scalars, so that the dialects differ only in a few names. On
// a CPU a scalar may be varying: a vector with a lane for each of several invocations.
#pragma once

#include "emit/prelude.h"

// The invocations that run in step may fill a grid of vectors, whose columns go along x and whose
// rows go along y. In a name or other text, these marks stand for a vector's column and row, and
// a line is written once for each vector that it tells apart. So what the rows share is done once.
#define COLUMN "\1"
#define ROW "\2"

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
    const struct Code *code;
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
    bool loaded;    // it comes from memory that is not the same for the whole launch
    bool placed;    // it depends on the workgroup's id
    bool bitwise;   // it is the result of and, or, xor or not
    bool constant;
    uint64_t bits;       // of a constant
    uint32_t operations; // of an expression; else 0
    Scope *scope;        // of a variable
    uint32_t line;       // that declares it
    bool used, named;
    bool hoisted; // it is used outside its scope, so it is declared at the top
    bool saved;   // it is used after other turns have run, so it lives in the frame
    uint32_t epoch;
    const char *marks; // that end a variable's name

    struct Scalar *half_bits; // of an f16: the same number as it is stored, or NULL

    // If not NULL, the lanes hold base, base + step and so on, through all the columns.
    struct Scalar *base, *step;
    struct Scalar *anchor; // of that: the value that it differs from by a constant
    uint32_t zeros;        // low bits that are known to be zero
    SpvOp test;            // of a mask: the comparison or logical operation that made it, or 0
    struct Scalar *tested[2];
    uint32_t depth; // of the tree of those
} Scalar;

typedef struct Line {
    const char *text; // a statement, or the first value of `declared`, or NULL
    Scalar *declared;
    uint32_t depth;
    bool optional; // needless unless `declared` is used
    uint32_t first_column, end_column;
} Line;

// Memory that variables are laid out in, by hand.
typedef struct Area {
    const char *pointer;
    uint64_t size;
} Area;

typedef struct Code {
    Arena *arena;
    Dialect dialect;
    const Syntax *syntax;
    uint32_t lanes, columns, rows;
    bool keeps_half_bits;
    uint32_t first_column, end_column; // the others have no active lane here
    uint32_t epoch;                    // counts the places where other turns may run
    Area frame, shared;                // of one turn, and of all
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

// The invocations along a row of vectors.
static inline uint32_t code_span(const Code *code) {
    return code->lanes * code->columns;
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

// write.c
void code_write(Code *code, Text *text);
// Marked text, once for each vector: in brackets and parted by `separator`, or as it is.
const char *code_join(Code *code, const char *marked, const char *separator);
void code_repeat(Code *code, Text *text, const char *marked);
// Defines `name` as a cast of the address of `size` new bytes in an area.
void code_place(Code *code, Text *text, const char *name, const char *cast, Area *area,
                uint64_t size);

Scalar *code_constant(Code *code, Kind kind, uint64_t bits);
Scalar *code_real(Code *code, Kind kind, double value);
// Text that is as cheap as a variable, and stays valid.
Scalar *code_term(Code *code, Kind kind, bool varying, const char *text);
// `value` is its first value, or NULL.
Scalar *code_variable(Code *code, Kind kind, bool varying, const char *value);
// The marks for the name of something that differs between lanes, or between rows.
const char *code_marks(Code *code, bool varying, bool per_row);
bool code_is_per_row(const Scalar *scalar);
// Gives a new variable a value of its own in each row.
void code_make_per_row(Code *code, Scalar *variable);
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
