#include "lang/wgsl/check.h"

#include <string.h>

void wgsl_note_access(Compiler *c, Decl *root, Access access) {
    if (!c->function)
        return;
    root->accessed |= access;
    if (root->space == SPACE_FUNCTION && access & ACCESS_WRITE)
        PUSH(c->arena, c->function->writes, root);
    if (!root->scope)
        PUSH(c->arena, c->function->uses, (Use){root, access});
}

void wgsl_note_unrunnable(Compiler *c, Position at, const char *problem) {
    if (c->function && !c->function->problem) {
        c->function->problem = problem;
        c->function->problem_at = at;
    }
}

void wgsl_note_fragment_only(Compiler *c, Position at, const char *name) {
    wgsl_note_unrunnable(c, at,
                         arena_format(c->arena, "'%s' works only in a fragment shader", name));
}

void wgsl_convert(Compiler *c, Expr *expr, Type *type, const char *what) {
    if (expr->type == type)
        return;
    if (wgsl_common_type(c, expr->type, type) != type) {
        const char *wanted = wgsl_type_name(c, type), *advice = "";
        if (has_lanes(type) && has_lanes(expr->type) && type->columns == expr->type->columns &&
            type->rows == expr->type->rows)
            advice = arena_format(c->arena, "; convert it with %s(...)", wanted);
        else if (type->kind == TYPE_POINTER && type->element == expr->type)
            advice = "; write '&' before a variable to point to it";
        else if (expr->type->kind == TYPE_POINTER && expr->type->element == type)
            advice = "; write '*' before a pointer to get its value";
        wgsl_fail(c, expr->at, "%s must be %s, but is %s%s", what, wanted,
                  wgsl_type_name(c, expr->type), advice);
    }
    if (is_adaptive(expr)) {
        wgsl_adapt(c, expr, type, false);
        return;
    }
    expr->type = type;
    expr->value =
        c->unevaluated ? wgsl_zero(c, type) : wgsl_convert_constant(c, expr->at, expr->value, type);
}

void wgsl_require_phase(Compiler *c, const Expr *expr, Phase phase, const char *what) {
    if (expr->phase <= phase)
        return;
    for (uint32_t i = 0; expr->kind != EXPR_CALL && i < expr->count; i++)
        wgsl_require_phase(c, expr->operands[i], phase, what);
    wgsl_fail(c, expr->at, "%s must be made of constants%s, but this is known only %s", what,
              phase == PHASE_OVERRIDE ? " and overrides" : "",
              expr->phase == PHASE_OVERRIDE ? "at launch" : "as the kernel runs");
}

// Once it has its kind, type and operands: works out its phase, and evaluates it if that allows.
static void settle(Compiler *c, Expr *expr) {
    if (expr->type && !expr->reference && expr->type->size > MAX_VALUE_SIZE)
        wgsl_fail_limit(c, expr->at, "bytes in a value", MAX_VALUE_SIZE);
    Constant *few[4];
    Constant **values =
        expr->count > COUNT_OF(few) ? NEW_ARRAY(c->arena, Constant *, expr->count) : few;
    for (uint32_t i = 0; i < expr->count; i++) {
        expr->phase = MAX(expr->phase, expr->operands[i]->phase);
        expr->effects |= expr->operands[i]->effects;
    }
    wgsl_settle_adaptive(c, expr);
    for (uint32_t i = 0; i < expr->count; i++)
        values[i] = expr->operands[i]->value;
    if (!c->unevaluated)
        wgsl_check_known_operands(c, expr, values);
    if (expr->phase == PHASE_CONSTANT)
        expr->value = c->unevaluated ? wgsl_zero(c, expr->type) : wgsl_fold(c, expr, values);
}

// Puts a new expression around the one in `slot`.
static Expr *wrap(Compiler *c, Expr **slot, ExprKind kind, Type *type) {
    Expr *inner = *slot, *outer = *slot = wgsl_new_expr(c, kind, inner->at, &inner, 1);
    outer->type = type;
    outer->root = inner->root;
    settle(c, outer);
    return outer;
}

static void load(Compiler *c, Expr **slot) {
    const Expr *expr = *slot;
    if (!expr->type)
        wgsl_fail(c, expr->at, "'%s' returns no value", expr->callee->name->text);
    if (!expr->reference)
        return;
    if (expr->type->kind == TYPE_ATOMIC)
        wgsl_fail(c, expr->at, "an atomic is used through a pointer, as in atomicLoad(&x)");
    if (!is_constructible(expr->type))
        wgsl_fail(c, expr->at, "%s cannot be copied as a whole; index it, or point to it with '&'",
                  wgsl_type_name(c, expr->type));
    wgsl_note_access(c, expr->root, ACCESS_READ);
    wrap(c, slot, EXPR_LOAD, expr->type);
    if (expr->root->adaptive)
        wgsl_read_adaptive(c, slot);
}

