// Statements, and the analysis of how each can end.
#include "lang/wgsl/check.h"

// A loop or switch that is being checked.
typedef struct Construct {
    struct Construct *outer;
    struct Construct *loop; // the innermost, which may be this one
    bool continuing;        // in a loop's continuing block
    bool within_continuing; // in that of this loop or any outside it
    const Stmt *first_continue;
} Construct;

static void check_condition(Compiler *c, Expr **condition) {
    wgsl_check_value_of(c, condition, wgsl_scalar(c, SCALAR_BOOL), "a condition");
}

_Noreturn static void fail_not_variable(Compiler *c, const Expr *target) {
    const Expr *base = target;
    while (base->kind == EXPR_INDEX || base->kind == EXPR_MEMBER || base->kind == EXPR_SWIZZLE)
        base = base->operands[0];
    if (base->kind != EXPR_NAME || is_handle(base->type))
        wgsl_fail(c, target->at, "only a variable, or a part of one, can be assigned to");
    if (base->type->kind == TYPE_POINTER)
        wgsl_fail(c, base->at, "to write through this pointer, assign to '*%s'", base->name->text);
    wgsl_fail(c, base->at, "'%s' cannot change; %s", base->name->text,
              base->decl->kind == DECL_PARAMETER ? "copy the parameter to a 'var'"
                                                 : "declare it with 'var'");
}

static void check_assignment(Compiler *c, Stmt *statement) {
    wgsl_check_expr(c, statement->target);
    Type *type = statement->target->type;
    wgsl_resolve_swizzled_target(c, statement);
    Expr *target = statement->target;
    if (!target->reference)
        fail_not_variable(c, target);
    if (!(target->root->access & ACCESS_WRITE))
        wgsl_fail(c, target->at, "'%s' is read-only; only storage with 'read_write' can be written",
                  target->root->name->text);
    if (target->type->kind == TYPE_ATOMIC)
        wgsl_fail(c, statement->at, "an atomic is changed by atomicStore, atomicAdd and the like");
    if (!is_constructible(target->type))
        wgsl_fail(c, statement->at, "%s cannot be assigned as a whole",
                  wgsl_type_name(c, target->type));
    if (statement->kind == STMT_INCREMENT && !is_integer_scalar(target->type))
        wgsl_fail(c, statement->at, "'++' and '--' need an integer, but this is %s; use '+= 1'",
                  wgsl_type_name(c, type));
    statement->kind = STMT_ASSIGN;
    wgsl_check_value_of(c, &statement->value, type, "the value assigned");
    wgsl_note_access(c, target->root, ACCESS_WRITE);
}

static bool must_use(const Compiler *c, const Expr *call) {
    if (call->kind == EXPR_CALL)
        return find_attribute(call->decl->attributes, ATTRIBUTE_MUST_USE);
    if (call->kind != EXPR_BUILTIN)
        return true;
    return call->builtin->op == OP_SUBGROUP ? c->subgroups_enabled : call->builtin->op != OP_ATOMIC;
}

static void check_call_statement(Compiler *c, Expr *call) {
    wgsl_check_expr(c, call);
    if (call->type && must_use(c, call))
        wgsl_fail(c, call->at, "the result of '%s' must be used; to drop it, write '_ =' before it",
                  call->callee->name->text);
}

static void check_return(Compiler *c, Stmt *statement) {
    const Decl *function = c->function->decl;
    if (c->construct && c->construct->within_continuing)
        wgsl_fail(c, statement->at, "a 'continuing' block cannot return");
    if (statement->value && !function->type)
        wgsl_fail(c, statement->value->at,
                  "to return a value, '%s' needs '-> TYPE' before its body", function->name->text);
    if (!statement->value && function->type)
        wgsl_fail(c, statement->at, "'%s' must return %s", function->name->text,
                  wgsl_type_name(c, function->type));
    if (statement->value)
        wgsl_check_value_of(c, &statement->value, function->type, "the value returned");
}

static void check_jump(Compiler *c, const Stmt *statement) {
    bool breaks = statement->kind == STMT_BREAK;
    Construct *target = breaks || !c->construct ? c->construct : c->construct->loop;
    if (!target)
        wgsl_fail(c, statement->at, "%s",
                  breaks ? "'break' must be in a loop or a switch"
                         : "'continue' must be in a loop");
    if (target->continuing)
        wgsl_fail(c, statement->at, "a 'continuing' block can be left only by a final 'break if'");
    if (!breaks && !target->first_continue)
        target->first_continue = statement;
}

static void enter(Compiler *c, Construct *construct, bool loop) {
    Construct *outer = c->construct;
    *construct = (Construct){outer, loop ? construct : outer ? outer->loop : NULL};
    construct->within_continuing = outer && outer->within_continuing;
    c->construct = construct;
}

