#include "spirv/passes/pass.h"

#include <string.h>

// Adds "KEY=NAME," for each of the names, which have spaces between them.
static void add_settings(Text *text, const char *key, const char *names) {
    while (names && *names) {
        int size = (int)strcspn(names, " ");
        text_format(text, "%s=%.*s,", key, size, names);
        names += size + (names[size] == ' ');
    }
}

void check_debug_settings(const Module *module, const LoweringPass *passes) {
    if (!module->debug)
        return;
    Arena *arena = module->arena;
    Text skips = text_new(arena), prints = text_new(arena);
    for (const LoweringPass *pass = passes; pass->name; pass++) {
        add_settings(&prints, "print", pass->name);
        add_settings(&skips, "skip", pass->optional ? pass->name : NULL);
        add_settings(&skips, "skip", pass->parts);
    }
    const char *known = arena_format(arena, ",,verify,print,code,%s%s", prints.data, skips.data);
    for (const char *setting = module->debug; *setting;) {
        int size = (int)strcspn(setting, ",");
        if (!strstr(known, arena_format(arena, ",%.*s,", size, setting)))
            arena_fail(arena, SHOAL_ERROR_USAGE,
                       "SHOAL_DEBUG has '%.*s'; it takes verify, code, print, print=PASS, and %.*s",
                       size, setting, (int)skips.size - 1, skips.data);
        setting += size + (setting[size] == ',');
    }
}

void run_pass(Lowering *lowering, const LoweringPass *pass) {
    Module *module = lowering->module;
    if ((pass->when && !pass->when(lowering)) || is_skipped(module, pass->name))
        return;
    if (pass->run)
        pass->run(lowering);
    else
        pass->run_on_function(module, lowering->function);
}