Type *wgsl_check_value(Compiler *c, Expr **expr) {
    wgsl_check_expr(c, *expr);
    load(c, expr);
    return (*expr)->type;
}

void wgsl_check_value_of(Compiler *c, Expr **expr, Type *type, const char *what) {
    wgsl_check_value(c, expr);
    wgsl_convert(c, *expr, type, what);
}

uint32_t wgsl_check_count(Compiler *c, Expr **expr, Phase phase, uint32_t least, const char *what) {
    const Type *type = wgsl_check_value(c, expr);
    if (!is_integer_scalar(type) || (!is_abstract(type->scalar) && scalar_bits(type->scalar) > 32))
        wgsl_fail(c, (*expr)->at, "%s must be i32 or u32, but is %s", what,
                  wgsl_type_name(c, type));
    wgsl_require_phase(c, *expr, phase, what);
    if (!(*expr)->value)
        return 0;
    int64_t value = (*expr)->value->lanes[0].i;
    if (value < least || value > INT32_MAX)
        wgsl_fail(c, (*expr)->at, "%s must be from %u to %d", what, least, INT32_MAX);
    return value;
}

static void check_name(Compiler *c, Expr *expr) {
    Decl *decl = expr->decl;
    const char *text = expr->name->text;
    if (!decl && !wgsl_predeclared(c, expr))
        wgsl_fail_unknown(c, expr, "variable or constant");
    if (!decl || decl->kind > DECL_PARAMETER)
        wgsl_fail(c, expr->at, "'%s' is a type or a function, not a value; add (...) to call it",
                  text);
    if (expr->count)
        wgsl_fail(c, expr->at,
                  "'%s<' pairs with a later '>'; if they are comparisons, put each in parentheses",
                  text);
    if (decl->bypassed)
        wgsl_fail(c, expr->at, "a 'continue' can skip the declaration of '%s'; move that up", text);
    expr->type = decl->type;
    expr->phase = decl->kind == DECL_CONST      ? PHASE_CONSTANT
                  : decl->kind == DECL_OVERRIDE ? PHASE_OVERRIDE
                                                : PHASE_RUNTIME;
    expr->value = decl->kind == DECL_CONST ? decl->value : NULL;
    expr->reference = decl->kind == DECL_VAR && !is_handle(decl->type);
    expr->root = decl->kind == DECL_LET ? decl->initializer->root : decl;
    expr->whole = decl->kind != DECL_LET || decl->initializer->whole;
}

// Makes `expr` a view of the same memory as `base`.
static void derive(Expr *expr, const Expr *base) {
    expr->root = base->root;
    expr->reference = base->reference;
}

static void dereference(Expr *expr) {
    const Expr *pointer = expr->operands[0];
    expr->type = pointer->type->element;
    expr->root = pointer->root;
    expr->whole = pointer->whole;
    expr->reference = true;
}

static void check_dereference(Compiler *c, Expr *expr) {
    const Type *type = wgsl_check_value(c, &expr->operands[0]);
    if (type->kind != TYPE_POINTER)
        wgsl_fail(c, expr->at, "'*' needs a pointer, but this is %s", wgsl_type_name(c, type));
    dereference(expr);
}

static void check_address(Compiler *c, Expr *expr) {
    Expr *base = expr->operands[0];
    wgsl_check_expr(c, base);
    if (!base->reference || base->root->adaptive)
        wgsl_fail(c, expr->at, "'&' needs a 'var', or a part of one, but this is only a value");
    if ((base->kind == EXPR_INDEX || base->kind == EXPR_MEMBER) &&
        base->operands[0]->type->kind == TYPE_VECTOR)
        wgsl_fail(c, expr->at, "a pointer cannot point to one component of a vector");
    expr->root = base->root;
    expr->whole = base->whole;
    expr->type = wgsl_pointer(c, base->root->space, base->type, base->root->access);
}

// What is indexed, or has a member taken. A pointer stands for what it points to.
static Expr *check_base(Compiler *c, Expr *expr) {
    wgsl_check_expr(c, expr->operands[0]);
    if (!expr->operands[0]->reference || expr->operands[0]->root->adaptive)
        load(c, &expr->operands[0]);
    if (expr->operands[0]->type->kind == TYPE_POINTER)
        dereference(wrap(c, &expr->operands[0], EXPR_DEREFERENCE, NULL));
    derive(expr, expr->operands[0]);
    return expr->operands[0];
}

