#include "lang/wgsl/builtin.h"

#include <math.h>

#define PI 3.14159265358979323846
#define GLSL(name) (EXTENDED | GLSLstd450##name)
#define GROUP(name) SpvOpGroupNonUniform##name

enum {
    BOOL = 1 << SCALAR_BOOL,
    F32 = 1 << SCALAR_F32,
    F64 = 1 << SCALAR_F64,
    INT32 = 1 << SCALAR_I32 | 1 << SCALAR_U32,
    INTEGER = INT32 | 1 << SCALAR_I64 | 1 << SCALAR_U64,
    ANY_INTEGER = INTEGER | 1 << SCALAR_ABSTRACT_INT,
    FLOAT = F32 | 1 << SCALAR_F16 | 1 << SCALAR_F64 | 1 << SCALAR_ABSTRACT_FLOAT,
    NUMBER = ANY_INTEGER | FLOAT,
    SIGNED = NUMBER & ~(1 << SCALAR_U32 | 1 << SCALAR_U64),

    READABLE = TEXTURE_SAMPLED | TEXTURE_DEPTH | TEXTURE_ARRAYED,
    DEPTH = TEXTURE_DEPTH | TEXTURE_ARRAYED,
    COLOR = TEXTURE_SAMPLED | TEXTURE_ARRAYED,
    ANY_TEXTURE = READABLE | TEXTURE_STORAGE | TEXTURE_EXTERNAL | TEXTURE_MULTISAMPLED,
    FACES = 1 << SpvDim2D | 1 << SpvDimCube,
    GRIDS = 1 << SpvDim1D | 1 << SpvDim2D | 1 << SpvDim3D,
    ANY_DIM = FACES | GRIDS,
    NOT_1D = ANY_DIM & ~(1 << SpvDim1D),

    REDUCE = SUBGROUP_ARITHMETIC | SUBGROUP_SAME_RESULT | SpvGroupOperationReduce,
    INCLUSIVE = SUBGROUP_ARITHMETIC | SpvGroupOperationInclusiveScan,
    EXCLUSIVE = SUBGROUP_ARITHMETIC | SpvGroupOperationExclusiveScan,
};

static const char UNARY[] = "SN>SN", BINARY[] = "SN SN>SN", TERNARY[] = "SN SN SN>SN";
static const char MIXED[] = "SN SN>SN|SV S>SV|S SV>SV", SUM[] = "SN SN>SN|SV S>SV|S SV>SV|SM SM>SM";
static const char PRODUCT[] = "SN SN>SN|SV S>SV|S SV>SV|SM SC>SR|SR SM>SC|SM SK>SP|SM S>SM|S SM>SM";
static const char COMPARISON[] = "SN SN>bN", SHIFT[] = "SN uN>SN", UPDATE[] = "A S>S";
static const char WITH_NUMBER[] = "(matrix, number)";

static double degrees(double x) {
    return x * (180 / PI);
}

static double radians(double x) {
    return x * (PI / 180);
}

static double fract(double x) {
    return x - floor(x);
}

static double inverse_sqrt(double x) {
    return 1 / sqrt(x);
}

// Unlike rint, it does not depend on the application's rounding mode.
static double round_to_even(double x) {
    return copysign(x - remainder(x, 1), x);
}

