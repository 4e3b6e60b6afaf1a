// Just enough of C's tokens to find directives, members and calls in text that is not preprocessed.
#pragma once

#include "base/arena.h"

#include <string.h>

typedef enum PieceKind {
    PIECE_END,
    PIECE_WORD,      // a name or a number
    PIECE_DIRECTIVE, // from the # to the end of its line
    PIECE_OTHER      // a literal in quotes, or one character
} PieceKind;

typedef struct Piece {
    PieceKind kind;
    const char *text;
    size_t size;
} Piece;

// The first piece from `text` on, past space and comments.
Piece piece_at(const char *text);

static inline Piece piece_after(Piece piece) {
    return piece_at(piece.text + piece.size);
}

static inline bool piece_is(Piece piece, const char *text) {
    return strncmp(piece.text, text, piece.size) == 0 && text[piece.size] == 0;
}

static inline char *piece_string(Arena *arena, Piece piece) {
    return arena_copy(arena, piece.text, piece.size);
}

// The piece that closes the bracket, brace or parenthesis `open`; or the end.
Piece piece_closing(Piece open);
