// What the parts of the parser share.
#pragma once

#include "lang/wgsl/compiler.h"

typedef struct Parser {
    Compiler *c;
    Lexer *lexer;
    Token *token;
    Decl *global; // the one being parsed
    DeclList in_scope;
    uint32_t scope;
    uint32_t bracket_depth;
    bool unfiltered; // as in Expr
} Parser;

// What an attribute may be attached to.
enum {
    ON_MEMBER = 1,
    ON_VARIABLE = 2,
    ON_OVERRIDE = 4,
    ON_FUNCTION = 8,
    ON_INPUT = 16, // a parameter or result
    ON_STATEMENT = 32,
};

static inline bool peek(const Parser *p, TokenKind kind) {
    return p->token->kind == kind;
}

static inline bool accept(Parser *p, TokenKind kind) {
    if (!peek(p, kind))
        return false;
    p->token = ends_run(kind) ? wgsl_lex(p->lexer) : p->token + 1;
    return true;
}

_Noreturn void wgsl_fail_expected(Parser *p, const char *what);
void wgsl_expect(Parser *p, TokenKind kind);
Name *wgsl_parse_name(Parser *p);
// After an item of a list: passes the comma or the closing token, and says whether more follow.
bool wgsl_list_continues(Parser *p, TokenKind close);

Expr *wgsl_parse_expression(Parser *p);
Expr *wgsl_parse_unary(Parser *p);
Expr *wgsl_parse_type(Parser *p);
// The opening token has been passed.
ExprList wgsl_parse_list(Parser *p, TokenKind close);

// A diagnostic filter among them sets `p->unfiltered`, which the caller restores.
Attribute *wgsl_parse_attributes(Parser *p);
void wgsl_check_placement(Parser *p, const Attribute *attributes, uint32_t place);
void wgsl_parse_directives(Parser *p);

// A var, let, const, override or const_assert, less its semicolon.
Decl *wgsl_parse_value_declaration(Parser *p, Decl *decl);
// The parameters come into the block's scope.
Stmt *wgsl_parse_body(Parser *p, DeclList parameters);
