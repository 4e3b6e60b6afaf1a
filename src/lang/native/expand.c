// Writes includes in. Conditions are left to the driver's compiler, so an include that cannot be
// written in becomes an #error, which counts only if the compiler reaches it.
#include "lang/native/native.h"
#include "lang/scan.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_INCLUDE_DEPTH = 64 };

// One arm of a conditional. What it included is still included for as long as it is open.
typedef struct Branch {
    struct Branch *outer;
    bool closed;
} Branch;

typedef struct Expander {
    Arena *arena;
    Source *root;
    shoal_language language;
    Text out;
    Branch *branch;
    Map guarded;       // from the digest of a file with a guard to the Branch that included it
    size_t bytes_read; // bounds the time, as the output's size alone would not
    uint32_t depth;
} Expander;

// What follows a directive's name.
static Token directive_argument(Token directive) {
    return next_token(next_token(directive));
}

static bool opens_branch(Token token) {
    return token_starts_directive(token, "if") || token_starts_directive(token, "ifdef") ||
           token_starts_directive(token, "ifndef");
}

static bool changes_branch(Token token) {
    return token_starts_directive(token, "else") || token_starts_directive(token, "elif");
}

static bool is_pragma_once(Token token) {
    return token_starts_directive(token, "pragma") && token_is(directive_argument(token), "once");
}

static bool has_pragma_once(const Source *file) {
    Token token = first_token(file->text);
    while (token.size && !is_pragma_once(token))
        token = skip_token(token);
    return token.size;
}

// Whether all of it is inside "#ifndef X", "#define X" and "#endif".
static bool has_guard(Arena *arena, const Source *file) {
    Token test = first_token(file->text), token = skip_token(test);
    if (!token_starts_directive(test, "ifndef") || !token_starts_directive(token, "define") ||
        !token_is(directive_argument(token), token_string(arena, directive_argument(test))))
        return false;
    size_t depth = 1;
    for (; depth && token.size; token = skip_token(token)) {
        if (depth == 1 && changes_branch(token))
            return false;
        depth = depth + opens_branch(token) - token_starts_directive(token, "endif");
    }
    return !token.size;
}

// As it can stand between quotes with no escape, so that a compiler's log repeats it exactly.
static const char *plain_name(Arena *arena, const char *name) {
    char *plain = arena_string(arena, name);
    for (char *at = plain; *at; at++)
        if (*at == '\\' || *at == '"' || *at == '?' || (unsigned char)*at < ' ')
            *at = *at == '\\' ? '/' : '_';
    return plain;
}

static void follow_branches(Expander *expander, Token directive) {
    bool changes = changes_branch(directive);
    if ((changes || token_starts_directive(directive, "endif")) && expander->branch->outer) {
        expander->branch->closed = true;
        expander->branch = expander->branch->outer;
    }
    if (changes || opens_branch(directive))
        expander->branch = arena_copy(expander->arena, &(Branch){expander->branch}, sizeof(Branch));
}

static void expand_file(Expander *expander, const Source *file, bool guarded);

static void expand_included(Expander *expander, const Source *file) {
    Digest digest = digest_add((Digest){0}, file->text, file->size);
    bool once = has_pragma_once(file), guarded = has_guard(expander->arena, file);
    if (once || guarded) {
        void **slot = map_slot(expander->arena, &expander->guarded, &digest, sizeof digest);
        if (*slot && !((Branch *)*slot)->closed)
            return;
        *slot = expander->branch;
    }
    if (once)
        text_format(&expander->out,
                    "#ifndef SHOAL_ONCE_%" PRIx64 "\n#define SHOAL_ONCE_%" PRIx64 "\n", digest.low,
                    digest.low);
    expander->depth++;
    expand_file(expander, file, guarded);
    expander->depth--;
    if (once)
        text_add(&expander->out, "#endif\n");
}

