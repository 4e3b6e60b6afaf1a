// NVIDIA's shader compilers mix up the components of vectors of 64-bit integers. They also make
// such vectors again out of scalars that are gathered into one. So this pass leaves as few as it
// can, and works a component at a time, as the hardware does anyway:
//
//     c = a + b;    =>    c.x = a.x + b.x;  c.y = a.y + b.y;
#include "spirv/passes/shader_forms.h"

#include "spirv/opcodes.h"
#include "spirv/passes/general.h"
#include "spirv/passes/reals.h"

bool is_wide_vector(Inst *type) {
    return type && type->op == SpvOpTypeVector && type_scalar(type)->op == SpvOpTypeInt &&
           type_bits(type) == 64;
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

static void split_access(Module *module, Inst *access, Inst *type) {
    Builder builder = builder_before(module, access);
    bool stores = access->op == SpvOpStore;
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(type); i++) {
        Inst *value = stores ? component_of(&builder, operand(access, 1), i) : NULL;
        Inst *pointer = build_access(&builder, operand(access, 0), INSTS(constant_u32(module, i)));
        parts[i] = stores ? build_store(&builder, pointer, value) : build_load(&builder, pointer);
    }
    if (stores)
        inst_remove(access);
    else
        inst_replace(access, build_vector(&builder, parts, type_components(type)));
}

// Its inputs are extracted plainly, as those that come round a loop have not been split yet.
static void split_phi(Module *module, Inst *phi, InstList *extracts) {
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(phi->type); i++) {
        parts[i] = inst_clone(module, phi);
        parts[i]->type = type_scalar(phi->type);
        for (uint32_t k = 0; k < phi->count; k += 2) {
            Builder builder = builder_at_end(module, operand(phi, k + 1));
            inst_set_operand(parts[i], k, build_extract(&builder, operand(phi, k), i));
            PUSH(module->arena, *extracts, operand(parts[i], k));
        }
        inst_move(parts[i], phi->parent, phi);
    }
    Builder builder = builder_after(module, phi);
    inst_replace(phi, build_vector(&builder, parts, type_components(phi->type)));
}

void split_wide_vectors(Module *module, Inst *function) {
    InstList extracts = {0};
    bool has_new_pointers = false;
    EACH_IN_FUNCTION (inst, function) {
        Inst *type = inst->op == SpvOpStore ? operand(inst, 1)->type : inst->type;
        if (works_on_wide_components(inst)) {
            split_operation(module, inst);
        } else if (inst->op == SpvOpPhi && is_wide_vector(type)) {
            split_phi(module, inst, &extracts);
        } else if ((inst->op == SpvOpLoad || inst->op == SpvOpStore) && is_wide_vector(type)) {
            split_access(module, inst, type);
            has_new_pointers = true;
        } else if (inst->op == SpvOpCompositeExtract && is_wide_vector(operand(inst, 0)->type)) {
            PUSH(module->arena, extracts, inst);
        }
    }
    for (uint32_t i = 0; i < extracts.count; i++) {
        Inst *simpler = simplify_instruction(module, extracts.items[i]);
        if (simpler)
            inst_replace(extracts.items[i], simpler);
    }
    if (has_new_pointers)
        flatten_pointers(module, function);
}
