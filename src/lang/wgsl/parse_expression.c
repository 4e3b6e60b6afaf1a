#include "lang/wgsl/parse.h"

Expr *wgsl_new_expr(Compiler *c, ExprKind kind, Position at, Expr *const *operands,
                    uint32_t count) {
    Expr *expr = arena_alloc(c->arena, 1, sizeof *expr + count * sizeof *operands);
    expr->kind = kind;
    expr->at = at;
    expr->count = count;
    for (uint32_t i = 0; i < count; i++) {
        expr->operands[i] = operands[i];
        expr->depth = MAX(expr->depth, operands[i]->depth + 1);
    }
    if (expr->depth > MAX_EXPRESSION_DEPTH)
        wgsl_fail_limit(c, at, "levels of operators in an expression", MAX_EXPRESSION_DEPTH);
    return expr;
}

ExprList wgsl_parse_list(Parser *p, TokenKind close) {
    ExprList list = {0};
    if (close == TOKEN_CLOSE_PAREN && accept(p, close))
        return list;
    do {
        Expr *item = wgsl_parse_expression(p);
        PUSH(p->c->arena, list, item);
    } while (wgsl_list_continues(p, close));
    return list;
}

Expr *wgsl_parse_type(Parser *p) {
    Position at = p->token->at;
    Name *name = wgsl_parse_name(p);
    ExprList arguments = {0};
    if (accept(p, TOKEN_TEMPLATE_START))
        arguments = wgsl_parse_list(p, TOKEN_TEMPLATE_END);
    Expr *expr = wgsl_new_expr(p->c, EXPR_NAME, at, arguments.items, arguments.count);
    expr->name = name;
    expr->decl = name->local;
    if (!expr->decl)
        PUSH(p->c->arena, p->global->mentions, expr);
    return expr;
}

static Expr *parse_name_or_call(Parser *p) {
    Expr *name = wgsl_parse_type(p);
    if (!accept(p, TOKEN_OPEN_PAREN))
        return name;
    ExprList arguments = wgsl_parse_list(p, TOKEN_CLOSE_PAREN);
    Expr *call = wgsl_new_expr(p->c, EXPR_CALL, name->at, arguments.items, arguments.count);
    call->callee = name;
    call->depth = MAX(call->depth, name->depth);
    call->unfiltered = p->unfiltered;
    return call;
}

static Expr *parse_primary(Parser *p) {
    const Token *token = p->token;
    if (peek(p, TOKEN_NAME) || peek(p, TOKEN_RESERVED))
        return parse_name_or_call(p);
    if (accept(p, TOKEN_OPEN_PAREN)) {
        Expr *inner = wgsl_parse_expression(p);
        wgsl_expect(p, TOKEN_CLOSE_PAREN);
        return inner;
    }
    Expr *literal = wgsl_new_expr(p->c, EXPR_LITERAL, token->at, NULL, 0);
    if (accept(p, TOKEN_NUMBER)) {
        literal->value = token->number;
    } else if (accept(p, TOKEN_TRUE) || accept(p, TOKEN_FALSE)) {
        literal->value = wgsl_zero(p->c, wgsl_scalar(p->c, SCALAR_BOOL));
        literal->value->lanes[0].u = token->kind == TOKEN_TRUE;
    } else {
        wgsl_fail_expected(p, "an expression");
    }
    return literal;
}

static Expr *parse_postfix(Parser *p) {
    for (Expr *expr = parse_primary(p);;) {
        Position at = p->token->at;
        if (accept(p, TOKEN_OPEN_BRACKET)) {
            Expr *operands[] = {expr, wgsl_parse_expression(p)};
            wgsl_expect(p, TOKEN_CLOSE_BRACKET);
            expr = wgsl_new_expr(p->c, EXPR_INDEX, at, operands, 2);
        } else if (accept(p, TOKEN_DOT)) {
            expr = wgsl_new_expr(p->c, EXPR_MEMBER, p->token->at, &expr, 1);
            expr->name = wgsl_parse_name(p);
        } else {
            return expr;
        }
    }
}

// Passes an operator. Within an expression, "--" is two minus signs.
static TokenKind take_operator(Parser *p) {
    if (!peek(p, TOKEN_DECREMENT))
        return p->token++->kind;
    p->token->at.offset++;
    p->token->at.column++;
    return p->token->kind = TOKEN_MINUS;
}

