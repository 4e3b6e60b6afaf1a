// What the parts of the checker share.
#pragma once

#include "lang/wgsl/builtin.h"

// What a name means when the program does not declare it.
typedef struct Predeclared {
    const Builtin *builtin; // if NULL, it is a type:
    TypeKind kind;
    ScalarKind scalar; // none when a template argument gives it
    uint8_t columns, rows;
    const TextureShape *shape;
} Predeclared;

// NULL for a name that is declared, or unknown.
const Predeclared *wgsl_predeclared(Compiler *c, const Expr *name);
Type *wgsl_check_type(Compiler *c, Expr *specifier);
Space wgsl_check_space(Compiler *c, const Expr *name);
// `name` is NULL for the space's default.
Access wgsl_check_access(Compiler *c, const Expr *name, Space space);
// Whether memory in that space may have that type.
void wgsl_check_storable(Compiler *c, Position at, const Type *type, Space space, Access access);
void wgsl_check_enabled(Compiler *c, Position at, ScalarKind scalar);

// These check an expression where it stands. The first may leave it a reference; the others load.
void wgsl_check_expr(Compiler *c, Expr *expr);
Type *wgsl_check_value(Compiler *c, Expr **expr);
// `what` completes "... must be", in messages.
void wgsl_check_value_of(Compiler *c, Expr **expr, Type *type, const char *what);
// An integer that is known by `phase`. If it is a constant, it is from `least` to INT32_MAX.
uint32_t wgsl_check_count(Compiler *c, Expr **expr, Phase phase, uint32_t least, const char *what);
void wgsl_check_call(Compiler *c, Expr *call);
void wgsl_check_texture_call(Compiler *c, Expr *call);
Type *wgsl_check_subgroup_matrix(Compiler *c, Expr *name, MatrixUse use);
void wgsl_check_matrix_call(Compiler *c, Expr *call);
// One with arguments.
void wgsl_check_matrix_constructor(Compiler *c, Expr *call);

// Converts a checked value automatically, or fails.
void wgsl_convert(Compiler *c, Expr *expr, Type *type, const char *what);
void wgsl_require_phase(Compiler *c, const Expr *expr, Phase phase, const char *what);
void wgsl_note_access(Compiler *c, Decl *root, Access access);
// These are errors once a compute entry point reaches them.
void wgsl_note_unrunnable(Compiler *c, Position at, const char *problem);
void wgsl_note_fragment_only(Compiler *c, Position at, const char *name);

// A var, let, const, override or const_assert, in any scope.
void wgsl_check_value_declaration(Compiler *c, Decl *decl);
// Returns the statement's behavior.
uint32_t wgsl_check_statement(Compiler *c, Stmt *statement);
// The attributes of a function, its parameters and its result, once its body is checked.
void wgsl_check_interface(Compiler *c, Decl *decl);
void wgsl_check_io_attributes(Compiler *c, const Attribute *attributes);

// Makes a checked target that goes through a swizzle of a variable refer to that variable.
void wgsl_resolve_swizzled_target(Compiler *c, Stmt *statement);

// check_packed.c: NULL if it is not a packed element's type.
Type *wgsl_check_packed_type(Compiler *c, Expr *specifier);

// check_adaptive.c
// The type that an adaptive variable starts with; NULL for any other declaration.
Type *wgsl_check_adaptive_type(Compiler *c, Decl *decl);
// Gives the load of such a variable an abstract type.
void wgsl_read_adaptive(Compiler *c, Expr **load);
// Whether it is arithmetic whose result has the right bits even if a negative operand has wrapped.
bool wgsl_wraps(const Expr *expr);
// Converts an expression for which is_adaptive holds. With `wraps`, it may be negative even where
// the type is unsigned.
void wgsl_adapt(Compiler *c, Expr *expr, Type *type, bool wraps);
// For each new expression: its adaptive operands get a type, unless it is adaptive itself.
void wgsl_settle_adaptive(Compiler *c, Expr *expr);
void wgsl_finish_adaptive(Compiler *c);
