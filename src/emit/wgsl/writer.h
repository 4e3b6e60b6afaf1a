// The state of one call to write_wgsl.
//
// Every integer is written as an unsigned one, since in SPIR-V the opcode decides about signs. Each
// instruction becomes one `let`, so an operand is always a name or a constant.
#pragma once

#include "base/text.h"
#include "emit/structure.h"
#include "emit/wgsl/write.h"

typedef struct Writer {
    Arena *arena;
    Module *module;
    const Lowered *lowered;
    const WgslOptions *options;
    Structure structure;
    const char **texts; // by id: a type's spelling, a value's name or a pointer's reference
    Map names;          // of the module's scope and the function's
    Map members;        // by a struct's id, an array of its members' names
    Map builtins;       // the names of those that the kernel has asked for
    // The parts of the result, in order.
    Text declarations, parameters, prologue, body;
    uint32_t depth;     // of the body's indentation
    uint32_t scope_end; // the order of the last block that can see a `let` written now
    bool has_f16, has_subgroups, has_zero, has_ballot_functions;
    bool is_flat;        // its workgroup is declared with all of its threads along x
    bool fences_buffers; // so each barrier must order them too
} Writer;

// write.c
PRINTF_LIKE(2, 3) void writer_line(Writer *out, const char *format, ...);
// The line gets a brace, and those that follow are indented until writer_close.
PRINTF_LIKE(2, 3) void writer_open(Writer *out, const char *format, ...);
void writer_close(Writer *out);
// A name that nothing else has, after the user's own if there is one.
const char *writer_name(Writer *out, const char *wanted);
// The same among `names`, which counts how many times each has been given out.
const char *writer_name_in(Writer *out, Map *names, const char *wanted);
// Gives an instruction's result a name.
void writer_define(Writer *out, const Inst *inst, const char *expression);
// The parameter for one of WGSL's built-in values.
const char *writer_builtin(Writer *out, const char *name, const char *type);
// `what` completes "the kernel needs ...". `inst` may be NULL.
_Noreturn void writer_refuse(const Module *module, const Inst *inst, const char *what);

// prepare.c
// Leaves the function with no phi, and its memory only in forms that WGSL can declare.
void writer_prepare(Writer *out, Inst *function);
// After that: whether every scalar in the variable is to be an atomic.
bool writer_is_atomic(const Inst *variable);

// layout.c
// Whether WGSL can give a block's type the offsets and strides that it has.
bool writer_can_lay_out(Inst *type, bool uniform);
// The @size that a member needs, or 0 for none.
uint64_t writer_member_size(Inst *type, uint32_t member);

// types.c
const char *writer_type(Writer *out, Inst *type);
// A scalar or vector with as many components as `type` has.
const char *writer_shaped(Writer *out, const char *scalar, const Inst *type);
// What follows a value of `type` to select a part of it.
const char *writer_selector(Writer *out, const Inst *type, uint32_t index);
const char *writer_value(Writer *out, Inst *value);
// Whether a constant can be written without writer_hide, and so outside a function.
bool writer_is_literal(const Inst *constant);
// A zero that no compiler can know to be one.
const char *writer_zero(Writer *out);
// The same scalar or vector, in a form that a compiler cannot see through.
const char *writer_hide(Writer *out, const char *expression, Inst *type);
// The same by another integer operation with zero, so that a compiler cannot tell that the two are
// equal.
const char *writer_hide_by(Writer *out, const char *expression, Inst *type, char operation);

// flow.c
void writer_add_flow(Writer *out);

// arithmetic.c
// In `pattern`, $0 is the first of `operands` and @0 the same as a signed integer. $T is the type
// `result`, and $S its signed form. $A is the type of $0, and $U and $F are u32 and f32 with as
// many components. $C is $1 as the count of a shift.
const char *writer_expand(Writer *out, const char *pattern, Inst *result, Inst *const *operands);
void writer_add_arithmetic(Writer *out, const Inst *inst);

// composites.c
void writer_add_move(Writer *out, const Inst *inst);
const char *writer_bitcast(Writer *out, const char *value, Inst *from, Inst *to);

// memory.c
void writer_declare_variable(Writer *out, Inst *variable);
void writer_add_access(Writer *out, const Inst *inst);
void writer_add_barrier(Writer *out, const Inst *inst);

// subgroups.c
const char *writer_subgroup_builtin(Writer *out, SpvBuiltIn builtin);
void writer_add_subgroup_operation(Writer *out, const Inst *inst);
