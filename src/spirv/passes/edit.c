#include "spirv/passes/edit.h"

#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"

Builder builder_at_top(Module *module, Inst *function) {
    Inst *inst = first_block(function)->first;
    while (inst->op == SpvOpVariable)
        inst = inst->next;
    return (Builder){module, inst->parent, inst};
}

Builder builder_at_end(Module *module, Inst *label) {
    Inst *merge = block_merge(label);
    return builder_before(module, merge ? merge : label->last);
}

Builder builder_after(Module *module, Inst *inst) {
    Inst *next = inst->next;
    while (next->op == SpvOpPhi || next->op == SpvOpVariable)
        next = next->next;
    return (Builder){module, inst->parent, next, inst->line};
}

Inst *identity_of(SpvOp op, Inst *a, Inst *b) {
    uint64_t value = 0;
    bool commutes = op == SpvOpIAdd || op == SpvOpIMul || op == SpvOpLogicalAnd ||
                    op == SpvOpLogicalOr || op == SpvOpBitwiseOr || op == SpvOpBitwiseAnd;
    if (a == b && commutes && op != SpvOpIAdd && op != SpvOpIMul)
        return a;
    if (!constant_value(b, &value))
        return commutes && constant_value(a, &value) ? identity_of(op, b, a) : NULL;
    switch (op) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpBitwiseOr:
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return value ? NULL : a;
    case SpvOpIMul:
    case SpvOpLogicalAnd:
        return value == 1 ? a : value ? NULL : b;
    case SpvOpBitwiseAnd:
        return value ? NULL : b;
    case SpvOpUDiv:
    case SpvOpSDiv:
        return value == 1 ? a : NULL;
    case SpvOpLogicalOr:
        return value ? b : a;
    default:
        return NULL;
    }
}

Inst *build_cast(Builder *builder, Inst *type, Inst *value) {
    if (value->type == type)
        return value;
    Inst *folded = fold(builder->module, &(Operation){SpvOpBitcast, 0, type, &(Operand){value}, 1});
    return folded ? folded : BUILD(builder, SpvOpBitcast, type, value);
}

Inst *build_binary(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    Module *module = builder->module;
    bool logical = op_has(op, TRAIT_LOGICAL | TRAIT_INTEGER_COMPARISON);
    Inst *type = logical ? type_bool(module) : type_u32(module);
    Inst *simple = fold(module, &(Operation){op, 0, type, (Operand[]){{a}, {b}}, 2});
    simple = simple ? simple : identity_of(op, a, b);
    return simple ? build_cast(builder, type, simple) : BUILD(builder, op, type, a, b);
}

Inst *build_with(Builder *builder, SpvOp op, Inst *a, uint32_t b) {
    return build_binary(builder, op, a, constant_u32(builder->module, b));
}

Inst *build_not(Builder *builder, Inst *condition) {
    uint64_t value = 0;
    if (constant_value(condition, &value))
        return constant_bits(builder->module, condition->type, !value);
    return BUILD(builder, SpvOpLogicalNot, condition->type, condition);
}

Inst *build_workgroup_barrier(Builder *builder) {
    Inst *scope = constant_u32(builder->module, SpvScopeWorkgroup);
    return BUILD(builder, SpvOpControlBarrier, NULL, scope, scope,
                 constant_u32(builder->module, SpvMemorySemanticsAcquireReleaseMask |
                                                   SpvMemorySemanticsWorkgroupMemoryMask));
}

Inst *build_multiply_add(Builder *builder, Inst *value, uint32_t factor, Inst *more) {
    return build_binary(builder, SpvOpIAdd, build_with(builder, SpvOpIMul, value, factor), more);
}

