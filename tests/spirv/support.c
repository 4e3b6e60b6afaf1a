#include "spirv/support.h"

#include "lang/glsl/glsl.h"
#include "lang/spirv/validate.h"

// The header defines this, and the library includes it already.
#define kDefaultMaxIdBound unused_id_bound
#include <spirv-tools/libspirv.h>
#include <string.h>

const Target gpu_target = {UINT64_MAX, 128, 1024, {1024, 1024, 64}, 49152, 32};
const Target cpu_target = {UINT64_MAX, 128, 1024, {1024, 1024, 1024}, 32768, 8, 8, true};

Bytes assemble_words(Arena *arena, const char *text) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_5);
    spv_binary binary = NULL;
    assert_int_equal(spvTextToBinary(context, text, strlen(text), &binary, NULL), SPV_SUCCESS);
    size_t size = binary->wordCount * sizeof *binary->code;
    Bytes words = {arena_copy(arena, binary->code, size), size};
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return words;
}

Module *compile_text(Arena *arena, const char *text) {
    if (!strncmp(text, "Op", 2))
        return module_read(arena, assemble_words(arena, text));
    Source source = {"test.comp"};
    source_set_text(arena, &source, (Bytes){text, strlen(text)});
    return module_read(arena, module_write(glsl_compile(arena, &source, false)));
}

Bytes valid_words(Module *module) {
    Bytes words = module_write(module);
    spirv_validate(module->arena, "the module", words);
    return words;
}

void run_in_arena(void (*work)(Arena *arena, void *state), void *state, shoal_status wanted,
                  const char *words) {
    Arena arena = {0};
    shoal_status status = arena_try(&arena, work, state);
    arena_free(&arena);
    assert_fails(status, wanted, words);
}
