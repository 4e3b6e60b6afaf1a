// Text to tokens. Template lists are discovered on the way.
#include "lang/wgsl/compiler.h"

#include <string.h>

// A '<' that may turn out to start a template list.
typedef struct Candidate {
    uint32_t token, depth;
} Candidate;

struct Lexer {
    Compiler *c;
    const char *next;
    Position at;
    LIST(Token) tokens; // a semicolon, then the present run
    LIST(Candidate) candidates;
    uint32_t depth; // of brackets
    uint32_t total; // tokens so far
};

typedef enum XidClass { XID_NONE, XID_CONTINUE, XID_START } XidClass;

enum { NOT_UTF8 = 0x110000 };

static const char *const spellings[] = {
#define X(name, text) text,
    WGSL_SYMBOLS(X) WGSL_KEYWORDS(X)
#undef X
};

static const char reserved_words[] =
    " NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await "
    "become cast catch class co_await co_return co_yield coherent column_major common compile "
    "compile_fragment concept const_cast consteval constexpr constinit crate debugger decltype "
    "delete demote demote_to_helper do dynamic_cast enum explicit export extends extern external "
    "fallthrough filter final finally friend from fxgroup get goto groupshared highp impl "
    "implements import inline instanceof interface layout lowp macro macro_rules match mediump "
    "meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation "
    "non_coherent noncoherent noperspective null nullptr of operator package packoffset partition "
    "pass patch pixelfragment precise precision premerge priv protected pub public readonly ref "
    "regardless register reinterpret_cast require resource restrict self set shared sizeof smooth "
    "snorm static static_assert static_cast std subroutine super target template this "
    "thread_local throw trait try type typedef typeid typename typeof union unless unorm unsafe "
    "unsized use using varying virtual volatile wgsl where with writeonly yield ";

const char *wgsl_token_text(TokenKind kind) {
    return kind == TOKEN_TEMPLATE_START ? "<" : kind == TOKEN_TEMPLATE_END ? ">" : spellings[kind];
}

static uint32_t decode_multibyte(const char **text) {
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t extra = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    uint32_t code = bytes[0] & 0x7f >> extra;
    for (uint32_t i = 1; i <= extra; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return NOT_UTF8;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (bytes[0] < 0xc0 || code < least[extra] || code >= NOT_UTF8)
        return NOT_UTF8;
    *text += extra;
    return code;
}

// The character at `*text`, which moves past it.
static inline uint32_t decode(const char **text) {
    return (uint8_t) * *text < 0x80 ? (uint8_t) * (*text)++ : decode_multibyte(text);
}

static bool is_digit(uint32_t code) {
    return code - '0' < 10;
}

static XidClass search_xid_table(uint32_t code) {
    static const uint32_t runs[] = {
#include "lang/wgsl/xid_table.h"
    };
    size_t low = 0, high = COUNT_OF(runs);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(runs[middle] >> 2 <= code ? &low : &high) = middle;
    }
    return runs[low] & 3;
}

static inline XidClass xid_class(uint32_t code) {
    if (code >= 0x80)
        return search_xid_table(code);
    return (code | 0x20) - 'a' < 26 || code == '_' ? XID_START : (XidClass)is_digit(code);
}

static bool is_line_break(uint32_t code) {
    return (code >= '\n' && code <= '\r') || code == 0x85 || code == 0x2028 || code == 0x2029;
}

static bool is_blank(uint32_t code) {
    return code == ' ' || code == '\t' || is_line_break(code) || code == 0x200e || code == 0x200f;
}

// Brings `at` up to `next`.
static void locate(Lexer *lexer) {
    const char *text = lexer->c->source->text;
    Position at = lexer->at;
    for (; text + at.offset < lexer->next; at.offset++) {
        at.line += text[at.offset] == '\n';
        at.column = text[at.offset] == '\n' ? 1 : at.column + ((text[at.offset] & 0xc0) != 0x80);
    }
    lexer->at = at;
}

static const char *skip_block_comment(Lexer *lexer) {
    const char *text = lexer->next + 2;
    for (size_t depth = 1; depth;) {
        if (!*text) {
            locate(lexer);
            wgsl_fail(lexer->c, lexer->at, "this comment has no closing '*/' (comments nest)");
        }
        int change = (text[0] == '/' && text[1] == '*') - (text[0] == '*' && text[1] == '/');
        depth += change;
        text += change ? 2 : 1;
    }
    return text;
}

static void skip_blanks(Lexer *lexer) {
    for (const char *text = lexer->next;; lexer->next = text) {
        if (text[0] == '/' && text[1] == '/') {
            while (*text && !is_line_break(decode(&text)))
                continue;
        } else if (text[0] == '/' && text[1] == '*') {
            text = skip_block_comment(lexer);
        } else if (!is_blank(decode(&text))) {
            return;
        }
    }
}

static TokenKind classify(const char *word, size_t size) {
    int keyword =
        wgsl_find_word(spellings + TOKEN_FIRST_KEYWORD, TOKEN_NAME - TOKEN_FIRST_KEYWORD, word);
    if (keyword >= 0)
        return TOKEN_FIRST_KEYWORD + keyword;
    if (size == 1)
        return TOKEN_NAME;
    for (const char *found = reserved_words; (found = strstr(found + 1, word));)
        if (found[-1] == ' ' && found[size] == ' ')
            return TOKEN_RESERVED;
    return word[0] == '_' && word[1] == '_' ? TOKEN_RESERVED : TOKEN_NAME;
}

