#include "spirv/names.h"

typedef struct Name {
    uint32_t value;
    const char *text; // NULL ends a table
} Name;

static const Name storage_classes[] = {
#define N(name) \
    { SpvStorageClass##name, #name }
    N(UniformConstant), N(Input),        N(Uniform), N(Output),        N(Workgroup), N(Private),
    N(Function),        N(PushConstant), N(Image),   N(StorageBuffer), {0}
#undef N
};

static const Name decorations[] = {
#define N(name) \
    { SpvDecoration##name, #name }
    N(RelaxedPrecision), N(SpecId),       N(Block),    N(RowMajor),      N(ColMajor),
    N(ArrayStride),      N(MatrixStride), N(BuiltIn),  N(Flat),          N(Restrict),
    N(Aliased),          N(Volatile),     N(Coherent), N(NonWritable),   N(NonReadable),
    N(Location),         N(Component),    N(Binding),  N(DescriptorSet), N(Offset),
    N(NoContraction),    N(UserSemantic), {0}
#undef N
};

static const Name builtins[] = {
#define N(name) \
    { SpvBuiltIn##name, #name }
    N(Position),
    N(PointSize),
    N(NumWorkgroups),
    N(WorkgroupSize),
    N(WorkgroupId),
    N(LocalInvocationId),
    N(GlobalInvocationId),
    N(LocalInvocationIndex),
    N(SubgroupSize),
    N(NumSubgroups),
    N(SubgroupId),
    N(SubgroupLocalInvocationId),
    N(VertexIndex),
    N(InstanceIndex),
    N(SubgroupEqMask),
    N(SubgroupGeMask),
    N(SubgroupGtMask),
    N(SubgroupLeMask),
    N(SubgroupLtMask),
    {0}
#undef N
};

static const Name functions[] = {
#define N(name) \
    { GLSLstd450##name, #name }
    N(Round),
    N(RoundEven),
    N(Trunc),
    N(FAbs),
    N(SAbs),
    N(FSign),
    N(SSign),
    N(Floor),
    N(Ceil),
    N(Fract),
    N(Radians),
    N(Degrees),
    N(Sin),
    N(Cos),
    N(Tan),
    N(Asin),
    N(Acos),
    N(Atan),
    N(Sinh),
    N(Cosh),
    N(Tanh),
    N(Asinh),
    N(Acosh),
    N(Atanh),
    N(Atan2),
    N(Pow),
    N(Exp),
    N(Log),
    N(Exp2),
    N(Log2),
    N(Sqrt),
    N(InverseSqrt),
    N(Determinant),
    N(MatrixInverse),
    N(Modf),
    N(ModfStruct),
    N(FMin),
    N(UMin),
    N(SMin),
    N(FMax),
    N(UMax),
    N(SMax),
    N(FClamp),
    N(UClamp),
    N(SClamp),
    N(FMix),
    N(Step),
    N(SmoothStep),
    N(Fma),
    N(Frexp),
    N(FrexpStruct),
    N(Ldexp),
    N(PackSnorm4x8),
    N(PackUnorm4x8),
    N(PackSnorm2x16),
    N(PackUnorm2x16),
    N(PackHalf2x16),
    N(PackDouble2x32),
    N(UnpackSnorm2x16),
    N(UnpackUnorm2x16),
    N(UnpackHalf2x16),
    N(UnpackSnorm4x8),
    N(UnpackUnorm4x8),
    N(UnpackDouble2x32),
    N(Length),
    N(Distance),
    N(Cross),
    N(Normalize),
    N(FaceForward),
    N(Reflect),
    N(Refract),
    N(FindILsb),
    N(FindSMsb),
    N(FindUMsb),
    N(NMin),
    N(NMax),
    N(NClamp),
    {0}
#undef N
};

const char *spirv_name(Arena *arena, Enumeration enumeration, uint32_t value) {
    static const Name *const tables[] = {[STORAGE_CLASSES] = storage_classes,
                                         [DECORATIONS] = decorations,
                                         [BUILT_INS] = builtins,
                                         [GLSL_FUNCTIONS] = functions};
    for (const Name *name = tables[enumeration]; name->text; name++)
        if (name->value == value)
            return name->text;
    return arena_format(arena, "#%u", value);
}
