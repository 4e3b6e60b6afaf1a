// NVIDIA's compilers get the negation of an integer wrong in three places. These passes mix in a
// zero that they cannot know:
//
//     -byte         =>    (zero - byte) >> zero
//     abs(x)        =>    x < zero ? zero - x : x
//     min(a, -b)    =>    min(a, -b ^ zero)
#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/hidden.h"
#include "spirv/passes/reals.h"

// Its assembler misjudges the range of an absolute value, and a compiler may make one of those out
// of any negation. This returns the difference that takes the place of the negation.
static Inst *negate_from_hidden_zero(Lowering *lowering, Inst *inst) {
    Module *module = lowering->module;
    Inst *type = inst->type, *zero = build_hidden_zero(lowering, type);
    Builder builder = builder_before(module, inst);
    Inst *value = build_cast(&builder, type, operand(inst, inst->count - 1));
    Inst *negation = BUILD(&builder, SpvOpISub, type, zero, value);
    Inst *result = negation;
    if (inst->op == SpvOpExtInst) {
        Inst *bools = type_vector(module, type_bool(module), type_components(type));
        result = build_select(&builder, BUILD(&builder, SpvOpSLessThan, bools, value, zero),
                              negation, value);
    }
    inst_replace(inst, result);
    return negation;
}

// Its Vulkan driver negates an integer of under 32 bits in a wider register and leaves the result
// there, so that the least value does not wrap. It finds negations in other arithmetic too.
void hide_negations(Lowering *lowering) {
    Module *module = lowering->module;
    bool is_nvidia_shader = lowering->target->quirks.bounds_absolutes;
    EACH_IN_FUNCTION (inst, lowering->function) {
        uint32_t bits = type_integer_bits(inst->type);
        bool negates =
            inst->op == SpvOpSNegate || called_function(inst) == GLSLstd450SAbs ||
            (inst->op == SpvOpISub && operand(inst, 0) == constant_null(module, inst->type));
        Inst *result = inst;
        if (negates && (bits < 32 || is_nvidia_shader))
            result = negate_from_hidden_zero(lowering, inst);
        if (bits && bits < 32 && is_nvidia_shader &&
            (result->op == SpvOpISub || result->op == SpvOpIMul || result->op == SpvOpSDiv))
            hide_integer_result(lowering, result);
    }
}

static bool is_small_integer(Inst *type) {
    uint32_t bits = type_integer_bits(type);
    return bits && bits <= 32;
}

static bool is_positive_constant(const Inst *value) {
    uint64_t bits = 0;
    return constant_value(value, &bits) && !(bits >> (type_bits(value->type) - 1));
}

// Whether it could become a negation, once a driver has unrolled loops and folded constants.
static bool may_negate(const Inst *inst, bool negates_bools) {
    if (!is_small_integer(inst->type))
        return false;
    switch (inst->op) {
    case SpvOpSelect:
    case SpvOpPhi:
        return negates_bools && driver_may_fold(inst);
    case SpvOpExtInst:
        return negates_bools && called_function(inst) == GLSLstd450SSign;
    case SpvOpSNegate:
    case SpvOpNot:
        return true;
    case SpvOpISub:
        return !is_plain_constant(operand(inst, 1));
    case SpvOpIMul:
        return !is_positive_constant(operand(inst, 0)) && !is_positive_constant(operand(inst, 1));
    case SpvOpBitwiseXor:
        return is_plain_constant(operand(inst, 1)) && !is_positive_constant(operand(inst, 1));
    case SpvOpSDiv:
        return !is_positive_constant(operand(inst, 1));
    default:
        return false;
    }
}

static bool passes_value_on(const Inst *inst) {
    return inst->op == SpvOpPhi || inst->op == SpvOpSelect || inst->op == SpvOpBitcast ||
           inst->op == SpvOpShiftLeftLogical ||
           op_has(inst->op, TRAIT_MOVES | TRAIT_RESIZES | TRAIT_INTEGER_MATH | TRAIT_BITWISE);
}

