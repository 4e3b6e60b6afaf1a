// Leaves loads, stores and atomics as the only ways into memory, each with an access chain of its
// own. A later pass can then read off an access's variable and indices, and move or guard the
// access without touching any other.
//
// It follows each access's pointer back to its variable, gathering the indices and narrowing them
// to 32 bits. A pointer that is chosen at run time cannot be followed, and is refused.
//
//   %row = AccessChain %c 0 %i
//   %p = AccessChain %row %j      =>      %p = AccessChain %c 0 %i %j
//   Store %p 1.0                          Store %p 1.0
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/general.h"

static _Noreturn void refuse_pointer(Module *module) {
    arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
               "the kernel uses variable pointers, whose bounds cannot be checked; choose between "
               "indices or values instead of between pointers");
}

// An index that needs more than 32 bits is outside every array.
static Inst *narrow_index(Builder *builder, Inst *index) {
    Module *module = builder->module;
    Inst *type = index->type;
    uint64_t value = 0;
    if (is_int32(type))
        return index;
    if (constant_value(index, &value) && type_bits(type) == 64)
        return constant_u32(module, MIN(value, UINT32_MAX));
    if (type_bits(type) == 64)
        index = build_glsl(builder, GLSLstd450UMin, type,
                           INSTS(index, constant_bits(module, type, UINT32_MAX)));
    return BUILD(builder, literal(type, 1) ? SpvOpSConvert : SpvOpUConvert, type_u32(module),
                 index);
}

static void flatten(Module *module, Inst *user) {
    Builder builder = builder_before(module, user);
    InstList backward = {0};
    Inst *root = operand(user, 0);
    for (; is_access_chain(root) || root->op == SpvOpCopyObject; root = operand(root, 0))
        for (uint32_t i = root->count; --i;)
            PUSH(module->arena, backward, narrow_index(&builder, operand(root, i)));
    if (root->op != SpvOpVariable && root->op != SpvOpImageTexelPointer)
        refuse_pointer(module);
    if (backward.count) {
        Inst *type =
            type_pointer(module, pointer_storage(root), type_child(operand(user, 0)->type, 0));
        root = BUILD(&builder, SpvOpAccessChain, type, root);
        while (backward.count)
            inst_add_operand(module, root, backward.items[--backward.count]);
    }
    inst_set_operand(user, 0, root);
}

// modf and frexp, in the forms that return both parts.
static void return_both_parts(Module *module, Inst *call) {
    Builder builder = builder_before(module, call);
    Inst *pointer = operand(call, 3);
    Inst *pair = build_glsl(
        &builder, literal(call, 1) == GLSLstd450Modf ? GLSLstd450ModfStruct : GLSLstd450FrexpStruct,
        type_struct(module, INSTS(call->type, type_child(pointer->type, 0))),
        INSTS(operand(call, 2)));
    build_store(&builder, pointer, build_extract(&builder, pair, 1));
    inst_replace(call, build_extract(&builder, pair, 0));
}

static void reduce_to_accesses(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    if (inst->op == SpvOpCopyMemory) {
        build_store(&builder, operand(inst, 0), build_load(&builder, operand(inst, 1)));
        inst_remove(inst);
    } else if (inst->op == SpvOpExtInst &&
               (literal(inst, 1) == GLSLstd450Modf || literal(inst, 1) == GLSLstd450Frexp)) {
        return_both_parts(module, inst);
    } else if (inst->op == SpvOpLoad || inst->op == SpvOpStore) {
        uint32_t kept = inst->op == SpvOpLoad ? 1 : 2;
        inst_erase_operands(inst, kept, inst->count - kept);
    } else if (inst->op == SpvOpVectorExtractDynamic || inst->op == SpvOpVectorInsertDynamic) {
        uint32_t last = inst->count - 1;
        inst_set_operand(inst, last, narrow_index(&builder, operand(inst, last)));
    }
}

static bool takes_pointer(const Inst *inst) {
    return is_access(inst) || inst->op == SpvOpArrayLength || inst->op == SpvOpImageTexelPointer;
}

static void check_pointers(Module *module, const Inst *inst) {
    for (uint32_t i = is_access_chain(inst) || takes_pointer(inst); i < inst->count; i++) {
        const Inst *type = operand(inst, i) ? operand(inst, i)->type : NULL;
        if (type && type->op == SpvOpTypePointer)
            refuse_pointer(module);
    }
}

static void check_write(Module *module, const Inst *inst) {
    if (!is_access(inst) || inst_effect(inst) != EFFECT_WRITES)
        return;
    SpvStorageClass storage = pointer_storage(operand(inst, 0));
    if (storage == SpvStorageClassUniformConstant || storage == SpvStorageClassInput ||
        storage == SpvStorageClassUniform || storage == SpvStorageClassPushConstant)
        arena_fail(module->arena, SHOAL_ERROR_COMPILE,
                   "the kernel writes to a uniform or an input; use a storage buffer");
}

void flatten_pointers(Module *module, Inst *function) {
    InstList old = {0};
    EACH_IN_FUNCTION (inst, function) {
        if (inst->type && inst->type->op == SpvOpTypePointer && inst->op != SpvOpVariable &&
            inst->op != SpvOpImageTexelPointer)
            PUSH(module->arena, old, inst);
        reduce_to_accesses(module, inst);
    }
    EACH_IN_FUNCTION (inst, function) {
        check_write(module, inst);
        if (takes_pointer(inst))
            flatten(module, inst);
    }
    for (uint32_t i = 0; i < old.count; i++)
        inst_remove(old.items[i]);
    EACH_IN_FUNCTION (inst, function)
        check_pointers(module, inst);
}
