// Hides floats from a driver's compiler where it would change them. It cannot see through an
// exclusive or with a uniform, which nothing sets and so is zero.
//
//     precise float s = a + b;    becomes    float s = as_float(as_uint(a + b) ^ zero);
#include "backend/opengl/translate.h"

#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

#include <math.h>

typedef struct Hider {
    Module *module;
    Builder top;
    Inst *zero;  // NULL until it is needed
    Map doubles; // by a constant's id, what stands for it
} Hider;

static Inst *hide_words(Hider *hider, Builder *builder, Inst *words) {
    Module *module = hider->module;
    if (!hider->zero)
        hider->zero =
            build_load(&hider->top, global_variable(module, SpvStorageClassUniformConstant,
                                                    type_u32(module), NULL));
    Inst *mask = build_splat(builder, words->type, hider->zero);
    return BUILD(builder, SpvOpBitwiseXor, words->type, words, mask);
}

// Before OpenGL 4.0 and ES 3.2, GLSL has no `precise`, and a compiler regroups sums and cancels the
// math library's error terms.
static void hide_result(Hider *hider, Inst *inst) {
    Module *module = hider->module;
    Builder builder = builder_before(module, inst);
    Inst *result = inst_clone(module, inst);
    move_to(&builder, result);
    Inst *words = type_vector(module, type_u32(module), type_components(inst->type));
    Inst *hidden = hide_words(hider, &builder, build_cast(&builder, words, result));
    inst_replace(inst, build_cast(&builder, inst->type, hidden));
}

static bool is_short_decimal(double value) {
    return !isfinite(value) || (fabs(value) < 0x1p32 && 16 * value == trunc(16 * value));
}

static Inst *hide_doubles(Hider *hider, Inst *constant);

static Inst *build_hidden(Hider *hider, Inst *constant) {
    Module *module = hider->module;
    uint64_t bits = 0;
    if (constant_value(constant, &bits)) {
        if (is_short_decimal(to_real(bits, 64)))
            return constant;
        Inst *pair = type_vector(module, type_u32(module), 2);
        Inst *words = constant_composite(
            module, pair,
            INSTS(constant_u32(module, (uint32_t)bits), constant_u32(module, bits >> 32)));
        words = hide_words(hider, &hider->top, words);
        return build_glsl(&hider->top, GLSLstd450PackDouble2x32, constant->type, &words, 1);
    }
    Inst **parts = NEW_ARRAY(module->arena, Inst *, constant->count);
    bool changed = false;
    for (uint32_t i = 0; i < constant->count; i++) {
        parts[i] = hide_doubles(hider, operand(constant, i));
        changed |= parts[i] != operand(constant, i);
    }
    return changed
               ? build(&hider->top, SpvOpCompositeConstruct, constant->type, parts, constant->count)
               : constant;
}

// NVIDIA takes some doubles of many digits, such as pi / 2 and 2^64, for their neighbours. So a
// constant that holds any is made from its words. Any other value comes back as it is.
static Inst *hide_doubles(Hider *hider, Inst *constant) {
    bool is_double = constant->op == SpvOpConstant && constant->type->op == SpvOpTypeFloat &&
                     type_bits(constant->type) == 64;
    if (!is_double && constant->op != SpvOpConstantComposite)
        return constant;
    Inst *hidden = map_get(&hider->doubles, &constant->id, sizeof constant->id);
    if (!hidden) {
        hidden = build_hidden(hider, constant);
        *map_slot(hider->module->arena, &hider->doubles, &constant->id, sizeof constant->id) =
            hidden;
    }
    return hidden;
}

// A table of such doubles is filled when the thread starts.
static void hide_table(Hider *hider, Inst *variable) {
    Inst *hidden = hide_doubles(hider, operand(variable, 1));
    if (hidden != operand(variable, 1)) {
        inst_erase_operands(variable, 1, 1);
        build_store(&hider->top, variable, hidden);
    }
}

// Unless a comparison is precise, Mesa forgets that it fails for NaN, and takes !(a < b) for
// a >= b. SPIRV-Cross writes `precise` only on floats, so the result goes by way of one.
static void make_comparison_precise(Module *module, Inst *comparison) {
    Builder builder = builder_before(module, comparison);
    Inst *holds = inst_clone(module, comparison);
    move_to(&builder, holds);
    Inst *type = type_vector(module, type_float(module, 32), type_components(holds->type));
    Inst *number =
        build_select(&builder, holds, constant_float(module, type, 1), constant_null(module, type));
    decorate(module, number, SpvDecorationNoContraction, 0);
    inst_replace(comparison, build_comparison(&builder, SpvOpFOrdGreaterThan, number, 0));
}

void opengl_hide_floats(Module *module, const Dialect *dialect, bool fast) {
    Inst *function = module->entries.items[0]->function;
    // What is added goes ahead of a placeholder, as the first instruction may itself be replaced.
    Hider hider = {module, builder_at_top(module, function)};
    hider.top.before = build(&hider.top, SpvOpNop, NULL, NULL, 0);
    EACH_IN_FUNCTION (inst, function)
        if (dialect->mesa && !fast && op_has(inst->op, TRAIT_FLOAT_COMPARISON))
            make_comparison_precise(module, inst);
    EACH_IN_FUNCTION (inst, function) {
        for (uint32_t i = 0; i < inst->count && !dialect->mesa; i++)
            if (operand(inst, i))
                inst_set_operand(inst, i, hide_doubles(&hider, operand(inst, i)));
        if (!has_precise(dialect) && op_has(inst->op, TRAIT_FLOAT_MATH) &&
            inst->op != SpvOpFNegate && is_precise(inst) && type_bits(inst->type) == 32)
            hide_result(&hider, inst);
    }
    InstList variables = opengl_variables(module);
    for (uint32_t i = 0; i < variables.count && !dialect->mesa; i++)
        if (variables.items[i]->count > 1)
            hide_table(&hider, variables.items[i]);
    inst_remove(hider.top.before);
}
