// Mesa's compiler, which all of its drivers share, simplifies some conversions wrongly. This pass
// writes them in forms that it leaves alone:
//
//     i64(x)         =>    u64(u32(x) ^ 1 << 31) - (1 << 31)
//     i32(f32(x))    =>    i32(f32(x) + 0.0)
//     f32(f16(x))    =>    the same, but precise
#include "spirv/passes/shader_forms.h"

#include "spirv/passes/edit.h"
#include "spirv/passes/reals.h"

static Inst *unsigned_type(Module *module, Inst *type) {
    return type_vector(module, type_int(module, type_bits(type), false), type_components(type));
}

// Mesa narrows a comparison between a constant and a widened integer, and some versions take the
// least 32-bit integer for 2^31 as they do, so that `0 < i64(x)` always holds. It makes such
// comparisons out of tests of the sign too, so it is the widening that must be hidden.
static void hide_sign_extension(Module *module, Inst *conversion) {
    Builder builder = builder_before(module, conversion);
    Inst *narrow = unsigned_type(module, operand(conversion, 0)->type);
    Inst *wide = unsigned_type(module, conversion->type);
    uint64_t sign = UINT64_C(1) << (type_bits(narrow) - 1);
    Inst *value = build_cast(&builder, narrow, operand(conversion, 0));
    value = BUILD(&builder, SpvOpBitwiseXor, narrow, value, constant_bits(module, narrow, sign));
    value = BUILD(&builder, SpvOpUConvert, wide, value);
    value = BUILD(&builder, SpvOpISub, wide, value, constant_bits(module, wide, sign));
    inst_replace(conversion, build_cast(&builder, conversion->type, value));
}

// Mesa drops a conversion to a float and back, and with it the rounding, unless the conversion is
// precise. That is enough on Vulkan. The GLSL for OpenGL has only precise arithmetic, so a sum with
// zero goes between the two, which must be kept since it changes -0.
static void keep_rounding(Module *module, Inst *conversion) {
    Builder builder = builder_before(module, conversion);
    Inst *value = operand(conversion, 0);
    Inst *sum = BUILD(&builder, SpvOpFAdd, value->type, value, constant_null(module, value->type));
    make_precise(module, sum);
    inst_set_operand(conversion, 0, sum);
    decorate(module, conversion, SpvDecorationNoContraction, 0);
}

void hide_conversions(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (inst->op == SpvOpSConvert && type_bits(inst->type) == 64)
            hide_sign_extension(module, inst);
        else if (inst->op == SpvOpConvertFToS || inst->op == SpvOpConvertFToU)
            keep_rounding(module, inst);
        else if (inst->op == SpvOpFConvert || inst->op == SpvOpConvertSToF ||
                 inst->op == SpvOpConvertUToF)
            decorate(module, inst, SpvDecorationNoContraction, 0);
    }
}
