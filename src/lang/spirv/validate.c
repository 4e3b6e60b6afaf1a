#include "lang/spirv/validate.h"

#include "base/prefix.h"
#include "spirv/cooperative.h"
#include "spirv/refusals.h"
#include "spirv/verify/verify.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>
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

static bool imports_debug_info(const uint32_t *inst, size_t size) {
    static const char name[] = "NonSemantic.Shader.DebugInfo";
    return (*inst & SpvOpCodeMask) == SpvOpExtInstImport && size * 4 >= 8 + sizeof name &&
           !memcmp(inst + 2, name, strlen(name));
}

// A validator refuses a source language that is younger than it is, such as Slang, and an old one
// has rules for debugging information that have since been dropped. Shoal reads neither, so this
// takes them out. It gives the words that are left.
static size_t hide_origin(uint32_t *words, size_t count) {
    enum { HEADER_WORDS = 5 };
    size_t kept = HEADER_WORDS, at = HEADER_WORDS;
    uint32_t debug_info = 0;
    for (size_t size; at < count && (size = words[at] >> SpvWordCountShift) && size <= count - at;
         at += size) {
        uint32_t *inst = words + at, op = *inst & SpvOpCodeMask;
        if (op == SpvOpSource && size > 1)
            inst[1] = SpvSourceLanguageUnknown;
        if (imports_debug_info(inst, size))
            debug_info = inst[1];
        bool extended = op == SpvOpExtInst || op == OP_EXT_INST_WITH_FORWARD_REFS;
        // A name may be that of such an instruction.
        if (debug_info && (op == SpvOpName || (extended && size > 3 && inst[3] == debug_info)))
            continue;
        memmove(words + kept, inst, size * sizeof *words);
        kept += size;
    }
    memmove(words + kept, words + at, (count - at) * sizeof *words);
    return kept + count - at;
}

// The validator knows such a thing only by its number, so the message names the extensions instead.
static bool explain_unknown(const char *name, const char *reason, Declared declared) {
    bool unknown = starts_with(reason, "Invalid opcode") ||
                   (starts_with(reason, "Invalid ") && strstr(reason, " operand: "));
    if (!unknown || !declared.extensions.count)
        return false;
    char names[400] = "";
    for (uint32_t i = 0; i < declared.extensions.count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? " or " : "",
                 declared.extensions.items[i]);
    error_set("%s is damaged, or uses a part of %s that is newer than the SPIRV-Tools %s that this "
              "Shoal was built with; build it with a newer one",
              name, names, spvSoftwareVersionString());
    return true;
}

// Whether the module declares cooperative matrices, and SPIRV-Tools is from before they came.
static bool has_unknown_matrices(Declared module) {
    bool declared = false;
    for (uint32_t i = 0; i < module.capabilities.count; i++)
        declared |= module.capabilities.items[i] == CAPABILITY_COOPERATIVE_MATRIX;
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
    Declared declared = read_declared(arena, copy, words.size / 4);
    refuse_declared(arena, declared);
    if (has_unknown_matrices(declared)) {
        // Shoal's own verifier checks the types, the uses and the flow of control instead.
        Flaw flaw = verify_module(module_read(arena, words), 0);
        if (flaw.what)
            arena_fail(arena, SHOAL_ERROR_COMPILE, "%s is not valid SPIR-V: in one instruction, %s",
                       name, flaw.what);
        return;
    }
    if (!validate(copy, hide_origin(copy, words.size / 4), &result, &diagnostic))
        arena_unwind(arena, FAIL_NO_MEMORY());
    if (result != SPV_SUCCESS) {
        const char *reason = diagnostic ? diagnostic->error : "the validator gave no reason";
        int length = (int)strlen(reason);
        while (length && reason[length - 1] == '\n')
            length--;
        if (!explain_unknown(name, reason, declared))
            error_set("%s is not valid SPIR-V for Vulkan: %.*s", name, length, reason);
    }
    spvDiagnosticDestroy(diagnostic);
    arena_check(arena, result == SPV_SUCCESS ? SHOAL_OK : SHOAL_ERROR_COMPILE);
}
