// An instruction for floats that has a u16 in place of one can only have been given a bfloat16:
//
//     %y: f32 = FConvert %x    =>    %y = Bitcast (UConvert %x) * 65536
//
// Cooperative matrices have no shifts, masks or comparisons, so the code here uses none.
#include "spirv/bfloat.h"

#include "spirv/builder.h"
#include "spirv/cooperative.h"
#include "spirv/refusals.h"

static Inst *component_of(Inst *type) {
    return is_cooperative(type) ? operand(type, 0) : type_scalar(type);
}

static bool is_bfloat(Inst *type) {
    const Inst *component = component_of(type);
    return component->op == SpvOpTypeInt && literal(component, 0) == 16 && !literal(component, 1);
}

// A scalar, vector or matrix of the same shape.
static Inst *with_component(Module *module, Inst *type, Inst *component) {
    if (!is_cooperative(type))
        return type_vector(module, component, type_components(type));
    return type_cooperative_of(module, (Inst *[]){component, operand(type, 1), operand(type, 2),
                                                  operand(type, 3), operand(type, 4)});
}

static Inst *convert(Builder *builder, SpvOp op, Inst *component, Inst *value) {
    return BUILD(builder, op, with_component(builder->module, value->type, component), value);
}

static Inst *combine(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    return BUILD(builder, op, a->type, a, b);
}

static Inst *with_number(Builder *builder, SpvOp op, Inst *words, uint32_t number) {
    Module *module = builder->module;
    return combine(builder, op, words,
                   is_cooperative(words->type) ? BUILD(builder, SpvOpCompositeConstruct,
                                                       words->type, constant_u32(module, number))
                                               : constant_bits(module, words->type, number));
}

// Any other value comes back as it is.
static Inst *widened(Builder *builder, Inst *value) {
    Module *module = builder->module;
    if (!is_bfloat(value->type))
        return value;
    Inst *words = convert(builder, SpvOpUConvert, type_u32(module), value);
    return convert(builder, SpvOpBitcast, type_float(module, 32),
                   with_number(builder, SpvOpIMul, words, 1 << 16));
}

static Inst *low_bits(Builder *builder, Inst *words, uint32_t count) {
    uint32_t scale = 1U << (32 - count);
    return with_number(builder, SpvOpUDiv, with_number(builder, SpvOpIMul, words, scale), scale);
}

// Rounds an f32 to nearest, and halves to even. A NaN could carry into the sign, so it is replaced.
static Inst *narrowed(Builder *builder, Inst *value) {
    enum { HALF_WORD = 1 << 16, QUIET_NAN = 0x7fc00000, LARGEST_FRACTION = 0x7fffff };
    Module *module = builder->module;
    Inst *words = convert(builder, SpvOpBitcast, type_u32(module), value);
    Inst *magnitude = low_bits(builder, words, 31);
    Inst *is_nan = with_number(
        builder, SpvOpUDiv, with_number(builder, SpvOpIAdd, magnitude, LARGEST_FRACTION), 1U << 31);
    Inst *excess = with_number(builder, SpvOpISub, magnitude, QUIET_NAN);
    words = combine(builder, SpvOpISub, words, combine(builder, SpvOpIMul, is_nan, excess));
    Inst *is_odd = low_bits(builder, with_number(builder, SpvOpUDiv, words, HALF_WORD), 1);
    words = combine(builder, SpvOpIAdd, with_number(builder, SpvOpIAdd, words, HALF_WORD / 2 - 1),
                    is_odd);
    return convert(builder, SpvOpUConvert, type_int(module, 16, false),
                   with_number(builder, SpvOpUDiv, words, HALF_WORD));
}

// A product of matrices is taken to be of bfloat16 too, since no device has one of u16.
static void work_in_f32(Module *module, Inst *inst) {
    bool multiplies = inst->op == SpvOpDot || inst->op == OP_COOPERATIVE_MULADD;
    bool takes_floats = multiplies || inst->op == SpvOpFConvert || inst->op == SpvOpConvertFToU ||
                        inst->op == SpvOpConvertFToS;
    bool gives_floats = multiplies || inst->op == SpvOpFConvert || inst->op == SpvOpConvertUToF ||
                        inst->op == SpvOpConvertSToF;
    Builder builder = builder_before(module, inst);
    for (uint32_t i = 0; takes_floats && i < inst->count && operand(inst, i); i++)
        inst_set_operand(inst, i, widened(&builder, operand(inst, i)));
    Inst *result = inst;
    bool narrows = gives_floats && is_bfloat(inst->type);
    if (narrows)
        inst->type = with_component(module, inst->type, type_float(module, 32));
    if ((inst->op == SpvOpFConvert || inst->op == SpvOpBitcast) &&
        inst->type == operand(inst, 0)->type) {
        result = operand(inst, 0);
    } else if (narrows) {
        result = inst_clone(module, inst);
        inst_move(result, inst->parent, inst);
    }
    if (result != inst)
        inst_replace(inst, narrows ? narrowed(&builder, result) : result);
}

// A user would give such a parameter a number, which would be taken for its bits.
static bool takes_a_value(const Inst *global) {
    if (global->op == SpvOpVariable)
        return (pointer_storage(global) == SpvStorageClassPushConstant ||
                pointer_storage(global) == SpvStorageClassUniform) &&
               type_contains(type_child(global->type, 0), is_bfloat);
    if (global->op == SpvOpSpecConstantOp && literal(global, 0) == SpvOpFConvert)
        return is_bfloat(global->type) || is_bfloat(operand(global, 1)->type);
    return global->op == SpvOpSpecConstant && is_bfloat(global->type);
}

void normalize_bfloats(Module *module) {
    EACH_CHILD (global, module->globals)
        if (takes_a_value(global))
            refuse_feature(module->arena,
                           "bfloat16 or u16 in a uniform or a specialization constant");
    EACH_CHILD (function, module->functions)
        EACH_IN_FUNCTION (inst, function) {
            if (op_has(inst->op, TRAIT_FLOAT_MATH | TRAIT_FLOAT_COMPARISON) &&
                is_bfloat(operand(inst, 0)->type))
                refuse_feature(module->arena, "arithmetic on bfloat16");
            work_in_f32(module, inst);
        }
}
