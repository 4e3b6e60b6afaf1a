// Statements, and the scopes of local names.
#include "lang/wgsl/parse.h"

static Stmt *parse_statement(Parser *p);

static Stmt *new_statement(Parser *p, StmtKind kind) {
    Stmt *statement = NEW(p->c->arena, Stmt);
    statement->kind = kind;
    statement->at = p->token->at;
    return statement;
}

static void declare(Parser *p, Decl *decl) {
    decl->scope = p->scope;
    decl->shadowed = decl->name->local;
    if (decl->shadowed && decl->shadowed->scope == p->scope)
        wgsl_fail(p->c, decl->at, "'%s' is already declared, on line %u", decl->name->text,
                  decl->shadowed->at.line);
    decl->name->local = decl;
    PUSH(p->c->arena, p->in_scope, decl);
    PUSH(p->c->arena, p->c->locals, decl);
}

static void open_scope(Parser *p) {
    if (++p->scope > MAX_STATEMENT_DEPTH)
        wgsl_fail_limit(p->c, p->token->at, "levels of blocks and 'else if'", MAX_STATEMENT_DEPTH);
}

static void close_scope(Parser *p) {
    while (p->in_scope.count && p->in_scope.items[p->in_scope.count - 1]->scope == p->scope) {
        Decl *decl = p->in_scope.items[--p->in_scope.count];
        decl->name->local = decl->shadowed;
    }
    p->scope--;
}

// Returns the state to restore where the attributes' range ends.
static bool parse_filters(Parser *p) {
    bool outer = p->unfiltered;
    wgsl_check_placement(p, wgsl_parse_attributes(p), ON_STATEMENT);
    return outer;
}

static bool at_break_if(const Parser *p) {
    return peek(p, TOKEN_BREAK) && p->token[1].kind == TOKEN_IF;
}

// Opens a block, and stops where its plain statements do. close_block must follow.
static Stmt *open_block(Parser *p, DeclList parameters) {
    Stmt *block = new_statement(p, STMT_BLOCK), **last = &block->body;
    wgsl_expect(p, TOKEN_OPEN_BRACE);
    open_scope(p);
    for (uint32_t i = 0; i < parameters.count; i++)
        declare(p, parameters.items[i]);
    while (!peek(p, TOKEN_CLOSE_BRACE) && !peek(p, TOKEN_CONTINUING) && !at_break_if(p)) {
        if (peek(p, TOKEN_END))
            wgsl_fail(p->c, block->at, "this '{' is never closed");
        if (!accept(p, TOKEN_SEMICOLON)) {
            *last = parse_statement(p);
            last = &(*last)->next;
        }
    }
    return block;
}

static void close_block(Parser *p, bool outer_filter) {
    if (at_break_if(p))
        wgsl_fail(p->c, p->token->at, "'break if' can only end a 'continuing' block");
    if (peek(p, TOKEN_CONTINUING))
        wgsl_fail(p->c, p->token->at, "'continuing' can only end the body of a 'loop'");
    wgsl_expect(p, TOKEN_CLOSE_BRACE);
    close_scope(p);
    p->unfiltered = outer_filter;
}

Stmt *wgsl_parse_body(Parser *p, DeclList parameters) {
    bool outer = parse_filters(p);
    Stmt *block = open_block(p, parameters);
    close_block(p, outer);
    return block;
}

static Stmt *parse_block(Parser *p) {
    return wgsl_parse_body(p, (DeclList){0});
}

// `target op= right` becomes `target = target op right`, with the target evaluated once.
static Expr *update_of(Parser *p, const Stmt *statement, TokenKind token, Expr *right) {
    Expr *operands[] = {wgsl_new_expr(p->c, EXPR_TARGET, statement->target->at, NULL, 0), right};
    operands[0]->target = statement->target;
    Expr *update = wgsl_new_expr(p->c, EXPR_OPERATOR, statement->at, operands, 2);
    update->token = token;
    return update;
}

