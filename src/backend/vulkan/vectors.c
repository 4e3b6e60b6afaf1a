// NVIDIA's Vulkan driver can pick the wrong component of a vector in a thread's own memory, when
// the index is not a constant. This pass moves the whole vector, and chooses by comparisons:
//
//     x = v[i][k];    =>    whole = v[i];  x = k == 1 ? whole.y : whole.x;
#include "backend/vulkan/vectors.h"

#include "spirv/analysis/values.h"
#include "spirv/passes/edit.h"

static bool picks_own_component(const Inst *access) {
    if ((access->op != SpvOpLoad && access->op != SpvOpStore) || !access_depth(access))
        return false;
    uint32_t last = access_depth(access) - 1;
    return (is_access_to(access, SpvStorageClassFunction) ||
            is_access_to(access, SpvStorageClassPrivate)) &&
           access_container(access, last)->op == SpvOpTypeVector &&
           access_index(access, last)->op != SpvOpConstant;
}

static Inst *whole_vector(Builder *builder, const Inst *access) {
    InstList indices = {0};
    for (uint32_t i = 0; i + 1 < access_depth(access); i++)
        PUSH(builder->module->arena, indices, access_index(access, i));
    Inst *variable = access_variable(access);
    return indices.count ? build_access(builder, variable, indices.items, indices.count) : variable;
}

void vulkan_select_components(Module *module) {
    EACH_IN_FUNCTION (access, module->entries.items[0]->function) {
        if (!picks_own_component(access))
            continue;
        Builder builder = builder_before(module, access);
        Inst *index = access_index(access, access_depth(access) - 1);
        Inst *pointer = whole_vector(&builder, access), *vector = build_load(&builder, pointer);
        uint32_t count = type_components(vector->type);
        Inst *parts[4], *picked = NULL;
        for (uint32_t i = 0; i < count; i++) {
            Inst *part = build_extract(&builder, vector, i);
            Inst *chosen = build_with(&builder, SpvOpIEqual, index, i);
            if (access->op == SpvOpStore)
                parts[i] = build_select(&builder, chosen, operand(access, 1), part);
            else
                picked = picked ? build_select(&builder, chosen, part, picked) : part;
        }
        if (access->op == SpvOpStore)
            build_store(&builder, pointer,
                        build(&builder, SpvOpCompositeConstruct, vector->type, parts, count));
        else
            inst_replace_uses(access, picked);
        remove_access(access);
    }
}
