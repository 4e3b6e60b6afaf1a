// Feeds words to the reader, and those that are valid to the passes. test_module.c runs it on
// damaged kernels. For libFuzzer, configure with Clang and -DSHOAL_SANITIZE=address,fuzzer-no-link
// and build fuzz_spirv.
#include "spirv/fuzz.h"

#include "lang/spirv/validate.h"
#include "spirv/lower.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Attempt {
    Bytes words;
    Module *lowered;
} Attempt;

static void read_and_lower(Arena *arena, void *state) {
    static const Target target = {UINT64_MAX, 128, 1024, {1024, 1024, 64}, 49152, 32};
    static const Variant variant = {.dimensions = 2, .optimize = true, .large = true};
    static const ParamVariant params[MAX_PARAMS];
    Attempt *attempt = state;
    Module *module = module_read(arena, attempt->words);
    module_write(module);
    spirv_validate(arena, "the input", attempt->words);
    lower(arena, module, find_entry(module, NULL, true), &target, &variant, params);
    attempt->lowered = module;
}

static void write_again(Arena *arena, void *state) {
    module_read(arena, module_write(((Attempt *)state)->lowered));
}

bool survives_lowering(const void *data, size_t size) {
    Arena arena = {0};
    Attempt attempt = {{data, size}};
    if (!arena_try(&arena, read_and_lower, &attempt) && arena_try(&arena, write_again, &attempt)) {
        fprintf(stderr, "%s\n", shoal_error());
        abort();
    }
    arena_free(&arena);
    return attempt.lowered;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    survives_lowering(data, size);
    return 0;
}
