// Binds names to module-scope declarations, and sorts those by their dependencies.
#include "lang/wgsl/builtin.h"

#include <string.h>

// A declaration whose mentions are being followed.
typedef struct Visit {
    Decl *decl;
    uint32_t next;
} Visit;

static void declare_globals(Compiler *c) {
    for (uint32_t i = 0; i < c->globals.count; i++) {
        Decl *decl = c->globals.items[i];
        if (!decl->name)
            continue;
        if (decl->name->global)
            wgsl_fail(c, decl->at, "'%s' is already declared, on line %u", decl->name->text,
                      decl->name->global->at.line);
        decl->name->global = decl;
    }
}

_Noreturn static void fail_cycle(Compiler *c, const Expr *mention, const Decl *user) {
    const char *name = mention->name->text;
    const char *through =
        user == mention->decl ? "" : arena_format(c->arena, " through '%s'", user->name->text);
    if (mention->decl->kind == DECL_FUNCTION && user->kind == DECL_FUNCTION)
        wgsl_fail(c, mention->at, "'%s' calls itself%s, but WGSL has no recursion; use a loop",
                  name, through);
    wgsl_fail(c, mention->at, "'%s' depends on itself%s", name, through);
}

void wgsl_resolve(Compiler *c) {
    declare_globals(c);
    uint32_t open = ++c->stamp, done = ++c->stamp;
    LIST(Visit) path = {0};
    for (uint32_t i = 0; i < c->globals.count; i++) {
        if (c->globals.items[i]->stamp != done)
            PUSH(c->arena, path, (Visit){c->globals.items[i]});
        while (path.count) {
            Visit *visit = &path.items[path.count - 1];
            Decl *user = visit->decl;
            user->stamp = open;
            if (visit->next == user->mentions.count) {
                user->stamp = done;
                PUSH(c->arena, c->ordered, user);
                path.count--;
                continue;
            }
            Expr *mention = user->mentions.items[visit->next++];
            mention->decl = mention->name->global;
            if (mention->decl && mention->decl->stamp == open)
                fail_cycle(c, mention, user);
            if (mention->decl && mention->decl->stamp != done)
                PUSH(c->arena, path, (Visit){mention->decl});
        }
    }
}

DeclList wgsl_reachable(Compiler *c, Decl *root) {
    c->reached.count = 0;
    root->stamp = ++c->stamp;
    PUSH(c->arena, c->reached, root);
    for (uint32_t i = 0; i < c->reached.count; i++) {
        ExprList mentions = c->reached.items[i]->mentions;
        for (uint32_t j = 0; j < mentions.count; j++) {
            Decl *decl = mentions.items[j]->decl;
            if (decl && decl->stamp != c->stamp) {
                decl->stamp = c->stamp;
                PUSH(c->arena, c->reached, decl);
            }
        }
    }
    return c->reached;
}

typedef struct Suggestion {
    const char *wrong, *best;
    size_t distance;
} Suggestion;

// Keeps `word` if it is fewer edits away than the best so far.
static void consider(Suggestion *suggestion, const char *word) {
    enum { LONGEST = 48 };
    size_t size = strlen(word), row[LONGEST + 1];
    if (size > LONGEST || strlen(suggestion->wrong) > LONGEST)
        return;
    for (size_t j = 0; j <= size; j++)
        row[j] = j;
    for (const char *letter = suggestion->wrong; *letter; letter++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t replaced = diagonal + (*letter != word[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    if (row[size] && row[size] < suggestion->distance) {
        suggestion->best = word;
        suggestion->distance = row[size];
    }
}

static const char *suggest(const Compiler *c, const char *wrong) {
    static const char *const foreign[][2] = {
        {"float", "f32"},    {"double", "f64"},   {"half", "f16"},
        {"int", "i32"},      {"uint", "u32"},     {"lerp", "mix"},
        {"mat3", "mat3x3f"}, {"mat4", "mat4x4f"}, {"barrier", "workgroupBarrier"}};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strcmp(foreign[i][0], wrong) == 0)
            return foreign[i][1];
    Suggestion suggestion = {wrong, NULL, MIN(strlen(wrong) / 3, 2) + 1};
    for (uint32_t i = 0; i < c->locals.count; i++)
        consider(&suggestion, c->locals.items[i]->name->text);
    for (uint32_t i = 0; i < c->globals.count; i++)
        if (c->globals.items[i]->name)
            consider(&suggestion, c->globals.items[i]->name->text);
    for (const Builtin *builtin = wgsl_builtins; builtin->name; builtin++)
        consider(&suggestion, builtin->name);
    return suggestion.best;
}

void wgsl_fail_unknown(Compiler *c, const Expr *name, const char *expected) {
    const char *text = name->name->text, *better = suggest(c, text);
    if (better)
        wgsl_fail(c, name->at, "there is no %s named '%s'; did you mean '%s'?", expected, text,
                  better);
    wgsl_fail(c, name->at, "there is no %s named '%s' in scope", expected, text);
}