static Stmt *parse_update(Parser *p) {
    Stmt *statement = new_statement(p, STMT_EVALUATE);
    if (accept(p, TOKEN_UNDERSCORE)) {
        wgsl_expect(p, TOKEN_ASSIGN);
        statement->value = wgsl_parse_expression(p);
        return statement;
    }
    if (peek(p, TOKEN_INCREMENT) || peek(p, TOKEN_DECREMENT))
        wgsl_fail(p->c, statement->at, "WGSL writes this after the variable, as in 'i++'");
    bool starts_with_name = peek(p, TOKEN_NAME);
    Expr *left = wgsl_parse_unary(p);
    const Token *token = p->token;
    *statement = (Stmt){STMT_ASSIGN, token->at, .target = left};
    if (accept(p, TOKEN_ASSIGN)) {
        statement->value = wgsl_parse_expression(p);
    } else if (accept(p, TOKEN_COMPOUND_ASSIGN)) {
        statement->value = update_of(p, statement, token->operation, wgsl_parse_expression(p));
    } else if (accept(p, TOKEN_INCREMENT) || accept(p, TOKEN_DECREMENT)) {
        Expr *one = wgsl_new_expr(p->c, EXPR_LITERAL, token->at, NULL, 0);
        one->value = wgsl_zero(p->c, wgsl_scalar(p->c, SCALAR_ABSTRACT_INT));
        one->value->lanes[0].i = 1;
        statement->kind = STMT_INCREMENT;
        statement->value =
            update_of(p, statement, token->kind == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS, one);
    } else if (left->kind == EXPR_CALL && starts_with_name) {
        *statement = (Stmt){STMT_CALL, left->at, .value = left};
    } else if (left->kind == EXPR_NAME && peek(p, TOKEN_NAME)) {
        wgsl_fail(p->c, left->at, "a declaration is written 'var %s: TYPE' or 'let %s = VALUE'",
                  token->name->text, token->name->text);
    } else {
        wgsl_fail_expected(p, "'=' or another assignment");
    }
    return statement;
}

// What may start a `for`.
static Stmt *parse_simple(Parser *p) {
    if (!peek(p, TOKEN_VAR) && !peek(p, TOKEN_LET) && !peek(p, TOKEN_CONST) &&
        !peek(p, TOKEN_CONST_ASSERT))
        return parse_update(p);
    Stmt *statement = new_statement(p, STMT_DECLARE);
    statement->decl = wgsl_parse_value_declaration(p, NEW(p->c->arena, Decl));
    if (statement->decl->name)
        declare(p, statement->decl);
    return statement;
}

static void parse_if(Parser *p, Stmt *statement) {
    statement->kind = STMT_IF;
    statement->value = wgsl_parse_expression(p);
    statement->body = parse_block(p);
    if (!accept(p, TOKEN_ELSE))
        return;
    if (peek(p, TOKEN_IF)) {
        open_scope(p);
        statement->other = parse_statement(p);
        close_scope(p);
    } else {
        statement->other = parse_block(p);
    }
}

static Stmt *parse_case(Parser *p) {
    Stmt *clause = new_statement(p, STMT_CASE);
    clause->selectors = NEW(p->c->arena, ExprList);
    bool listed = accept(p, TOKEN_CASE);
    if (!listed && !peek(p, TOKEN_DEFAULT))
        wgsl_fail_expected(p, "'case' or 'default'");
    do {
        Expr *selector = accept(p, TOKEN_DEFAULT) ? NULL : wgsl_parse_expression(p);
        PUSH(p->c->arena, *clause->selectors, selector);
    } while (listed && accept(p, TOKEN_COMMA) && !peek(p, TOKEN_COLON) &&
             !peek(p, TOKEN_OPEN_BRACE) && !peek(p, TOKEN_AT));
    accept(p, TOKEN_COLON);
    clause->body = parse_block(p);
    return clause;
}

static void parse_switch(Parser *p, Stmt *statement) {
    statement->kind = STMT_SWITCH;
    statement->value = wgsl_parse_expression(p);
    parse_filters(p);
    wgsl_expect(p, TOKEN_OPEN_BRACE);
    for (Stmt **last = &statement->body; !accept(p, TOKEN_CLOSE_BRACE); last = &(*last)->next)
        *last = parse_case(p);
}

