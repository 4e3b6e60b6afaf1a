// Where GLSL, SPIRV-Cross or a driver would give less than a kernel's language promises.
#include "backend/opengl/translate.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/halves.h"
#include "spirv/passes/reals.h"
#include "spirv/passes/shader_forms.h"

// In OpenGL ES these four work in medium precision.
const char opengl_precise_packing[] =
    "#define unpackUnorm4x8 shoal_unpack_unorm\n"
    "#define unpackSnorm4x8 shoal_unpack_snorm\n"
    "#define packUnorm4x8(v) shoal_pack(clamp(v, 0.0, 1.0) * 255.0)\n"
    "#define packSnorm4x8(v) shoal_pack(clamp(v, -1.0, 1.0) * 127.0)\n"
    "vec4 shoal_unpack_unorm(uint w) { return vec4(uvec4(w) << uvec4(24, 16, 8, 0) >> 24) / 255.0; "
    "}\n"
    "vec4 shoal_unpack_snorm(uint w) {\n"
    "    return max(vec4(ivec4(w) << ivec4(24, 16, 8, 0) >> 24) / 127.0, -1.0);\n"
    "}\n"
    "uint shoal_pack(vec4 v) {\n"
    "    uvec4 b = (uvec4(ivec4(roundEven(v))) & 255u) << uvec4(0, 8, 16, 24);\n"
    "    return b.x | b.y | b.z | b.w;\n"
    "}\n";

// Sets the sign bit of one double if another's is set.
static Inst *add_sign(Builder *builder, Inst *value, Inst *other) {
    Inst *pair = type_vector(builder->module, type_u32(builder->module), 2);
    Inst *words = build_glsl(builder, GLSLstd450UnpackDouble2x32, pair, &value, 1);
    Inst *sign =
        build_extract(builder, build_glsl(builder, GLSLstd450UnpackDouble2x32, pair, &other, 1), 1);
    sign = build_with(builder, SpvOpBitwiseAnd, sign, 1U << 31);
    Inst *high = build_binary(builder, SpvOpBitwiseOr, build_extract(builder, words, 1), sign);
    words = build_vector(builder, (Inst *[]){build_extract(builder, words, 0), high}, 2);
    return build_glsl(builder, GLSLstd450PackDouble2x32, value->type, &words, 1);
}

// Mesa 22 rounds odd doubles from 2^52 up to even ones, and loses the sign of a zero.
static void repair_rounding(Module *module, Inst *call) {
    Builder builder = builder_before(module, call);
    Inst *x = argument(call, 0), *result = inst_clone(module, call);
    move_to(&builder, result);
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(x->type); i++) {
        Inst *part = build_component(&builder, result, i);
        parts[i] = add_sign(&builder, part, build_component(&builder, x, i));
    }
    result = build_vector(&builder, parts, type_components(x->type));
    Inst *whole = build_comparison(&builder, SpvOpFOrdGreaterThanEqual,
                                   BUILD_MATH(&builder, FAbs, x), 0x1p52);
    inst_replace(call, build_select(&builder, whole, x, result));
}

static void repair_call(Module *module, Inst *call) {
    uint32_t function = literal(call, 1);
    bool rounds = function == GLSLstd450RoundEven || function == GLSLstd450Trunc ||
                  function == GLSLstd450Floor || function == GLSLstd450Ceil;
    if (rounds && type_bits(call->type) == 64)
        repair_rounding(module, call);
}

// Between a 64-bit scalar and a vector of two u32s.
static Inst *convert_pair(Builder *builder, Inst *type, Inst *value) {
    if (type->op == SpvOpTypeFloat)
        return build_glsl(builder, GLSLstd450PackDouble2x32, type, INSTS(value));
    if (value->type->op == SpvOpTypeFloat)
        return build_glsl(builder, GLSLstd450UnpackDouble2x32, type, INSTS(value));
    return build_cast(builder, type,
                      build_cast(builder, type_int(builder->module, 64, false), value));
}

// SPIRV-Cross writes most casts between widths as conversions of the value.
static void repair_cast(Module *module, Inst *cast) {
    Builder builder = builder_before(module, cast);
    Inst *value = operand(cast, 0), *u32 = type_u32(module), *pair = type_vector(module, u32, 2);
    Inst *parts[2];
    if (type_bits(cast->type) == 64) {
        uint32_t count = type_components(cast->type);
        Inst *words = build_cast(&builder, type_vector(module, u32, 2 * count), value);
        for (uint32_t i = 0; i < count; i++) {
            Inst *low = build_extract(&builder, words, 2 * i);
            Inst *both =
                build_vector(&builder, INSTS(low, build_extract(&builder, words, 2 * i + 1)));
            parts[i] = convert_pair(&builder, type_scalar(cast->type), both);
        }
        inst_replace(cast, build_vector(&builder, parts, count));
        return;
    }
    uint32_t count = type_components(value->type);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = convert_pair(&builder, pair, build_component(&builder, value, i));
    Inst *words = count == 1 ? parts[0]
                             : build(&builder, SpvOpCompositeConstruct, type_vector(module, u32, 4),
                                     parts, count);
    inst_replace(cast, build_cast(&builder, cast->type, words));
}

// NVIDIA converts an f32 to a 64-bit integer in 32 bits.
static void repair_conversion(Module *module, Inst *conversion) {
    Builder builder = builder_before(module, conversion);
    Inst *value = operand(conversion, 0);
    Inst *wide = type_vector(module, type_float(module, 64), type_components(value->type));
    if (type_bits(conversion->type) == 64 && value->type != wide)
        inst_set_operand(conversion, 0, BUILD(&builder, SpvOpFConvert, wide, value));
}

