#include "lang/glsl/gather.h"

#include "spirv/opcodes.h"
#include "spirv/passes/packed.h"
#include "spirv/type_layout.h"

#include <inttypes.h>

// Moves the uses of a pointer to the place that `indices` reach in a block.
static void redirect(Module *module, Inst *pointer, Inst *block, Inst **indices, uint32_t count) {
    while (pointer->uses) {
        Operand *use = pointer->uses;
        Inst *user = use->user;
        if (is_access_chain(user)) {
            Inst **longer = NEW_ARRAY(module->arena, Inst *, count + user->count);
            for (uint32_t i = 0; i + 1 < count + user->count; i++)
                longer[i] = i < count ? indices[i] : operand(user, i - count + 1);
            redirect(module, user, block, longer, count + user->count - 1);
            inst_remove(user);
            continue;
        }
        Builder builder = builder_before(module, user);
        Inst *moved = build_access(&builder, block, indices, count);
        if (user->op == SpvOpLoad)
            inst_replace(user, load_laid_out(&builder, moved, user->type));
        else
            inst_set_operand(user, (uint32_t)(use - user->operands), moved);
    }
}

// Makes the block, whose members stand for `variables`.
static Inst *gather(Module *module, SpvStorageClass storage, const shoal_layout *layout,
                    InstList variables) {
    if (layout->size > INT32_MAX)
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "the uniforms take %" PRIu64 " bytes; put large arrays in a buffer block",
                   layout->size);
    Inst *type = type_of_layout(module, layout, 32);
    decorate(module, type, SpvDecorationBlock, 0);
    Inst *block = global_variable(module, storage, type, NULL);
    for (uint32_t i = 0; i < variables.count; i++)
        redirect(module, variables.items[i], block, INSTS(constant_u32(module, i)));
    return block;
}

static bool is_variable_in(const Inst *global, SpvStorageClass storage) {
    return global->op == SpvOpVariable && pointer_storage(global) == storage;
}

static bool is_loose_uniform(const Inst *global) {
    if (!is_variable_in(global, SpvStorageClassUniformConstant))
        return false;
    const Inst *type = type_child(global->type, 0);
    while (type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray)
        type = type_child(type, 0);
    return !op_has(type->op, TRAIT_HANDLE_TYPE);
}

void gather_loose_uniforms(Module *module) {
    InstList uniforms = {0}, types = {0};
    LIST(const char *) names = {0};
    EACH_CHILD (global, module->globals) {
        if (!is_loose_uniform(global))
            continue;
        PUSH(module->arena, uniforms, global);
        PUSH(module->arena, types, type_child(global->type, 0));
        PUSH(module->arena, names, global->name);
    }
    if (!uniforms.count)
        return;
    Inst *declared = type_struct(module, types.items, types.count);
    declared->name = LOOSE_UNIFORMS;
    declared->member_names = names.items;
    Layouts layouts = {module->arena, module, PACKING_STD430};
    gather(module, SpvStorageClassPushConstant, layout_of(&layouts, declared), uniforms);
    for (uint32_t i = 0; i < uniforms.count; i++) {
        Inst *stand_in = uniforms.items[i];
        pointer_set_storage(module, stand_in, SpvStorageClassPrivate);
        stand_in->decorations = NULL;
        decorate_text(module, stand_in, SpvDecorationUserSemantic, SEMANTIC_UNIFORM);
    }
}

static void gather_binding(Module *module, Inst *first) {
    uint32_t binding = decorated_value(first, NO_MEMBER, SpvDecorationBinding);
    Layouts layouts = {module->arena, module, PACKING_STD430};
    InstList counters = {0};
    LIST(shoal_member) members = {0};
    for (Inst *global = first; global; global = global->next) {
        if (!is_variable_in(global, SpvStorageClassAtomicCounter) ||
            decorated_value(global, NO_MEMBER, SpvDecorationBinding) != binding)
            continue;
        shoal_member member = {global->name,
                               decorated_value(global, NO_MEMBER, SpvDecorationOffset),
                               layout_of(&layouts, type_child(global->type, 0))};
        uint32_t at = members.count;
        PUSH(module->arena, members, member);
        PUSH(module->arena, counters, global);
        for (; at && members.items[at - 1].offset > member.offset; at--) {
            members.items[at] = members.items[at - 1];
            counters.items[at] = counters.items[at - 1];
        }
        members.items[at] = member;
        counters.items[at] = global;
    }
    const char *name = arena_format(module->arena, "counters%u", binding);
    Inst *block =
        gather(module, SpvStorageClassStorageBuffer,
               layout_struct(module->arena, name, members.items, members.count), counters);
    decorate(module, block, SpvDecorationDescriptorSet, 0);
    decorate(module, block, SpvDecorationBinding, binding);
    inst_move(block, module->globals, first);
    for (uint32_t i = 0; i < counters.count; i++)
        inst_remove(counters.items[i]);
}

static void retype_counter_parameters(Module *module, Inst *function) {
    Layouts layouts = {module->arena, module, PACKING_STD430};
    InstList types = {0};
    for (Inst *param = function->first; param->op == SpvOpFunctionParameter; param = param->next) {
        if (param->type->op == SpvOpTypePointer &&
            pointer_storage(param) == SpvStorageClassAtomicCounter) {
            Inst *laid_out =
                type_of_layout(module, layout_of(&layouts, type_child(param->type, 0)), 4);
            param->type = type_pointer(module, SpvStorageClassAtomicCounter, laid_out);
            pointer_set_storage(module, param, SpvStorageClassStorageBuffer);
            module_add_capability(module, SpvCapabilityVariablePointersStorageBuffer);
        }
        PUSH(module->arena, types, param->type);
    }
    inst_set_operand(function, 1, type_function(module, function->type, types.items, types.count));
}

void gather_atomic_counters(Module *module) {
    InstList counters = {0};
    EACH_CHILD (global, module->globals)
        if (is_variable_in(global, SpvStorageClassAtomicCounter))
            PUSH(module->arena, counters, global);
    for (uint32_t i = 0; i < counters.count; i++)
        if (counters.items[i]->parent)
            gather_binding(module, counters.items[i]);
    EACH_CHILD (function, module->functions)
        retype_counter_parameters(module, function);
    order_as_buffers(module, SpvMemorySemanticsAtomicCounterMemoryMask);
    drop_capability(module, SpvCapabilityAtomicStorage);
    drop_capability(module, SpvCapabilityAtomicStorageOps);
}
