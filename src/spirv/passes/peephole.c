// Rewrites of one instruction, for simplify.c. They bring indices and conditions down to the scalar
// arithmetic that the analyses understand. None changes a floating-point result. Each looks at the
// instruction and a few levels of its operands, and has a name that SHOAL_DEBUG can skip.
//
//   fold_constants     3 * 3                     =>  9
//   drop_identities    x * 1 + 0                 =>  x
//   merge_offsets      (x + 5) - 2               =>  x + 3
//   split_vectors      (v * w).x                 =>  v.x * w.x, for integers and bools
//   split_loads        (load s).n                =>  load s.n, for a uniform struct
//   split_clamps       clamp(x, a, b)            =>  min(max(x, a), b)
//   simplify_selects   select(false, b, a)       =>  a && b
//   read_tables        primes[2]                 =>  5
#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/general.h"

enum { MAX_DEPTH = 6 };

static bool holds_floats(Inst *type) {
    return type && type_scalar(type)->op == SpvOpTypeFloat;
}

// Drivers differ in how they round, so arithmetic on floats is left to them.
static Inst *fold_exactly(Module *module, const Inst *inst) {
    if (is_skipped(module, "fold_constants"))
        return NULL;
    Operation operation = operation_of(inst);
    bool only_moves = op_has(inst->op, TRAIT_MOVES);
    if (!only_moves && (holds_floats(inst->type) || holds_floats(operation.operands[0].def->type)))
        return NULL;
    return fold(module, &operation);
}

static Inst *sole_phi_value(const Inst *phi) {
    Inst *value = NULL;
    for (uint32_t i = 0; i < phi->count; i += 2) {
        if (operand(phi, i) == phi || operand(phi, i) == value)
            continue;
        if (value)
            return NULL;
        value = operand(phi, i);
    }
    return value;
}

static Inst *settle(Module *module, Inst *inst) {
    Inst *simpler = simplify_instruction(module, inst);
    return simpler ? simpler : inst;
}

static Inst *find_part(Builder *builder, Inst *composite, uint32_t index, int depth);

static Inst *take_part(Builder *builder, Inst *composite, uint32_t index, int depth) {
    Inst *part = find_part(builder, composite, index, depth);
    return part ? part : build_extract(builder, composite, index);
}

// An operation on vectors of 32-bit integers or bools. The analyses see only scalars.
static bool works_by_component(const Inst *inst) {
    SpvOp op = inst->op;
    bool listed = op == SpvOpBitcast || op == SpvOpSelect ||
                  op_has(op, TRAIT_INTEGER_MATH | TRAIT_LOGICAL | TRAIT_INTEGER_COMPARISON |
                                 TRAIT_SHIFT | TRAIT_BITWISE) ||
                  (op == SpvOpExtInst && glsl_family(literal(inst, 1)) == GLSL_MIN_MAX);
    if (!listed || inst->type->op != SpvOpTypeVector)
        return false;
    for (uint32_t i = op == SpvOpExtInst ? 2 : 0; i < inst->count; i++) {
        Inst *type = operand(inst, i)->type;
        if (type_components(type) != type_components(inst->type) ||
            (!is_int32(type_scalar(type)) && type_bits(type) != 1))
            return false;
    }
    return true;
}

static Inst *compute_component(Builder *builder, const Inst *inst, uint32_t index, int depth) {
    Inst *scalar = inst_clone(builder->module, inst);
    scalar->type = type_scalar(inst->type);
    for (uint32_t i = inst->op == SpvOpExtInst ? 2 : 0; i < inst->count; i++)
        inst_set_operand(scalar, i, take_part(builder, operand(inst, i), index, depth + 1));
    inst_move(scalar, builder->block, builder->before);
    return settle(builder->module, scalar);
}

// Loads only the member that is wanted, of a uniform block.
static Inst *load_part(Builder *builder, const Inst *load, uint32_t index) {
    InstList indices = {0};
    for (uint32_t i = 0; i < access_depth(load); i++)
        PUSH(builder->module->arena, indices, access_index(load, i));
    PUSH(builder->module->arena, indices, constant_u32(builder->module, index));
    return build_load(builder,
                      build_access(builder, access_variable(load), indices.items, indices.count));
}