Inst *build_combination(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    switch (op) {
    case SpvOpAtomicSMin:
    case SpvOpGroupNonUniformSMin:
        return build_glsl(builder, GLSLstd450SMin, a->type, INSTS(a, b));
    case SpvOpAtomicUMin:
    case SpvOpGroupNonUniformUMin:
        return build_glsl(builder, GLSLstd450UMin, a->type, INSTS(a, b));
    case SpvOpAtomicSMax:
    case SpvOpGroupNonUniformSMax:
        return build_glsl(builder, GLSLstd450SMax, a->type, INSTS(a, b));
    case SpvOpAtomicUMax:
    case SpvOpGroupNonUniformUMax:
        return build_glsl(builder, GLSLstd450UMax, a->type, INSTS(a, b));
    case SpvOpAtomicAnd:
    case SpvOpGroupNonUniformBitwiseAnd:
        return BUILD(builder, SpvOpBitwiseAnd, a->type, a, b);
    case SpvOpAtomicOr:
    case SpvOpGroupNonUniformBitwiseOr:
        return BUILD(builder, SpvOpBitwiseOr, a->type, a, b);
    case SpvOpAtomicXor:
    case SpvOpGroupNonUniformBitwiseXor:
        return BUILD(builder, SpvOpBitwiseXor, a->type, a, b);
    default:
        return BUILD(builder, SpvOpIAdd, a->type, a, b);
    }
}

Inst *build_choice(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false) {
    uint64_t holds = 0;
    if (if_true == if_false || constant_value(condition, &holds))
        return holds ? if_true : if_false;
    return build_select(builder, condition, if_true, if_false);
}

Inst *build_takes_edge(Builder *builder, const Inst *branch, Inst *selector, const Inst *target) {
    Module *module = builder->module;
    if (branch->op == SpvOpBranch)
        return constant_bits(module, type_bool(module), true);
    if (branch->op == SpvOpBranchConditional)
        return operand(branch, 1) == operand(branch, 2)
                   ? constant_bits(module, type_bool(module), true)
               : operand(branch, 1) == target ? selector
                                              : build_not(builder, selector);
    bool by_default = operand(branch, 1) == target;
    Inst *matches = constant_bits(module, type_bool(module), false);
    for (uint32_t i = 2; i < branch->count; i += 2)
        if ((operand(branch, i + 1) == target) != by_default)
            matches = build_binary(builder, SpvOpLogicalOr, matches,
                                   build_with(builder, SpvOpIEqual, selector, literal(branch, i)));
    return by_default ? build_not(builder, matches) : matches;
}

Counter build_count(Builder *builder, Inst *first, Inst *limit) {
    Module *module = builder->module;
    Counter counter = {NULL, build_split(builder), block_new(module)};
    Inst *before = builder->block;
    Inst *header = block_new(module);
    Inst *test = block_new(module);
    Inst *body = block_new(module);
    build_branch(builder, header);
    build_block(builder, header);
    counter.value = BUILD(builder, SpvOpPhi, type_u32(module), first, before);
    build_loop_header(builder, test, counter.continuing, counter.merge);
    build_block(builder, test);
    BUILD(builder, SpvOpBranchConditional, NULL,
          build_binary(builder, SpvOpULessThan, counter.value, limit), body, counter.merge);
    build_block(builder, body);
    return counter;
}

void build_end_count(Builder *builder, Counter counter, uint32_t step) {
    build_end_count_by(builder, counter, constant_u32(builder->module, step));
}

void build_end_count_by(Builder *builder, Counter counter, Inst *step) {
    build_branch(builder, counter.continuing);
    build_block(builder, counter.continuing);
    inst_add_operand(builder->module, counter.value,
                     build_binary(builder, SpvOpIAdd, counter.value, step));
    inst_add_operand(builder->module, counter.value, counter.continuing);
    build_branch(builder, counter.value->parent);
    builder->block = counter.merge;
    builder->before = counter.merge->first;
}

void forbid_unrolling(Inst *header) {
    block_merge(header)->operands[2].literal = SpvLoopControlDontUnrollMask;
}

void redirect_branch(Inst *terminator, Inst *from, Inst *to) {
    for (uint32_t i = 0; i < terminator->count; i++)
        if (operand(terminator, i) == from)
            inst_set_operand(terminator, i, to);
}