static void check_index(Compiler *c, Expr *expr) {
    Expr *base = check_base(c, expr);
    const Type *type = wgsl_check_value(c, &expr->operands[1]);
    Expr *index = expr->operands[1];
    if (base->type->kind < TYPE_VECTOR || base->type->kind > TYPE_ARRAY)
        wgsl_fail(c, expr->at, "only an array, vector or matrix can be indexed, but this is %s",
                  wgsl_type_name(c, base->type));
    if (!is_integer_scalar(type))
        wgsl_fail(c, index->at, "an index must be an integer, but this is %s",
                  wgsl_type_name(c, type));
    if (is_abstract(type->scalar)) {
        ScalarKind scalar = !index->value || index->value->lanes[0].i < 0 ? SCALAR_I32 : SCALAR_U32;
        wgsl_convert(c, index, wgsl_scalar(c, scalar), "an index");
    }
    if (!index->value && !is_adaptive(base))
        wgsl_convert(c, base, wgsl_concrete(c, base->type), "this");
    expr->type =
        base->type->element->unpacked ? base->type->element->unpacked : base->type->element;
    expr->effects = !index->value || !base->type->count;
    if (index->value || base->reference || base->type->kind == TYPE_VECTOR)
        return;
    while (base->kind == EXPR_INDEX || base->kind == EXPR_MEMBER)
        base = base->operands[0];
    if (base->kind == EXPR_NAME && base->phase == PHASE_RUNTIME)
        base->decl->indexed = true;
}

static void check_swizzle(Compiler *c, Expr *expr, const Type *vector) {
    const char *text = expr->name->text;
    const char *letters = strchr("rgba", text[0]) ? "rgba" : "xyzw";
    uint32_t count = 0;
    for (; text[count]; count++) {
        const char *found = memchr(letters, text[count], vector->rows);
        if (!found || count == 4)
            wgsl_fail(c, expr->at,
                      "%s has no '%s'; write up to four letters from %.*s or from %.*s",
                      wgsl_type_name(c, vector), text, vector->rows, "xyzw", vector->rows, "rgba");
        expr->swizzle[count] = found - letters;
    }
    expr->type = wgsl_vector(c, vector->scalar, count);
    if (count == 1) {
        expr->member = expr->swizzle[0];
        return;
    }
    load(c, &expr->operands[0]);
    expr->kind = EXPR_SWIZZLE;
    expr->reference = false;
}

static void check_member(Compiler *c, Expr *expr) {
    const Type *type = check_base(c, expr)->type;
    const char *text = expr->name->text;
    if (type->kind == TYPE_VECTOR) {
        check_swizzle(c, expr, type);
        return;
    }
    const Member *member = map_get(&type->member_index, text, strlen(text));
    if (!member)
        wgsl_fail(c, expr->at, "%s has no member named '%s'%s", wgsl_type_name(c, type), text,
                  type->kind == TYPE_ARRAY ? "; for its length, use arrayLength(&array)" : "");
    expr->member = member - type->members;
    expr->type = member->type;
}

static void check_logical(Compiler *c, Expr *expr) {
    const char *what = expr->kind == EXPR_AND ? "each side of '&&'" : "each side of '||'";
    bool unevaluated = c->unevaluated;
    expr->type = wgsl_scalar(c, SCALAR_BOOL);
    wgsl_check_value_of(c, &expr->operands[0], expr->type, what);
    c->unevaluated |= short_circuits(expr, expr->operands[0]->value);
    wgsl_check_value_of(c, &expr->operands[1], expr->type, what);
    c->unevaluated = unevaluated;
}

static void check_operator(Compiler *c, Expr *expr) {
    for (uint32_t i = 0; i < expr->count; i++)
        wgsl_check_value(c, &expr->operands[i]);
    expr->kind = EXPR_BUILTIN;
    expr->builtin = wgsl_operator(expr->token, expr->count);
    wgsl_choose_overload(c, expr);
}

void wgsl_check_expr(Compiler *c, Expr *expr) {
    switch (expr->kind) {
    case EXPR_LITERAL:
        expr->type = expr->value->type;
        wgsl_check_enabled(c, expr->at, expr->type->scalar);
        return;
    case EXPR_NAME:
        check_name(c, expr);
        return;
    case EXPR_TARGET:
        derive(expr, expr->target);
        expr->type = expr->target->type;
        expr->phase = PHASE_RUNTIME;
        return;
    case EXPR_CALL:
        wgsl_check_call(c, expr);
        break;
    case EXPR_AND:
    case EXPR_OR:
        check_logical(c, expr);
        break;
    case EXPR_ADDRESS:
        check_address(c, expr);
        break;
    case EXPR_DEREFERENCE:
        check_dereference(c, expr);
        break;
    case EXPR_INDEX:
        check_index(c, expr);
        break;
    case EXPR_MEMBER:
        check_member(c, expr);
        break;
    default:
        check_operator(c, expr);
    }
    settle(c, expr);
}