static Inst *constructed_part(Builder *builder, const Inst *construct, uint32_t index, int depth) {
    if (construct->type->op != SpvOpTypeVector)
        return operand(construct, index);
    for (uint32_t i = 0;; i++) {
        Inst *part = operand(construct, i);
        uint32_t count = type_components(part->type);
        if (index < count)
            return count == 1 ? part : take_part(builder, part, index, depth + 1);
        index -= count;
    }
}

// NULL where nothing is simpler than extracting it.
static Inst *find_part(Builder *builder, Inst *composite, uint32_t index, int depth) {
    if (is_plain_constant(composite))
        return constant_part(builder->module, composite, index);
    if (depth > MAX_DEPTH)
        return NULL;
    switch (composite->op) {
    case SpvOpCompositeConstruct:
        return constructed_part(builder, composite, index, depth);
    case SpvOpCompositeInsert:
        if (literal(composite, 2) != index)
            return take_part(builder, operand(composite, 1), index, depth + 1);
        return composite->count == 3 ? operand(composite, 0) : NULL;
    case SpvOpVectorShuffle: {
        uint32_t first_count = type_components(operand(composite, 0)->type);
        uint32_t picked = literal(composite, 2 + index);
        bool second = picked >= first_count;
        return picked == UINT32_MAX ? NULL
                                    : take_part(builder, operand(composite, second),
                                                picked - second * first_count, depth + 1);
    }
    case SpvOpLoad:
        return composite->type->op == SpvOpTypeStruct && is_speculable(composite) &&
                       !is_skipped(builder->module, "split_loads")
                   ? load_part(builder, composite, index)
                   : NULL;
    default:
        return works_by_component(composite) && !is_skipped(builder->module, "split_vectors")
                   ? compute_component(builder, composite, index, depth)
                   : NULL;
    }
}

static Inst *simplify_extract(Builder *builder, const Inst *extract) {
    Inst *part = operand(extract, 0);
    if (extract->count > 1)
        part = find_part(builder, part, literal(extract, 1), 0);
    for (uint32_t i = 2; part && i < extract->count; i++)
        part = take_part(builder, part, literal(extract, i), 0);
    return part;
}

static Inst *simplify_vote(Builder *builder, const Inst *vote) {
    Inst *vector = operand(vote, 0);
    if (!works_by_component(vector))
        return NULL;
    Inst *result = take_part(builder, vector, 0, 0);
    for (uint32_t i = 1; i < type_components(vector->type); i++)
        result = build_binary(builder, vote->op == SpvOpAny ? SpvOpLogicalOr : SpvOpLogicalAnd,
                              result, take_part(builder, vector, i, 0));
    return result;
}

static bool implies(const Inst *condition, const Inst *part, int depth) {
    return condition == part || (condition->op == SpvOpLogicalAnd && depth < MAX_DEPTH &&
                                 (implies(operand(condition, 0), part, depth + 1) ||
                                  implies(operand(condition, 1), part, depth + 1)));
}

// Whether it is a guarded access's phi, which is `otherwise` already unless the condition holds.
static bool is_guarded_by(const Inst *phi, const Inst *condition, const Inst *otherwise) {
    if (phi->op != SpvOpPhi || phi->count != 4 || operand(phi, 2) != otherwise ||
        !is_plain_constant(otherwise))
        return false;
    const Inst *branch = operand(phi, 3)->last;
    return branch->op == SpvOpBranchConditional && operand(branch, 1) == operand(phi, 1) &&
           sole_predecessor(operand(phi, 1)) && implies(operand(branch, 0), condition, 0);
}

// The one scalar that a vector is made of, or the value itself.
static Inst *without_splat(Inst *value) {
    if (value->op != SpvOpCompositeConstruct || operand(value, 0)->type->op == SpvOpTypeVector)
        return value;
    for (uint32_t i = 1; i < value->count; i++)
        if (operand(value, i) != operand(value, 0))
            return value;
    return operand(value, 0);
}

static Inst *simplify_select(Builder *builder, const Inst *select) {
    Inst *condition = without_splat(operand(select, 0));
    Inst *if_true = operand(select, 1);
    Inst *if_false = operand(select, 2);
    if (if_true == if_false || condition->op == SpvOpConstantTrue ||
        is_guarded_by(if_true, condition, if_false))
        return if_true;
    if (condition->op == SpvOpConstantFalse)
        return if_false;
    if (select->type->op != SpvOpTypeBool)
        return NULL;
    if (if_false == condition || if_false->op == SpvOpConstantFalse)
        return build_binary(builder, SpvOpLogicalAnd, condition, if_true);
    if (if_true == condition || if_true->op == SpvOpConstantTrue)
        return build_binary(builder, SpvOpLogicalOr, condition, if_false);
    if (if_true->op == SpvOpConstantFalse)
        return build_binary(builder, SpvOpLogicalAnd, build_not(builder, condition), if_false);
    if (if_false->op == SpvOpConstantTrue)
        return build_binary(builder, SpvOpLogicalOr, build_not(builder, condition), if_true);
    return NULL;
}

