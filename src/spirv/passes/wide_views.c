// Makes one access of four neighbouring ones, for Vulkan and OpenGL. NVIDIA's drivers do not do so
// themselves. SPIR-V cannot load a vector from an array of scalars, so the buffer gets a second
// variable, with the same binding, that sees it as an array of vectors.
//
//   i = x & ~3;  a[i], a[i + 1], a[i + 2], a[i + 3]    =>    v = a_wide[i / 4];  v.x, ... v.w
#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/neighbours.h"
#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/shader_forms.h"
#include "spirv/type_layout.h"

// NULL unless the buffer is just an array of 32-bit scalars.
static Inst *scalar_of_buffer(const Inst *variable) {
    const Inst *block = type_child(variable->type, 0), *array = type_child(block, 0);
    if (array->op != SpvOpTypeRuntimeArray || decorated_value(block, 0, SpvDecorationOffset) ||
        decorated_value(array, NO_MEMBER, SpvDecorationArrayStride) != sizeof(uint32_t))
        return NULL;
    Inst *element = type_child(array, 0);
    return op_has(element->op, TRAIT_SCALAR_TYPE) && type_bits(element) == 32 ? element : NULL;
}

static Inst *add_view(Module *module, Inst *variable, Inst *vector) {
    Inst *block = type_struct(
        module, INSTS(type_array(module, vector, NULL, WIDE_ELEMENTS * sizeof(uint32_t))));
    decorate(module, block, SpvDecorationBlock, 0);
    decorate_member(module, block, 0, SpvDecorationOffset, 0);
    Inst *view = global_variable(module, SpvStorageClassStorageBuffer, block, NULL);
    if (is_written(variable) && find_decoration(variable, NO_MEMBER, SpvDecorationRestrict)) {
        remove_decoration(variable, NO_MEMBER, SpvDecorationRestrict);
        decorate(module, variable, SpvDecorationAliased, 0);
    }
    copy_decorations(module, view, variable);
    return view;
}

static void join(Builder *builder, const Neighbours *neighbours, Inst *view) {
    Inst *first =
        build_with(builder, SpvOpIAdd, neighbours->first.base, neighbours->first.constant);
    Inst *indices[] = {constant_u32(builder->module, 0),
                       build_with(builder, SpvOpUDiv, first, WIDE_ELEMENTS)};
    Inst *parts[WIDE_ELEMENTS];
    if (neighbours->accesses[0]->op == SpvOpLoad) {
        Inst *vector = build_load(builder, build_access(builder, view, indices, 2));
        for (uint32_t i = 0; i < WIDE_ELEMENTS; i++)
            inst_replace_uses(neighbours->accesses[i], build_extract(builder, vector, i));
    } else {
        for (uint32_t i = 0; i < WIDE_ELEMENTS; i++)
            parts[i] = operand(neighbours->accesses[i], 1);
        Inst *type = type_vector(builder->module, parts[0]->type, WIDE_ELEMENTS);
        Inst *vector = build(builder, SpvOpCompositeConstruct, type, parts, WIDE_ELEMENTS);
        build_store(builder, build_access(builder, view, indices, 2), vector);
    }
    for (uint32_t i = 0; i < WIDE_ELEMENTS; i++)
        remove_access(neighbours->accesses[i]);
}

void access_through_wide_views(Module *module, Inst *function, uint32_t most_views) {
    InstList accesses = {0};
    EACH_IN_FUNCTION (inst, function)
        if (is_access_to(inst, SpvStorageClassStorageBuffer) && access_depth(inst) == 2)
            PUSH(module->arena, accesses, inst);
    Inst **views = NEW_ARRAY(module->arena, Inst *, module->bound);
    for (uint32_t i = 0; i < accesses.count; i++) {
        Inst *access = accesses.items[i];
        Neighbours neighbours;
        if (!access->parent || !find_neighbours(access, &neighbours))
            continue;
        Inst *variable = access_variable(access), *scalar = scalar_of_buffer(variable);
        if (!scalar || is_coherent(variable) || (!views[variable->id] && !most_views))
            continue;
        if (!views[variable->id]) {
            views[variable->id] =
                add_view(module, variable, type_vector(module, scalar, WIDE_ELEMENTS));
            most_views--;
        }
        Builder builder = builder_before(module, operand(access, 0));
        join(&builder, &neighbours, views[variable->id]);
    }
}