static void expand_include(Expander *expander, const Source *file, Token directive) {
    Arena *arena = expander->arena;
    const char *open = directive_argument(directive).start;
    size_t size = *open == '"' || *open == '<' ? strcspn(open + 1, "\">\n") : 0;
    const char *name = size ? arena_copy(arena, open + 1, size) : NULL;
    Source included;
    if (!name) {
        text_add(&expander->out,
                 "#error \"an #include must name its file itself, not by a macro\"");
    } else if (expander->depth == MAX_INCLUDE_DEPTH) {
        text_add(&expander->out, "#error \"includes nest too deeply; give the file a guard\"");
    } else if (source_include(arena, expander->root, name, file->name, &included)) {
        expander->bytes_read += included.size + KIB(4);
        if (expander->bytes_read > 8 * SOURCE_LIMIT)
            arena_fail(arena, SHOAL_ERROR_LIMIT,
                       "%s includes too much; give its headers guards, or include fewer",
                       expander->root->name);
        expand_included(expander, &included);
    } else if (expander->language == SHOAL_LANGUAGE_CUDA) {
        // It may be one of the toolkit's. Angle brackets keep NVRTC out of the current folder,
        // where it could find a file that the cache knows nothing of.
        text_format(&expander->out, "#include <%s>", name);
    } else {
        text_format(&expander->out,
                    "#error \"cannot find '%s'; add its folder to the include folders\"",
                    plain_name(arena, name));
    }
}

static void expand_file(Expander *expander, const Source *file, bool guarded) {
    Text *out = &expander->out;
    const char *name = plain_name(expander->arena, file->name), *copied = file->text;
    const char *guard = guarded ? first_token(file->text).start : NULL;
    uint32_t line = 1;
    bool shifted = false;
    text_format(out, "#line 1 \"%s\"\n", name);
    for (Token token = first_token(copied); token.size; token = skip_token(token)) {
        if (!token.directive)
            continue;
        // A guard is no branch: where it fails, its contents came earlier.
        if (!guarded || (token.start != guard && skip_token(token).size))
            follow_branches(expander, token);
        bool include = token_starts_directive(token, "include"),
             replaced = include || is_pragma_once(token);
        // A #line in an arm that is not taken has no effect, so each later arm repeats it.
        if (!replaced &&
            !(shifted && (changes_branch(token) || token_starts_directive(token, "endif"))))
            continue;
        const char *end = directive_end(token);
        text_add_bytes(out, copied, (replaced ? token.start : end) - copied);
        if (include)
            expand_include(expander, file, token);
        for (; copied < end; copied++)
            line += *copied == '\n';
        text_format(out, "\n#line %u \"%s\"", line + 1, name);
        shifted = true;
    }
    text_add(out, copied);
    text_add(out, "\n\n"); // the first may follow a backslash
}

static void define_macro(Text *out, const char *macro) {
    size_t name_size = strcspn(macro, "=");
    Token name = first_token(macro);
    const char *line = arena_format(out->arena, "#define %.*s %s\n", (int)name_size, macro,
                                    macro[name_size] ? macro + name_size + 1 : "1");
    if (!name.word || name.start != macro || strchr(macro, '\r') ||
        directive_end(first_token(line)) != line + strlen(line) - 1)
        arena_fail(out->arena, SHOAL_ERROR_USAGE,
                   "the macro '%s' is not NAME or NAME=VALUE on one line", macro);
    text_add(out, line);
}

void native_split_options(Arena *arena, const char *options, Words *words) {
    while (*(options += strspn(options, " \t\r\n"))) {
        Text word = text_new(arena);
        for (bool quoted = false; *options && (quoted || !strchr(" \t\r\n", *options)); options++) {
            if (*options == '"')
                quoted = !quoted;
            else
                text_add_bytes(&word, options, 1);
        }
        PUSH(arena, *words, word.data);
    }
}

static void add_option_folders(Arena *arena, Source *source, const char *build_options) {
    Words words = {0}, folders = {0};
    for (uint32_t i = 0; i < source->include_folder_count; i++)
        PUSH(arena, folders, source->include_folders[i]);
    native_split_options(arena, build_options, &words);
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!strcmp(word, "-I") && i + 1 < words.count)
            PUSH(arena, folders, words.items[++i]);
        else if (!strncmp(word, "-I", 2))
            PUSH(arena, folders, word + 2);
        else if (!strncmp(word, "--include-path=", 15))
            PUSH(arena, folders, word + 15);
    }
    source->include_folders = folders.items;
    source->include_folder_count = folders.count;
}

Bytes native_expand(Arena *arena, Source *source, shoal_language language,
                    const char *build_options) {
    Expander expander = {arena, source, language, text_new(arena), NEW(arena, Branch)};
    add_option_folders(arena, source, build_options ? build_options : "");
    if (source->macro_count)
        text_add(&expander.out, "#line 1 \"macros\"\n");
    for (uint32_t i = 0; i < source->macro_count; i++)
        define_macro(&expander.out, source->macros[i]);
    expand_included(&expander, source);
    return (Bytes){expander.out.data, expander.out.size};
}
