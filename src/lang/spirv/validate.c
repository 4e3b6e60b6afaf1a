#include "lang/spirv/validate.h"

#include "spirv/cooperative.h"
#include "spirv/refusals.h"
#include "spirv/verify/verify.h"

#include <spirv-tools/libspirv.h>
#include <string.h>

// False when the validator could not start.
static bool validate(const uint32_t *words, size_t count, spv_result_t *result,
                     spv_diagnostic *diagnostic) {
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_validator_options options = spvValidatorOptionsCreate();
    if (context && options) {
        spvValidatorOptionsSetScalarBlockLayout(options, true);
        spv_const_binary_t binary = {words, count};
        // Names serve only the message, and take quadratic time when many are alike.
        spvValidatorOptionsSetFriendlyNames(options, false);
        *result = spvValidateWithOptions(context, options, &binary, NULL);
        spvValidatorOptionsSetFriendlyNames(options, true);
        if (*result != SPV_SUCCESS)
            *result = spvValidateWithOptions(context, options, &binary, diagnostic);
    }
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return context && options;
}

// OpSource names the language that a module came from, which means nothing to its code. A validator
// refuses any language that is younger than it is, such as Slang.
static void hide_source_language(uint32_t *words, size_t count) {
    enum { HEADER_WORDS = 5 };
    for (size_t at = HEADER_WORDS; at + 1 < count && words[at] >> SpvWordCountShift;
         at += words[at] >> SpvWordCountShift)
        if ((words[at] & SpvOpCodeMask) == SpvOpSource && words[at] >> SpvWordCountShift > 1)
            words[at + 1] = SpvSourceLanguageUnknown;
}

// Whether the module declares cooperative matrices, and SPIRV-Tools is from before they came.
static bool has_unknown_matrices(const uint32_t *words, size_t count) {
    enum { HEADER_WORDS = 5 };
    bool declared = false;
    for (size_t at = HEADER_WORDS; at + 1 < count && (words[at] & SpvOpCodeMask) == SpvOpCapability;
         at += 2)
        declared |= words[at + 1] == CAPABILITY_COOPERATIVE_MATRIX;
    static const char text[] = "OpCapability CooperativeMatrixKHR";
    spv_context context = declared ? spvContextCreate(SPV_ENV_VULKAN_1_3) : NULL;
    spv_binary binary = NULL;
    bool unknown = context && spvTextToBinary(context, text, strlen(text), &binary, NULL);
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return unknown;
}

void spirv_validate(Arena *arena, const char *name, Bytes words) {
    if (words.size % 4 || words.size < 20)
        arena_fail(arena, SHOAL_ERROR_COMPILE,
                   "%s is not valid SPIR-V: its %zu bytes are not a header and whole words; it may "
                   "have been cut short or saved as text",
                   name, words.size);

    spv_result_t result = SPV_SUCCESS;
    spv_diagnostic diagnostic = NULL;
    uint32_t *copy = spirv_host_words(arena, words);
    refuse_declared(arena, copy, words.size / 4);
    if (has_unknown_matrices(copy, words.size / 4)) {
        // Shoal's own verifier checks the types, the uses and the flow of control instead.
        Flaw flaw = verify_module(module_read(arena, words), 0);
        if (flaw.what)
            arena_fail(arena, SHOAL_ERROR_COMPILE, "%s is not valid SPIR-V: in one instruction, %s",
                       name, flaw.what);
        return;
    }
    hide_source_language(copy, words.size / 4);
    if (!validate(copy, words.size / 4, &result, &diagnostic))
        arena_unwind(arena, FAIL_NO_MEMORY());
    if (result != SPV_SUCCESS) {
        const char *reason = diagnostic ? diagnostic->error : "the validator gave no reason";
        int length = (int)strlen(reason);
        while (length && reason[length - 1] == '\n')
            length--;
        error_set("%s is not valid SPIR-V for Vulkan: %.*s", name, length, reason);
    }
    spvDiagnosticDestroy(diagnostic);
    arena_check(arena, result == SPV_SUCCESS ? SHOAL_OK : SHOAL_ERROR_COMPILE);
}
