// NVIDIA's shader compilers get some operations on vectors of 64-bit integers wrong. This pass does
// them a component at a time, as the hardware does anyway:
//
//     c = a + b;    =>    c.x = a.x + b.x;  c.y = a.y + b.y;
#include "spirv/passes/shader_forms.h"

#include "spirv/opcodes.h"
#include "spirv/passes/general.h"
#include "spirv/passes/reals.h"

static bool is_wide_vector(Inst *type) {
    return type_integer_bits(type) == 64 && type->op == SpvOpTypeVector;
}

static bool works_on_wide_components(const Inst *inst) {
    enum GLSLstd450 function = called_function(inst);
    bool listed = inst->op == SpvOpSelect || inst->op == SpvOpBitcast ||
                  function == GLSLstd450SAbs || function == GLSLstd450SSign ||
                  glsl_family(function) == GLSL_MIN_MAX ||
                  op_has(inst->op, TRAIT_INTEGER_MATH | TRAIT_INTEGER_COMPARISON | TRAIT_SHIFT |
                                       TRAIT_BITWISE | TRAIT_CONVERTS | TRAIT_RESIZES);
    if (!listed || inst->type->op != SpvOpTypeVector)
        return false;
    bool wide = is_wide_vector(inst->type);
    for (uint32_t i = 0; i < argument_count(inst); i++) {
        if (type_components(argument(inst, i)->type) != type_components(inst->type))
            return false;
        wide |= is_wide_vector(argument(inst, i)->type);
    }
    return wide;
}

// It looks into a vector that was built from its components, so that nothing uses that any more.
static Inst *component_of(Builder *builder, Inst *vector, uint32_t index) {
    Inst *extract = build_extract(builder, vector, index);
    Inst *simpler = simplify_instruction(builder->module, extract);
    if (simpler)
        inst_remove(extract);
    return simpler ? simpler : extract;
}

static void split_operation(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(inst->type); i++) {
        parts[i] = inst_clone(module, inst);
        parts[i]->type = type_scalar(inst->type);
        for (uint32_t k = inst->count - argument_count(inst); k < inst->count; k++)
            inst_set_operand(parts[i], k, component_of(&builder, operand(inst, k), i));
        move_to(&builder, parts[i]);
    }
    inst_replace(inst, build_vector(&builder, parts, type_components(inst->type)));
}

void split_wide_vectors(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (works_on_wide_components(inst))
            split_operation(module, inst);
}