static void parse_loop(Parser *p, Stmt *loop) {
    loop->kind = STMT_LOOP;
    bool outer = parse_filters(p);
    loop->body = open_block(p, (DeclList){0});
    if (accept(p, TOKEN_CONTINUING)) {
        bool inner = parse_filters(p);
        loop->other = open_block(p, (DeclList){0});
        if (at_break_if(p)) {
            p->token += 2;
            loop->break_if = wgsl_parse_expression(p);
            wgsl_expect(p, TOKEN_SEMICOLON);
        }
        close_block(p, inner);
    }
    close_block(p, outer);
}

// `block` gets the initializer and the loop.
static void parse_for(Parser *p, Stmt *block) {
    Stmt *loop = block->body = new_statement(p, STMT_LOOP);
    loop->at = block->at;
    open_scope(p);
    wgsl_expect(p, TOKEN_OPEN_PAREN);
    if (peek(p, TOKEN_CONST_ASSERT))
        wgsl_fail_expected(p, "a declaration or an assignment");
    if (!peek(p, TOKEN_SEMICOLON)) {
        block->body = parse_simple(p);
        block->body->next = loop;
    }
    wgsl_expect(p, TOKEN_SEMICOLON);
    if (!peek(p, TOKEN_SEMICOLON))
        loop->value = wgsl_parse_expression(p);
    wgsl_expect(p, TOKEN_SEMICOLON);
    if (!peek(p, TOKEN_CLOSE_PAREN))
        loop->other = parse_update(p);
    wgsl_expect(p, TOKEN_CLOSE_PAREN);
    loop->body = parse_block(p);
    close_scope(p);
}

// NULL unless a statement with braces comes next.
static Stmt *parse_compound(Parser *p) {
    if (peek(p, TOKEN_OPEN_BRACE))
        return parse_block(p);
    if (!peek(p, TOKEN_IF) && !peek(p, TOKEN_SWITCH) && !peek(p, TOKEN_LOOP) &&
        !peek(p, TOKEN_FOR) && !peek(p, TOKEN_WHILE))
        return NULL;
    Stmt *statement = new_statement(p, STMT_BLOCK);
    if (accept(p, TOKEN_IF)) {
        parse_if(p, statement);
    } else if (accept(p, TOKEN_SWITCH)) {
        parse_switch(p, statement);
    } else if (accept(p, TOKEN_LOOP)) {
        parse_loop(p, statement);
    } else if (accept(p, TOKEN_FOR)) {
        parse_for(p, statement);
    } else if (accept(p, TOKEN_WHILE)) {
        statement->kind = STMT_LOOP;
        statement->value = wgsl_parse_expression(p);
        statement->body = parse_block(p);
    }
    return statement;
}

static Stmt *parse_statement(Parser *p) {
    bool attributed = peek(p, TOKEN_AT), outer = parse_filters(p);
    Stmt *statement = parse_compound(p);
    p->unfiltered = outer;
    if (statement)
        return statement;
    if (attributed)
        wgsl_fail_expected(p, "a statement with braces after the attribute");
    if (peek(p, TOKEN_RETURN) || peek(p, TOKEN_BREAK) || peek(p, TOKEN_CONTINUE) ||
        peek(p, TOKEN_DISCARD)) {
        statement = new_statement(p, peek(p, TOKEN_RETURN)     ? STMT_RETURN
                                     : peek(p, TOKEN_BREAK)    ? STMT_BREAK
                                     : peek(p, TOKEN_CONTINUE) ? STMT_CONTINUE
                                                               : STMT_DISCARD);
        p->token++;
        if (statement->kind == STMT_RETURN && !peek(p, TOKEN_SEMICOLON))
            statement->value = wgsl_parse_expression(p);
    } else {
        statement = parse_simple(p);
    }
    wgsl_expect(p, TOKEN_SEMICOLON);
    return statement;
}
