// Whether an instruction's operands and result have types that suit it.
#include "spirv/cooperative.h"
#include "spirv/verify/checks.h"

static Inst *type_at(const Inst *inst, uint32_t index) {
    return operand(inst, index)->type;
}

static bool is_made_of(Inst *type, SpvOp scalar) {
    return type && op_has(type->op, TRAIT_NUMERIC_TYPE) && type_scalar(type)->op == scalar;
}

// Specializing a length leaves two array types that are equal but not the same pointer.
static bool is_same(const Inst *a, const Inst *b) {
    return a == b || (a && b && a->op == SpvOpTypeArray && b->op == SpvOpTypeArray &&
                      operand(a, 1) == operand(b, 1) && is_same(operand(a, 0), operand(b, 0)));
}

// What it points to; NULL unless it is a pointer.
static Inst *pointee(const Inst *value) {
    return value->type && value->type->op == SpvOpTypePointer ? type_child(value->type, 0) : NULL;
}

// The type that the operands from `first` on select, be they ids or literals; NULL if they cannot.
static Inst *selected_type(const Inst *inst, Inst *type, uint32_t first) {
    for (uint32_t i = first; type && i < inst->count; i++) {
        const Inst *index = operand(inst, i);
        uint64_t number = literal(inst, i);
        bool known = !index || constant_value(index, &number);
        bool is_array = type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray;
        bool must_fit = type->op == SpvOpTypeStruct || (!index && type_child_count(type));
        if ((index && !is_made_of(index->type, SpvOpTypeInt)) ||
            (!is_array && !is_cooperative(type) && !type_child_count(type)) ||
            (must_fit && (!known || number >= type_child_count(type))))
            return NULL;
        type = type_child(type, must_fit ? (uint32_t)number : 0);
    }
    return type;
}

static bool constructs_its_type(const Inst *inst) {
    Inst *type = inst->type;
    uint32_t parts = 0;
    for (uint32_t i = 0; i < inst->count; i++) {
        Inst *part = type_at(inst, i);
        bool spread = type->op == SpvOpTypeVector && part->op == SpvOpTypeVector;
        if (parts >= type_child_count(type) ||
            !is_same(spread ? type_scalar(part) : part, type_child(type, i)))
            return !type_child_count(type) && type->op == SpvOpTypeArray;
        parts += spread ? type_components(part) : 1;
    }
    return parts == type_child_count(type);
}

// Whether the first `count` operands are of that scalar, with the components and width of `like`.
static bool operands_are(const Inst *inst, uint32_t count, SpvOp scalar, Inst *like) {
    for (uint32_t i = 0; i < count; i++) {
        Inst *type = type_at(inst, i);
        if (!is_made_of(type, scalar) || type_components(type) != type_components(like) ||
            type_bits(type) != type_bits(like))
            return false;
    }
    return true;
}

static bool operation_fits(const Inst *inst) {
    SpvOp op = inst->op;
    Inst *type = inst->type;
    if (op_has(op, TRAIT_INTEGER_MATH | TRAIT_BITWISE | TRAIT_SHIFT))
        return is_made_of(type, SpvOpTypeInt) &&
               operands_are(inst, op_has(op, TRAIT_SHIFT) ? 1 : inst->count, SpvOpTypeInt, type);
    if (op == SpvOpVectorTimesScalar || op == SpvOpMatrixTimesScalar)
        return type_at(inst, 0) == type && type_at(inst, 1) == type_scalar(type);
    if (op_has(op, TRAIT_FLOAT_MATH))
        return is_made_of(type, SpvOpTypeFloat) &&
               operands_are(inst, inst->count, SpvOpTypeFloat, type);
    if (op_has(op, TRAIT_LOGICAL))
        return is_made_of(type, SpvOpTypeBool) &&
               operands_are(inst, inst->count, SpvOpTypeBool, type);
    if (op_has(op, TRAIT_INTEGER_COMPARISON | TRAIT_FLOAT_COMPARISON))
        return is_made_of(type, SpvOpTypeBool) &&
               type_components(type) == type_components(type_at(inst, 0)) &&
               operands_are(inst, 2,
                            op_has(op, TRAIT_FLOAT_COMPARISON) ? SpvOpTypeFloat : SpvOpTypeInt,
                            type_at(inst, 0));
    if (op_has(op, TRAIT_CONVERTS))
        return type_components(type) == type_components(type_at(inst, 0));
    if (op_is_atomic(op))
        return pointee(operand(inst, 0)) && (!type || type == pointee(operand(inst, 0)));
    return true;
}