typedef struct Negations {
    Arena *arena;
    bool *reached; // by Inst.id: the values, and variables, that may hold a negation
    InstList pending;
} Negations;

static void reach(Negations *negations, Inst *value) {
    if (!negations->reached[value->id])
        PUSH(negations->arena, negations->pending, value);
    negations->reached[value->id] = true;
}

static const bool *find_negations(Module *module, Inst *function, bool negates_bools) {
    Negations negations = {module->arena, NEW_ARRAY(module->arena, bool, module->bound)};
    EACH_IN_FUNCTION (inst, function)
        if (may_negate(inst, negates_bools))
            reach(&negations, inst);
    while (negations.pending.count) {
        Inst *value = negations.pending.items[--negations.pending.count];
        EACH_USE (use, value) {
            if (value->op == SpvOpVariable) {
                if (access_of(use)->op == SpvOpLoad)
                    reach(&negations, access_of(use));
            } else if (use->user->op == SpvOpStore) {
                reach(&negations, access_variable(use->user));
            } else if (passes_value_on(use->user)) {
                reach(&negations, use->user);
            }
        }
    }
    return negations.reached;
}

// Whether a phi or a selection has `value` for one choice, and `other` or a constant for another.
static bool is_chosen_against(const Inst *value, Inst *other) {
    EACH_USE (use, value) {
        const Inst *user = use->user;
        if (user->op == SpvOpBitcast && is_chosen_against(user, other))
            return true;
        for (uint32_t i = 0; (user->op == SpvOpPhi || user->op == SpvOpSelect) && i < user->count;
             i++)
            if (without_casts(operand(user, i)) == other ||
                (is_plain_constant(other) && is_plain_constant(operand(user, i))))
                return true;
    }
    return false;
}

static bool is_signed_order(const Inst *inst) {
    enum GLSLstd450 function = called_function(inst);
    return inst->op == SpvOpSLessThan || inst->op == SpvOpSLessThanEqual ||
           inst->op == SpvOpSGreaterThan || inst->op == SpvOpSGreaterThanEqual ||
           inst->op == SpvOpGroupNonUniformSMin || inst->op == SpvOpGroupNonUniformSMax ||
           function == GLSLstd450SMin || function == GLSLstd450SMax || function == GLSLstd450SClamp;
}

// Whether that operand goes to a minimum or maximum, or to what a driver may take for one.
static bool goes_to_extreme(const Inst *inst, uint32_t index) {
    if (op_has(inst->op, TRAIT_INTEGER_ORDER))
        return is_chosen_against(without_casts(operand(inst, index)),
                                 without_casts(operand(inst, 1 - index)));
    return glsl_family(called_function(inst)) == GLSL_MIN_MAX ||
           (inst->op >= SpvOpGroupNonUniformSMin && inst->op <= SpvOpGroupNonUniformFMax);
}

// Its assembler makes one instruction of two signed minima or maxima, as in min(min(a, -b), c), and
// loses the negation. A loop that it unrolls can make such a pair out of one. Under OpenGL, that
// holds without a sign too, and u32(a < b) is a negation.
void hide_negated_extremes(Lowering *lowering) {
    uint32_t bound = lowering->module->bound;
    bool negates_bools = lowering->target->quirks.negates_bools;
    const bool *negated = find_negations(lowering->module, lowering->function, negates_bools);
    EACH_IN_FUNCTION (inst, lowering->function) {
        for (uint32_t i = 0; i < inst->count && (negates_bools || is_signed_order(inst)); i++) {
            const Inst *value = operand(inst, i);
            if (value && value->id < bound && negated[value->id] && is_small_integer(value->type) &&
                goes_to_extreme(inst, i))
                hide_integer_operand(lowering, inst, i, SpvOpBitwiseXor);
        }
    }
}
