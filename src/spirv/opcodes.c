#include "spirv/opcodes.h"

#define TYPE(first, last, operands) \
    { SpvOp##first, SpvOp##last, false, true, EFFECT_TYPE, operands }
#define VALUE(first, last, effect, operands) \
    { SpvOp##first, SpvOp##last, true, true, EFFECT_##effect, operands }
#define ACTION(first, last, effect, operands) \
    { SpvOp##first, SpvOp##last, false, false, EFFECT_##effect, operands }

// In order of opcode.
static const OpInfo table[] = {
    VALUE(Undef, Undef, CONSTANT, ""),
    VALUE(ExtInst, ExtInst, NONE, "ili/i"),
    TYPE(TypeVoid, TypeBool, ""),
    TYPE(TypeInt, TypeInt, "ll"),
    TYPE(TypeFloat, TypeFloat, "l"),
    TYPE(TypeVector, TypeMatrix, "il"),
    TYPE(TypeImage, TypeImage, "illllll/l"),
    TYPE(TypeSampler, TypeSampler, ""),
    TYPE(TypeSampledImage, TypeSampledImage, "i"),
    TYPE(TypeArray, TypeArray, "ii"),
    TYPE(TypeRuntimeArray, TypeRuntimeArray, "i"),
    TYPE(TypeStruct, TypeStruct, "/i"),
    TYPE(TypePointer, TypePointer, "li"),
    TYPE(TypeFunction, TypeFunction, "i/i"),
    VALUE(ConstantTrue, ConstantFalse, CONSTANT, ""),
    VALUE(Constant, Constant, CONSTANT, "l/l"),
    VALUE(ConstantComposite, ConstantComposite, CONSTANT, "/i"),
    VALUE(ConstantNull, ConstantNull, CONSTANT, ""),
    VALUE(SpecConstantTrue, SpecConstantFalse, CONSTANT, ""),
    VALUE(SpecConstant, SpecConstant, CONSTANT, "l/l"),
    VALUE(SpecConstantComposite, SpecConstantComposite, CONSTANT, "/i"),
    VALUE(SpecConstantOp, SpecConstantOp, CONSTANT, "l"),
    VALUE(Function, Function, STRUCTURE, "li"),
    VALUE(FunctionParameter, FunctionParameter, STRUCTURE, ""),
    VALUE(FunctionCall, FunctionCall, WRITES, "i/i"),
    VALUE(Variable, Variable, PINNED, "l/i"),
    VALUE(ImageTexelPointer, ImageTexelPointer, NONE, "iii"),
    VALUE(Load, Load, PINNED, "i/m"),
    ACTION(Store, CopyMemory, WRITES, "ii/m"),
    VALUE(AccessChain, PtrAccessChain, NONE, "i/i"),
    VALUE(ArrayLength, ArrayLength, NONE, "il"),
    VALUE(VectorExtractDynamic, VectorExtractDynamic, NONE, "ii"),
    VALUE(VectorInsertDynamic, VectorInsertDynamic, NONE, "iii"),
    VALUE(VectorShuffle, VectorShuffle, NONE, "ii/l"),
    VALUE(CompositeConstruct, CompositeConstruct, NONE, "/i"),
    VALUE(CompositeExtract, CompositeExtract, NONE, "i/l"),
    VALUE(CompositeInsert, CompositeInsert, NONE, "ii/l"),
    VALUE(CopyObject, Transpose, NONE, "i"),
    VALUE(SampledImage, SampledImage, PINNED, "ii"),
    VALUE(ImageSampleImplicitLod, ImageSampleExplicitLod, PINNED, "ii/li"),
    VALUE(ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod, PINNED, "iii/li"),
    VALUE(ImageSampleProjImplicitLod, ImageSampleProjExplicitLod, PINNED, "ii/li"),
    VALUE(ImageSampleProjDrefImplicitLod, ImageSampleProjDrefExplicitLod, PINNED, "iii/li"),
    VALUE(ImageFetch, ImageFetch, PINNED, "ii/li"),
    VALUE(ImageGather, ImageDrefGather, PINNED, "iii/li"),
    VALUE(ImageRead, ImageRead, PINNED, "ii/li"),
    ACTION(ImageWrite, ImageWrite, WRITES, "iii/li"),
    VALUE(Image, ImageQuerySamples, PINNED, "i/i"),
    VALUE(ConvertFToU, QuantizeToF16, NONE, "i"),
    VALUE(Bitcast, Bitcast, NONE, "i"),
    VALUE(SNegate, FNegate, NONE, "i"),
    VALUE(IAdd, SMulExtended, NONE, "ii"),
    VALUE(Any, IsInf, NONE, "i"),
    VALUE(LogicalEqual, LogicalAnd, NONE, "ii"),
    VALUE(LogicalNot, LogicalNot, NONE, "i"),
    VALUE(Select, Select, NONE, "iii"),
    VALUE(IEqual, FUnordGreaterThanEqual, NONE, "ii"),
    VALUE(ShiftRightLogical, BitwiseAnd, NONE, "ii"),
    VALUE(Not, Not, NONE, "i"),
    VALUE(BitFieldInsert, BitFieldInsert, NONE, "iiii"),
    VALUE(BitFieldSExtract, BitFieldUExtract, NONE, "iii"),
    VALUE(BitReverse, BitCount, NONE, "i"),
    VALUE(DPdx, FwidthCoarse, PINNED, "i"),
    ACTION(EmitVertex, EndPrimitive, WRITES, ""),
    ACTION(ControlBarrier, ControlBarrier, WRITES, "iii"),
    ACTION(MemoryBarrier, MemoryBarrier, WRITES, "ii"),
    VALUE(AtomicLoad, AtomicLoad, WRITES, "iii"),
    ACTION(AtomicStore, AtomicStore, WRITES, "iiii"),
    VALUE(AtomicExchange, AtomicExchange, WRITES, "iiii"),
    VALUE(AtomicCompareExchange, AtomicCompareExchangeWeak, WRITES, "iiiiii"),
    VALUE(AtomicIIncrement, AtomicIDecrement, WRITES, "iii"),
    VALUE(AtomicIAdd, AtomicXor, WRITES, "iiii"),
    VALUE(Phi, Phi, PINNED, "ii/i"),
    ACTION(LoopMerge, LoopMerge, STRUCTURE, "iil/l"),
    ACTION(SelectionMerge, SelectionMerge, STRUCTURE, "il"),
    {SpvOpLabel, SpvOpLabel, false, true, EFFECT_STRUCTURE, ""},
    ACTION(Branch, Branch, TERMINATOR, "i"),
    ACTION(BranchConditional, BranchConditional, TERMINATOR, "iii/l"),
    ACTION(Switch, Switch, TERMINATOR, "ii/s"),
    ACTION(Kill, Return, TERMINATOR, ""),
    ACTION(ReturnValue, ReturnValue, TERMINATOR, "i"),
    ACTION(Unreachable, Unreachable, TERMINATOR, ""),
    VALUE(GroupNonUniformElect, GroupNonUniformElect, PINNED, "i"),
    VALUE(GroupNonUniformAll, GroupNonUniformBallotBitExtract, PINNED, "ii/i"),
    VALUE(GroupNonUniformBallotBitCount, GroupNonUniformBallotBitCount, PINNED, "ili"),
    VALUE(GroupNonUniformBallotFindLSB, GroupNonUniformShuffleDown, PINNED, "ii/i"),
    VALUE(GroupNonUniformIAdd, GroupNonUniformLogicalXor, PINNED, "ili/i"),
    VALUE(GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap, PINNED, "iii"),
    VALUE(CopyLogical, CopyLogical, NONE, "i"),
    VALUE(AtomicFMinEXT, AtomicFMaxEXT, WRITES, "iiii"),
    VALUE(AtomicFAddEXT, AtomicFAddEXT, WRITES, "iiii"),
    {OP_THREAD_ID, OP_THREAD_ID, true, true, EFFECT_PINNED, "lll"},
    {OP_LAUNCH_FIELD, OP_LAUNCH_FIELD, true, true, EFFECT_PINNED, "l"},
};

const OpInfo *op_info(SpvOp op) {
    for (size_t low = 0, high = COUNT_OF(table); low < high;) {
        size_t middle = (low + high) / 2;
        if (op < table[middle].first)
            high = middle;
        else if (op > table[middle].last)
            low = middle + 1;
        else
            return &table[middle];
    }
    return NULL;
}

Effect inst_effect(const Inst *inst) {
    if (inst->op == SpvOpExtInst &&
        (literal(inst, 1) == GLSLstd450Modf || literal(inst, 1) == GLSLstd450Frexp))
        return EFFECT_WRITES;
    const OpInfo *info = op_info(inst->op);
    return info ? info->effect : EFFECT_STRUCTURE;
}

bool op_is_atomic(SpvOp op) {
    return (op >= SpvOpAtomicLoad && op <= SpvOpAtomicXor) || op == SpvOpAtomicFMinEXT ||
           op == SpvOpAtomicFMaxEXT || op == SpvOpAtomicFAddEXT;
}

bool op_is_subgroup(SpvOp op) {
    return op >= SpvOpGroupNonUniformElect && op <= SpvOpGroupNonUniformQuadSwap;
}
