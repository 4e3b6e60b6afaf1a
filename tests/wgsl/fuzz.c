// libFuzzer's entry. Any text gets either a message, or SPIR-V that is valid.
#include "wgsl/program.h"
#include "wgsl/support.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require_valid(Arena *arena, Compiled compiled) {
    if (compiled.status || !compiled.module->entries.count)
        return;
    const char *problem = spirv_problem(arena, compiled.words);
    // Overrides that size the workgroups of several entry points need Vulkan 1.3.
    if (problem && !strstr(problem, "LocalSizeId")) {
        fprintf(stderr, "%s\n", problem);
        abort();
    }
}

static void try_text(Arena *arena, void *state) {
    Bytes text = *(const Bytes *)state;
    const char *string = arena_copy(arena, text.data, text.size);
    if (strstr(string, "expect(")) {
        Text whole = complete_program(arena, string, text.size % 2);
        text = (Bytes){whole.data, whole.size};
    }
    Compiled compiled = compile_wgsl(arena, "fuzz", text, NULL);
    require_valid(arena, compiled);
    if (!compiled.status && compiled.module->entries.count && strstr(string, "override")) {
        WgslPipeline pipeline = {compiled.module->entries.items[0]->name};
        require_valid(arena, compile_wgsl(arena, "fuzz", text, &pipeline));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    arena_try(&arena, try_text, &(Bytes){data, size});
    arena_free(&arena);
    return 0;
}

// Bytes at random seldom parse, so most mutations put one run of words in the place of another.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static size_t word_end(const uint8_t *data, size_t size, size_t at) {
    size_t start = at;
    while (at < size && (isalnum(data[at]) || data[at] == '_'))
        at++;
    return MIN(at + (at == start), size);
}

// A word, or the rest of a line.
static Bytes pick_run(const uint8_t *data, size_t size, bool line, unsigned *seed) {
    size_t start = rand_r(seed) % size;
    const uint8_t *found = line ? memchr(data + start, '\n', size - start) : NULL;
    start = found ? (size_t)(found - data) : word_end(data, size, start);
    while (!line && start < size && word_end(data, size, start) == start + 1 && data[start] < '0')
        start++;
    found = found ? memchr(found + 1, '\n', size - start - 1) : NULL;
    return (Bytes){data + start,
                   (found ? (size_t)(found - data) : word_end(data, size, start)) - start};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    uint8_t copy[256];
    if (!size || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);
    bool line = rand_r(&seed) % 3 == 0;
    Bytes from = pick_run(data, size, line, &seed), to = pick_run(data, size, line, &seed);
    if (from.size > sizeof copy || size - to.size + from.size > most)
        return size;
    size_t at = (const uint8_t *)to.data - data;
    memcpy(copy, from.data, from.size);
    memmove(data + at + from.size, data + at + to.size, size - at - to.size);
    memcpy(data + at, copy, from.size);
    return size - to.size + from.size;
}
