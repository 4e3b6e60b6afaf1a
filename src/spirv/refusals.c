#include "spirv/refusals.h"

#include "base/prefix.h"
#include "base/text.h"

#include <string.h>

#define BUFFER_REFERENCES "buffer references (physical addressing)"
#define SHARED_BLOCKS "shared blocks that overlap in workgroup memory"

void refuse_feature(Arena *arena, const char *what) {
    arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
               "the kernel uses %s, which Shoal cannot run; write it without", what);
}

const char *refused_extension(const char *name) {
    // Vendors' forms of an extension, and its forms in the two languages, share these words.
    static const struct {
        const char *words, *what;
    } refused[] = {
        {"_cooperative_matrix", "another kind of cooperative matrices"},
        {"_cooperative_vector", "cooperative vectors"},
        {"_float8", "8-bit floats (fp8)"},
        {"_float_e4m3", "8-bit floats (fp8)"},
        {"_float_e5m2", "8-bit floats (fp8)"},
        {"_float_e2m1", "4-bit floats (fp4)"},
        {"_microscaling_types", "4-bit or 6-bit floats (fp4, fp6)"},
        {"_long_vector", "vectors of more than four components"},
        {"_untyped_pointers", "untyped pointers"},
        {"_ray_query", "ray queries"},
        {"_shader_clock", "the device's clock"},
        {"_shared_memory_block", SHARED_BLOCKS},
        {"_buffer_reference", BUFFER_REFERENCES},
        {"_64bit_indexing", "64-bit indices"},
        {"_maximal_reconvergence", "a promise of maximal reconvergence"},
        {"_quad_control", "votes within a quad"},
        {"_replicated_composites", "replicated composites"},
        {"_descriptor_heap", "descriptor heaps"},
        {"_compute_shader_derivatives", "derivatives in a compute shader"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (strstr(name, refused[i].words) && !strstr(name, "_KHR_cooperative_matrix"))
            return refused[i].what;
    return NULL;
}

// Google's extensions only annotate, and two of AMD's only allow what is now standard.
bool is_for_one_vendor(const char *name) {
    static const char *const common[] = {"KHR_", "EXT_",    "ARB_",
                                         "OES_", "GOOGLE_", "AMD_gpu_shader_"};
    if (!starts_with(name, "SPV_") && !starts_with(name, "GL_"))
        return false;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (starts_with(strchr(name, '_') + 1, common[i]))
            return false;
    return true;
}

// `words` are those of an OpExtension after the first.
static char *extension_name(Arena *arena, const uint32_t *words, size_t count) {
    char *name = arena_alloc(arena, count + 1, 4);
    for (size_t i = 0; i < count * 4; i++)
        name[i] = (char)(words[i / 4] >> i % 4 * 8);
    return name;
}

static const char *refused_capability(uint32_t capability) {
    switch (capability) {
    case SpvCapabilityKernel:
        return "OpenCL's dialect of SPIR-V (give the OpenCL C source instead)";
    case SpvCapabilityAddresses:
    case SpvCapabilityPhysicalStorageBufferAddresses:
        return BUFFER_REFERENCES;
    case SpvCapabilityWorkgroupMemoryExplicitLayoutKHR:
    case SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR:
    case SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR:
        return SHARED_BLOCKS;
    case SpvCapabilityGroups:
        return "one vendor's extension (SPV_AMD_shader_ballot)";
    case SpvCapabilityAtomicFloat16AddEXT:
    case SpvCapabilityAtomicFloat16MinMaxEXT:
        return "atomic operations on f16";
    case SpvCapabilityComputeDerivativeGroupQuadsNV:
    case SpvCapabilityComputeDerivativeGroupLinearNV:
        return "derivatives in a compute shader";
    default:
        return NULL;
    }
}

Declared read_declared(Arena *arena, const uint32_t *words, size_t count) {
    enum { HEADER_WORDS = 5 };
    Declared declared = {0};
    for (size_t at = HEADER_WORDS, size; at < count; at += size) {
        uint32_t op = words[at] & SpvOpCodeMask;
        size = words[at] >> SpvWordCountShift;
        if (size < 2 || size > count - at || (op != SpvOpCapability && op != SpvOpExtension))
            break;
        if (op == SpvOpExtension)
            PUSH(arena, declared.extensions, extension_name(arena, words + at + 1, size - 1));
        else
            PUSH(arena, declared.capabilities, words[at + 1]);
    }
    return declared;
}

// It names every such extension, so that one rewrite of the kernel is enough.
void refuse_declared(Arena *arena, Declared declared) {
    enum { LONGEST_LIST = 400 };
    Text refused = text_new(arena);
    for (uint32_t i = 0; i < declared.extensions.count && refused.size < LONGEST_LIST; i++) {
        const char *name = declared.extensions.items[i], *what = refused_extension(name);
        if (what || is_for_one_vendor(name))
            text_format(&refused, "%s%s (%.100s)", refused.size ? " and " : "",
                        what ? what : "one vendor's extension", name);
    }
    if (refused.size)
        refuse_feature(arena, refused.data);
    for (uint32_t i = 0; i < declared.capabilities.count; i++)
        if (refused_capability(declared.capabilities.items[i]))
            refuse_feature(arena, refused_capability(declared.capabilities.items[i]));
}

// All else that is valid for Vulkan comes from an extension, which the module must declare.
void refuse_from_extension(const Module *module, const char *what) {
    Arena *arena = module->arena;
    Text names = text_new(arena);
    for (uint32_t i = 0; i < module->extensions.count; i++)
        text_format(&names, "%s%.100s", i ? " or " : "", module->extensions.items[i]);
    refuse_feature(arena,
                   arena_format(arena, "%s of %s", what,
                                names.size ? names.data : "a stage other than compute or vertex"));
}

void refuse_instruction(const Module *module, SpvOp op) {
    static const struct {
        SpvOp first, last;
        const char *what;
    } refused[] = {
        {SpvOpPtrEqual, SpvOpPtrDiff, "variable pointers (it compares or subtracts pointers)"},
        {SpvOpTypeForwardPointer, SpvOpTypeForwardPointer, BUFFER_REFERENCES},
        {SpvOpConvertPtrToU, SpvOpConvertUToPtr, BUFFER_REFERENCES},
        {SpvOpImageSparseSampleImplicitLod, SpvOpImageSparseTexelsResident, "sparse textures"},
        {SpvOpImageSparseRead, SpvOpImageSparseRead, "sparse textures"},
        {SpvOpSubgroupBallotKHR, SpvOpSubgroupReadInvocationKHR,
         "the vote and ballot functions that came before GL_KHR_shader_subgroup"},
        {SpvOpTerminateInvocation, SpvOpTerminateInvocation, "a fragment shader's discard"},
        {SpvOpDemoteToHelperInvocation, SpvOpIsHelperInvocationEXT, "a fragment shader's demote"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (op >= refused[i].first && op <= refused[i].last)
            refuse_feature(module->arena, refused[i].what);
    refuse_from_extension(module, "an instruction");
}
