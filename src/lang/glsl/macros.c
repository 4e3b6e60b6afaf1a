#include "lang/glsl/macros.h"

#include "lang/glsl/report.h"

#include <string.h>

// A long token weighs as several, since pasting can double its length at each step.
enum { MAX_WORK = 3 * MAX_TOKENS, BYTES_FOR_A_TOKEN = 16, MAX_CALL_DEPTH = 1000 };

typedef struct Macro {
    bool exists, takes_arguments;
    bool active; // its expansion is being read
    GlslTokens parameters;
    const GlslToken *body;
    uint32_t length;
} Macro;

// Tokens that are yet to be read: the input, or what a macro gave.
typedef struct Frame {
    const GlslToken *next;
    uint32_t left;
    Macro *macro;
    GlslToken call; // the tokens of a macro with no arguments are not copied, and get its place
} Frame;

typedef LIST(Frame) Frames;

typedef struct Argument {
    GlslTokens written, expanded;
    bool is_expanded;
} Argument;

static bool same_text(GlslToken a, GlslToken b) {
    return a.size == b.size && !memcmp(a.start, b.start, a.size);
}

static GlslToken placed_at(GlslToken token, GlslToken place) {
    token.file = place.file;
    token.line = place.line;
    return token;
}

static GlslToken made_token(const char *text, GlslToken place) {
    return placed_at((GlslToken){text, (uint32_t)strlen(text)}, place);
}

static void count_work(Macros *macros, GlslToken token) {
    macros->work += 1 + token.size / BYTES_FOR_A_TOKEN;
    if (macros->work > MAX_WORK)
        arena_fail(macros->arena, SHOAL_ERROR_LIMIT,
                   "the macros of %s expand to more than %d tokens; use loops or functions instead",
                   macros->files->items[KERNEL_FILE].source.name, MAX_WORK);
}

static Macro *find_macro(Macros *macros, GlslToken name) {
    Arena *arena = macros->arena;
    Macro *macro = name.word ? map_get(&macros->defined, name.start, name.size) : NULL;
    if (!macro && name.word && (!strncmp(name.start, "GL_", 3) || spells(name, "VULKAN"))) {
        const char *value =
            macros->predefined(macros->state, arena_copy(arena, name.start, name.size));
        GlslTokens body = glsl_tokens(arena, value ? value : "", PRELUDE_FILE);
        macro = NEW(arena, Macro);
        *macro = (Macro){.exists = value, .body = body.items, .length = body.count};
        *map_slot(arena, &macros->defined, name.start, name.size) = macro;
    }
    return macro && macro->exists ? macro : NULL;
}

bool is_macro(Macros *macros, GlslToken name) {
    return find_macro(macros, name) || spells(name, "__LINE__") || spells(name, "__FILE__");
}

static bool same_tokens(const GlslToken *a, const GlslToken *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!same_text(a[i], b[i]))
            return false;
    return true;
}

static bool same_macro(const Macro *a, const Macro *b) {
    return a->takes_arguments == b->takes_arguments && a->length == b->length &&
           a->parameters.count == b->parameters.count && same_tokens(a->body, b->body, a->length) &&
           same_tokens(a->parameters.items, b->parameters.items, a->parameters.count);
}

// Gives the position of the body.
static uint32_t read_parameters(Macros *macros, Macro *macro, const GlslToken *tokens,
                                uint32_t count) {
    uint32_t at = 2;
    for (bool more = at < count && tokens[at].word; more;) {
        PUSH(macros->arena, macro->parameters, tokens[at++]);
        more = at + 1 < count && spells(tokens[at], ",") && tokens[at + 1].word;
        at += more;
    }
    if (at == count || !spells(tokens[at], ")"))
        fail_at_token(macros->arena, macros->files, tokens[0],
                      "needs parameters that are names, with commas between and ')' after them");
    return at + 1;
}

