// Numbers that fit their use, which is how a map declares one that came with no type of its own.
//
// `var<storage> n: adaptive<i32>` is given at the launch, but is checked as a literal is: it has an
// abstract type, as does an expression of only such numbers and constants, until a use asks for a
// concrete one. Once all the uses are known, they decide the type in which the number is passed, so
// that the launch refuses a value that one of them cannot hold.
//
//     if i < n { x[i] /= n + 1; }       with x of f32
//
// is compiled as
//
//     var<storage> n: u32;   if i < n { x[i] /= f32(n) + 1.0; }
//
// `adaptive<u32>` is an integer that is known to be too large for an i32.
#include "lang/wgsl/check.h"

#include <string.h>

Type *wgsl_check_adaptive_type(Compiler *c, Decl *decl) {
    const Expr *name = decl->specifier;
    if (decl->kind != DECL_VAR || decl->scope || name->kind != EXPR_NAME || name->decl ||
        name->count != 1 || strcmp(name->name->text, "adaptive") != 0)
        return NULL;
    Type *type = wgsl_check_type(c, name->operands[0]);
    if (type->kind > TYPE_VECTOR || type->holds & HOLDS_BOOL)
        wgsl_fail(c, name->at, "adaptive holds a number or a vector of numbers");
    decl->adaptive = true;
    return type;
}

static Type *abstract_form(Compiler *c, Type *type) {
    return wgsl_with_scalar(c, type,
                            is_float(type->scalar) ? SCALAR_ABSTRACT_FLOAT : SCALAR_ABSTRACT_INT);
}

void wgsl_read_adaptive(Compiler *c, Expr **load) {
    Expr *read = wgsl_new_expr(c, EXPR_CONVERT, (*load)->at, load, 1);
    read->type = abstract_form(c, (*load)->type);
    read->phase = PHASE_RUNTIME;
    PUSH(c->arena, c->adaptive, *load = read);
}

// The variable that the expression reads, if it was made by wgsl_read_adaptive.
static Decl *adaptive_variable(const Expr *expr) {
    const Expr *load = expr->operands[0];
    return expr->kind == EXPR_CONVERT && load->kind == EXPR_LOAD && load->root->adaptive
               ? load->root
               : NULL;
}

bool wgsl_wraps(const Expr *expr) {
    if (expr->kind != EXPR_BUILTIN)
        return false;
    BuiltinOp op = expr->builtin->op;
    return op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY;
}

// Whether the operation gives the same number when it is done in the type `to`.
static bool can_be_done_in(const Expr *expr, ScalarKind to) {
    if (expr->kind != EXPR_BUILTIN)
        return true;
    BuiltinOp op = expr->builtin->op;
    bool becomes_real = is_integer(expr->type->scalar) && is_float(to);
    if (becomes_real && (op == OP_DIVIDE || op == OP_REMAINDER))
        return false;
    return expr->builtin->scalars >> to & 1;
}

static void convert_result(Compiler *c, Expr *expr, Type *type) {
    Expr *inner = arena_copy(c->arena, expr, sizeof *expr + expr->count * sizeof(Expr *));
    wgsl_adapt(c, inner, wgsl_concrete(c, inner->type), false);
    expr->kind = EXPR_CONVERT;
    expr->count = 1;
    expr->operands[0] = inner;
    expr->type = type;
}

static void note_use(Decl *variable, ScalarKind use, bool wraps) {
    // Arithmetic that wraps round takes a negative number too, as in `x[i + offset]`.
    if (wraps && is_unsigned(use) && variable->type->scalar != SCALAR_U32)
        use = use == SCALAR_U32 ? SCALAR_I32 : SCALAR_I64;
    variable->uses |= 1 << use;
}

void wgsl_adapt(Compiler *c, Expr *expr, Type *type, bool wraps) {
    ScalarKind from = expr->type->scalar, to = type->scalar;
    if (type != wgsl_concrete(c, expr->type) && !can_be_done_in(expr, to)) {
        convert_result(c, expr, type);
        return;
    }
    expr->type = type;
    if (adaptive_variable(expr))
        note_use(adaptive_variable(expr), to, wraps);
    bool passes_on = wraps && (expr->kind != EXPR_BUILTIN || wgsl_wraps(expr));
    for (uint32_t i = 0; i < expr->count; i++) {
        Expr *operand = expr->operands[i];
        Type *given = operand->type;
        Type *wanted =
            given->scalar == from ? wgsl_with_scalar(c, given, to) : wgsl_concrete(c, given);
        if (is_adaptive(operand))
            wgsl_adapt(c, operand, wanted, passes_on);
        else if (is_abstract(given->scalar))
            wgsl_convert(c, operand, wanted, "this");
    }
}

void wgsl_settle_adaptive(Compiler *c, Expr *expr) {
    bool has_adaptive = false;
    for (uint32_t i = 0; i < expr->count; i++)
        has_adaptive |= is_adaptive(expr->operands[i]);
    if (!has_adaptive)
        return;
    if (expr->type && is_adaptive(expr)) {
        PUSH(c->arena, c->adaptive, expr);
        if (!has_lanes(expr->type))
            wgsl_adapt(c, expr, wgsl_concrete(c, expr->type), false);
        return;
    }
    Expr *first = expr->operands[0];
    if (expr->type && expr->kind == EXPR_CONVERT && wgsl_common_type(c, first->type, expr->type))
        wgsl_adapt(c, first, expr->type, true);
    for (uint32_t i = 0; i < expr->count; i++)
        wgsl_convert(c, expr->operands[i], wgsl_concrete(c, expr->operands[i]->type), "this");
}

// The narrowest integer type among its uses, or else the widest real one.
static ScalarKind passed_as(const Decl *variable) {
    enum { I32 = 1 << SCALAR_I32, U32 = 1 << SCALAR_U32 };
    enum { I64 = 1 << SCALAR_I64, U64 = 1 << SCALAR_U64 };
    uint32_t uses = variable->uses;
    bool narrow = uses & (I32 | U32), large = variable->type->scalar == SCALAR_U32;
    if (uses & (U32 | U64) && !(large && uses & (narrow ? I32 : I64)))
        return narrow ? SCALAR_U32 : SCALAR_U64;
    if (uses & (I32 | I64))
        return narrow ? SCALAR_I32 : SCALAR_I64;
    return uses >> SCALAR_F64 & 1 ? SCALAR_F64 : SCALAR_F32;
}

void wgsl_finish_adaptive(Compiler *c) {
    // An expression comes after its operands, and passes its type on to them.
    for (uint32_t i = c->adaptive.count; i--;) {
        Expr *expr = c->adaptive.items[i];
        wgsl_convert(c, expr, wgsl_concrete(c, expr->type), "this");
    }
    for (uint32_t i = 0; i < c->globals.count; i++) {
        Decl *decl = c->globals.items[i];
        if (decl->adaptive)
            decl->type = wgsl_with_scalar(c, decl->type, passed_as(decl));
    }
    for (uint32_t i = 0; i < c->adaptive.count; i++) {
        Expr *load = c->adaptive.items[i]->operands[0];
        if (adaptive_variable(c->adaptive.items[i]))
            load->type = load->operands[0]->type = load->root->type;
    }
}
