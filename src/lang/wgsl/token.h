// The tokens of WGSL.
#pragma once

#include "lang/wgsl/constant.h"

// clang-format off
// Where one symbol begins another, the longer comes first.
#define WGSL_SYMBOLS(X) \
    X(OPEN_PAREN, "(") X(CLOSE_PAREN, ")") X(SEMICOLON, ";") X(COMMA, ",") X(DOT, ".") \
    X(OPEN_BRACKET, "[") X(CLOSE_BRACKET, "]") X(OPEN_BRACE, "{") X(CLOSE_BRACE, "}") \
    X(COLON, ":") X(AT, "@") X(EQUAL, "==") X(ASSIGN, "=") X(ARROW, "->") X(INCREMENT, "++") \
    X(DECREMENT, "--") X(AND_AND, "&&") X(OR_OR, "||") X(NOT_EQUAL, "!=") X(BANG, "!") \
    X(PLUS, "+") X(MINUS, "-") X(STAR, "*") X(SLASH, "/") X(PERCENT, "%") X(AND, "&") X(OR, "|") \
    X(CARET, "^") X(SHIFT_LEFT, "<<") X(SHIFT_RIGHT, ">>") X(LESS_EQUAL, "<=") \
    X(GREATER_EQUAL, ">=") X(LESS, "<") X(GREATER, ">") X(TILDE, "~")

#define WGSL_KEYWORDS(X) \
    X(UNDERSCORE, "_") X(ALIAS, "alias") X(BREAK, "break") X(CASE, "case") X(CONST, "const") \
    X(CONST_ASSERT, "const_assert") X(CONTINUE, "continue") X(CONTINUING, "continuing") \
    X(DEFAULT, "default") X(DIAGNOSTIC, "diagnostic") X(DISCARD, "discard") X(ELSE, "else") \
    X(ENABLE, "enable") X(FALSE, "false") X(FN, "fn") X(FOR, "for") X(IF, "if") X(LET, "let") \
    X(LOOP, "loop") X(OVERRIDE, "override") X(REQUIRES, "requires") X(RETURN, "return") \
    X(STRUCT, "struct") X(SWITCH, "switch") X(TRUE, "true") X(VAR, "var") X(WHILE, "while")

typedef enum TokenKind {
#define X(name, text) TOKEN_##name,
    WGSL_SYMBOLS(X) WGSL_KEYWORDS(X)
#undef X
    TOKEN_NAME,
    TOKEN_RESERVED,
    TOKEN_NUMBER,
    TOKEN_TEMPLATE_START,
    TOKEN_TEMPLATE_END,
    TOKEN_COMPOUND_ASSIGN,
    TOKEN_END,
    TOKEN_FIRST_KEYWORD = TOKEN_UNDERSCORE,
} TokenKind;
// clang-format on

// One for each distinct word of the source.
typedef struct Name {
    const char *text;
    TokenKind token;
    struct Decl *local; // the innermost in scope, while parsing
    struct Decl *global;
    const struct Predeclared *predeclared; // once it has been looked up
} Name;

typedef struct Token {
    TokenKind kind;
    Position at;
    union {
        Name *name; // of any word
        Constant *number;
        TokenKind operation; // of a compound assignment
    };
} Token;

typedef struct Lexer Lexer;

// No template list spans one of these, so the tokens up to it can be read by themselves.
static inline bool ends_run(TokenKind kind) {
    return kind == TOKEN_SEMICOLON || kind == TOKEN_OPEN_BRACE || kind == TOKEN_END;
}

Lexer *wgsl_new_lexer(Compiler *c);
// The next run of tokens, which takes the place of the last.
Token *wgsl_lex(Lexer *lexer);
const char *wgsl_token_text(TokenKind kind);
// Reads the number at `at` and sets `end` past it.
Constant *wgsl_lex_number(Compiler *c, Position at, const char **end);