static bool call_fits(const Inst *call) {
    const Inst *callee = operand(call, 0);
    if (callee->op != SpvOpFunction || operand(callee, 1)->count != call->count)
        return false;
    for (uint32_t i = 1; i < call->count; i++)
        if (!is_same(type_at(call, i), operand(operand(callee, 1), i)))
            return false;
    return is_same(call->type, callee->type);
}

static uint32_t total_bits(Inst *type) {
    return type_components(type) * type_bits(type);
}

static bool types_fit(const Inst *inst) {
    Inst *type = inst->type;
    // prepare_matrices checks the arithmetic on cooperative matrices.
    if (computes_on_matrices(inst))
        return true;
    switch (inst->op) {
    case SpvOpVariable:
        return pointee(inst) && pointer_storage(inst) == SpvStorageClassFunction &&
               literal(inst, 0) == SpvStorageClassFunction;
    case SpvOpLoad:
        return is_same(type, pointee(operand(inst, 0)));
    case SpvOpStore:
        return is_same(type_at(inst, 1), pointee(operand(inst, 0)));
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        return pointee(inst) &&
               is_same(pointee(inst), selected_type(inst, pointee(operand(inst, 0)), 1)) &&
               pointer_storage(inst) == pointer_storage(operand(inst, 0));
    case SpvOpCompositeConstruct:
        return constructs_its_type(inst);
    case SpvOpCompositeExtract:
        return is_same(type, selected_type(inst, type_at(inst, 0), 1));
    case SpvOpCompositeInsert:
        return is_same(type, type_at(inst, 1)) &&
               is_same(type_at(inst, 0), selected_type(inst, type, 2));
    case SpvOpCopyObject:
        return is_same(type, type_at(inst, 0));
    case SpvOpBitcast:
        return total_bits(type) == total_bits(type_at(inst, 0));
    case SpvOpSelect:
        return is_made_of(type_at(inst, 0), SpvOpTypeBool) && is_same(type, type_at(inst, 1)) &&
               is_same(type, type_at(inst, 2)) &&
               type_components(type_at(inst, 0)) ==
                   (type->op == SpvOpTypeVector ? type_components(type) : 1);
    case SpvOpPhi:
        for (uint32_t i = 0; i < inst->count; i += 2)
            if (!is_same(type, type_at(inst, i)))
                return false;
        return true;
    case SpvOpFunctionCall:
        return call_fits(inst);
    case SpvOpBranchConditional:
        return type_at(inst, 0)->op == SpvOpTypeBool;
    case SpvOpSwitch:
        return type_at(inst, 0)->op == SpvOpTypeInt;
    case SpvOpReturn:
        return inst->parent->parent->type->op == SpvOpTypeVoid;
    case SpvOpReturnValue:
        return is_same(inst->parent->parent->type, type_at(inst, 0));
    default:
        return operation_fits(inst);
    }
}

// Whether that operand is a block or the set of extended instructions, and so has no type.
static bool is_untyped_operand(const Inst *inst, uint32_t index) {
    if (inst->op == SpvOpPhi)
        return index % 2;
    if (inst->op == SpvOpBranchConditional || inst->op == SpvOpSwitch)
        return index;
    return inst->op == SpvOpBranch || inst->op == OP_COOPERATIVE_LENGTH ||
           inst_effect(inst) == EFFECT_STRUCTURE || (inst->op == SpvOpExtInst && !index);
}

Flaw check_types(const Inst *inst) {
    for (uint32_t i = 0; i < inst->count; i++)
        REQUIRE(!operand(inst, i) || !type_at(inst, i) == is_untyped_operand(inst, i), inst,
                "an operand is not a value where it must be, or is where it must not");
    REQUIRE(types_fit(inst), inst, "the types of its operands and result do not suit it");
    return (Flaw){0};
}