static Name *lex_word(Lexer *lexer) {
    Compiler *c = lexer->c;
    const char *start = lexer->next, *end = start;
    for (const char *text = start; xid_class(decode(&text));)
        end = text;
    lexer->next = end;
    Name **slot = (Name **)map_slot(c->arena, &c->names, start, end - start);
    if (!*slot) {
        *slot = NEW(c->arena, Name);
        (*slot)->text = arena_copy(c->arena, start, end - start);
        (*slot)->token = classify((*slot)->text, end - start);
    }
    return *slot;
}

_Noreturn static void fail_character(Lexer *lexer) {
    uint32_t code = decode(&lexer->next);
    if (code == NOT_UTF8)
        wgsl_fail(lexer->c, lexer->at, "this byte is not valid UTF-8; save the file as UTF-8");
    if (code <= ' ' || code > '~')
        wgsl_fail(lexer->c, lexer->at, "the character U+%04X cannot appear outside a comment",
                  code);
    wgsl_fail(lexer->c, lexer->at, "unexpected '%c'%s", code,
              code == '#'   ? ": WGSL has no preprocessor; use 'const' or 'override'"
              : code == '?' ? ": WGSL writes 'c ? a : b' as 'select(b, a, c)'"
                            : "");
}

static bool close_template(Lexer *lexer) {
    if (*lexer->next != '>' || !lexer->candidates.count)
        return false;
    Candidate last = lexer->candidates.items[lexer->candidates.count - 1];
    if (last.depth != lexer->depth)
        return false;
    lexer->tokens.items[last.token].kind = TOKEN_TEMPLATE_START;
    lexer->candidates.count--;
    lexer->next++;
    return true;
}

static void lex_symbol(Lexer *lexer, Token *token) {
    const char *text = lexer->next;
    TokenKind kind = TOKEN_END;
#define X(name, spelling) \
    if (kind == TOKEN_END && text[0] == (spelling)[0] && \
        (!(spelling)[1] || text[1] == (spelling)[1])) \
        kind = TOKEN_##name;
    WGSL_SYMBOLS(X)
#undef X
    if (kind == TOKEN_END)
        fail_character(lexer);
    lexer->next += spellings[kind][1] ? 2 : 1;
    token->kind = token->operation = kind;
    if (kind >= TOKEN_PLUS && kind <= TOKEN_SHIFT_RIGHT && *lexer->next == '=') {
        token->kind = TOKEN_COMPOUND_ASSIGN;
        lexer->next++;
    }
}

// Notes a '<' after a word, and forgets those that `kind` shows to be comparisons.
static void track_templates(Lexer *lexer, TokenKind kind) {
    uint32_t count = lexer->tokens.count;
    TokenKind previous = lexer->tokens.items[count - 1].kind;
    switch (kind) {
    case TOKEN_LESS:
        if (previous == TOKEN_NAME || previous == TOKEN_VAR)
            PUSH(lexer->c->arena, lexer->candidates, (Candidate){count, lexer->depth});
        break;
    case TOKEN_OPEN_PAREN:
    case TOKEN_OPEN_BRACKET:
        lexer->depth++;
        break;
    case TOKEN_CLOSE_PAREN:
    case TOKEN_CLOSE_BRACKET:
    case TOKEN_AND_AND:
    case TOKEN_OR_OR:
        while (lexer->candidates.count &&
               lexer->candidates.items[lexer->candidates.count - 1].depth >= lexer->depth)
            lexer->candidates.count--;
        lexer->depth -= lexer->depth && (kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET);
        break;
    case TOKEN_ASSIGN:
    case TOKEN_COMPOUND_ASSIGN:
    case TOKEN_SEMICOLON:
    case TOKEN_OPEN_BRACE:
    case TOKEN_COLON:
        lexer->depth = lexer->candidates.count = 0;
        break;
    default:
        break;
    }
}

static Token lex_token(Lexer *lexer) {
    skip_blanks(lexer);
    locate(lexer);
    Token token = {TOKEN_END, lexer->at};
    const char *text = lexer->next;
    uint32_t first = decode(&text);
    if (is_digit(first) || (first == '.' && is_digit(*text))) {
        token.kind = TOKEN_NUMBER;
        token.number = wgsl_lex_number(lexer->c, lexer->at, &lexer->next);
    } else if (xid_class(first) == XID_START) {
        token.name = lex_word(lexer);
        token.kind = token.name->token;
    } else if (close_template(lexer)) {
        token.kind = TOKEN_TEMPLATE_END;
    } else if (first) {
        lex_symbol(lexer, &token);
        track_templates(lexer, token.kind);
    }
    return token;
}

Lexer *wgsl_new_lexer(Compiler *c) {
    Lexer *lexer = NEW(c->arena, Lexer);
    *lexer = (Lexer){c, c->source->text, {0, 1, 1}};
    PUSH(c->arena, lexer->tokens, (Token){TOKEN_SEMICOLON});
    return lexer;
}

Token *wgsl_lex(Lexer *lexer) {
    for (lexer->tokens.count = 1;;) {
        Token token = lex_token(lexer);
        if (++lexer->total > MAX_TOKENS)
            wgsl_fail_limit(lexer->c, token.at, "tokens in a file", MAX_TOKENS);
        PUSH(lexer->c->arena, lexer->tokens, token);
        if (ends_run(token.kind))
            return lexer->tokens.items + 1;
    }
}
