#include "lang/glsl/tokens.h"

#include "lang/scan.h"

#include <string.h>

// Joins each line that ends with a backslash to the next. The line breaks move to the end of the
// joined line, so that later lines keep their numbers.
static const char *splice_lines(Arena *arena, const char *text) {
    if (!strstr(text, "\\\n"))
        return text;
    char *spliced = arena_string(arena, text), *out = spliced;
    for (size_t owed = 0; *text; text++) {
        if (text[0] == '\\' && text[1] == '\n') {
            owed++;
            text++;
            continue;
        }
        *out++ = *text;
        for (; *text == '\n' && owed; owed--)
            *out++ = '\n';
    }
    *out = 0;
    return spliced;
}

// The scanner takes operators that touch as one token, and "0xE+1" as one number.
static size_t measure(Token token) {
    static const char *const operators[] = {
        "<<=", ">>=", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "^^",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    const char *at = token.start;
    if (at[0] == '#')
        return at[1] == '#' ? 2 : 1;
    if (token.word || token.size == 1)
        return token.size;
    if (at[0] == '0' && (at[1] | 0x20) == 'x') {
        const char *sign = memchr(at, '+', token.size);
        sign = sign ? sign : memchr(at, '-', token.size);
        return sign ? (size_t)(sign - at) : token.size;
    }
    if (!strchr("+-*/%<>=!&|^", at[0]))
        return token.size;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (!strncmp(at, operators[i], strlen(operators[i])))
            return strlen(operators[i]);
    return 1;
}

GlslTokens glsl_tokens(Arena *arena, const char *text, uint32_t file) {
    GlslTokens tokens = {0};
    const char *counted = splice_lines(arena, text);
    uint32_t line = 1;
    for (Token token = first_token(counted); token.size; token = next_token(token)) {
        for (; counted < token.start; counted++)
            line += *counted == '\n';
        token.size = measure(token);
        PUSH(arena, tokens,
             (GlslToken){token.start, (uint32_t)token.size, line, (uint16_t)file, token.word,
                         token.leads});
    }
    return tokens;
}

bool spells(GlslToken token, const char *text) {
    return token_is((Token){token.start, token.size}, text);
}

const char *join_tokens(Arena *arena, const GlslToken *tokens, uint32_t count) {
    Text text = text_new(arena);
    for (uint32_t i = 0; i < count; i++) {
        if (i && tokens[i - 1].start + tokens[i - 1].size != tokens[i].start)
            text_add(&text, " ");
        text_add_bytes(&text, tokens[i].start, tokens[i].size);
    }
    return text.data;
}

void writer_move_to(TokenWriter *writer, GlslToken token) {
    enum { MOST_BLANK_LINES = 16 };
    bool near = token.file == writer->file && token.line >= writer->line &&
                token.line - writer->line <= MOST_BLANK_LINES;
    if (!near || token.directive) {
        text_format(&writer->text, "\n#line %u \"" FILE_MARK "%u\"\n", token.line, token.file);
        writer->file = token.file;
        writer->line = token.line;
    }
    for (; writer->line < token.line; writer->line++)
        text_add(&writer->text, "\n");
    text_add(&writer->text, " ");
}

void write_token(TokenWriter *writer, GlslToken token) {
    text_add_bytes(&writer->text, token.start, token.size);
    if (token.directive) {
        text_add(&writer->text, "\n");
        writer->line++;
    }
}

const char *write_tokens(Arena *arena, GlslTokens tokens) {
    TokenWriter writer = {text_new(arena), UINT32_MAX};
    for (uint32_t i = 0; i < tokens.count; i++) {
        writer_move_to(&writer, tokens.items[i]);
        write_token(&writer, tokens.items[i]);
    }
    return writer.text.data;
}
