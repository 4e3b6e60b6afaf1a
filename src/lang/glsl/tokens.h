// GLSL as a list of tokens, each of which knows the file and the line that it came from.
#pragma once

#include "lang/glsl/rewrite.h"

typedef struct GlslFile {
    Source source;
    Rewritten rewritten;
} GlslFile;

// The first is the prelude, with the macros that the kernel was given. The kernel's own is next.
typedef LIST(GlslFile) GlslFiles;
enum { PRELUDE_FILE, KERNEL_FILE };

typedef struct GlslToken {
    const char *start;
    uint32_t size;
    uint32_t line; // in the rewritten text
    uint16_t file;
    bool word;      // an identifier or a keyword
    bool leads;     // the first on its line
    bool exempt;    // it was met in its own macro's expansion, and is never expanded again
    bool directive; // it is a whole #extension or #pragma line
} GlslToken;

typedef LIST(GlslToken) GlslTokens;

// The tokens of a file's rewritten text, directives and all.
GlslTokens glsl_tokens(Arena *arena, const char *text, uint32_t file);
bool spells(GlslToken token, const char *text);
// The tokens with a space wherever they had any.
const char *join_tokens(Arena *arena, const GlslToken *tokens, uint32_t count);

// Writes tokens so that glslang gives each its own line, and as its file's name FILE_MARK and the
// file's number. A real name could hold characters that glslang spoils.
typedef struct TokenWriter {
    Text text;
    uint32_t file, line; // where glslang will think that the text has got to
} TokenWriter;

#define FILE_MARK "\x7f#" // no string of the user's has it; see non_ascii.h

// Moves to the token's place, so that the caller can add it, or something in its stead.
void writer_move_to(TokenWriter *writer, GlslToken token);
void write_token(TokenWriter *writer, GlslToken token);
// The text of them all, unchanged.
const char *write_tokens(Arena *arena, GlslTokens tokens);
