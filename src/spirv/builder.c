#include "spirv/builder.h"

#include "spirv/opcodes.h"

enum { MAX_OPERANDS = 65532 };

Builder builder_before(Module *module, Inst *inst) {
    return (Builder){module, inst->parent, inst, inst->line};
}

Inst *build_function(Builder *builder, Inst *function_type) {
    Module *module = builder->module;
    Inst *function = inst_new(module, SpvOpFunction, operand(function_type, 0));
    function->line = builder->line;
    inst_add_literal(module, function, SpvFunctionControlMaskNone);
    inst_add_operand(module, function, function_type);
    inst_move(function, module->functions, NULL);
    for (uint32_t i = 1; i < function_type->count; i++)
        inst_move(inst_new(module, SpvOpFunctionParameter, operand(function_type, i)), function,
                  NULL);
    builder->block = block_new(module);
    builder->before = NULL;
    inst_move(builder->block, function, NULL);
    return function;
}

Inst *block_new(Module *module) {
    return inst_new(module, SpvOpLabel, NULL);
}

void build_block(Builder *builder, Inst *block) {
    inst_move(block, builder->block->parent, builder->block->next);
    builder->block = block;
    builder->before = NULL;
}

bool block_is_terminated(const Inst *block) {
    return block->last && inst_effect(block->last) == EFFECT_TERMINATOR;
}

Inst *build(Builder *builder, SpvOp op, Inst *type, Inst *const *operands, uint32_t count) {
    Inst *inst = inst_new(builder->module, op, type);
    inst->line = builder->line;
    inst->capacity = count;
    inst->operands = NEW_ARRAY(builder->module->arena, Operand, count);
    for (uint32_t i = 0; i < count; i++)
        inst_add_operand(builder->module, inst, operands[i]);
    inst_move(inst, builder->block, builder->before);
    return inst;
}

static Inst *add_operands(Builder *builder, Inst *inst, Inst *const *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        inst_add_operand(builder->module, inst, operands[i]);
    return inst;
}

Inst *build_glsl(Builder *builder, enum GLSLstd450 op, Inst *type, Inst *const *operands,
                 uint32_t count) {
    Inst *inst = BUILD(builder, SpvOpExtInst, type, builder->module->glsl_std);
    inst_add_literal(builder->module, inst, op);
    return add_operands(builder, inst, operands, count);
}

Inst *build_variable(Builder *builder, Inst *pointee) {
    Module *module = builder->module;
    Inst *first = builder->block->parent->first;
    while (first->op != SpvOpLabel)
        first = first->next;
    Builder top = {module, first, first->first, builder->line};
    Inst *variable =
        build(&top, SpvOpVariable, type_pointer(module, SpvStorageClassFunction, pointee), NULL, 0);
    inst_add_literal(module, variable, SpvStorageClassFunction);
    return variable;
}

Inst *build_load(Builder *builder, Inst *pointer) {
    return BUILD(builder, SpvOpLoad, type_child(pointer->type, 0), pointer);
}

Inst *build_store(Builder *builder, Inst *pointer, Inst *value) {
    return BUILD(builder, SpvOpStore, NULL, pointer, value);
}

Inst *build_access(Builder *builder, Inst *base, Inst *const *indices, uint32_t count) {
    Inst *type = type_child(base->type, 0);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t member = 0;
        constant_value(indices[i], &member);
        type = type_child(type, (uint32_t)member);
    }
    type = type_pointer(builder->module, pointer_storage(base), type);
    return add_operands(builder, BUILD(builder, SpvOpAccessChain, type, base), indices, count);
}

Inst *build_extract(Builder *builder, Inst *composite, uint32_t index) {
    Inst *inst =
        BUILD(builder, SpvOpCompositeExtract, type_child(composite->type, index), composite);
    inst_add_literal(builder->module, inst, index);
    return inst;
}

