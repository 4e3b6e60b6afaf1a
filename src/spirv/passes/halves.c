#include "spirv/passes/halves.h"

#include "spirv/passes/packed.h"

Inst *build_masked_half(Builder *builder, Inst *value) {
    Module *module = builder->module;
    Inst *pair = build_vector(builder, INSTS(value, constant_null(module, value->type)));
    Inst *word = build_glsl(builder, GLSLstd450PackHalf2x16, type_u32(module), INSTS(pair));
    return build_with(builder, SpvOpBitwiseAnd, word, UINT16_MAX);
}

static void pack_apart(Module *module, Inst *pack) {
    Builder builder = builder_before(module, pack);
    Inst *low = build_masked_half(&builder, build_extract(&builder, operand(pack, 2), 0));
    Inst *high = build_masked_half(&builder, build_extract(&builder, operand(pack, 2), 1));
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
void keep_half_rounding(Module *module) {
    Inst *function = module->entries.items[0]->function;
    bool unpacks = false;
    EACH_IN_FUNCTION (inst, function)
        unpacks |= calls(inst, GLSLstd450UnpackHalf2x16);
    EACH_IN_FUNCTION (inst, function)
        if (unpacks && calls(inst, GLSLstd450PackHalf2x16))
            pack_apart(module, inst);
}
