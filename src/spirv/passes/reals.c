#include "spirv/passes/reals.h"

#include "spirv/fold.h"
#include "spirv/opcodes.h"

void make_precise(Module *module, Inst *inst) {
    bool listed = inst->op == SpvOpExtInst || op_has(inst->op, TRAIT_FLOAT_MATH | TRAIT_ALGEBRA);
    if (listed && type_scalar(inst->type)->op == SpvOpTypeFloat)
        decorate(module, inst, SpvDecorationNoContraction, 0);
}

bool may_approximate(const Lowering *lowering, const Inst *inst) {
    return lowering->variant->fast && !is_precise(inst) && type_bits(argument(inst, 0)->type) < 64;
}

bool real_constant(const Inst *inst, double *value) {
    if (inst->op == SpvOpConstantComposite) {
        for (uint32_t i = 1; i < inst->count; i++)
            if (operand(inst, i) != operand(inst, 0))
                return false;
        inst = operand(inst, 0);
    }
    uint64_t bits = 0;
    if (inst->type->op != SpvOpTypeFloat || !constant_value(inst, &bits))
        return false;
    *value = to_real(bits, type_bits(inst->type));
    return true;
}

Inst *build_splat(Builder *builder, Inst *type, Inst *value) {
    uint64_t bits = 0;
    if (type_components(value->type) >= type_components(type))
        return value;
    if (constant_value(value, &bits))
        return constant_bits(builder->module, type, bits);
    return build_vector(builder, (Inst *[]){value, value, value, value}, type_components(type));
}

Inst *build_real(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    a = build_splat(builder, b->type, a);
    b = build_splat(builder, a->type, b);
    return BUILD(builder, op, a->type, a, b);
}

Inst *build_comparison(Builder *builder, SpvOp op, Inst *a, double b) {
    Module *module = builder->module;
    return BUILD(builder, op, type_vector(module, type_bool(module), type_components(a->type)), a,
                 real_like(builder, a, b));
}

Inst *build_math(Builder *builder, enum GLSLstd450 function, Inst *const *arguments,
                 uint32_t count) {
    return build_glsl(builder, function, arguments[0]->type, arguments, count);
}

bool rewrite_each(const Lowering *lowering, Inst *function, Rewrite *rewrite) {
    bool changed = false;
    EACH_CHILD (label, function) {
        for (Inst *inst = label->first; inst;) {
            Inst *previous = inst->previous;
            Builder builder = builder_before(lowering->module, inst);
            Inst *result = inst->type && inst->count ? rewrite(lowering, &builder, inst) : NULL;
            if (!result) {
                inst = inst->next;
                continue;
            }
            for (Inst *added = inst->previous; added != previous; added = added->previous) {
                if (added == result)
                    added->name = inst->name;
                if (is_precise(inst))
                    make_precise(lowering->module, added);
            }
            inst_replace(inst, result);
            inst = previous ? previous->next : label->first;
            changed = true;
        }
    }
    return changed;
}
