// NVIDIA's shader compilers get some operations on integers of other widths than 32 bits wrong.
// This pass does those on vectors of 64 bits a component at a time, as the hardware does anyway,
// and negates narrow integers in 32 bits, so that the least value wraps:
//
//     select(a, b, a < b)    =>    vec2(select(a.x, b.x, a.x < b.x), select(a.y, b.y, a.y < b.y))
//     -byte                  =>    i8(-i32(byte))
#include "spirv/passes/shader_forms.h"

#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"

static bool is_wide_vector(Inst *type) {
    return type && type->op == SpvOpTypeVector && type_scalar(type)->op == SpvOpTypeInt &&
           type_bits(type) == 64;
}

static bool is_call_of(const Inst *inst, uint32_t function) {
    return inst->op == SpvOpExtInst && literal(inst, 1) == function;
}

static bool works_on_wide_components(const Inst *inst) {
    bool listed = inst->op == SpvOpSelect || is_call_of(inst, GLSLstd450SAbs) ||
                  is_call_of(inst, GLSLstd450SSign) ||
                  (inst->op == SpvOpExtInst && glsl_family(literal(inst, 1)) == GLSL_MIN_MAX) ||
                  op_has(inst->op, TRAIT_INTEGER_MATH | TRAIT_INTEGER_COMPARISON | TRAIT_SHIFT |
                                       TRAIT_BITWISE | TRAIT_CONVERTS | TRAIT_RESIZES);
    if (!listed || inst->type->op != SpvOpTypeVector)
        return false;
    bool wide = is_wide_vector(inst->type);
    for (uint32_t i = 0; i < inst->count; i++)
        wide |= operand(inst, i) && is_wide_vector(operand(inst, i)->type);
    return wide;
}

static void split_components(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(inst->type); i++) {
        parts[i] = inst_clone(module, inst);
        parts[i]->type = type_scalar(inst->type);
        for (uint32_t k = inst->op == SpvOpExtInst ? 2 : 0; k < inst->count; k++)
            inst_set_operand(parts[i], k, build_extract(&builder, operand(inst, k), i));
        inst_move(parts[i], inst->parent, inst);
    }
    inst_replace(inst, build(&builder, SpvOpCompositeConstruct, inst->type, parts,
                             type_components(inst->type)));
}

static void compute_in_32_bits(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    Inst *wide = inst_clone(module, inst);
    wide->type = type_vector(module, type_int(module, 32, true), type_components(inst->type));
    inst_set_operand(wide, inst->count - 1,
                     BUILD(&builder, SpvOpSConvert, wide->type, operand(inst, inst->count - 1)));
    inst_move(wide, inst->parent, inst);
    inst_replace(inst, BUILD(&builder, SpvOpSConvert, inst->type, wide));
}

void simplify_odd_integers(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (works_on_wide_components(inst))
            split_components(module, inst);
        else if ((inst->op == SpvOpSNegate || is_call_of(inst, GLSLstd450SAbs)) &&
                 type_bits(inst->type) < 32)
            compute_in_32_bits(module, inst);
    }
}