// Mesa takes no count of 64 bits.
static void repair_shift(Module *module, Inst *shift) {
    Builder builder = builder_before(module, shift);
    Inst *count = operand(shift, 1);
    if (type_bits(count->type) == 64)
        inst_set_operand(shift, 1, BUILD(&builder, SpvOpUConvert, type_u32(module), count));
}

// SPIRV-Cross packs and at once unpacks, with no mask between.
static void repair_quantization(Module *module, Inst *quantization) {
    Builder builder = builder_before(module, quantization);
    Inst *pair = type_vector(module, type_scalar(quantization->type), 2), *parts[4];
    uint32_t count = type_components(quantization->type);
    for (uint32_t i = 0; i < count; i++) {
        Inst *part = build_component(&builder, operand(quantization, 0), i);
        part = build_masked_half(&builder, part);
        part = build_glsl(&builder, GLSLstd450UnpackHalf2x16, pair, &part, 1);
        parts[i] = build_extract(&builder, part, 0);
    }
    inst_replace(quantization, build_vector(&builder, parts, count));
}

void opengl_repair(Module *module) {
    repair_half_packing(module, false);
    expand_extremes(module, module->entries.items[0]->function, 64);
    EACH_IN_FUNCTION (inst, module->entries.items[0]->function) {
        if (inst->op == SpvOpExtInst)
            repair_call(module, inst);
        else if (inst->op == SpvOpConvertFToS || inst->op == SpvOpConvertFToU)
            repair_conversion(module, inst);
        else if (op_has(inst->op, TRAIT_SHIFT))
            repair_shift(module, inst);
        else if (inst->op == SpvOpQuantizeToF16)
            repair_quantization(module, inst);
        else if (inst->op == SpvOpBitcast &&
                 type_bits(inst->type) != type_bits(operand(inst, 0)->type))
            repair_cast(module, inst);
    }
    keep_halves_from_doubles(module);
}

static bool comes_from_a_load(const Inst *value, int depth) {
    for (uint32_t i = 0; depth && value->op != SpvOpLabel && i < value->count; i++)
        if (operand(value, i) && comes_from_a_load(operand(value, i), depth - 1))
            return true;
    // A compiler can tell what a thread stored to an element of its own array.
    return value->op == SpvOpLoad &&
           !(is_access_to(value, SpvStorageClassFunction) && access_depth(value));
}

// NVIDIA can refuse an index that it folds to a constant, such as -1 in an unrolled loop, even
// behind a bounds check. The minimum with a number that it cannot know changes no index in range.
void opengl_repair_indices(Module *module) {
    enum { SEARCH_DEPTH = 5 };
    Inst *function = module->entries.items[0]->function, *ceiling = NULL, *u32 = type_u32(module);
    EACH_IN_FUNCTION (inst, function) {
        if (!is_access_to(inst, SpvStorageClassStorageBuffer))
            continue;
        uint32_t position = runtime_index_position(inst);
        uint64_t known;
        Inst *index = position < access_depth(inst) ? access_index(inst, position) : NULL;
        if (!index || comes_from_a_load(index, SEARCH_DEPTH) ||
            (constant_value(index, &known) && known <= UINT16_MAX))
            continue;
        if (!ceiling) {
            Builder top = builder_at_top(module, function);
            Inst *groups =
                builtin_variable(module, SpvBuiltInNumWorkgroups, type_vector(module, u32, 3));
            ceiling = BUILD(&top, SpvOpNot, u32, build_extract(&top, build_load(&top, groups), 2));
        }
        Builder builder = builder_before(module, operand(inst, 0));
        inst_set_operand(operand(inst, 0), position + 1,
                         build_glsl(&builder, GLSLstd450UMin, u32,
                                    INSTS(build_cast(&builder, u32, index), ceiling)));
    }
}

static bool accesses_buffer(const Inst *inst, SpvOp op) {
    return inst->op == op && pointer_storage(operand(inst, 0)) == SpvStorageClassStorageBuffer;
}

// Mesa moves a load that is used once down to that use, past barrier() and past a store to another
// buffer. It stops at a memory barrier.
static void stop_loads(Builder builder, SpvMemorySemanticsMask memory) {
    BUILD(&builder, SpvOpMemoryBarrier, NULL, constant_u32(builder.module, SpvScopeWorkgroup),
          constant_u32(builder.module, SpvMemorySemanticsAcquireReleaseMask | memory));
}

void opengl_repair_order(Module *module, bool aliased) {
    // Mesa also takes two buffers to be distinct unless both are coherent.
    EACH_CHILD (global, module->globals)
        if (aliased && global->op == SpvOpVariable &&
            pointer_storage(global) == SpvStorageClassStorageBuffer)
            decorate(module, global, SpvDecorationCoherent, 0);
    bool loaded = false;
    EACH_IN_FUNCTION (inst, module->entries.items[0]->function) {
        loaded |= accesses_buffer(inst, SpvOpLoad);
        if (inst->op == SpvOpControlBarrier) {
            // SPIRV-Cross would drop one that came first.
            stop_loads(builder_after(module, inst), SpvMemorySemanticsWorkgroupMemoryMask);
        } else if (aliased && loaded && accesses_buffer(inst, SpvOpStore)) {
            stop_loads(builder_before(module, inst), SpvMemorySemanticsUniformMemoryMask);
            loaded = false;
        }
    }
}
