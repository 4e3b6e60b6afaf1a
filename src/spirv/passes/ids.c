// Replaces the built-in ids and counts by Shoal's own. The device's would be wrong once a launch is
// cut into several dispatches or its workgroups are packed; and the analyses can tell what a
// ThreadId is.
//
// Each load of a built-in becomes a vector of ThreadId instructions, which widen.c later replaces,
// or of launch fields. A component that this variant fixes becomes a constant. In a launch of one
// dimension:
//
//   %id = Load %GlobalInvocationId    =>    %global_x = ThreadId global x of 64
//                                           %id = CompositeConstruct %global_x 0 0
#include "spirv/analysis/features.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

Inst *thread_id(Lowering *lowering, IdKind kind, uint32_t axis) {
    static const char *const names[] = {
        [ID_GLOBAL] = "global", [ID_LOCAL] = "local", [ID_GROUP] = "group"};
    Module *module = lowering->module;
    uint32_t size = lowering->lowered->local_size[axis];
    if (axis >= lowering->variant->dimensions) {
        if (kind == ID_GROUP || size == 1 || !lowering->lowered->whole_workgroups)
            return constant_u32(module, 0);
        kind = ID_LOCAL;
    } else if (size == 1) {
        if (kind == ID_LOCAL)
            return constant_u32(module, 0);
        kind = ID_GLOBAL;
    }
    Inst **id = &lowering->ids[kind][axis];
    if (!*id) {
        *id = id_new(module, (ThreadId){kind, axis, size});
        (*id)->name = arena_format(module->arena, "%s_%c", names[kind], 'x' + axis);
    }
    return move_to_top(lowering, *id);
}

Inst *local_index(Lowering *lowering, Builder *builder) {
    Inst *index = constant_u32(lowering->module, 0);
    for (uint32_t axis = 3; axis--;) {
        index = build_with(builder, SpvOpIMul, index, lowering->lowered->local_size[axis]);
        index = build_binary(builder, SpvOpIAdd, index, thread_id(lowering, ID_LOCAL, axis));
    }
    return index;
}

void replace_thread_id(Lowering *lowering, IdKind kind, uint32_t axis, Inst *value) {
    Inst *id = lowering->ids[kind][axis];
    if (!id)
        return;
    if (value->parent != lowering->module->globals)
        value->name = id->name;
    inst_replace(id, value);
}

Inst *physical_id(Builder *builder, SpvBuiltIn builtin, uint32_t axis) {
    Inst *type = type_vector(builder->module, type_u32(builder->module), 3);
    return build_extract(
        builder, build_load(builder, builtin_variable(builder->module, builtin, type)), axis);
}

static Inst *component(Lowering *lowering, uint32_t builtin, uint32_t axis) {
    Module *module = lowering->module;
    switch (builtin) {
    case SpvBuiltInNumWorkgroups:
        if (axis >= lowering->variant->dimensions)
            return constant_u32(module, 1);
        return axis_field(lowering, lowering->lowered->group_count, "groups", axis);
    case SpvBuiltInWorkgroupSize:
        return constant_u32(module, lowering->lowered->local_size[axis]);
    case SpvBuiltInWorkgroupId:
        return thread_id(lowering, ID_GROUP, axis);
    case SpvBuiltInLocalInvocationId:
        return thread_id(lowering, ID_LOCAL, axis);
    default:
        return thread_id(lowering, ID_GLOBAL, axis);
    }
}

static void replace_load(Lowering *lowering, Inst *load, uint32_t builtin) {
    Module *module = lowering->module;
    Builder builder = builder_before(module, load);
    Inst *value = NULL;
    if (builtin == SpvBuiltInLocalInvocationIndex) {
        value = local_index(lowering, &builder);
    } else {
        Inst *parts[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            parts[axis] = component(lowering, builtin, axis);
        value = build(&builder, SpvOpCompositeConstruct, type_vector(module, type_u32(module), 3),
                      parts, 3);
        if (access_depth(load))
            value = BUILD(&builder, SpvOpVectorExtractDynamic, type_u32(module), value,
                          access_index(load, 0));
    }
    inst_replace_uses(load, build_cast(&builder, load->type, value));
    remove_access(load);
}

void replace_builtins(Lowering *lowering) {
    EACH_IN_FUNCTION (load, lowering->function) {
        if (!is_access_to(load, SpvStorageClassInput))
            continue;
        const Inst *variable = access_variable(load);
        const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
        uint32_t which = builtin ? builtin->value : SpvBuiltInMax;
        if (builtin_family(which) == BUILTIN_GRID)
            replace_load(lowering, load, which);
        else if (!is_subgroup_variable(variable))
            arena_fail(
                lowering->module->arena, SHOAL_ERROR_UNSUPPORTED,
                "the kernel reads '%s', an input that Shoal does not give; pass it as a value",
                variable->name ? variable->name : "a built-in");
    }
}
