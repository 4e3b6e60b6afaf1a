#include "lang/wgsl/emit.h"

static void emit_statement(Emitter *e, const Stmt *statement);

static void emit_declaration(Emitter *e, Decl *decl) {
    if (decl->kind == DECL_VAR) {
        Inst *value = decl->initializer
                          ? wgsl_emit_value(e, decl->initializer)
                          : constant_null(e->module, wgsl_emit_type(e, decl->type, LAYOUT_NONE));
        wgsl_emit_at(e, decl->at);
        wgsl_bind_place(e, decl, wgsl_emit_local(e, value));
        decl->place->base->name = decl->name->text;
    } else if (decl->kind == DECL_LET && is_plain(decl->type)) {
        wgsl_bind(e, decl, wgsl_emit_value(e, decl->initializer));
    } else if (decl->kind == DECL_LET) {
        wgsl_bind_place(e, decl, wgsl_emit_place(e, decl->initializer));
    }
}

static void emit_assignment(Emitter *e, const Stmt *statement) {
    e->target = wgsl_emit_place(e, statement->target);
    Inst *value = wgsl_emit_value(e, statement->value);
    wgsl_emit_at(e, statement->target->at);
    if (!statement->component_count)
        wgsl_emit_store(e, e->target, value);
    for (uint32_t i = 0; i < statement->component_count; i++)
        wgsl_emit_store(e, wgsl_emit_member(e, e->target, statement->components[i]),
                        build_extract(&e->builder, value, i));
}

static void emit_evaluation(Emitter *e, const Expr *expr) {
    if (expr->type && !is_plain(expr->type))
        wgsl_emit_place(e, expr);
    else if (!expr->value)
        wgsl_emit_value(e, expr);
}

// Emits `statement`, if any, as `block`, and goes on to `next` if it ends in the ordinary way.
static void emit_branch(Emitter *e, Inst *block, const Stmt *statement, Inst *next) {
    build_block(&e->builder, block);
    emit_statement(e, statement);
    if (!block_is_terminated(e->builder.block))
        build_branch(&e->builder, next);
}

// Whether anything branches to a block that one merge instruction names.
static bool is_reached(const Inst *block) {
    return block->uses && block->uses->next_use;
}

static void emit_merge(Emitter *e, Inst *merge) {
    build_block(&e->builder, merge);
    if (!is_reached(merge))
        build(&e->builder, SpvOpUnreachable, NULL, NULL, 0);
}

static void emit_if(Emitter *e, const Stmt *statement) {
    Inst *condition = wgsl_emit_value(e, statement->value);
    Inst *then = block_new(e->module), *merge = block_new(e->module);
    Inst *otherwise = statement->other ? block_new(e->module) : merge;
    build_selection(&e->builder, condition, then, otherwise, merge);
    emit_branch(e, then, statement->body, merge);
    if (statement->other)
        emit_branch(e, otherwise, statement->other, merge);
    emit_merge(e, merge);
}

static void emit_switch(Emitter *e, const Stmt *statement) {
    Inst *selector = wgsl_emit_value(e, statement->value), *merge = block_new(e->module);
    inst_add_literal(e->module, BUILD(&e->builder, SpvOpSelectionMerge, NULL, merge),
                     SpvSelectionControlMaskNone);
    Inst *branch = BUILD(&e->builder, SpvOpSwitch, NULL, selector, merge);
    Exits outer = e->exits;
    e->exits.merge = merge;
    for (const Stmt *clause = statement->body; clause; clause = clause->next) {
        Inst *block = block_new(e->module);
        for (uint32_t i = 0; i < clause->selectors->count; i++) {
            const Expr *value = clause->selectors->items[i];
            if (value) {
                inst_add_literal(e->module, branch, value->value->lanes[0].u);
                inst_add_operand(e->module, branch, block);
            } else {
                inst_set_operand(branch, 1, block);
            }
        }
        emit_branch(e, block, clause->body, merge);
    }
    e->exits = outer;
    emit_merge(e, merge);
}

static void emit_loop(Emitter *e, const Stmt *loop) {
    Builder *b = &e->builder;
    Inst *header = block_new(e->module), *body = block_new(e->module);
    Exits outer = e->exits, exits = {block_new(e->module), block_new(e->module)};
    e->exits = exits;
    build_branch(b, header);
    build_block(b, header);
    build_loop_header(b, body, exits.continuing, exits.merge);
    if (loop->value) {
        build_block(b, body);
        Inst *condition = wgsl_emit_value(e, loop->value);
        body = block_new(e->module);
        BUILD(b, SpvOpBranchConditional, NULL, condition, body, exits.merge);
    }
    emit_branch(e, body, loop->body, exits.continuing);

    bool repeats = is_reached(exits.continuing);
    build_block(b, exits.continuing);
    if (repeats && loop->other)
        emit_statement(e, loop->other);
    if (repeats && loop->break_if) {
        Inst *condition = wgsl_emit_value(e, loop->break_if);
        BUILD(b, SpvOpBranchConditional, NULL, condition, exits.merge, header);
    } else {
        build_branch(b, header);
    }
    e->exits = outer;
    emit_merge(e, exits.merge);
}

static void emit_statement(Emitter *e, const Stmt *statement) {
    Builder *b = &e->builder;
    wgsl_emit_at(e, statement->at);
    switch (statement->kind) {
    case STMT_BLOCK:
        for (const Stmt *inner = statement->body; inner && !block_is_terminated(b->block);
             inner = inner->next)
            emit_statement(e, inner);
        break;
    case STMT_DECLARE:
        emit_declaration(e, statement->decl);
        break;
    case STMT_ASSIGN:
        emit_assignment(e, statement);
        break;
    case STMT_IF:
        emit_if(e, statement);
        break;
    case STMT_SWITCH:
        emit_switch(e, statement);
        break;
    case STMT_LOOP:
        emit_loop(e, statement);
        break;
    case STMT_BREAK:
        build_branch(b, e->exits.merge);
        break;
    case STMT_CONTINUE:
        build_branch(b, e->exits.continuing);
        break;
    case STMT_RETURN: {
        Inst *value = statement->value ? wgsl_emit_value(e, statement->value) : NULL;
        build(b, value ? SpvOpReturnValue : SpvOpReturn, NULL, &value, value != NULL);
        break;
    }
    default:
        emit_evaluation(e, statement->value);
    }
}

void wgsl_emit_body(Emitter *e, const Decl *decl) {
    emit_statement(e, decl->function->body);
    if (!block_is_terminated(e->builder.block))
        build(&e->builder, SpvOpReturn, NULL, NULL, 0);
}