static uint32_t check_loop(Compiler *c, Stmt *loop) {
    Construct construct;
    enter(c, &construct, true);
    loop->first_write = c->function->writes.count;
    if (loop->value)
        check_condition(c, &loop->value);
    uint32_t behavior = wgsl_check_statement(c, loop->body);
    for (Stmt *inner = loop->body->body; inner && construct.first_continue; inner = inner->next)
        if (inner->kind == STMT_DECLARE && inner->at.offset > construct.first_continue->at.offset)
            inner->decl->bypassed = true;
    construct.continuing = construct.within_continuing = true;
    if (loop->other)
        wgsl_check_statement(c, loop->other);
    if (loop->break_if)
        check_condition(c, &loop->break_if);
    loop->end_write = c->function->writes.count;
    c->construct = construct.outer;

    bool breaks =
        loop->value || behavior & ENDS_BREAK || (loop->break_if && behavior != ENDS_RETURN);
    if (!breaks && !(behavior & ENDS_RETURN))
        wgsl_note_unrunnable(c, loop->at, "this loop never ends; it needs a 'break' or a 'return'");
    return (behavior & ENDS_RETURN) | (breaks ? ENDS_NEXT : 0);
}

// Gives the value and the selectors of a switch one type.
static void unify_selectors(Compiler *c, Stmt *statement) {
    Type *type = wgsl_check_value(c, &statement->value);
    if (!is_integer_scalar(type) || (!is_abstract(type->scalar) && type->size != 4))
        wgsl_fail(c, statement->value->at, "a switch needs i32 or u32, but this is %s",
                  wgsl_type_name(c, type));
    for (Stmt *clause = statement->body; clause; clause = clause->next) {
        for (uint32_t i = 0; i < clause->selectors->count; i++) {
            Expr **selector = &clause->selectors->items[i];
            if (*selector && wgsl_check_value(c, selector)->scalar == SCALAR_U32 &&
                is_abstract(type->scalar))
                type = wgsl_scalar(c, SCALAR_U32);
        }
    }
    wgsl_convert(c, statement->value, wgsl_concrete(c, type), "this");
}

static void check_selectors(Compiler *c, Stmt *statement) {
    unify_selectors(c, statement);
    const int64_t default_key = INT64_MIN;
    Map seen = {0};
    for (Stmt *clause = statement->body; clause; clause = clause->next) {
        for (uint32_t i = 0; i < clause->selectors->count; i++) {
            Expr *selector = clause->selectors->items[i];
            if (selector) {
                wgsl_require_phase(c, selector, PHASE_CONSTANT, "a case");
                wgsl_convert(c, selector, statement->value->type, "this case");
            }
            const int64_t *key = selector ? &selector->value->lanes[0].i : &default_key;
            void **earlier = map_slot(c->arena, &seen, key, sizeof *key);
            if (*earlier)
                wgsl_fail(c, selector ? selector->at : clause->at,
                          "the switch already has this case, on line %u",
                          ((Stmt *)*earlier)->at.line);
            if (seen.count > MAX_LIST_LENGTH)
                wgsl_fail_limit(c, clause->at, "cases in a switch", MAX_LIST_LENGTH);
            *earlier = clause;
        }
    }
    if (!map_get(&seen, &default_key, sizeof default_key))
        wgsl_fail(c, statement->at, "a switch needs a 'default' case, even an empty one");
}

static uint32_t check_switch(Compiler *c, Stmt *statement) {
    check_selectors(c, statement);
    Construct construct;
    enter(c, &construct, false);
    uint32_t behavior = 0;
    for (Stmt *clause = statement->body; clause; clause = clause->next)
        behavior |= wgsl_check_statement(c, clause->body);
    c->construct = construct.outer;
    return behavior & ENDS_BREAK ? (behavior & ~ENDS_BREAK) | ENDS_NEXT : behavior;
}

static uint32_t check_block(Compiler *c, const Stmt *block) {
    uint32_t behavior = ENDS_NEXT;
    for (Stmt *statement = block->body; statement; statement = statement->next) {
        uint32_t own = wgsl_check_statement(c, statement);
        if (behavior & ENDS_NEXT)
            behavior = (behavior & ~ENDS_NEXT) | own;
    }
    return behavior;
}

static uint32_t check(Compiler *c, Stmt *statement) {
    switch (statement->kind) {
    case STMT_BLOCK:
        return check_block(c, statement);
    case STMT_IF: {
        check_condition(c, &statement->value);
        uint32_t behavior = wgsl_check_statement(c, statement->body);
        return behavior |
               (statement->other ? wgsl_check_statement(c, statement->other) : ENDS_NEXT);
    }
    case STMT_SWITCH:
        return check_switch(c, statement);
    case STMT_LOOP:
        return check_loop(c, statement);
    case STMT_BREAK:
    case STMT_CONTINUE:
        check_jump(c, statement);
        return statement->kind == STMT_BREAK ? ENDS_BREAK : ENDS_CONTINUE;
    case STMT_RETURN:
        check_return(c, statement);
        return ENDS_RETURN;
    case STMT_DECLARE:
        wgsl_check_value_declaration(c, statement->decl);
        break;
    case STMT_CALL:
        check_call_statement(c, statement->value);
        break;
    case STMT_EVALUATE:
        wgsl_check_value(c, &statement->value);
        break;
    case STMT_DISCARD:
        wgsl_note_fragment_only(c, statement->at, "discard");
        break;
    default:
        check_assignment(c, statement);
    }
    return ENDS_NEXT;
}

uint32_t wgsl_check_statement(Compiler *c, Stmt *statement) {
    return statement->behavior = check(c, statement);
}
