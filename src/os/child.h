// Running a compiler in a child process, and loading what it makes.
#pragma once

#include "base/hash.h"
#include "os/os.h"

#include <stdatomic.h>

// The few variables that a tool needs, as "NAME=value", ending with NULL. PATH has the system's
// folders added and relative ones removed.
char **child_environment(Arena *arena);
// The path of a program, by the PATH of such an environment, or NULL. `identity` is extended by
// what would change if the program were replaced.
const char *program_find(Arena *arena, char *const *environment, const char *name,
                         Digest *identity);

typedef struct Tool {
    const char *const *arguments; // the first is its path; "-o FILE" is added
    char *const *environment;
    Bytes input;
    uint64_t limit; // nanoseconds
    const atomic_bool *cancelled;
} Tool;

// Gives the file that the tool writes, or fails with what it said. Whatever happens to the tool or
// to this process, it prints nothing and leaves no process or file behind.
Bytes tool_run(Arena *arena, const Tool *tool);

// A shared library, from memory. It fails if the system lets no new code run.
void *code_load(Arena *arena, Bytes library);
void code_unload(void *library);
