#include "spirv/passes/pass.h"

#include "spirv/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Adds "KEY=NAME," for each of the names, which have spaces between them.
static void add_settings(Text *text, const char *key, const char *names) {
    while (names && *names) {
        int size = (int)strcspn(names, " ");
        text_format(text, "%s=%.*s,", key, size, names);
        names += size + (names[size] == ' ');
    }
}

void check_debug_settings(Arena *arena, const char *settings, const LoweringPass *passes) {
    if (!settings)
        return;
    Text skips = text_new(arena), prints = text_new(arena);
    for (const LoweringPass *pass = passes; pass->name; pass++) {
        add_settings(&prints, "print", pass->name);
        add_settings(&skips, "skip", pass->optional ? pass->name : NULL);
        add_settings(&skips, "skip", pass->parts);
    }
    add_settings(&skips, "skip", "avx512 avx2"); // in the CPU device's interpreter
    const char *known = arena_format(
        arena, ",,verify,print,code,watchdog,tuning,tune_at_once,scan_backwards,print=input,%s%s",
        prints.data, skips.data);
    for (const char *setting = settings; *setting;) {
        int size = (int)strcspn(setting, ",");
        bool names_folder =
            !strncmp(setting, "save=", strlen("save=")) && size > (int)strlen("save=");
        if (!names_folder && !is_choice_setting(setting, size) &&
            !strstr(known, arena_format(arena, ",%.*s,", size, setting)))
            arena_fail(arena, SHOAL_ERROR_USAGE,
                       "SHOAL_DEBUG has '%.*s'; it takes verify, code, watchdog, tuning, "
                       "tune_at_once, scan_backwards, save=FOLDER, print, "
                       "print=PASS, CHOICE=NUMBER, and %.*s",
                       size, setting, (int)skips.size - 1, skips.data);
        setting += size + (setting[size] == ',');
    }
}

const char *lowering_text(Arena *arena, const Lowering *lowering, const Inst *marked) {
    const Lowered *lowered = lowering->lowered;
    const uint32_t *size = lowered->local_size;
    Text text = text_new(arena);
    if (volume(size))
        text_format(&text, "// the kernel sees workgroups of %u x %u x %u\n", size[0], size[1],
                    size[2]);
    if (lowered->workgroup_memory)
        text_format(&text, "// workgroup memory: %" PRIu64 " bytes\n", lowered->workgroup_memory);
    if (lowered->has_loops)
        text_add(&text, "// the kernel has loops\n");
    for (const char *note = lowering->notes.data; *note; note = strchr(note, '\n') + 1)
        text_format(&text, "// %.*s\n", (int)strcspn(note, "\n"), note);
    print_module(&text, lowering->module, marked);
    return text.data;
}

// The message shows the lines that lead up to the flaw.
static void verify(Lowering *lowering, const char *stage) {
    enum { LINES_SHOWN = 12 };
    Arena *arena = lowering->module->arena;
    Flaw flaw = verify_module(lowering->module, lowering->promises);
    if (!flaw.what)
        return;
    const char *text = lowering_text(arena, lowering, flaw.where);
    const char *end = strstr(text, PRINTED_MARK);
    const char *start = end = end ? end + strlen(PRINTED_MARK) : text;
    for (int lines = 0; start > text && (lines += start[-1] == '\n') < LINES_SHOWN;)
        start--;
    arena_fail(arena, SHOAL_ERROR_COMPILE,
               "Shoal's verifier rejects the module after '%s': %s. SHOAL_DEBUG=print shows all "
               "of it\n%.*s",
               stage, flaw.what, (int)(end - start), start);
}

// One call writes each stage, so that threads which compile at once do not mix their lines.
static void print_stage(Lowering *lowering, const char *stage, bool even_if_unchanged) {
    const char *text = lowering_text(lowering->module->arena, lowering, NULL);
    bool unchanged = lowering->printed && !strcmp(text, lowering->printed) && !even_if_unchanged;
    fprintf(stderr, "==== %s: %s%s\n%s", lowering->entry->name, stage,
            unchanged ? " changed nothing" : "", unchanged ? "" : text);
    lowering->printed = text;
}

void inspect(Lowering *lowering, const char *stage) {
    const char *settings = lowering->module->debug;
    bool named = debug_has(settings, "print", stage);
    if (named || debug_has(settings, "print", NULL))
        print_stage(lowering, stage, named);
    if (debug_has(settings, "verify", NULL))
        verify(lowering, stage);
}

void run_pass(Lowering *lowering, const LoweringPass *pass) {
    Module *module = lowering->module;
    if (is_skipped(module, pass->name))
        return;
    lowering->promises |= pass->promises;
    if (pass->when && !pass->when(lowering))
        return;
    if (pass->run)
        pass->run(lowering);
    else
        pass->run_on_function(module, lowering->function);
    inspect(lowering, pass->name);
}
