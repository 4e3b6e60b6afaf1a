// Parses GLSL's expressions, just far enough to find the constant ones, and notes how the text must
// change so that glslang works out no float. Text that is not valid GLSL is left for glslang to
// report.
#pragma once

#include "lang/glsl/value.h"

// A change to the text at one token.
typedef struct Edit {
    const char *text; // stands for the tokens from this one to `last`; or NULL
    uint32_t last;
    uint16_t opens, closes; // the hidden expressions that start and that end here
} Edit;

typedef struct Term {
    Value value;
    bool constant; // by the rules of GLSL, and whatever specialization does
    bool hidden;   // a part of it is hidden, so glslang does not take it for a constant
    uint32_t first, last;
    bool has_matrix_array; // perhaps: it has a list of several things that could be matrices
} Term;

typedef struct Symbol {
    Term term;
    GlslToken name;
    bool is_struct;
    struct Symbol *shadowed;
} Symbol;

typedef struct Parser {
    Arena *arena;
    const GlslFiles *files; // for errors
    GlslTokens tokens;
    uint32_t at, depth;
    bool malformed;
    bool declares_no_matrix; // the variable that is being initialized holds scalars or vectors
    Term leaf;               // the latest initializer that was not a list in braces
    Edit *edits;             // one for each token
    Map symbols;             // the innermost Symbol of each name
    Map members; // from the name of a member of any struct to the latest Kind that it has
} Parser;

Parser parser_new(Arena *arena, const GlslFiles *files, GlslTokens tokens);
// An empty token past the end.
GlslToken token_at(const Parser *parser, uint32_t at);
// Moves past the next token if it is that one.
bool accept(Parser *parser, const char *text);
// The two go round whatever recurses, and refuse too deep a nesting.
void descend(Parser *parser);
void ascend(Parser *parser);
// The position after a type's name, and after its parameters if it has any in angle brackets.
uint32_t after_type_name(const Parser *parser, uint32_t at);

Term parse_expression(Parser *parser);
// An expression that ends at a comma.
Term parse_assignment(Parser *parser);
// An assignment expression or a list in braces, for a variable whose scalars are of that kind.
Term parse_initializer(Parser *parser, Kind kind);
