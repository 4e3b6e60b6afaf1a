// In SPIR-V the opcode says whether an integer operation is signed. SPIRV-Cross and SwiftShader's
// optimiser sometimes go by the operands' types instead, so this pass makes the two agree:
//
//     %high = SMulExtended %u32_pair %a %b    =>    imulExtended(int(a), int(b), high, low)
#include "spirv/passes/shader_forms.h"

#include "spirv/passes/edit.h"

// An operation whose sign matters for its operands from `first` up to `end`, and for its result.
typedef struct SignedOperation {
    SpvOp op;
    uint32_t extended; // of an OpExtInst
    bool is_signed;
    uint32_t first, end;
} SignedOperation;

// clang-format off
static const SignedOperation operations[] = {
    {SpvOpSNegate, 0, true, 0, 1},
    {SpvOpSDiv, 0, true, 0, 2},
    {SpvOpSRem, 0, true, 0, 2},
    {SpvOpSMod, 0, true, 0, 2},
    {SpvOpSMulExtended, 0, true, 0, 2},
    {SpvOpSConvert, 0, true, 0, 1},
    {SpvOpUConvert, 0, false, 0, 1},
    {SpvOpConvertSToF, 0, true, 0, 1},
    {SpvOpConvertUToF, 0, false, 0, 1},
    {SpvOpConvertFToS, 0, true, 0, 0},
    {SpvOpShiftRightArithmetic, 0, true, 0, 1},
    {SpvOpShiftRightLogical, 0, false, 0, 1},
    {SpvOpBitFieldSExtract, 0, true, 0, 1},
    {SpvOpBitFieldUExtract, 0, false, 0, 1},
    {SpvOpGroupNonUniformSMin, 0, true, 2, 3},
    {SpvOpGroupNonUniformSMax, 0, true, 2, 3},
    {SpvOpGroupNonUniformUMin, 0, false, 2, 3},
    {SpvOpGroupNonUniformUMax, 0, false, 2, 3},
    {SpvOpExtInst, GLSLstd450SAbs, true, 2, 3},
    {SpvOpExtInst, GLSLstd450SSign, true, 2, 3},
    {SpvOpExtInst, GLSLstd450SMin, true, 2, 4},
    {SpvOpExtInst, GLSLstd450SMax, true, 2, 4},
    {SpvOpExtInst, GLSLstd450SClamp, true, 2, 5},
    {SpvOpExtInst, GLSLstd450UMin, false, 2, 4},
    {SpvOpExtInst, GLSLstd450UMax, false, 2, 4},
    {SpvOpExtInst, GLSLstd450UClamp, false, 2, 5},
    {SpvOpExtInst, GLSLstd450FindSMsb, true, 2, 3},
};
// clang-format on

// Any other type than an integer's is returned as it is.
static Inst *with_sign(Module *module, Inst *type, bool is_signed) {
    if (type_scalar(type)->op != SpvOpTypeInt)
        return type;
    return type_vector(module, type_int(module, type_bits(type), is_signed), type_components(type));
}

static void cast_around(Module *module, Inst *inst, const SignedOperation *operation) {
    Builder builder = builder_before(module, inst);
    for (uint32_t i = operation->first; i < operation->end; i++) {
        Inst *value = operand(inst, i);
        Inst *type = with_sign(module, value->type, operation->is_signed);
        inst_set_operand(inst, i, build_cast(&builder, type, value));
    }
    bool is_pair = inst->type->op == SpvOpTypeStruct;
    Inst *old = is_pair ? type_child(inst->type, 0) : inst->type;
    Inst *type = with_sign(module, old, operation->is_signed);
    if (type == old)
        return;
    Inst *result = inst_clone(module, inst);
    inst_move(result, inst->parent, inst);
    result->type = is_pair ? type_struct(module, INSTS(type, type)) : type;
    if (!is_pair) {
        inst_replace(inst, build_cast(&builder, old, result));
        return;
    }
    Inst *low = build_cast(&builder, old, build_extract(&builder, result, 0));
    Inst *high = build_cast(&builder, old, build_extract(&builder, result, 1));
    inst_replace(inst, BUILD(&builder, SpvOpCompositeConstruct, inst->type, low, high));
}

void match_signs(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        uint32_t extended = inst->op == SpvOpExtInst ? literal(inst, 1) : 0;
        for (size_t i = 0; i < COUNT_OF(operations); i++) {
            if (operations[i].op == inst->op && operations[i].extended == extended) {
                cast_around(module, inst, &operations[i]);
                break;
            }
        }
    }
}