// clang-format off
const Builtin wgsl_builtins[] = {
    {"abs", UNARY, NUMBER, OP_ABS, {GLSL(FAbs), GLSL(SAbs)}},
    {"acos", UNARY, FLOAT, OP_REAL, {GLSL(Acos)}, .real = acos},
    {"acosh", UNARY, FLOAT, OP_REAL, {GLSL(Acosh)}, .real = acosh},
    {"all", "bN>b", 0, OP_ALL, {SpvOpAll}},
    {"any", "bN>b", 0, OP_ANY, {SpvOpAny}},
    {"arrayLength", "R>u", 0, OP_ARRAY_LENGTH},
    {"asin", UNARY, FLOAT, OP_REAL, {GLSL(Asin)}, .real = asin},
    {"asinh", UNARY, FLOAT, OP_REAL, {GLSL(Asinh)}, .real = asinh},
    {"assert", "b>", 0, OP_DEBUG_ASSERT},
    {"atan", UNARY, FLOAT, OP_REAL, {GLSL(Atan)}, .real = atan},
    {"atan2", BINARY, FLOAT, OP_ATAN2, {GLSL(Atan2)}},
    {"atanh", UNARY, FLOAT, OP_REAL, {GLSL(Atanh)}, .real = atanh},
    {"bufferArrayView", "B x x>", 0, OP_VIEW},
    {"bufferLength", "B>u", 0, OP_BUFFER_LENGTH},
    {"bufferView", "B x>", 0, OP_VIEW},
    {"ceil", UNARY, FLOAT, OP_REAL, {GLSL(Ceil)}, .real = ceil},
    {"clamp", TERNARY, NUMBER, OP_CLAMP, {GLSL(FClamp), GLSL(SClamp), GLSL(UClamp)}},
    {"cos", UNARY, FLOAT, OP_REAL, {GLSL(Cos)}, .real = cos},
    {"cosh", UNARY, FLOAT, OP_REAL, {GLSL(Cosh)}, .real = cosh},
    {"countLeadingZeros", UNARY, INT32, OP_COUNT_LEADING, {GLSL(FindUMsb)}},
    {"countOneBits", UNARY, INT32, OP_COUNT_ONES, {SpvOpBitCount}},
    {"countTrailingZeros", UNARY, INT32, OP_COUNT_TRAILING, {GLSL(FindILsb)}},
    {"cross", "S3 S3>S3", FLOAT, OP_CROSS, {GLSL(Cross)}},
    {"degrees", UNARY, FLOAT, OP_REAL, {GLSL(Degrees)}, .real = degrees},
    {"determinant", "SQ>S", FLOAT, OP_DETERMINANT, {GLSL(Determinant)}},
    {"distance", "SN SN>S", FLOAT, OP_DISTANCE, {GLSL(Distance)}},
    {"dot", "SV SV>S", NUMBER, OP_DOT, {SpvOpDot}},
    {"dot4I8Packed", "u u>i", 0, OP_DOT_PACKED, {0}, PACK_SIGNED},
    {"dot4U8Packed", "u u>u", 0, OP_DOT_PACKED},
    {"exp", UNARY, FLOAT, OP_REAL, {GLSL(Exp)}, .real = exp},
    {"exp2", UNARY, FLOAT, OP_REAL, {GLSL(Exp2)}, .real = exp2},
    {"extractBits", "SN u u>SN", INT32, OP_EXTRACT_BITS,
     {0, SpvOpBitFieldSExtract, SpvOpBitFieldUExtract}},
    {"faceForward", "SV SV SV>SV", FLOAT, OP_FACE_FORWARD, {GLSL(FaceForward)}},
    {"firstLeadingBit", UNARY, INT32, OP_FIRST_LEADING, {0, GLSL(FindSMsb), GLSL(FindUMsb)}},
    {"firstTrailingBit", UNARY, INT32, OP_FIRST_TRAILING, {GLSL(FindILsb)}},
    {"floor", UNARY, FLOAT, OP_REAL, {GLSL(Floor)}, .real = floor},
    {"fma", TERNARY, FLOAT, OP_FMA, {GLSL(Fma)}},
    {"fract", UNARY, FLOAT, OP_REAL, {GLSL(Fract)}, .real = fract},
    {"frexp", "SN>0N", FLOAT, OP_FREXP, {GLSL(FrexpStruct)}},
    {"insertBits", "SN SN u u>SN", INT32, OP_INSERT_BITS, {SpvOpBitFieldInsert}},
    {"inverseSqrt", UNARY, FLOAT, OP_REAL, {GLSL(InverseSqrt)}, .real = inverse_sqrt},
    {"ldexp", "SN eN>SN", FLOAT, OP_LDEXP, {GLSL(Ldexp)}},
    {"length", "SN>S", FLOAT, OP_LENGTH, {GLSL(Length)}},
    {"log", UNARY, FLOAT, OP_REAL, {GLSL(Log)}, .real = log},
    {"log2", UNARY, FLOAT, OP_REAL, {GLSL(Log2)}, .real = log2},
    {"max", BINARY, NUMBER, OP_MAX, {GLSL(FMax), GLSL(SMax), GLSL(UMax)}},
    {"min", BINARY, NUMBER, OP_MIN, {GLSL(FMin), GLSL(SMin), GLSL(UMin)}},
    {"mix", "SN SN SN>SN|SV SV S>SV", FLOAT, OP_MIX, {GLSL(FMix)}},
    {"modf", "SN>1N", FLOAT, OP_MODF, {GLSL(ModfStruct)}},
    {"normalize", "SV>SV", FLOAT, OP_NORMALIZE, {GLSL(Normalize)}},
    {"pow", BINARY, FLOAT, OP_POW, {GLSL(Pow)}},
    {"print", "", 0, OP_DEBUG_PRINT},
    {"quantizeToF16", UNARY, F32, OP_QUANTIZE, {SpvOpQuantizeToF16}},
    {"radians", UNARY, FLOAT, OP_REAL, {GLSL(Radians)}, .real = radians},
    {"random", "x x>f|u2 u2>f", 0, OP_RANDOM},
    {"randomBits", "x x>u|u2 u2>u2", 0, OP_RANDOM},
    {"randomNormal", "x x>f|u2 u2>f", 0, OP_RANDOM},
    {"reflect", "SV SV>SV", FLOAT, OP_REFLECT, {GLSL(Reflect)}},
    {"refract", "SV SV S>SV", FLOAT, OP_REFRACT, {GLSL(Refract)}},
    {"reverseBits", UNARY, INT32, OP_REVERSE_BITS, {SpvOpBitReverse}},
    {"round", UNARY, FLOAT, OP_REAL, {GLSL(RoundEven)}, .real = round_to_even},
    {"saturate", UNARY, FLOAT, OP_SATURATE, {GLSL(FClamp)}},
    {"select", "SN SN b>SN|SV SV bV>SV", NUMBER | BOOL, OP_SELECT},
    {"sign", UNARY, SIGNED, OP_SIGN, {GLSL(FSign), GLSL(SSign)}},
    {"sin", UNARY, FLOAT, OP_REAL, {GLSL(Sin)}, .real = sin},
    {"sinh", UNARY, FLOAT, OP_REAL, {GLSL(Sinh)}, .real = sinh},
    {"smoothstep", TERNARY, FLOAT, OP_SMOOTHSTEP},
    {"sqrt", UNARY, FLOAT, OP_REAL, {GLSL(Sqrt)}, .real = sqrt},
    {"step", BINARY, FLOAT, OP_STEP, {GLSL(Step)}},
    {"tan", UNARY, FLOAT, OP_REAL, {GLSL(Tan)}, .real = tan},
    {"tanh", UNARY, FLOAT, OP_REAL, {GLSL(Tanh)}, .real = tanh},
    {"transpose", "SM>ST", FLOAT, OP_TRANSPOSE, {SpvOpTranspose}},
    {"trunc", UNARY, FLOAT, OP_REAL, {GLSL(Trunc)}, .real = trunc},

    {"pack2x16float", "f2>u", 0, OP_PACK, {GLSL(PackHalf2x16)}},
    {"pack2x16snorm", "f2>u", 0, OP_PACK, {GLSL(PackSnorm2x16)}, PACK_NORMALIZED | PACK_SIGNED},
    {"pack2x16unorm", "f2>u", 0, OP_PACK, {GLSL(PackUnorm2x16)}, PACK_NORMALIZED},
    {"pack4x8snorm", "f4>u", 0, OP_PACK, {GLSL(PackSnorm4x8)}, PACK_NORMALIZED | PACK_SIGNED},
    {"pack4x8unorm", "f4>u", 0, OP_PACK, {GLSL(PackUnorm4x8)}, PACK_NORMALIZED},
    {"pack4xI8", "i4>u", 0, OP_PACK, {0}, PACK_SIGNED},
    {"pack4xI8Clamp", "i4>u", 0, OP_PACK, {0}, PACK_SIGNED | PACK_CLAMPED},
    {"pack4xU8", "u4>u", 0, OP_PACK},
    {"pack4xU8Clamp", "u4>u", 0, OP_PACK, {0}, PACK_CLAMPED},
    {"unpack2x16float", "u>f2", 0, OP_UNPACK, {GLSL(UnpackHalf2x16)}},
    {"unpack2x16snorm", "u>f2", 0, OP_UNPACK, {GLSL(UnpackSnorm2x16)},
     PACK_NORMALIZED | PACK_SIGNED},
    {"unpack2x16unorm", "u>f2", 0, OP_UNPACK, {GLSL(UnpackUnorm2x16)}, PACK_NORMALIZED},
    {"unpack4x8snorm", "u>f4", 0, OP_UNPACK, {GLSL(UnpackSnorm4x8)}, PACK_NORMALIZED | PACK_SIGNED},
    {"unpack4x8unorm", "u>f4", 0, OP_UNPACK, {GLSL(UnpackUnorm4x8)}, PACK_NORMALIZED},
    {"unpack4xI8", "u>i4", 0, OP_UNPACK, {0}, PACK_SIGNED},
    {"unpack4xU8", "u>u4", 0, OP_UNPACK},

    {"atomicAdd", UPDATE, INTEGER | F32 | F64, OP_ATOMIC, {SpvOpAtomicFAddEXT, SpvOpAtomicIAdd}},
    {"atomicAnd", UPDATE, INTEGER, OP_ATOMIC, {SpvOpAtomicAnd}},
    {"atomicCompareExchangeWeak", "A S S>2", INTEGER, OP_ATOMIC, {SpvOpAtomicCompareExchange}},
    {"atomicExchange", UPDATE, INTEGER | F32 | F64, OP_ATOMIC, {SpvOpAtomicExchange}},
    {"atomicLoad", "A>S", INTEGER | F32 | F64, OP_ATOMIC, {SpvOpAtomicLoad}},
    {"atomicMax", UPDATE, INTEGER, OP_ATOMIC, {0, SpvOpAtomicSMax, SpvOpAtomicUMax}},
    {"atomicMin", UPDATE, INTEGER, OP_ATOMIC, {0, SpvOpAtomicSMin, SpvOpAtomicUMin}},
    {"atomicOr", UPDATE, INTEGER, OP_ATOMIC, {SpvOpAtomicOr}},
    {"atomicStore", "A S>", INTEGER | F32 | F64, OP_ATOMIC, {SpvOpAtomicStore}},
    {"atomicSub", UPDATE, INTEGER | F32 | F64, OP_ATOMIC, {SpvOpAtomicISub}},
    {"atomicXor", UPDATE, INTEGER, OP_ATOMIC, {SpvOpAtomicXor}},

    {"storageBarrier", ">", 0, OP_BARRIER, {0}, SpvMemorySemanticsUniformMemoryMask},
    {"textureBarrier", ">", 0, OP_BARRIER, {0}, SpvMemorySemanticsImageMemoryMask},
    {"workgroupBarrier", ">", 0, OP_BARRIER, {0}, SpvMemorySemanticsWorkgroupMemoryMask},
    {"workgroupUniformLoad", "W>W", 0, OP_UNIFORM_LOAD},

    {"workgroupAdd", UNARY, NUMBER, OP_WORKGROUP, {SpvOpFAdd, SpvOpIAdd}},
    {"workgroupExclusiveAdd", UNARY, NUMBER, OP_WORKGROUP, {SpvOpFAdd, SpvOpIAdd},
     SpvGroupOperationExclusiveScan},
    {"workgroupInclusiveAdd", UNARY, NUMBER, OP_WORKGROUP, {SpvOpFAdd, SpvOpIAdd},
     SpvGroupOperationInclusiveScan},
    {"workgroupMax", UNARY, NUMBER, OP_WORKGROUP, {GLSL(FMax), GLSL(SMax), GLSL(UMax)}},
    {"workgroupMin", UNARY, NUMBER, OP_WORKGROUP, {GLSL(FMin), GLSL(SMin), GLSL(UMin)}},

    {"quadBroadcast", "SN x>SN", NUMBER, OP_SUBGROUP, {GROUP(QuadBroadcast)},
     SUBGROUP_CONSTANT_ARGUMENT},
    {"quadSwapX", UNARY, NUMBER, OP_SUBGROUP, {GROUP(QuadSwap)}, 0},
    {"quadSwapY", UNARY, NUMBER, OP_SUBGROUP, {GROUP(QuadSwap)}, 1},
    {"quadSwapDiagonal", UNARY, NUMBER, OP_SUBGROUP, {GROUP(QuadSwap)}, 2},
    {"subgroupAdd", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FAdd), GROUP(IAdd)}, REDUCE},
    {"subgroupAll", "b>b", 0, OP_SUBGROUP, {GROUP(All)}, SUBGROUP_SAME_RESULT},
    {"subgroupAnd", UNARY, INTEGER, OP_SUBGROUP, {GROUP(BitwiseAnd)}, REDUCE},
    {"subgroupAny", "b>b", 0, OP_SUBGROUP, {GROUP(Any)}, SUBGROUP_SAME_RESULT},
    {"subgroupBallot", "b>u4|>u4", 0, OP_SUBGROUP, {GROUP(Ballot)}, SUBGROUP_SAME_RESULT},
    {"subgroupBarrier", ">", 0, OP_SUBGROUP, {SpvOpControlBarrier}},
    {"subgroupBroadcast", "SN x>SN", NUMBER, OP_SUBGROUP, {GROUP(Broadcast)},
     SUBGROUP_SAME_RESULT | SUBGROUP_CONSTANT_ARGUMENT},
    {"subgroupBroadcastFirst", UNARY, NUMBER, OP_SUBGROUP, {GROUP(BroadcastFirst)},
     SUBGROUP_SAME_RESULT},
    {"subgroupElect", ">b", 0, OP_SUBGROUP, {GROUP(Elect)}},
    {"subgroupExclusiveAdd", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FAdd), GROUP(IAdd)}, EXCLUSIVE},
    {"subgroupExclusiveMul", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FMul), GROUP(IMul)}, EXCLUSIVE},
    {"subgroupInclusiveAdd", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FAdd), GROUP(IAdd)}, INCLUSIVE},
    {"subgroupInclusiveMul", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FMul), GROUP(IMul)}, INCLUSIVE},
    {"subgroupMax", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FMax), GROUP(SMax), GROUP(UMax)}, REDUCE},
    {"subgroupMin", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FMin), GROUP(SMin), GROUP(UMin)}, REDUCE},
    {"subgroupMul", UNARY, NUMBER, OP_SUBGROUP, {GROUP(FMul), GROUP(IMul)}, REDUCE},
    {"subgroupOr", UNARY, INTEGER, OP_SUBGROUP, {GROUP(BitwiseOr)}, REDUCE},
    {"subgroupShuffle", "SN x>SN", NUMBER, OP_SUBGROUP, {GROUP(Shuffle)}},
    {"subgroupShuffleDown", "SN u>SN", NUMBER, OP_SUBGROUP, {GROUP(ShuffleDown)},
     SUBGROUP_SAME_ARGUMENT},
    {"subgroupShuffleUp", "SN u>SN", NUMBER, OP_SUBGROUP, {GROUP(ShuffleUp)},
     SUBGROUP_SAME_ARGUMENT},
    {"subgroupShuffleXor", "SN u>SN", NUMBER, OP_SUBGROUP, {GROUP(ShuffleXor)},
     SUBGROUP_SAME_ARGUMENT},
    {"subgroupXor", UNARY, INTEGER, OP_SUBGROUP, {GROUP(BitwiseXor)}, REDUCE},

    {"subgroupMatrixLoad", "<TYPE>(&array, offset, by_columns, stride)", 0, OP_SUBGROUP_MATRIX,
     {OP_COOPERATIVE_LOAD}, 4},
    {"subgroupMatrixStore", "(&array, offset, matrix, by_columns, stride)", 0, OP_SUBGROUP_MATRIX,
     {OP_COOPERATIVE_STORE}, 5},
    {"subgroupMatrixMultiply", "<f32>(left, right)", 0, OP_SUBGROUP_MATRIX,
     {OP_COOPERATIVE_MULADD}, 2},
    {"subgroupMatrixMultiplyAccumulate", "(left, right, sums)", 0, OP_SUBGROUP_MATRIX,
     {OP_COOPERATIVE_MULADD}, 3},
    {"subgroupMatrixScalarAdd", WITH_NUMBER, 0, OP_SUBGROUP_MATRIX, {SpvOpFAdd, SpvOpIAdd}, 2},
    {"subgroupMatrixScalarSubtract", WITH_NUMBER, 0, OP_SUBGROUP_MATRIX, {SpvOpFSub, SpvOpISub}, 2},
    {"subgroupMatrixScalarMultiply", WITH_NUMBER, 0, OP_SUBGROUP_MATRIX, {SpvOpFMul, SpvOpIMul}, 2},

    {"textureDimensions", "tm", ANY_TEXTURE, OP_TEXTURE, {SpvOpImageQuerySizeLod}, ANY_DIM},
    {"textureGather", "ktspao", READABLE, OP_TEXTURE, {SpvOpImageGather}, FACES},
    {"textureGatherCompare", "tcparo", DEPTH, OP_TEXTURE, {SpvOpImageDrefGather}, FACES},
    {"textureLoad", "txal", ANY_TEXTURE, OP_TEXTURE, {SpvOpImageFetch}, GRIDS},
    {"textureNumLayers", "t", ANY_TEXTURE, OP_TEXTURE, {SpvOpImageQuerySize}, FACES},
    {"textureNumLevels", "t", READABLE, OP_TEXTURE, {SpvOpImageQueryLevels}, ANY_DIM},
    {"textureNumSamples", "t", ANY_TEXTURE, OP_TEXTURE, {SpvOpImageQuerySamples}, FACES},
    {"textureSample", "tspao", READABLE, OP_TEXTURE, {SpvOpImageSampleImplicitLod}, ANY_DIM},
    {"textureSampleBaseClampToEdge", "tsp", TEXTURE_SAMPLED | TEXTURE_EXTERNAL, OP_TEXTURE,
     {SpvOpImageSampleExplicitLod}, 1 << SpvDim2D},
    {"textureSampleBias", "tspabo", COLOR, OP_TEXTURE, {SpvOpImageSampleImplicitLod}, NOT_1D},
    {"textureSampleCompare", "tcparo", DEPTH, OP_TEXTURE, {SpvOpImageSampleDrefImplicitLod}, FACES},
    {"textureSampleCompareLevel", "tcparo", DEPTH, OP_TEXTURE, {SpvOpImageSampleDrefExplicitLod},
     FACES},
    {"textureSampleGrad", "tspaggo", COLOR, OP_TEXTURE, {SpvOpImageSampleExplicitLod}, NOT_1D},
    {"textureSampleLevel", "tspado", READABLE, OP_TEXTURE, {SpvOpImageSampleExplicitLod}, ANY_DIM},
    {"textureStore", "txav", TEXTURE_STORAGE | TEXTURE_ARRAYED, OP_TEXTURE, {SpvOpImageWrite},
     GRIDS},

    {"dpdx", UNARY, F32, OP_DERIVATIVE},
    {"dpdxCoarse", UNARY, F32, OP_DERIVATIVE},
    {"dpdxFine", UNARY, F32, OP_DERIVATIVE},
    {"dpdy", UNARY, F32, OP_DERIVATIVE},
    {"dpdyCoarse", UNARY, F32, OP_DERIVATIVE},
    {"dpdyFine", UNARY, F32, OP_DERIVATIVE},
    {"fwidth", UNARY, F32, OP_DERIVATIVE},
    {"fwidthCoarse", UNARY, F32, OP_DERIVATIVE},
    {"fwidthFine", UNARY, F32, OP_DERIVATIVE},
    {NULL},
};

