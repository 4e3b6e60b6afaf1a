#include "spirv/passes/halves.h"

#include "spirv/passes/packed.h"

Inst *build_masked_half(Builder *builder, Inst *value) {
    Module *module = builder->module;
    Inst *pair = build_vector(builder, INSTS(value, constant_null(module, value->type)));
    Inst *word = build_glsl(builder, GLSLstd450PackHalf2x16, type_u32(module), INSTS(pair));
    return build_with(builder, SpvOpBitwiseAnd, word, UINT16_MAX);
}

// Likewise, but the driver's result is used only if it is finite.
static Inst *build_bounded_half(Builder *builder, Inst *value) {
    enum { LEAST_OVERFLOW = 0x477ff000, INFINITE = 0x7f800000 };
    Module *module = builder->module;
    Inst *bits = build_cast(builder, type_u32(module), value);
    Inst *magnitude = build_with(builder, SpvOpBitwiseAnd, bits, INT32_MAX);
    Inst *sign = build_with(builder, SpvOpBitwiseAnd,
                            build_with(builder, SpvOpShiftRightLogical, bits, 16), 0x8000);
    Inst *special =
        build_select(builder, build_with(builder, SpvOpUGreaterThan, magnitude, INFINITE),
                     constant_u32(module, 0x7e00), constant_u32(module, 0x7c00));
    special = build_binary(builder, SpvOpBitwiseOr, sign, special);
    Inst *finite = build_masked_half(builder, value);
    return build_select(builder, build_with(builder, SpvOpULessThan, magnitude, LEAST_OVERFLOW),
                        finite, special);
}

static void pack_apart(Module *module, Inst *pack, Inst *build_half(Builder *, Inst *)) {
    Builder builder = builder_before(module, pack);
    Inst *low = build_half(&builder, build_extract(&builder, operand(pack, 2), 0));
    Inst *high = build_half(&builder, build_extract(&builder, operand(pack, 2), 1));
    high = build_with(&builder, SpvOpShiftLeftLogical, high, 16);
    Inst *word = build_binary(&builder, SpvOpBitwiseOr, low, high);
    inst_replace(pack, build_cast(&builder, pack->type, word));
}

static bool calls(const Inst *inst, enum GLSLstd450 function) {
    return inst->op == SpvOpExtInst && literal(inst, 1) == function;
}

// The mask keeps every bit that an f16 can fill.
static void mask_unpacked(Module *module, Inst *unpack) {
    Builder builder = builder_before(module, unpack);
    Inst *pair = inst_clone(module, unpack);
    move_to(&builder, pair);
    Inst *words = build_cast(&builder, type_vector(module, type_u32(module), 2), pair);
    words = build_with(&builder, SpvOpBitwiseAnd, words, 0xffffe000);
    inst_replace(unpack, build_cast(&builder, unpack->type, words));
}

void keep_halves_from_doubles(Module *module) {
    Inst *function = module->entries.items[0]->function;
    bool widens = false;
    EACH_IN_FUNCTION (inst, function)
        widens |= inst->op == SpvOpFConvert && type_bits(inst->type) == 64;
    EACH_IN_FUNCTION (inst, function)
        if (widens && calls(inst, GLSLstd450UnpackHalf2x16))
            mask_unpacked(module, inst);
}

// A driver follows values through branches and memory, so any pack may meet any unpack.
void repair_half_packing(Module *module, bool overflows_badly) {
    Inst *function = module->entries.items[0]->function;
    bool unpacks = false;
    EACH_IN_FUNCTION (inst, function)
        unpacks |= calls(inst, GLSLstd450UnpackHalf2x16);
    EACH_IN_FUNCTION (inst, function)
        if ((unpacks || overflows_badly) && calls(inst, GLSLstd450PackHalf2x16))
            pack_apart(module, inst, overflows_badly ? build_bounded_half : build_masked_half);
}