void set_branch(Module *module, Inst *label, Inst *target) {
    if (block_merge(label))
        inst_remove(block_merge(label));
    inst_remove(label->last);
    build_branch(&(Builder){module, label}, target);
}

void remove_access(Inst *access) {
    Inst *pointer = operand(access, 0);
    inst_remove(access);
    if (is_access_chain(pointer))
        inst_remove(pointer);
}

void move_to(const Builder *builder, Inst *inst) {
    if (is_access(inst) && is_access_chain(operand(inst, 0)))
        inst_move(operand(inst, 0), builder->block, builder->before);
    inst_move(inst, builder->block, builder->before);
}

// Values may share parts, so the work can double with each level.
enum { MAX_MOVED_DEPTH = 8 };

static bool move_out(const Builder *builder, const Cfg *cfg, const Block *loop, Inst *value,
                     int depth) {
    if (!value->parent || !construct_holds(loop, block_of(cfg, value->parent)))
        return true;
    if (depth == MAX_MOVED_DEPTH || !is_speculable(value))
        return false;
    for (uint32_t i = 0; value->op != SpvOpLoad && i < value->count; i++)
        if (operand(value, i) && !move_out(builder, cfg, loop, operand(value, i), depth + 1))
            return false;
    move_to(builder, value);
    return true;
}

bool move_out_of_loop(const Builder *builder, const Cfg *cfg, const Block *loop, Inst *value) {
    return move_out(builder, cfg, loop, value, 0);
}

void copy_blocks(Module *module, Inst *first, Inst *last, Inst *function, Inst *before) {
    InstList copies = {0};
    for (Inst *label = first, *previous = NULL; previous != last; label = label->next) {
        previous = label;
        label->scratch = block_new(module);
        inst_move(label->scratch, function, before);
        EACH_CHILD (inst, label) {
            if (inst->scratch)
                continue;
            inst->scratch = inst_clone(module, inst);
            inst_move(inst->scratch, label->scratch, NULL);
            PUSH(module->arena, copies, inst->scratch);
        }
    }
    for (uint32_t i = 0; i < copies.count; i++) {
        Inst *copy = copies.items[i];
        for (uint32_t j = 0; j < copy->count; j++)
            if (operand(copy, j) && operand(copy, j)->scratch)
                inst_set_operand(copy, j, operand(copy, j)->scratch);
    }
}

void forget_copies(Inst *first, Inst *last) {
    for (Inst *label = first, *previous = NULL; previous != last; label = label->next) {
        previous = label;
        label->scratch = NULL;
        EACH_CHILD (inst, label)
            inst->scratch = NULL;
    }
}

// A device that can store a narrow type may be unable to hold it in a phi.
static bool is_only_converted(const Inst *value) {
    if (type_bits(value->type) >= 32)
        return false;
    EACH_USE (use, value)
        if (!op_has(use->user->op, TRAIT_RESIZES))
            return false;
    return true;
}

Conditional guard_accesses(Builder *builder, Inst *condition, Inst *const *accesses,
                           uint32_t count) {
    Module *module = builder->module;
    Conditional guard = build_if(builder, condition);
    Inst *body = builder->block;
    InstList results = {0};
    for (uint32_t i = 0; i < count; i++) {
        move_to(builder, accesses[i]);
        if (!accesses[i]->uses)
            continue;
        if (!is_only_converted(accesses[i])) {
            PUSH(module->arena, results, accesses[i]);
            continue;
        }
        EACH_USE (use, accesses[i]) {
            move_to(builder, use->user);
            PUSH(module->arena, results, use->user);
        }
    }
    build_end_if(builder, guard, NULL);
    for (uint32_t i = 0; i < results.count; i++) {
        Inst *value = results.items[i];
        Inst *zero = constant_null(module, value->type);
        Inst *phi = BUILD(builder, SpvOpPhi, value->type, zero, body, zero, guard.header);
        phi->name = value->name;
        EACH_USE (use, value)
            if (use->user->parent != body)
                set_use(use, phi);
        inst_set_operand(phi, 0, value);
    }
    return guard;
}
