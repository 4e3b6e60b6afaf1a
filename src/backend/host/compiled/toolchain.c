#include "backend/host/compiled/toolchain.h"

#include "os/machine.h"

#include <stdlib.h>

// No kernel that the emitter writes takes a tenth of this.
static const uint64_t TIME_LIMIT = 120000000000;

static const char *const options[] = {
    "-x", "c", "-", "-std=gnu11", "-O2", "-pipe", "-shared", "-fPIC", "-nostartfiles", "-s",
    // Results must be the interpreter's, to the bit.
    "-ffp-contract=off", "-fno-strict-aliasing",
    // These only let the compiler use instructions for sqrt and the like.
    "-fno-math-errno", "-fno-trapping-math", "-fno-stack-protector",
    "-fno-asynchronous-unwind-tables", "-Wno-psabi", "-Wno-parentheses",
    "-Wno-unknown-warning-option", "-Werror=implicit-function-declaration", "-lm"};

// Naming a level, and not -march=native, keeps code right for every machine that shares a cache.
static const char *const *options_for(uint32_t lanes) {
#ifdef __x86_64__
    static const char *const levels[][3] = {{"-march=x86-64"},
                                            {"-march=haswell"},
                                            {"-march=skylake-avx512", "-mprefer-vector-width=512"}};
    return levels[lanes / 8];
#else
    (void)lanes;
    static const char *const none[] = {NULL};
    return none;
#endif
}

void toolchain_init(Arena *arena, Toolchain *toolchain) {
    const char *wanted = getenv("SHOAL_CC"), *lanes = getenv("SHOAL_HOST_LANES");
    *toolchain = (Toolchain){child_environment(arena), wanted ? arena_string(arena, wanted) : NULL};
    toolchain->lanes = machine_vector_size() / sizeof(uint32_t);
    while (lanes && toolchain->lanes > MAX(strtoul(lanes, NULL, 10), 4))
        toolchain->lanes /= 2;
}

void toolchain_find(Arena *arena, Toolchain *toolchain) {
    const char *const usual[] = {"gcc", "clang", "cc", NULL};
    const char *const chosen[] = {toolchain->wanted, NULL};
    Digest identity = digest_add((Digest){0}, &toolchain->lanes, sizeof toolchain->lanes);
    for (const char *const *name = toolchain->wanted ? chosen : usual; *name && !toolchain->path;
         name++)
        toolchain->path = program_find(arena, toolchain->environment, *name, &identity);
    toolchain->identity = identity;
}

Bytes toolchain_compile(Arena *arena, const Toolchain *toolchain, Bytes source, uint32_t most_frame,
                        const atomic_bool *cancelled) {
    LIST(const char *) arguments = {0};
    PUSH(arena, arguments, toolchain->path);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        PUSH(arena, arguments, options[i]);
    PUSH(arena, arguments, arena_format(arena, "-Wframe-larger-than=%u", most_frame));
    PUSH(arena, arguments, arena_format(arena, "-Werror=frame-larger-than=%u", most_frame));
    for (const char *const *option = options_for(toolchain->lanes); *option; option++)
        PUSH(arena, arguments, *option);
    PUSH(arena, arguments, NULL);
    return tool_run(
        arena, &(Tool){arguments.items, toolchain->environment, source, TIME_LIMIT, cancelled});
}
