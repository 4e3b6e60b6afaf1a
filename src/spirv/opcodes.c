#include "spirv/opcodes.h"

#include "spirv/cooperative.h"

#define TYPE(name, operands, traits) \
    [SpvOp##name] = {#name, operands, EFFECT_TYPE, false, true, traits}
#define VALUE(name, effect, operands, traits) \
    [SpvOp##name] = {#name, operands, EFFECT_##effect, true, true, traits}
#define ACTION(name, effect, operands, traits) \
    [SpvOp##name] = {#name, operands, EFFECT_##effect, false, false, traits}

#define ON_MATRIX(name, operands) \
    { name, operands, EFFECT_PINNED, true, true, TRAIT_COOPERATIVE }
#define STORES_MATRIX(name, operands) \
    { name, operands, EFFECT_WRITES, false, false, TRAIT_COOPERATIVE }

static const OpInfo core_ops[] = {
    VALUE(Undef, CONSTANT, "", 0),
    VALUE(ExtInst, NONE, "ili/i", 0),
    TYPE(TypeVoid, "", 0),
    TYPE(TypeBool, "", TRAIT_SCALAR_TYPE),
    TYPE(TypeInt, "ll", TRAIT_SCALAR_TYPE),
    TYPE(TypeFloat, "l/l", TRAIT_SCALAR_TYPE),
    TYPE(TypeVector, "il", TRAIT_VECTOR_TYPE),
    TYPE(TypeMatrix, "il", TRAIT_MATRIX_TYPE),
    TYPE(TypeImage, "illllll/l", TRAIT_HANDLE_TYPE),
    TYPE(TypeSampler, "", TRAIT_HANDLE_TYPE),
    TYPE(TypeSampledImage, "i", TRAIT_HANDLE_TYPE),
    TYPE(TypeArray, "ii", 0),
    TYPE(TypeRuntimeArray, "i", 0),
    TYPE(TypeStruct, "/i", 0),
    TYPE(TypePointer, "li", 0),
    TYPE(TypeFunction, "i/i", 0),
    VALUE(ConstantTrue, CONSTANT, "", TRAIT_PLAIN_CONSTANT),
    VALUE(ConstantFalse, CONSTANT, "", TRAIT_PLAIN_CONSTANT),
    VALUE(Constant, CONSTANT, "l/l", TRAIT_PLAIN_CONSTANT),
    VALUE(ConstantComposite, CONSTANT, "/i", TRAIT_PLAIN_CONSTANT),
    VALUE(ConstantNull, CONSTANT, "", TRAIT_PLAIN_CONSTANT),
    VALUE(SpecConstantTrue, CONSTANT, "", TRAIT_SPEC_CONSTANT),
    VALUE(SpecConstantFalse, CONSTANT, "", TRAIT_SPEC_CONSTANT),
    VALUE(SpecConstant, CONSTANT, "l/l", TRAIT_SPEC_CONSTANT),
    VALUE(SpecConstantComposite, CONSTANT, "/i", TRAIT_SPEC_CONSTANT),
    VALUE(SpecConstantOp, CONSTANT, "l", TRAIT_SPEC_CONSTANT),
    VALUE(Function, STRUCTURE, "li", 0),
    VALUE(FunctionParameter, STRUCTURE, "", 0),
    VALUE(FunctionCall, WRITES, "i/i", 0),
    VALUE(Variable, PINNED, "l/i", 0),
    VALUE(ImageTexelPointer, NONE, "iii", 0),
    VALUE(Load, PINNED, "i/m", 0),
    ACTION(Store, WRITES, "ii/m", 0),
    ACTION(CopyMemory, WRITES, "ii/m", 0),
    VALUE(AccessChain, NONE, "i/i", 0),
    VALUE(InBoundsAccessChain, NONE, "i/i", 0),
    VALUE(PtrAccessChain, NONE, "i/i", 0),
    VALUE(ArrayLength, NONE, "il", 0),
    VALUE(VectorExtractDynamic, NONE, "ii", 0),
    VALUE(VectorInsertDynamic, NONE, "iii", 0),
    VALUE(VectorShuffle, NONE, "ii/l", TRAIT_MOVES),
    VALUE(CompositeConstruct, NONE, "/i", TRAIT_MOVES),
    VALUE(CompositeExtract, NONE, "i/l", TRAIT_MOVES),
    VALUE(CompositeInsert, NONE, "ii/l", TRAIT_MOVES),
    VALUE(CopyObject, NONE, "i", TRAIT_MOVES),
    VALUE(Transpose, NONE, "i", 0),
    VALUE(SampledImage, PINNED, "ii", 0),
    VALUE(ImageSampleImplicitLod, PINNED, "ii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleExplicitLod, PINNED, "ii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleDrefImplicitLod, PINNED, "iii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleDrefExplicitLod, PINNED, "iii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleProjImplicitLod, PINNED, "ii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleProjExplicitLod, PINNED, "ii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleProjDrefImplicitLod, PINNED, "iii/li", TRAIT_SAMPLES),
    VALUE(ImageSampleProjDrefExplicitLod, PINNED, "iii/li", TRAIT_SAMPLES),
    VALUE(ImageFetch, PINNED, "ii/li", TRAIT_TEXELS),
    VALUE(ImageGather, PINNED, "iii/li", TRAIT_TEXELS),
    VALUE(ImageDrefGather, PINNED, "iii/li", TRAIT_TEXELS),
    VALUE(ImageRead, PINNED, "ii/li", TRAIT_TEXELS),
    ACTION(ImageWrite, WRITES, "iii/li", TRAIT_TEXELS),
    VALUE(Image, PINNED, "i/i", 0),
    VALUE(ImageQueryFormat, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ImageQueryOrder, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ImageQuerySizeLod, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ImageQuerySize, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ImageQueryLod, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ImageQueryLevels, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ImageQuerySamples, PINNED, "i/i", TRAIT_IMAGE_QUERY),
    VALUE(ConvertFToU, NONE, "i", TRAIT_CONVERTS),
    VALUE(ConvertFToS, NONE, "i", TRAIT_CONVERTS),
    VALUE(ConvertSToF, NONE, "i", TRAIT_CONVERTS),
    VALUE(ConvertUToF, NONE, "i", TRAIT_CONVERTS),
    VALUE(UConvert, NONE, "i", TRAIT_CONVERTS | TRAIT_RESIZES),
    VALUE(SConvert, NONE, "i", TRAIT_CONVERTS | TRAIT_RESIZES),
    VALUE(FConvert, NONE, "i", TRAIT_CONVERTS | TRAIT_RESIZES),
    VALUE(QuantizeToF16, NONE, "i", TRAIT_CONVERTS),
    VALUE(Bitcast, NONE, "i", TRAIT_MOVES),
    VALUE(SNegate, NONE, "i", TRAIT_INTEGER_MATH),
    VALUE(FNegate, NONE, "i", TRAIT_FLOAT_MATH),
    VALUE(IAdd, NONE, "ii", TRAIT_INTEGER_MATH),
    VALUE(FAdd, NONE, "ii", TRAIT_FLOAT_MATH),
    VALUE(ISub, NONE, "ii", TRAIT_INTEGER_MATH),
    VALUE(FSub, NONE, "ii", TRAIT_FLOAT_MATH),
    VALUE(IMul, NONE, "ii", TRAIT_INTEGER_MATH),
    VALUE(FMul, NONE, "ii", TRAIT_FLOAT_MATH),
    VALUE(UDiv, NONE, "ii", TRAIT_INTEGER_MATH | TRAIT_DIVIDES),
    VALUE(SDiv, NONE, "ii", TRAIT_INTEGER_MATH | TRAIT_DIVIDES),
    VALUE(FDiv, NONE, "ii", TRAIT_FLOAT_MATH | TRAIT_DIVIDES),
    VALUE(UMod, NONE, "ii", TRAIT_INTEGER_MATH | TRAIT_DIVIDES),
    VALUE(SRem, NONE, "ii", TRAIT_INTEGER_MATH | TRAIT_DIVIDES),
    VALUE(SMod, NONE, "ii", TRAIT_INTEGER_MATH | TRAIT_DIVIDES),
    VALUE(FRem, NONE, "ii", TRAIT_FLOAT_MATH | TRAIT_DIVIDES),
    VALUE(FMod, NONE, "ii", TRAIT_FLOAT_MATH | TRAIT_DIVIDES),
    VALUE(VectorTimesScalar, NONE, "ii", TRAIT_FLOAT_MATH),
    VALUE(MatrixTimesScalar, NONE, "ii", TRAIT_FLOAT_MATH),
    VALUE(VectorTimesMatrix, NONE, "ii", TRAIT_ALGEBRA),
    VALUE(MatrixTimesVector, NONE, "ii", TRAIT_ALGEBRA),
    VALUE(MatrixTimesMatrix, NONE, "ii", TRAIT_ALGEBRA),
    VALUE(OuterProduct, NONE, "ii", TRAIT_ALGEBRA),
    VALUE(Dot, NONE, "ii", TRAIT_ALGEBRA),
    VALUE(IAddCarry, NONE, "ii", TRAIT_TWO_RESULTS),
    VALUE(ISubBorrow, NONE, "ii", TRAIT_TWO_RESULTS),
    VALUE(UMulExtended, NONE, "ii", TRAIT_TWO_RESULTS),
    VALUE(SMulExtended, NONE, "ii", TRAIT_TWO_RESULTS),
    VALUE(Any, NONE, "i", 0),
    VALUE(All, NONE, "i", 0),
    VALUE(IsNan, NONE, "i", 0),
    VALUE(IsInf, NONE, "i", 0),
    VALUE(LogicalEqual, NONE, "ii", TRAIT_LOGICAL),
    VALUE(LogicalNotEqual, NONE, "ii", TRAIT_LOGICAL),
    VALUE(LogicalOr, NONE, "ii", TRAIT_LOGICAL),
    VALUE(LogicalAnd, NONE, "ii", TRAIT_LOGICAL),
    VALUE(LogicalNot, NONE, "i", TRAIT_LOGICAL),
    VALUE(Select, NONE, "iii", TRAIT_MOVES),
    VALUE(IEqual, NONE, "ii", TRAIT_INTEGER_EQUALITY),
    VALUE(INotEqual, NONE, "ii", TRAIT_INTEGER_EQUALITY),
    VALUE(UGreaterThan, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(SGreaterThan, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(UGreaterThanEqual, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(SGreaterThanEqual, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(ULessThan, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(SLessThan, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(ULessThanEqual, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(SLessThanEqual, NONE, "ii", TRAIT_INTEGER_ORDER),
    VALUE(FOrdEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FUnordEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FOrdNotEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FUnordNotEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FOrdLessThan, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FUnordLessThan, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FOrdGreaterThan, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FUnordGreaterThan, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FOrdLessThanEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FUnordLessThanEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FOrdGreaterThanEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(FUnordGreaterThanEqual, NONE, "ii", TRAIT_FLOAT_COMPARISON),
    VALUE(ShiftRightLogical, NONE, "ii", TRAIT_SHIFT),
    VALUE(ShiftRightArithmetic, NONE, "ii", TRAIT_SHIFT),
    VALUE(ShiftLeftLogical, NONE, "ii", TRAIT_SHIFT),
    VALUE(BitwiseOr, NONE, "ii", TRAIT_BITWISE),
    VALUE(BitwiseXor, NONE, "ii", TRAIT_BITWISE),
    VALUE(BitwiseAnd, NONE, "ii", TRAIT_BITWISE),
    VALUE(Not, NONE, "i", TRAIT_BITWISE),
    VALUE(BitFieldInsert, NONE, "iiii", 0),
    VALUE(BitFieldSExtract, NONE, "iii", 0),
    VALUE(BitFieldUExtract, NONE, "iii", 0),
    VALUE(BitReverse, NONE, "i", 0),
    VALUE(BitCount, NONE, "i", 0),
    VALUE(DPdx, PINNED, "i", 0),
    VALUE(DPdy, PINNED, "i", 0),
    VALUE(Fwidth, PINNED, "i", 0),
    VALUE(DPdxFine, PINNED, "i", 0),
    VALUE(DPdyFine, PINNED, "i", 0),
    VALUE(FwidthFine, PINNED, "i", 0),
    VALUE(DPdxCoarse, PINNED, "i", 0),
    VALUE(DPdyCoarse, PINNED, "i", 0),
    VALUE(FwidthCoarse, PINNED, "i", 0),
    ACTION(EmitVertex, WRITES, "", 0),
    ACTION(EndPrimitive, WRITES, "", 0),
    ACTION(ControlBarrier, WRITES, "iii", 0),
    ACTION(MemoryBarrier, WRITES, "ii", 0),
    VALUE(AtomicLoad, WRITES, "iii", TRAIT_ATOMIC),
    ACTION(AtomicStore, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicExchange, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicCompareExchange, WRITES, "iiiiii", TRAIT_ATOMIC),
    VALUE(AtomicCompareExchangeWeak, WRITES, "iiiiii", TRAIT_ATOMIC),
    VALUE(AtomicIIncrement, WRITES, "iii", TRAIT_ATOMIC),
    VALUE(AtomicIDecrement, WRITES, "iii", TRAIT_ATOMIC),
    VALUE(AtomicIAdd, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicISub, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicSMin, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicUMin, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicSMax, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicUMax, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicAnd, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicOr, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(AtomicXor, WRITES, "iiii", TRAIT_ATOMIC),
    VALUE(Phi, PINNED, "ii/i", 0),
    ACTION(LoopMerge, STRUCTURE, "iil/l", 0),
    ACTION(SelectionMerge, STRUCTURE, "il", 0),
    [SpvOpLabel] = {"Label", "", EFFECT_STRUCTURE, false, true},
    ACTION(Branch, TERMINATOR, "i", 0),
    ACTION(BranchConditional, TERMINATOR, "iii/l", 0),
    ACTION(Switch, TERMINATOR, "ii/s", 0),
    ACTION(Kill, TERMINATOR, "", 0),
    ACTION(Return, TERMINATOR, "", 0),
    ACTION(ReturnValue, TERMINATOR, "i", 0),
    ACTION(Unreachable, TERMINATOR, "", 0),
    VALUE(GroupNonUniformElect, PINNED, "i", TRAIT_VOTE),
    VALUE(GroupNonUniformAll, PINNED, "ii/i", TRAIT_VOTE),
    VALUE(GroupNonUniformAny, PINNED, "ii/i", TRAIT_VOTE),
    VALUE(GroupNonUniformAllEqual, PINNED, "ii/i", TRAIT_VOTE),
    VALUE(GroupNonUniformBroadcast, PINNED, "ii/i", TRAIT_BROADCAST),
    VALUE(GroupNonUniformBroadcastFirst, PINNED, "ii/i", TRAIT_BROADCAST),
    VALUE(GroupNonUniformBallot, PINNED, "ii/i", TRAIT_BROADCAST),
    VALUE(GroupNonUniformInverseBallot, PINNED, "ii/i", TRAIT_READS_BALLOT),
    VALUE(GroupNonUniformBallotBitExtract, PINNED, "ii/i", TRAIT_READS_BALLOT),
    VALUE(GroupNonUniformBallotBitCount, PINNED, "ili", TRAIT_READS_BALLOT),
    VALUE(GroupNonUniformBallotFindLSB, PINNED, "ii/i", TRAIT_READS_BALLOT),
    VALUE(GroupNonUniformBallotFindMSB, PINNED, "ii/i", TRAIT_READS_BALLOT),
    VALUE(GroupNonUniformShuffle, PINNED, "ii/i", TRAIT_SHUFFLE),
    VALUE(GroupNonUniformShuffleXor, PINNED, "ii/i", TRAIT_SHUFFLE),
    VALUE(GroupNonUniformShuffleUp, PINNED, "ii/i", TRAIT_SHUFFLE),
    VALUE(GroupNonUniformShuffleDown, PINNED, "ii/i", TRAIT_SHUFFLE),
    VALUE(GroupNonUniformIAdd, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformFAdd, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformIMul, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformFMul, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformSMin, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformUMin, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformFMin, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformSMax, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformUMax, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformFMax, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformBitwiseAnd, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformBitwiseOr, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformBitwiseXor, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformLogicalAnd, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformLogicalOr, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformLogicalXor, PINNED, "ili/i", TRAIT_REDUCTION),
    VALUE(GroupNonUniformQuadBroadcast, PINNED, "iii", TRAIT_QUAD),
    VALUE(GroupNonUniformQuadSwap, PINNED, "iii", TRAIT_QUAD),
    VALUE(CopyLogical, NONE, "i", 0),
};

// These are numbered too far apart to index an array.
static const struct {
    SpvOp op;
    OpInfo info;
} other_ops[] = {
    {OP_THREAD_ID, {"ThreadId", "lll", EFFECT_PINNED, true, true}},
    {OP_LAUNCH_FIELD, {"LaunchField", "l", EFFECT_PINNED, true, true}},
    {OP_PRINT, {"Print", "/i", EFFECT_WRITES}},
    {OP_ASSERT, {"Assert", "i", EFFECT_WRITES}},
    {OP_SUBGROUP_SIZE, {"SubgroupSize", "i", EFFECT_WRITES}},
    {SpvOpGroupNonUniformRotateKHR,
     {"GroupNonUniformRotateKHR", "iii/i", EFFECT_PINNED, true, true}},
    {SpvOpSDot, {"SDot", "ii/l", EFFECT_NONE, true, true}},
    {SpvOpUDot, {"UDot", "ii/l", EFFECT_NONE, true, true}},
    {SpvOpSUDot, {"SUDot", "ii/l", EFFECT_NONE, true, true}},
    {SpvOpSDotAccSat, {"SDotAccSat", "iii/l", EFFECT_NONE, true, true}},
    {SpvOpUDotAccSat, {"UDotAccSat", "iii/l", EFFECT_NONE, true, true}},
    {SpvOpSUDotAccSat, {"SUDotAccSat", "iii/l", EFFECT_NONE, true, true}},
    {SpvOpAtomicFMinEXT, {"AtomicFMinEXT", "iiii", EFFECT_WRITES, true, true, TRAIT_ATOMIC}},
    {SpvOpAtomicFMaxEXT, {"AtomicFMaxEXT", "iiii", EFFECT_WRITES, true, true, TRAIT_ATOMIC}},
    {SpvOpAtomicFAddEXT, {"AtomicFAddEXT", "iiii", EFFECT_WRITES, true, true, TRAIT_ATOMIC}},
    {OP_TYPE_COOPERATIVE, {"TypeCooperativeMatrix", "iiiii", EFFECT_TYPE, false, true}},
    {OP_COOPERATIVE_LOAD, ON_MATRIX("CooperativeMatrixLoad", "ii/im")},
    {OP_COOPERATIVE_STORE, STORES_MATRIX("CooperativeMatrixStore", "iii/im")},
    {OP_COOPERATIVE_MULADD, ON_MATRIX("CooperativeMatrixMulAdd", "iii/l")},
    {OP_COOPERATIVE_LENGTH, ON_MATRIX("CooperativeMatrixLength", "i")},
    {OP_MATRIX_LOAD, ON_MATRIX("MatrixLoad", "iiil")},
    {OP_MATRIX_STORE, STORES_MATRIX("MatrixStore", "iiili")},
    {OP_MATRIX_EACH, ON_MATRIX("MatrixEach", "iil")},
    {OP_MATRIX_LENGTH, ON_MATRIX("MatrixLength", "i")},
    {OP_MATRIX_EXTRACT, ON_MATRIX("MatrixExtract", "ii")},
    {OP_MATRIX_INSERT, ON_MATRIX("MatrixInsert", "iii")},
    {OP_MMA, ON_MATRIX("Mma", "lll/i")},
    {OP_LOAD_TILES, ON_MATRIX("LoadTiles", "il")},
    {OP_LOAD_WORDS, ON_MATRIX("LoadWords", "i")},
    {OP_STORE_WORDS, STORES_MATRIX("StoreWords", "ii")},
};

const OpInfo *op_info(SpvOp op) {
    if ((size_t)op < COUNT_OF(core_ops))
        return core_ops[op].name ? &core_ops[op] : NULL;
    for (size_t i = 0; i < COUNT_OF(other_ops); i++)
        if (other_ops[i].op == op)
            return &other_ops[i].info;
    return NULL;
}

bool op_has(SpvOp op, uint32_t traits) {
    const OpInfo *info = op_info(op);
    return info && info->traits & traits;
}

Effect inst_effect(const Inst *inst) {
    if (inst->op == SpvOpExtInst &&
        (literal(inst, 1) == GLSLstd450Modf || literal(inst, 1) == GLSLstd450Frexp))
        return EFFECT_WRITES;
    const OpInfo *info = op_info(inst->op);
    return info ? info->effect : EFFECT_STRUCTURE;
}

// The specifications number each family in one run.
typedef struct Run {
    uint32_t first, last;
} Run;

// 0 if none holds it.
static size_t find_run(const Run *runs, size_t count, uint32_t value) {
    while (--count && (value < runs[count].first || value > runs[count].last))
        continue;
    return count;
}

GlslFamily glsl_family(uint32_t instruction) {
    static const Run runs[] = {
        [GLSL_ELEMENTARY] = {GLSLstd450Sin, GLSLstd450InverseSqrt},
        [GLSL_MATRIX] = {GLSLstd450Determinant, GLSLstd450MatrixInverse},
        [GLSL_MIN_MAX] = {GLSLstd450FMin, GLSLstd450SClamp},
        [GLSL_PACK] = {GLSLstd450PackSnorm4x8, GLSLstd450PackHalf2x16},
        [GLSL_UNPACK] = {GLSLstd450UnpackSnorm2x16, GLSLstd450UnpackUnorm4x8},
        [GLSL_GEOMETRY] = {GLSLstd450Length, GLSLstd450Refract}};
    return (GlslFamily)find_run(runs, COUNT_OF(runs), instruction);
}

BuiltinFamily builtin_family(uint32_t builtin) {
    static const Run runs[] = {
        [BUILTIN_GRID] = {SpvBuiltInNumWorkgroups, SpvBuiltInLocalInvocationIndex},
        [BUILTIN_SUBGROUP] = {SpvBuiltInSubgroupSize, SpvBuiltInSubgroupLocalInvocationId},
        [BUILTIN_SUBGROUP_MASK] = {SpvBuiltInSubgroupEqMask, SpvBuiltInSubgroupLtMask}};
    return (BuiltinFamily)find_run(runs, COUNT_OF(runs), builtin);
}