static Expr *new_operator(Parser *p, TokenKind token, Position at, Expr *const *operands,
                          uint32_t count) {
    ExprKind kind = token == TOKEN_AND_AND              ? EXPR_AND
                    : token == TOKEN_OR_OR              ? EXPR_OR
                    : token == TOKEN_AND && count == 1  ? EXPR_ADDRESS
                    : token == TOKEN_STAR && count == 1 ? EXPR_DEREFERENCE
                                                        : EXPR_OPERATOR;
    Expr *expr = wgsl_new_expr(p->c, kind, at, operands, count);
    expr->token = token;
    return expr;
}

Expr *wgsl_parse_unary(Parser *p) {
    Position at = p->token->at;
    if (++p->bracket_depth > MAX_BRACKET_DEPTH)
        wgsl_fail_limit(p->c, at, "levels of brackets and prefix operators", MAX_BRACKET_DEPTH);
    Expr *expr;
    if (peek(p, TOKEN_MINUS) || peek(p, TOKEN_DECREMENT) || peek(p, TOKEN_BANG) ||
        peek(p, TOKEN_TILDE) || peek(p, TOKEN_STAR) || peek(p, TOKEN_AND)) {
        TokenKind token = take_operator(p);
        Expr *operand = wgsl_parse_unary(p);
        expr = new_operator(p, token, at, &operand, 1);
    } else {
        expr = parse_postfix(p);
    }
    p->bracket_depth--;
    return expr;
}

// Loosest first.
typedef enum Level { NO_OPERATOR, LOGICAL, RELATIONAL, BITWISE, SHIFT, SUM, PRODUCT } Level;

static Level level_of(TokenKind token) {
    static const uint8_t levels[TOKEN_END + 1] = {
        [TOKEN_AND_AND] = LOGICAL,    [TOKEN_OR_OR] = LOGICAL,
        [TOKEN_EQUAL] = RELATIONAL,   [TOKEN_NOT_EQUAL] = RELATIONAL,
        [TOKEN_LESS] = RELATIONAL,    [TOKEN_LESS_EQUAL] = RELATIONAL,
        [TOKEN_GREATER] = RELATIONAL, [TOKEN_GREATER_EQUAL] = RELATIONAL,
        [TOKEN_AND] = BITWISE,        [TOKEN_OR] = BITWISE,
        [TOKEN_CARET] = BITWISE,      [TOKEN_SHIFT_LEFT] = SHIFT,
        [TOKEN_SHIFT_RIGHT] = SHIFT,  [TOKEN_PLUS] = SUM,
        [TOKEN_MINUS] = SUM,          [TOKEN_DECREMENT] = SUM,
        [TOKEN_STAR] = PRODUCT,       [TOKEN_SLASH] = PRODUCT,
        [TOKEN_PERCENT] = PRODUCT};
    return levels[token];
}

// Whether an operand of `outer` may be made with `inner`, without parentheses.
static bool may_nest(TokenKind outer, TokenKind inner) {
    Level level = level_of(outer);
    if (level == SHIFT || (level == RELATIONAL && level_of(inner) == RELATIONAL))
        return false;
    if (level == BITWISE || level_of(inner) == BITWISE || level_of(inner) == LOGICAL)
        return outer == inner;
    return true;
}

static void require_nesting(Parser *p, Position at, TokenKind outer, TokenKind inner) {
    if (inner != TOKEN_END && !may_nest(outer, inner))
        wgsl_fail(p->c, at, "WGSL needs parentheses to show whether '%s' or '%s' comes first",
                  wgsl_token_text(inner), wgsl_token_text(outer));
}

// Takes the operators that bind tighter than `floor`. `top` gets the outermost one, or TOKEN_END.
static Expr *parse_binary(Parser *p, Level floor, TokenKind *top) {
    Expr *operands[2] = {wgsl_parse_unary(p)};
    for (*top = TOKEN_END; level_of(p->token->kind) > floor;) {
        Position at = p->token->at;
        TokenKind token = take_operator(p), right;
        require_nesting(p, at, token, *top);
        operands[1] = parse_binary(p, level_of(token), &right);
        require_nesting(p, at, token, right);
        operands[0] = new_operator(p, token, at, operands, 2);
        *top = token;
    }
    return operands[0];
}

Expr *wgsl_parse_expression(Parser *p) {
    TokenKind top;
    return parse_binary(p, NO_OPERATOR, &top);
}