void define_macro(Macros *macros, const GlslToken *tokens, uint32_t count) {
    GlslToken name = tokens[0];
    Macro *macro = NEW(macros->arena, Macro);
    macro->exists = true;
    macro->takes_arguments =
        count > 1 && spells(tokens[1], "(") && tokens[1].start == name.start + name.size;
    uint32_t first = macro->takes_arguments ? read_parameters(macros, macro, tokens, count) : 1;
    macro->body = tokens + first;
    macro->length = count - first;
    if (macro->length && (spells(macro->body[0], "##") || spells(tokens[count - 1], "##")))
        fail_at_token(macros->arena, macros->files, name, "needs a token on each side of ##");
    const Macro *earlier = find_macro(macros, name);
    if (earlier && !same_macro(earlier, macro))
        fail_at_token(macros->arena, macros->files, name,
                      "is already a macro, with another meaning; #undef it first");
    *map_slot(macros->arena, &macros->defined, name.start, name.size) = macro;
}

void undefine_macro(Macros *macros, GlslToken name) {
    Macro *macro = find_macro(macros, name);
    if (macro)
        macro->exists = false;
}

// The frame that has the next token, or NULL at the end. A macro may expand again once it is left.
static Frame *top_frame(Frames *frames) {
    for (; frames->count; frames->count--) {
        Frame *frame = &frames->items[frames->count - 1];
        if (frame->left)
            return frame;
        if (frame->macro)
            frame->macro->active = false;
    }
    return NULL;
}

static bool next_is(Frames *frames, const char *text) {
    const Frame *frame = top_frame(frames);
    return frame && spells(*frame->next, text);
}

// False at the end.
static bool take_token(Macros *macros, Frames *frames, GlslToken *token) {
    Frame *frame = top_frame(frames);
    if (!frame)
        return false;
    frame->left--;
    *token = *frame->next++;
    if (frame->call.size)
        *token = placed_at(*token, frame->call);
    if (frame->macro || macros->depth)
        count_work(macros, *token);
    const Macro *macro = find_macro(macros, *token);
    token->exempt |= macro && macro->active;
    return true;
}

static Argument *read_arguments(Macros *macros, Frames *frames, const Macro *macro,
                                GlslToken call) {
    uint32_t wanted = macro->parameters.count, given = 0;
    Argument *arguments = NEW_ARRAY(macros->arena, Argument, wanted + 1);
    GlslToken token;
    take_token(macros, frames, &token);
    for (uint32_t depth = 1;;) {
        if (!take_token(macros, frames, &token))
            fail_at_token(macros->arena, macros->files, call, "has no ')' to end its arguments");
        depth += (uint32_t)spells(token, "(") - spells(token, ")");
        if (!depth)
            break;
        if (depth == 1 && spells(token, ","))
            given++;
        else
            PUSH(macros->arena, arguments[MIN(given, wanted)].written, token);
    }
    given += wanted || given || arguments[0].written.count;
    if (given != wanted)
        fail_at_token(
            macros->arena, macros->files, call,
            arena_format(macros->arena, "takes %u arguments, and is given %u", wanted, given));
    return arguments;
}

// The argument that the token at that position of the body stands for, or NULL.
static Argument *argument_at(const Macro *macro, Argument *arguments, uint32_t at) {
    for (uint32_t i = 0; at < macro->length && i < macro->parameters.count; i++)
        if (same_text(macro->body[at], macro->parameters.items[i]))
            return &arguments[i];
    return NULL;
}

static GlslTokens expanded(Macros *macros, Argument *argument, GlslToken call, bool condition) {
    if (!argument->is_expanded) {
        if (++macros->depth > MAX_CALL_DEPTH)
            fail_at_token(macros->arena, macros->files, call, "is nested too deeply; split it up");
        expand_macros(macros, argument->written.items, argument->written.count, condition,
                      &argument->expanded);
        macros->depth--;
        argument->is_expanded = true;
    }
    return argument->expanded;
}

