// Subgroups, which Vulkan and OpenGL describe alike.
#pragma once

#include "spirv/cooperative.h"

// The SHOAL_FEATURE_ flags of a device. Its mask has a bit for each of SPIR-V's subgroup
// capabilities, in their order.
static inline uint64_t subgroup_features(uint32_t operations) {
    static const struct {
        uint32_t operations;
        uint64_t feature;
    } groups[] = {
        {0x0f, SHOAL_FEATURE_SUBGROUPS}, // basic, vote, arithmetic and ballot
        {0x31, SHOAL_FEATURE_SUBGROUP_SHUFFLE},
        {0x41, SHOAL_FEATURE_SUBGROUP_CLUSTERS},
        {0x81, SHOAL_FEATURE_SUBGROUP_QUADS},
    };
    uint64_t features = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if ((operations & groups[i].operations) == groups[i].operations)
            features |= groups[i].feature;
    }
    return features;
}

// The specification numbers them in one run.
static inline bool is_subgroup_capability(uint32_t capability) {
    return capability >= SpvCapabilityGroupNonUniform &&
           capability <= SpvCapabilityGroupNonUniformQuad;
}

// Of what module_write gave. Capabilities come straight after the header, two words each.
static inline bool spirv_uses_subgroups(Bytes code) {
    const uint32_t *words = code.data;
    for (size_t i = 5; (words[i] & SpvOpCodeMask) == SpvOpCapability; i += 2) {
        if (is_subgroup_capability(words[i + 1]) || words[i + 1] == CAPABILITY_COOPERATIVE_MATRIX)
            return true;
    }
    return false;
}