static Inst *read_table(Module *module, const Inst *load) {
    if (!is_access_to(load, SpvStorageClassPrivate) || !is_speculable(load) ||
        is_skipped(module, "read_tables"))
        return NULL;
    Inst *value = operand(access_variable(load), 1);
    for (uint32_t i = 0; i < access_depth(load); i++)
        value = constant_part(module, value, literal(access_index(load, i), 0));
    return value;
}

// (x + a) + b, with both constant.
static Inst *merge_offsets(Builder *builder, const Inst *sum) {
    const Inst *inner = operand(sum, 0);
    if (!is_int32(sum->type) || operand(sum, 1)->op != SpvOpConstant || inner->op != SpvOpIAdd ||
        operand(inner, 1)->op != SpvOpConstant || is_skipped(builder->module, "merge_offsets"))
        return NULL;
    Inst *offset = build_binary(builder, sum->op, operand(inner, 1), operand(sum, 1));
    return build_cast(builder, sum->type,
                      build_binary(builder, SpvOpIAdd, operand(inner, 0), offset));
}

// A clamp whose ends are crossed is undefined, so nothing could be proved of it.
static Inst *split_clamp(Builder *builder, const Inst *inst) {
    bool is_signed = literal(inst, 1) == GLSLstd450SClamp;
    if (!is_int32(inst->type) || (!is_signed && literal(inst, 1) != GLSLstd450UClamp) ||
        is_skipped(builder->module, "split_clamps"))
        return NULL;
    Inst *raised = build_glsl(builder, is_signed ? GLSLstd450SMax : GLSLstd450UMax, inst->type,
                              INSTS(operand(inst, 2), operand(inst, 3)));
    return build_glsl(builder, is_signed ? GLSLstd450SMin : GLSLstd450UMin, inst->type,
                      INSTS(raised, operand(inst, 4)));
}

static Inst *simplify_binary(Builder *builder, const Inst *inst) {
    if (inst->count != 2 || !operand(inst, 1) || type_components(inst->type) > 1)
        return NULL;
    Inst *same = identity_of(inst->op, operand(inst, 0), operand(inst, 1));
    if (same && !is_skipped(builder->module, "drop_identities"))
        return build_cast(builder, inst->type, same);
    if (inst->op == SpvOpUMod && operand(inst, 1) == constant_u32(builder->module, 1))
        return constant_null(builder->module, inst->type);
    return inst->op == SpvOpIAdd || inst->op == SpvOpISub ? merge_offsets(builder, inst) : NULL;
}

Inst *simplify_instruction(Module *module, Inst *inst) {
    if (inst->op == SpvOpPhi)
        return sole_phi_value(inst);
    if (inst->op == SpvOpLoad)
        return read_table(module, inst);
    if (inst_effect(inst) != EFFECT_NONE || !inst->count)
        return NULL;
    Inst *folded = fold_exactly(module, inst);
    if (folded)
        return folded;
    Builder builder = builder_before(module, inst);
    Inst *first = operand(inst, 0);
    switch (inst->op) {
    case SpvOpCopyObject:
        return first;
    case SpvOpCompositeExtract:
        return simplify_extract(&builder, inst);
    case SpvOpVectorExtractDynamic:
        return operand(inst, 1)->op == SpvOpConstant &&
                       literal(operand(inst, 1), 0) < type_components(first->type)
                   ? take_part(&builder, first, literal(operand(inst, 1), 0), 0)
                   : NULL;
    case SpvOpExtInst:
        return split_clamp(&builder, inst);
    case SpvOpAny:
    case SpvOpAll:
        return simplify_vote(&builder, inst);
    case SpvOpSelect:
        return is_skipped(module, "simplify_selects") ? NULL : simplify_select(&builder, inst);
    case SpvOpBitcast:
    case SpvOpLogicalNot:
        return first->op == inst->op && operand(first, 0)->type == inst->type ? operand(first, 0)
                                                                              : NULL;
    default:
        return simplify_binary(&builder, inst);
    }
}