static const Builtin binary_operators[] = {
    [TOKEN_PLUS] = {"+", SUM, NUMBER, OP_ADD, {SpvOpFAdd, SpvOpIAdd}},
    [TOKEN_MINUS] = {"-", SUM, NUMBER, OP_SUBTRACT, {SpvOpFSub, SpvOpISub}},
    [TOKEN_STAR] = {"*", PRODUCT, NUMBER, OP_MULTIPLY, {SpvOpFMul, SpvOpIMul}},
    [TOKEN_SLASH] = {"/", MIXED, NUMBER, OP_DIVIDE, {SpvOpFDiv, SpvOpSDiv, SpvOpUDiv}},
    [TOKEN_PERCENT] = {"%", MIXED, NUMBER, OP_REMAINDER, {SpvOpFRem, SpvOpSRem, SpvOpUMod}},
    [TOKEN_AND] = {"&", BINARY, ANY_INTEGER | BOOL, OP_AND,
        {SpvOpBitwiseAnd, [3] = SpvOpLogicalAnd}},
    [TOKEN_OR] = {"|", BINARY, ANY_INTEGER | BOOL, OP_OR, {SpvOpBitwiseOr, [3] = SpvOpLogicalOr}},
    [TOKEN_CARET] = {"^", BINARY, ANY_INTEGER, OP_XOR, {SpvOpBitwiseXor}},
    [TOKEN_SHIFT_LEFT] = {"<<", SHIFT, ANY_INTEGER, OP_SHIFT_LEFT, {SpvOpShiftLeftLogical}},
    [TOKEN_SHIFT_RIGHT] = {">>", SHIFT, ANY_INTEGER, OP_SHIFT_RIGHT,
        {0, SpvOpShiftRightArithmetic, SpvOpShiftRightLogical}},
    [TOKEN_EQUAL] = {"==", COMPARISON, NUMBER | BOOL, OP_COMPARE,
        {SpvOpFOrdEqual, SpvOpIEqual, 0, SpvOpLogicalEqual}, COMPARE_EQUAL},
    [TOKEN_NOT_EQUAL] = {"!=", COMPARISON, NUMBER | BOOL, OP_COMPARE,
        {SpvOpFUnordNotEqual, SpvOpINotEqual, 0, SpvOpLogicalNotEqual},
        COMPARE_LESS | COMPARE_GREATER},
    [TOKEN_LESS] = {"<", COMPARISON, NUMBER, OP_COMPARE,
        {SpvOpFOrdLessThan, SpvOpSLessThan, SpvOpULessThan}, COMPARE_LESS},
    [TOKEN_LESS_EQUAL] = {"<=", COMPARISON, NUMBER, OP_COMPARE,
        {SpvOpFOrdLessThanEqual, SpvOpSLessThanEqual, SpvOpULessThanEqual},
        COMPARE_LESS | COMPARE_EQUAL},
    [TOKEN_GREATER] = {">", COMPARISON, NUMBER, OP_COMPARE,
        {SpvOpFOrdGreaterThan, SpvOpSGreaterThan, SpvOpUGreaterThan}, COMPARE_GREATER},
    [TOKEN_GREATER_EQUAL] = {">=", COMPARISON, NUMBER, OP_COMPARE,
        {SpvOpFOrdGreaterThanEqual, SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual},
        COMPARE_GREATER | COMPARE_EQUAL},
};

static const Builtin unary_operators[] = {
    {"-", UNARY, SIGNED, OP_NEGATE, {SpvOpFNegate, SpvOpSNegate}},
    {"!", UNARY, BOOL, OP_NOT, {SpvOpLogicalNot}},
    {"~", UNARY, ANY_INTEGER, OP_NOT, {SpvOpNot}},
};
// clang-format on

const Builtin *wgsl_operator(TokenKind token, uint32_t operands) {
    if (operands == 2)
        return &binary_operators[token];
    return &unary_operators[token == TOKEN_MINUS ? 0 : token == TOKEN_BANG ? 1 : 2];
}
