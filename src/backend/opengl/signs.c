// In SPIR-V the opcode says whether an integer operation is signed, and in GLSL the operands' types
// do. SPIRV-Cross adds the casts for some operations only, so this pass adds them for all:
//
//     %high = SMulExtended %u32_pair %a %b    =>    imulExtended(int(a), int(b), high, low)
//
// A cell in memory cannot be cast. An atomic minimum or maximum of the other sign than its cell's
// becomes a loop of compare-and-swap.
#include "backend/opengl/forms.h"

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

// Each round guesses the cell's value, and learns the real one if the guess was wrong.
static void swap_until_extreme(Module *module, Inst *atomic, bool is_signed, bool is_least) {
    Builder builder = builder_before(module, atomic);
    Inst *type = atomic->type, *value = operand(atomic, 3);
    Inst *seen = build_variable(&builder, type),
         *done = build_variable(&builder, type_bool(module));
    build_store(&builder, seen, value);
    build_store(&builder, done, constant_null(module, type_bool(module)));
    Inst *merge = build_split(&builder), *header = block_new(module), *test = block_new(module);
    Inst *body = block_new(module), *continuing = block_new(module);
    build_branch(&builder, header);
    build_block(&builder, header);
    build_loop_header(&builder, test, continuing, merge);
    // The test is at the top, because llvmpipe loses a value that is read on the way to an exit.
    build_block(&builder, test);
    BUILD(&builder, SpvOpBranchConditional, NULL, build_load(&builder, done), merge, body);

    build_block(&builder, body);
    Inst *guess = build_load(&builder, seen);
    Inst *below = BUILD(&builder, is_signed ? SpvOpSLessThan : SpvOpULessThan, type_bool(module),
                        guess, value);
    Inst *extreme = is_least ? build_select(&builder, below, guess, value)
                             : build_select(&builder, below, value, guess);
    Inst *found =
        BUILD(&builder, SpvOpAtomicCompareExchange, type, operand(atomic, 0), operand(atomic, 1),
              operand(atomic, 2), constant_u32(module, 0), extreme, guess);
    build_store(&builder, done, BUILD(&builder, SpvOpIEqual, type_bool(module), found, guess));
    build_store(&builder, seen, found);
    build_branch(&builder, continuing);
    build_block(&builder, continuing);
    build_branch(&builder, header);

    builder = builder_before(module, atomic);
    inst_replace(atomic, build_load(&builder, seen));
}

void match_signs(Module *module, Inst *function) {
    InstList extremes = {0};
    EACH_IN_FUNCTION (inst, function) {
        if (inst->op == SpvOpAtomicSMin || inst->op == SpvOpAtomicSMax ||
            inst->op == SpvOpAtomicUMin || inst->op == SpvOpAtomicUMax)
            PUSH(module->arena, extremes, inst);
        uint32_t extended = inst->op == SpvOpExtInst ? literal(inst, 1) : 0;
        for (size_t i = 0; i < COUNT_OF(operations); i++) {
            if (operations[i].op == inst->op && operations[i].extended == extended) {
                cast_around(module, inst, &operations[i]);
                break;
            }
        }
    }
    for (uint32_t i = 0; i < extremes.count; i++) {
        Inst *atomic = extremes.items[i];
        bool is_signed = atomic->op == SpvOpAtomicSMin || atomic->op == SpvOpAtomicSMax;
        if (atomic->type != with_sign(module, atomic->type, is_signed))
            swap_until_extreme(module, atomic, is_signed,
                               atomic->op == SpvOpAtomicSMin || atomic->op == SpvOpAtomicUMin);
    }
}
