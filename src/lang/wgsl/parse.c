// Declarations, and what every grammar rule needs.
#include "lang/wgsl/parse.h"

static const char *describe_token(Arena *arena, const Token *token) {
    switch (token->kind) {
    case TOKEN_END:
        return "the end of the file";
    case TOKEN_NUMBER:
        return "a number";
    case TOKEN_NAME:
    case TOKEN_RESERVED:
        return arena_format(arena, "'%s'", token->name->text);
    case TOKEN_COMPOUND_ASSIGN:
        return arena_format(arena, "'%s='", wgsl_token_text(token->operation));
    default:
        return arena_format(arena, "'%s'", wgsl_token_text(token->kind));
    }
}

void wgsl_fail_expected(Parser *p, const char *what) {
    const Token *token = p->token;
    // In f(a < b, c > d), the < and > pair up as they do in array<b, c>.
    bool paired = token->kind == TOKEN_TEMPLATE_START ||
                  (p->bracket_depth && token[-1].kind == TOKEN_TEMPLATE_END);
    wgsl_fail(p->c, token->at, "expected %s, but found %s%s", what,
              describe_token(p->c->arena, token),
              paired ? "; if the '<' and '>' here are comparisons, put each in parentheses" : "");
}

void wgsl_expect(Parser *p, TokenKind kind) {
    if (!accept(p, kind))
        wgsl_fail_expected(p, arena_format(p->c->arena, "'%s'", wgsl_token_text(kind)));
}

Name *wgsl_parse_name(Parser *p) {
    if (peek(p, TOKEN_RESERVED))
        wgsl_fail(p->c, p->token->at, "WGSL reserves the word '%s'; choose another name",
                  p->token->name->text);
    if (!peek(p, TOKEN_NAME))
        wgsl_fail_expected(p, "a name");
    return p->token++->name;
}

bool wgsl_list_continues(Parser *p, TokenKind close) {
    bool comma = accept(p, TOKEN_COMMA);
    if (accept(p, close))
        return false;
    if (!comma)
        wgsl_fail_expected(p, arena_format(p->c->arena, "',' or '%s'", wgsl_token_text(close)));
    return true;
}

static void parse_declared_name(Parser *p, Decl *decl, DeclKind kind) {
    decl->kind = kind;
    decl->at = p->token->at;
    decl->name = wgsl_parse_name(p);
}

Decl *wgsl_parse_value_declaration(Parser *p, Decl *decl) {
    const Token *keyword = p->token++;
    if (keyword->kind == TOKEN_CONST_ASSERT) {
        decl->kind = DECL_ASSERT;
        decl->at = keyword->at;
        decl->initializer = wgsl_parse_expression(p);
        return decl;
    }
    DeclKind kind = keyword->kind == TOKEN_VAR     ? DECL_VAR
                    : keyword->kind == TOKEN_LET   ? DECL_LET
                    : keyword->kind == TOKEN_CONST ? DECL_CONST
                                                   : DECL_OVERRIDE;
    if (kind == DECL_VAR && accept(p, TOKEN_TEMPLATE_START))
        decl->qualifiers = wgsl_parse_list(p, TOKEN_TEMPLATE_END);
    parse_declared_name(p, decl, kind);
    if (accept(p, TOKEN_COLON))
        decl->specifier = wgsl_parse_type(p);
    if (accept(p, TOKEN_ASSIGN))
        decl->initializer = wgsl_parse_expression(p);
    else if (kind == DECL_LET || kind == DECL_CONST)
        wgsl_fail_expected(p, "'=' and a value");
    else if (!decl->specifier)
        wgsl_fail_expected(p, "':' and a type, or '=' and a value");
    return decl;
}