static GlslToken quoted(Arena *arena, GlslTokens tokens, GlslToken call) {
    Text text = text_new(arena);
    text_add(&text, "\"");
    for (const char *at = join_tokens(arena, tokens.items, tokens.count); *at; at++)
        text_format(&text, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    text_add(&text, "\"");
    return made_token(text.data, call);
}

static void paste(Arena *arena, GlslToken *left, GlslToken right) {
    left->start =
        arena_format(arena, "%.*s%.*s", (int)left->size, left->start, (int)right.size, right.start);
    left->size += right.size;
    left->exempt = false;
}

// The body, with arguments in place of parameters, and # and ## carried out.
static GlslTokens substitute(Macros *macros, const Macro *macro, Argument *arguments,
                             GlslToken call, bool condition) {
    Arena *arena = macros->arena;
    GlslTokens out = {0};
    uint32_t run = 0; // where the tokens that are being pasted together start, in `out`
    for (uint32_t at = 0; at < macro->length; at++) {
        bool joins = spells(macro->body[at], "##");
        at += joins;
        GlslToken own = placed_at(macro->body[at], call);
        GlslTokens part = {&own, 1};
        Argument *argument = argument_at(macro, arguments, at);
        if (spells(own, "#") && argument_at(macro, arguments, at + 1))
            own = quoted(arena, argument_at(macro, arguments, ++at)->written, call);
        else if (argument &&
                 (joins || (at + 1 < macro->length && spells(macro->body[at + 1], "##"))))
            part = argument->written;
        else if (argument)
            part = expanded(macros, argument, call, condition);
        run = joins ? run : out.count;
        for (uint32_t i = 0; i < part.count; i++) {
            if (!i && out.count > run)
                paste(arena, &out.items[out.count - 1], part.items[i]);
            else
                PUSH(arena, out, part.items[i]);
            count_work(macros, out.items[out.count - 1]);
        }
    }
    return out;
}

static bool has_paste(const Macro *macro) {
    for (uint32_t i = 0; i < macro->length; i++)
        if (spells(macro->body[i], "##"))
            return true;
    return false;
}

static void call_macro(Macros *macros, Frames *frames, Macro *macro, GlslToken call,
                       bool condition) {
    Frame frame = {macro->body, macro->length, macro, call};
    if (macro->takes_arguments || has_paste(macro)) {
        Argument *arguments =
            macro->takes_arguments ? read_arguments(macros, frames, macro, call) : NULL;
        GlslTokens tokens = substitute(macros, macro, arguments, call, condition);
        frame = (Frame){tokens.items, tokens.count, macro};
    }
    macro->active = true;
    PUSH(macros->arena, *frames, frame);
}

static GlslToken test_defined(Macros *macros, Frames *frames, GlslToken keyword) {
    GlslToken name = {0}, bracket;
    bool bracketed = next_is(frames, "(") && take_token(macros, frames, &bracket);
    take_token(macros, frames, &name);
    if (!name.word ||
        (bracketed && !(next_is(frames, ")") && take_token(macros, frames, &bracket))))
        fail_at_token(macros->arena, macros->files, keyword, "needs the name of one macro");
    return made_token(is_macro(macros, name) ? "1" : "0", keyword);
}

// Errors are found in a text with a token on each line, so this goes back to the file's own lines.
static GlslToken line_number(const Macros *macros, GlslToken token) {
    const GlslFile *file = &macros->files->items[token.file];
    uint32_t line = token.line, column;
    if (file->rewritten.spread)
        source_locate(&file->source, offset_of_line(file, line), &line, &column);
    return made_token(arena_format(macros->arena, "%u", line), token);
}

void expand_macros(Macros *macros, const GlslToken *tokens, uint32_t count, bool condition,
                   GlslTokens *out) {
    Frames frames = {0};
    PUSH(macros->arena, frames, (Frame){tokens, count});
    for (GlslToken token; take_token(macros, &frames, &token);) {
        Macro *macro = token.exempt ? NULL : find_macro(macros, token);
        if (macro && (!macro->takes_arguments || next_is(&frames, "("))) {
            call_macro(macros, &frames, macro, token, condition);
            continue;
        }
        if (condition && spells(token, "defined"))
            token = test_defined(macros, &frames, token);
        else if (spells(token, "__LINE__"))
            token = line_number(macros, token);
        else if (spells(token, "__FILE__"))
            token = made_token("0", token);
        if (out->count == MAX_TOKENS)
            arena_fail(macros->arena, SHOAL_ERROR_LIMIT,
                       "%s has more than %d tokens once its macros are expanded; use loops, and "
                       "pass large tables in buffers",
                       macros->files->items[KERNEL_FILE].source.name, MAX_TOKENS);
        PUSH(macros->arena, *out, token);
    }
}