// Room for the parts of a composite that is to be taken apart.
static Inst **new_parts(Builder *builder, const Inst *type) {
    uint32_t count = type_child_count(type);
    if (!count || count > MAX_OPERANDS)
        arena_fail(builder->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "cannot copy a whole array that is this long, or whose length is a "
                   "specialization constant; copy its elements in a loop");
    return NEW_ARRAY(builder->module->arena, Inst *, count);
}

Inst *build_load_builtin(Builder *builder, SpvBuiltIn builtin) {
    return build_load(builder,
                      builtin_variable(builder->module, builtin, type_u32(builder->module)));
}

Inst *build_select(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false) {
    Module *module = builder->module;
    Inst *type = if_true->type;
    uint32_t count = type_child_count(type);
    if (type->op == SpvOpTypeVector && condition->type->op != SpvOpTypeVector)
        condition =
            build(builder, SpvOpCompositeConstruct, type_vector(module, type_bool(module), count),
                  (Inst *[]){condition, condition, condition, condition}, count);
    if (type->op != SpvOpTypeMatrix && type->op != SpvOpTypeArray && type->op != SpvOpTypeStruct)
        return BUILD(builder, SpvOpSelect, type, condition, if_true, if_false);
    Inst **parts = new_parts(builder, type);
    for (uint32_t i = 0; i < count; i++) {
        Inst *first = build_extract(builder, if_true, i);
        parts[i] = build_select(builder, condition, first, build_extract(builder, if_false, i));
    }
    return build(builder, SpvOpCompositeConstruct, type, parts, count);
}

Inst *build_copy_logical(Builder *builder, Inst *type, Inst *value) {
    if (value->type == type)
        return value;
    Inst **parts = new_parts(builder, type);
    uint32_t count = type_child_count(type);
    if (type_child_count(value->type) != count)
        arena_fail(builder->module->arena, SHOAL_ERROR_COMPILE,
                   "the SPIR-V copies between types of different shapes; compile it again");
    for (uint32_t i = 0; i < count; i++)
        parts[i] =
            build_copy_logical(builder, type_child(type, i), build_extract(builder, value, i));
    return build(builder, SpvOpCompositeConstruct, type, parts, count);
}

void build_branch(Builder *builder, Inst *target) {
    BUILD(builder, SpvOpBranch, NULL, target);
}

void build_selection(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false,
                     Inst *merge) {
    inst_add_literal(builder->module, BUILD(builder, SpvOpSelectionMerge, NULL, merge),
                     SpvSelectionControlMaskNone);
    BUILD(builder, SpvOpBranchConditional, NULL, condition, if_true, if_false);
}

void build_loop_header(Builder *builder, Inst *body, Inst *continuing, Inst *merge) {
    inst_add_literal(builder->module, BUILD(builder, SpvOpLoopMerge, NULL, merge, continuing),
                     SpvLoopControlMaskNone);
    build_branch(builder, body);
}

Inst *build_split(Builder *builder) {
    Inst *block = builder->block;
    Inst *rest = block_new(builder->module);
    inst_move(rest, block->parent, block->next);
    while (builder->before && rest->first != builder->before)
        inst_move(block->last, rest, rest->first);
    builder->before = NULL;
    EACH_USE (use, block)
        if (use->user->op == SpvOpPhi)
            inst_set_operand(use->user, (uint32_t)(use - use->user->operands), rest);
    return rest;
}

Conditional build_if(Builder *builder, Inst *condition) {
    Conditional conditional = {builder->block, build_split(builder)};
    Inst *body = block_new(builder->module);
    build_selection(builder, condition, body, conditional.merge, conditional.merge);
    build_block(builder, body);
    return conditional;
}

Inst *build_end_if(Builder *builder, Conditional conditional, Inst *value) {
    Inst *body = builder->block;
    build_branch(builder, conditional.merge);
    builder->block = conditional.merge;
    builder->before = conditional.merge->first;
    if (!value)
        return NULL;
    return BUILD(builder, SpvOpPhi, value->type, value, body,
                 constant_null(builder->module, value->type), conditional.header);
}