// Parameters or members, up to and past `close`.
static DeclList parse_fields(Parser *p, DeclKind kind, TokenKind close) {
    DeclList fields = {0};
    bool member = kind == DECL_MEMBER;
    uint32_t limit = member ? MAX_LIST_LENGTH : MAX_FUNCTION_PARAMETERS;
    do {
        Decl *field = NEW(p->c->arena, Decl);
        field->attributes = wgsl_parse_attributes(p);
        wgsl_check_placement(p, field->attributes, member ? ON_MEMBER : ON_INPUT);
        parse_declared_name(p, field, kind);
        wgsl_expect(p, TOKEN_COLON);
        field->specifier = wgsl_parse_type(p);
        if (fields.count == limit)
            wgsl_fail_limit(p->c, field->at, member ? "members in a struct" : "parameters", limit);
        PUSH(p->c->arena, fields, field);
    } while (wgsl_list_continues(p, close));
    return fields;
}

static void parse_function(Parser *p, Decl *decl) {
    Function *function = decl->function = NEW(p->c->arena, Function);
    function->decl = decl;
    parse_declared_name(p, decl, DECL_FUNCTION);
    wgsl_expect(p, TOKEN_OPEN_PAREN);
    if (!accept(p, TOKEN_CLOSE_PAREN))
        function->parameters = parse_fields(p, DECL_PARAMETER, TOKEN_CLOSE_PAREN);
    if (accept(p, TOKEN_ARROW)) {
        function->result_attributes = wgsl_parse_attributes(p);
        wgsl_check_placement(p, function->result_attributes, ON_INPUT);
        decl->specifier = wgsl_parse_type(p);
    }
    function->body = wgsl_parse_body(p, function->parameters);
}

static void parse_global(Parser *p, Decl *decl) {
    decl->attributes = wgsl_parse_attributes(p);
    wgsl_check_placement(p, decl->attributes,
                         peek(p, TOKEN_FN)         ? ON_FUNCTION
                         : peek(p, TOKEN_VAR)      ? ON_VARIABLE
                         : peek(p, TOKEN_OVERRIDE) ? ON_OVERRIDE
                                                   : 0);
    if (accept(p, TOKEN_FN)) {
        parse_function(p, decl);
    } else if (accept(p, TOKEN_STRUCT)) {
        parse_declared_name(p, decl, DECL_STRUCT);
        wgsl_expect(p, TOKEN_OPEN_BRACE);
        decl->members = parse_fields(p, DECL_MEMBER, TOKEN_CLOSE_BRACE);
    } else if (accept(p, TOKEN_ALIAS)) {
        parse_declared_name(p, decl, DECL_ALIAS);
        wgsl_expect(p, TOKEN_ASSIGN);
        decl->specifier = wgsl_parse_type(p);
        wgsl_expect(p, TOKEN_SEMICOLON);
    } else if (peek(p, TOKEN_VAR) || peek(p, TOKEN_CONST) || peek(p, TOKEN_OVERRIDE) ||
               peek(p, TOKEN_CONST_ASSERT)) {
        wgsl_parse_value_declaration(p, decl);
        wgsl_expect(p, TOKEN_SEMICOLON);
    } else if (peek(p, TOKEN_LET)) {
        wgsl_fail(p->c, p->token->at, "'let' belongs in a function; here, use 'const'");
    } else if (peek(p, TOKEN_ENABLE) || peek(p, TOKEN_REQUIRES) || peek(p, TOKEN_DIAGNOSTIC)) {
        wgsl_fail(p->c, p->token->at, "a directive must come before all declarations");
    } else {
        wgsl_fail_expected(p, "a declaration (fn, var, const, override, struct or alias)");
    }
}

void wgsl_parse(Compiler *c, Lexer *lexer) {
    Parser parser = {c, lexer, wgsl_lex(lexer)};
    wgsl_parse_directives(&parser);
    for (bool unfiltered = parser.unfiltered; !peek(&parser, TOKEN_END);) {
        if (accept(&parser, TOKEN_SEMICOLON))
            continue;
        parser.global = NEW(c->arena, Decl);
        parse_global(&parser, parser.global);
        PUSH(c->arena, c->globals, parser.global);
        parser.unfiltered = unfiltered;
    }
}
