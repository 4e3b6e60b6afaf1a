// NVIDIA's shader compilers pick the wrong component of a vector in a local array of one element,
// if neither index is a constant. The first has been checked, so this pass makes it 0. They have no
// way at all to pick a component of 64 bits at run time. So wherever a vector is a thread's own or
// is that wide, the pass chooses by comparisons, which also keeps the vector in registers:
//
//     x = v[i][k];    =>    whole = v[i];  x = k == 1 ? whole.y : whole.x;
//
// NVIDIA's OpenGL also loses a store to one element of a local matrix, or sends it to the device's
// memory. So a whole column is stored even where the component is a constant.
#include "spirv/passes/shader_forms.h"

#include "spirv/analysis/values.h"
#include "spirv/passes/edit.h"

static Inst *pick_component(Builder *builder, Inst *vector, Inst *index) {
    Inst *picked = build_extract(builder, vector, 0);
    for (uint32_t i = 1; i < type_components(vector->type); i++) {
        Inst *chosen = build_with(builder, SpvOpIEqual, index, i);
        picked = build_select(builder, chosen, build_extract(builder, vector, i), picked);
    }
    return picked;
}

static Inst *replace_component(Builder *builder, Inst *vector, Inst *index, Inst *value) {
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(vector->type); i++) {
        Inst *chosen = build_with(builder, SpvOpIEqual, index, i);
        parts[i] = build_choice(builder, chosen, value, build_extract(builder, vector, i));
    }
    return build(builder, SpvOpCompositeConstruct, vector->type, parts,
                 type_components(vector->type));
}

static bool is_threads_own(const Inst *access) {
    return is_access_to(access, SpvStorageClassFunction) ||
           is_access_to(access, SpvStorageClassPrivate);
}

static bool needs_comparisons(const Inst *access) {
    if ((access->op != SpvOpLoad && access->op != SpvOpStore) || !access_depth(access))
        return false;
    uint32_t last = access_depth(access) - 1;
    Inst *container = access_container(access, last);
    if (container->op != SpvOpTypeVector)
        return false;
    if (access_index(access, last)->op != SpvOpConstant)
        return is_threads_own(access) || type_bits(container) == 64;
    return access->op == SpvOpStore && is_threads_own(access) && last &&
           access_container(access, last - 1)->op == SpvOpTypeMatrix;
}

// The access's pointer without its last index, and with `component` for that unless it is NULL.
static Inst *repoint(Builder *builder, const Inst *access, Inst *component) {
    InstList indices = {0};
    for (uint32_t i = 0; i + 1 < access_depth(access); i++)
        PUSH(builder->module->arena, indices, access_index(access, i));
    if (component)
        PUSH(builder->module->arena, indices, component);
    Inst *variable = access_variable(access);
    return indices.count ? build_access(builder, variable, indices.items, indices.count) : variable;
}

static void access_by_comparisons(Module *module, Inst *access) {
    Builder builder = builder_before(module, operand(access, 0));
    uint32_t last = access_depth(access) - 1;
    Inst *index = access_index(access, last);
    if (access->op == SpvOpLoad) {
        Inst *vector = build_load(&builder, repoint(&builder, access, NULL));
        inst_replace_uses(access, pick_component(&builder, vector, index));
    } else if (is_threads_own(access)) {
        Inst *vector = build_load(&builder, repoint(&builder, access, NULL));
        vector = replace_component(&builder, vector, index, operand(access, 1));
        build_store(&builder, repoint(&builder, access, NULL), vector);
    } else {
        // Other threads may be writing the other components.
        for (uint32_t i = 0; i < type_components(access_container(access, last)); i++) {
            Conditional chosen = build_if(&builder, build_with(&builder, SpvOpIEqual, index, i));
            build_store(&builder, repoint(&builder, access, constant_u32(module, i)),
                        operand(access, 1));
            build_end_if(&builder, chosen, NULL);
        }
    }
    remove_access(access);
}

void simplify_indices(Module *module, Inst *function) {
    InstList accesses = {0};
    EACH_IN_FUNCTION (inst, function) {
        Builder builder = builder_before(module, inst);
        for (uint32_t i = 0; is_access(inst) && i < access_depth(inst); i++)
            if (type_child_count(access_container(inst, i)) == 1)
                inst_set_operand(operand(inst, 0), i + 1, constant_u32(module, 0));
        if (needs_comparisons(inst))
            PUSH(module->arena, accesses, inst);
        else if (inst->op == SpvOpVectorExtractDynamic)
            inst_replace(inst, pick_component(&builder, operand(inst, 0), operand(inst, 1)));
        else if (inst->op == SpvOpVectorInsertDynamic)
            inst_replace(inst, replace_component(&builder, operand(inst, 0), operand(inst, 2),
                                                 operand(inst, 1)));
    }
    for (uint32_t i = 0; i < accesses.count; i++)
        access_by_comparisons(module, accesses.items[i]);
    // Last, since choosing a component loads its whole vector.
    split_long_vector_copies(module, function);
}
