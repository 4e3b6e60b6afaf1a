#include "lang/native/scan.h"

static bool is_word_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_' || character & 0x80;
}

// Past one character, or a backslash and the character that it escapes.
static const char *step(const char *at) {
    return at + 1 + (at[0] == '\\' && at[1]);
}

// Gives `at` itself where no comment starts.
static const char *skip_comment(const char *at) {
    if (at[0] == '/' && at[1] == '*') {
        for (at += 2; *at; at++)
            if (at[0] == '*' && at[1] == '/')
                return at + 2;
    } else if (at[0] == '/' && at[1] == '/') {
        while (*at && (*at != '\n' || at[-1] == '\\'))
            at++;
    }
    return at;
}

// An open quote ends with its line, since code under #if 0 may be prose.
static const char *skip_literal(const char *at) {
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at = step(at);
    return at + (*at == quote);
}

static const char *skip_directive(const char *at) {
    while (*at && *at != '\n') {
        const char *next = *at == '"' || *at == '\'' ? skip_literal(at) : skip_comment(at);
        at = next == at ? step(at) : next;
    }
    return at;
}

Piece piece_at(const char *text) {
    const char *previous;
    do {
        previous = text;
        text = skip_comment(text + strspn(text, " \t\n\v\f\\"));
    } while (text != previous);
    const char *end = text;
    PieceKind kind = PIECE_OTHER;
    if (!*text) {
        kind = PIECE_END;
    } else if (*text == '#') {
        kind = PIECE_DIRECTIVE;
        end = skip_directive(text);
    } else if (is_word_character(*text)) {
        kind = PIECE_WORD;
        while (is_word_character(*end))
            end++;
    } else {
        end = *text == '"' || *text == '\'' ? skip_literal(text) : text + 1;
    }
    return (Piece){kind, text, end - text};
}

Piece piece_closing(Piece open) {
    size_t depth = 0;
    Piece piece = open;
    for (; piece.kind != PIECE_END; piece = piece_after(piece)) {
        if (strchr("([{", *piece.text))
            depth++;
        else if (strchr(")]}", *piece.text) && --depth == 0)
            break;
    }
    return piece;
}
