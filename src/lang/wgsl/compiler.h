// The state that the stages of the WGSL compiler share, and the stages in their order.
#pragma once

#include "lang/wgsl/tree.h"
#include "lang/wgsl/wgsl.h"

// These bound the compiler's recursion, time and memory. docs/wgsl.md lists them.
enum {
    MAX_BRACKET_DEPTH = 256,
    MAX_EXPRESSION_DEPTH = 1024,
    MAX_STATEMENT_DEPTH = 512,
    MAX_TYPE_DEPTH = 64,
    MAX_FUNCTION_PARAMETERS = 255,
    MAX_LIST_LENGTH = 16383, // members of a struct, selectors of a switch
    MAX_CONSTRUCTOR_ARGUMENTS = 65532,
    MAX_ENTRY_POINTS = 1024,
    MAX_PASSED_VARIABLES = 4096,
    MAX_VALUE_SIZE = 1 << 24, // also of a private or function variable
    MAX_TOKENS = 1 << 22,
    MAX_UNIFORMITY_STEPS = 1 << 24,
    MAX_INSTRUCTIONS = 1 << 21,
};

struct Compiler {
    Arena *arena;
    const Source *source;
    Map names;
    Map types;
    Type *numeric_types[SCALAR_COUNT][5][5]; // by columns and rows
    DeclList globals;                        // as written
    DeclList ordered;                        // each after those that it uses
    DeclList locals;
    DeclList reached;
    bool f16_enabled, matrices_enabled, subgroups_enabled, subgroup_size_enabled;
    bool has_collective[SCOPE_COUNT];
    bool has_workgroup_call; // such as workgroupAdd, whose code depends on the entry point
    bool has_memory_barrier; // on buffers or textures
    bool tentative;          // an error will be caught, so it needs no message
    uint32_t stamp;          // a new one starts each marking of declarations

    // While checking.
    Map override_ids;
    uint32_t entry_count;
    Function *function;
    struct Construct *construct;
    ExprList adaptive; // each expression that began with no concrete type, after its operands
    bool unevaluated;  // in an operand that a constant short-circuits
};

PRINTF_LIKE(3, 4) _Noreturn void wgsl_fail(Compiler *c, Position at, const char *format, ...);
_Noreturn void wgsl_fail_limit(Compiler *c, Position at, const char *what, uint32_t limit);

// The index of `word`, or -1. The list may have gaps.
int wgsl_find_word(const char *const *words, size_t count, const char *word);
#define FIND_WORD(words, word) wgsl_find_word(words, COUNT_OF(words), word)

// Also binds the names of local declarations, which precede their uses.
void wgsl_parse(Compiler *c, Lexer *lexer);
// Binds the remaining names and fills `ordered`.
void wgsl_resolve(Compiler *c);
// Gives each expression its type and, if constant, its value, and applies the language's rules.
void wgsl_check(Compiler *c);
void wgsl_check_aliases(Compiler *c);
void wgsl_check_uniformity(Compiler *c);
Module *wgsl_emit(Compiler *c, const WgslPipeline *pipeline);

// `root`, and every module-scope declaration that it depends on. They get the stamp `c->stamp`.
// The list is valid until the next call.
DeclList wgsl_reachable(Compiler *c, Decl *root);
_Noreturn void wgsl_fail_unknown(Compiler *c, const Expr *name, const char *expected);
