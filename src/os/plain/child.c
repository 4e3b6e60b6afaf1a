// On Windows and in a browser no compiler is found, so the CPU device interprets every kernel.
#include "os/child.h"

char **child_environment(Arena *arena) {
    return NEW(arena, char *);
}

const char *program_find(Arena *arena, char *const *environment, const char *name,
                         Digest *identity) {
    (void)arena, (void)environment, (void)name, (void)identity;
    return NULL;
}

Bytes tool_run(Arena *arena, const Tool *tool) {
    arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "Shoal cannot run %s on this system",
               tool->arguments[0]);
}

void *code_load(Arena *arena, Bytes library) {
    (void)library;
    arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "Shoal loads no compiled kernels on this system");
}

void code_unload(void *library) {
    (void)library;
}
