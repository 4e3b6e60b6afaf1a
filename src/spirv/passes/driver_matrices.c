// Gives a driver that takes whole cooperative matrices SPIR-V's own instructions back, in place of
// those that matrices.c made.
//
//   %n = MatrixEach %m %m #FAdd          %n = FAdd %m %m
//   %x = MatrixExtract %n %i       =>    Store %copy %n;  %x = %i < length ? Load %copy[%i] : 0
#include "spirv/cooperative.h"
#include "spirv/memory_model.h"
#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/shader_forms.h"

static Inst *build_length(Builder *builder, const Inst *matrix) {
    return BUILD(builder, OP_COOPERATIVE_LENGTH, type_u32(builder->module), matrix->type);
}

// Only a pointer can name an element by an index that is not a constant.
static Inst *build_element_access(Builder *builder, const Inst *inst) {
    Inst *matrix = operand(inst, 0), *index = operand(inst, 1);
    Inst *copy = build_variable(builder, matrix->type);
    build_store(builder, copy, matrix);
    Conditional inside = build_if(
        builder, build_binary(builder, SpvOpULessThan, index, build_length(builder, matrix)));
    Inst *element = build_access(builder, copy, INSTS(index));
    if (inst->op == OP_MATRIX_EXTRACT)
        return build_end_if(builder, inside, build_load(builder, element));
    build_store(builder, element, operand(inst, 2));
    build_end_if(builder, inside, NULL);
    return build_load(builder, copy);
}

static Inst *build_original(Builder *builder, const Inst *inst) {
    Inst *first = operand(inst, 0);
    if (inst->op == OP_MATRIX_LENGTH)
        return build_length(builder, first);
    if (inst->op == OP_MATRIX_EACH) {
        SpvOp op = (SpvOp)literal(inst, 2);
        return build(builder, op, inst->type, (Inst *[]){first, operand(inst, 1)},
                     op != SpvOpCompositeConstruct && op_info(op)->operands[1] ? 2 : 1);
    }
    if (!is_matrix_access(inst))
        return build_element_access(builder, inst);
    Inst *layout = constant_u32(builder->module, literal(inst, MATRIX_BY_COLUMNS));
    Inst *stride = operand(inst, MATRIX_STRIDE);
    return inst->op == OP_MATRIX_LOAD
               ? BUILD(builder, OP_COOPERATIVE_LOAD, inst->type, first, layout, stride)
               : BUILD(builder, OP_COOPERATIVE_STORE, NULL, first, operand(inst, MATRIX_STORED),
                       layout, stride);
}

void restore_matrices(Module *module, Inst *function) {
    InstList own = {0};
    EACH_IN_FUNCTION (inst, function)
        if (op_has(inst->op, TRAIT_COOPERATIVE) && inst->op != OP_COOPERATIVE_MULADD)
            PUSH(module->arena, own, inst);
    for (uint32_t i = 0; i < own.count; i++) {
        Builder builder = builder_before(module, own.items[i]);
        inst_replace(own.items[i], build_original(&builder, own.items[i]));
    }
    if (has_cooperative_type(module))
        use_vulkan_memory_model(module);
}
