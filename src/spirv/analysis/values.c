#include "spirv/analysis/values.h"

#include "spirv/cooperative.h"
#include "spirv/opcodes.h"

Inst *id_new(Module *module, ThreadId id) {
    Inst *value = inst_new(module, OP_THREAD_ID, type_u32(module));
    inst_add_literal(module, value, id.kind);
    inst_add_literal(module, value, id.axis);
    inst_add_literal(module, value, id.local_size);
    return value;
}

ThreadId id_of(const Inst *value) {
    if (value->op != OP_THREAD_ID)
        return (ThreadId){ID_NONE};
    return (ThreadId){(IdKind)literal(value, 0), literal(value, 1), literal(value, 2)};
}

uint32_t column_count(const Inst *value) {
    SpvOp op = value->op;
    bool is_signed = op == SpvOpSMod || op == SpvOpSRem;
    uint64_t divisor = 0;
    if ((op != SpvOpUMod && op != SpvOpBitwiseAnd && !is_signed) ||
        !constant_value(operand(value, 1), &divisor))
        return 0;
    // A global id may be negative as an i32, and wraps at 2^32, which only a power of two divides.
    ThreadId id = id_of(without_casts(operand(value, 0)));
    divisor += op == SpvOpBitwiseAnd;
    bool is_power = !(divisor & (divisor - 1));
    bool exact = id.kind == ID_LOCAL ? is_power || op != SpvOpBitwiseAnd
                                     : id.kind == ID_GLOBAL && is_power && !is_signed;
    return exact && !id.axis && divisor && id.local_size % divisor == 0 ? (uint32_t)divisor : 0;
}

bool is_int32(const Inst *type) {
    return type && type->op == SpvOpTypeInt && literal(type, 0) == 32;
}

Inst *without_casts(Inst *value) {
    while (value->op == SpvOpBitcast && is_int32(value->type) && is_int32(operand(value, 0)->type))
        value = operand(value, 0);
    return value;
}

Offset split_offset(Inst *value) {
    value = without_casts(value);
    bool adds = value->op == SpvOpIAdd;
    uint64_t constant = 0;
    for (uint32_t side = !adds; (adds || value->op == SpvOpISub) && side < 2; side++)
        if (constant_value(operand(value, side), &constant))
            return (Offset){without_casts(operand(value, !side)),
                            (int32_t)(adds ? constant : 0 - constant)};
    return (Offset){value, 0};
}

bool is_access(const Inst *inst) {
    return inst->op == SpvOpLoad || inst->op == SpvOpStore || op_is_atomic(inst->op) ||
           is_cooperative_access(inst);
}

bool access_writes(const Inst *access) {
    return inst_effect(access) == EFFECT_WRITES && access->op != SpvOpAtomicLoad;
}

Inst *access_variable(const Inst *access) {
    Inst *pointer = operand(access, 0);
    return is_access_chain(pointer) ? operand(pointer, 0) : pointer;
}

uint32_t access_depth(const Inst *access) {
    const Inst *pointer = operand(access, 0);
    return is_access_chain(pointer) ? pointer->count - 1 : 0;
}

Inst *access_index(const Inst *access, uint32_t position) {
    return operand(operand(access, 0), position + 1);
}

Inst *access_container(const Inst *access, uint32_t position) {
    Inst *type = type_child(access_variable(access)->type, 0);
    for (uint32_t i = 0; i < position; i++) {
        uint64_t member = 0;
        constant_value(access_index(access, i), &member);
        type = type_child(type, (uint32_t)member);
    }
    return type;
}

uint32_t runtime_index_position(const Inst *access) {
    uint32_t depth = access_depth(access);
    return depth > 1 && access_container(access, 1)->op == SpvOpTypeRuntimeArray ? 1 : depth;
}

bool is_access_to(const Inst *inst, SpvStorageClass storage) {
    return is_access(inst) && pointer_storage(operand(inst, 0)) == storage;
}

Inst *access_of(const Operand *use) {
    return is_access_chain(use->user) ? use->user->uses->user : use->user;
}

bool is_written(const Inst *variable) {
    EACH_USE (use, variable)
        if (is_access(access_of(use)) && inst_effect(access_of(use)) == EFFECT_WRITES)
            return true;
    return false;
}

bool is_variable_in(const Inst *inst, SpvStorageClass storage) {
    return inst->op == SpvOpVariable && pointer_storage(inst) == storage;
}

bool is_stable_load(const Inst *inst) {
    if (inst->op != SpvOpLoad)
        return false;
    switch (pointer_storage(operand(inst, 0))) {
    case SpvStorageClassInput:
    case SpvStorageClassUniform:
    case SpvStorageClassPushConstant:
    case SpvStorageClassPrivate:
        return true;
    case SpvStorageClassStorageBuffer:
        return find_decoration(access_variable(inst), NO_MEMBER, SpvDecorationNonWritable);
    default:
        return false;
    }
}

static bool has_fixed_address(const Inst *access) {
    for (uint32_t i = 0; i < access_depth(access); i++) {
        uint64_t index = 0;
        if (!constant_value(access_index(access, i), &index) ||
            index >= type_child_count(access_container(access, i)))
            return false;
    }
    return true;
}

bool is_speculable(const Inst *inst) {
    if (inst->op == OP_THREAD_ID || inst->op == OP_LAUNCH_FIELD)
        return true;
    if (inst->op == SpvOpLoad)
        return is_stable_load(inst) && has_fixed_address(inst);
    return inst_effect(inst) == EFFECT_NONE && inst->type->op != SpvOpTypePointer &&
           inst->op != SpvOpVectorExtractDynamic && inst->op != SpvOpVectorInsertDynamic;
}

bool is_collective(const Inst *inst) {
    return inst->op == SpvOpControlBarrier || op_has(inst->op, TRAIT_SUBGROUP | TRAIT_COOPERATIVE);
}
