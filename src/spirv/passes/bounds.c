// Keeps every access inside its array: a read outside gives zero, and a write is dropped.
#include "spirv/analysis/range.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

enum { MAX_LOOK_BACK = 8 };

typedef struct Test {
    Inst *index, *limit;
} Test;

// Accesses that run only if all the tests pass, at the place of the first.
typedef struct Check {
    LIST(Test) tests;
    InstList accesses;
} Check;

typedef struct Checker {
    Lowering *lowering;
    Ranges ranges;
    LIST(Check) checks;
    uint32_t first_open; // later loads may still join the checks from here on
    uint32_t proven;
} Checker;

Inst *index_limit(Lowering *lowering, const Inst *access, uint32_t position) {
    const Inst *container = access_container(access, position);
    if (container->op == SpvOpTypeStruct)
        return NULL;
    if (container->op != SpvOpTypeRuntimeArray) {
        uint64_t index = 0;
        uint32_t count = type_child_count(container);
        bool inside = constant_value(access_index(access, position), &index) && index < count;
        return inside ? NULL : constant_u32(lowering->module, count);
    }
    uint32_t param = param_of(lowering, access_variable(access));
    if (param == NOWHERE || position != 1)
        arena_fail(lowering->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "'%s' has an array with no length that is not the last member of a buffer; give "
                   "it a length",
                   name_of(lowering, access_variable(access)));
    shoal_param_kind kind = lowering->signature->params[param].info.kind;
    return kind == SHOAL_PARAM_ATTRIBUTE || kind == SHOAL_PARAM_TEXTURE
               ? NULL
               : array_length(lowering, param);
}

static void add_test(Checker *checker, Check *check, Test test, const Block *at) {
    if (checker->lowering->variant->optimize &&
        proves_below(&checker->ranges, test.index, test.limit, at))
        checker->proven++;
    else
        PUSH(checker->lowering->module->arena, check->tests, test);
}

// Loads of one element under one check stay together, so that the driver can merge them.
static bool can_join(const Check *check, const Inst *load, Test test) {
    const Test *tested = &check->tests.items[0];
    if (check->tests.count != 1 || tested->index != test.index || tested->limit != test.limit ||
        check->accesses.items[0]->op != SpvOpLoad)
        return false;
    for (uint32_t i = 0; i < access_depth(load); i++)
        if (access_index(load, i) != test.index && access_index(load, i)->op != SpvOpConstant)
            return false;
    return true;
}

static void add_check(Checker *checker, Check check, Inst *inst) {
    Lowering *lowering = checker->lowering;
    Arena *arena = lowering->module->arena;
    bool may_join = inst->op == SpvOpLoad && check.tests.count == 1 &&
                    lowering->variant->optimize && !lowering->variant->checked;
    for (uint32_t i = checker->checks.count;
         may_join && i > checker->first_open && checker->checks.count - i < MAX_LOOK_BACK; i--) {
        Check *earlier = &checker->checks.items[i - 1];
        if (can_join(earlier, inst, check.tests.items[0])) {
            PUSH(arena, earlier->accesses, inst);
            return;
        }
    }
    PUSH(arena, check.accesses, inst);
    PUSH(arena, checker->checks, check);
}

static void find_checks(Checker *checker, const Block *block, InstList instructions) {
    Lowering *lowering = checker->lowering;
    checker->first_open = checker->checks.count;
    for (uint32_t next = 0; next < instructions.count; next++) {
        Inst *inst = instructions.items[next];
        Check check = {0};
        if (inst->op == SpvOpVectorExtractDynamic || inst->op == SpvOpVectorInsertDynamic) {
            Inst *limit = constant_u32(lowering->module, type_components(operand(inst, 0)->type));
            add_test(checker, &check, (Test){operand(inst, inst->count - 1), limit}, block);
        } else if (is_access(inst) && operand(inst, 0)->op == SpvOpAccessChain) {
            for (uint32_t i = 0; i < access_depth(inst); i++) {
                Inst *limit = index_limit(lowering, inst, i);
                if (limit)
                    add_test(checker, &check, (Test){access_index(inst, i), limit}, block);
            }
        }
        if (check.tests.count)
            add_check(checker, check, inst);
        if (inst_effect(inst) == EFFECT_WRITES)
            checker->first_open = checker->checks.count;
    }
}

static void report(Lowering *lowering, Builder *builder, const Inst *inst, Test test,
                   Inst *passes) {
    bool writes = is_access(inst) ? access_writes(inst) : inst->op == SpvOpVectorInsertDynamic;
    FaultSite site = {writes ? FAULT_WRITE : FAULT_READ, inst->line,
                      is_access(inst) ? name_of(lowering, access_variable(inst)) : "a vector", NULL,
                      literal(test.index->type, 1)};
    note_fault(lowering, builder, build_not(builder, passes),
               constant_u32(lowering->module, add_fault_site(lowering, site, test.limit)),
               test.index);
}

static void insert_check(Lowering *lowering, const Check *check) {
    Module *module = lowering->module;
    Inst *first = check->accesses.items[0];
    Builder builder = builder_before(module, is_access(first) ? operand(first, 0) : first);
    Inst *inside = constant_bits(module, type_bool(module), true);
    for (uint32_t i = 0; i < check->tests.count; i++) {
        Test test = check->tests.items[i];
        Inst *passes = build_binary(&builder, SpvOpULessThan, test.index, test.limit);
        if (lowering->variant->checked)
            report(lowering, &builder, first, test, passes);
        inside = build_binary(&builder, SpvOpLogicalAnd, inside, passes);
    }
    guard_accesses(&builder, inside, check->accesses.items, check->accesses.count);
    if (first->op == SpvOpVectorInsertDynamic && first->uses)
        inst_set_operand(first->uses->user, 2, operand(first, 0));
}

void check_bounds(Lowering *lowering) {
    Module *module = lowering->module;
    Cfg cfg = find_cfg(module, lowering->function);
    Checker checker = {lowering, find_ranges(module, &cfg)};
    InstList instructions = {0}; // since loading a length moves instructions
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++) {
        instructions.count = 0;
        EACH_CHILD (inst, block->label)
            PUSH(module->arena, instructions, inst);
        find_checks(&checker, block, instructions);
    }
    // Backward, so that an index is tested before a phi takes its place, and code moves once.
    for (uint32_t i = checker.checks.count; i--;)
        insert_check(lowering, &checker.checks.items[i]);
    report_faults_on_return(lowering);
    if (lowering->sites.count)
        promote_variables(module, lowering->function);
    if (checker.proven + checker.checks.count)
        add_note(lowering, "bounds checks: %u proved needless, %u kept", checker.proven,
                 checker.checks.count);
}

void hide_constant_overruns(Lowering *lowering) {
    InstList accesses = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (is_access(inst))
            PUSH(lowering->module->arena, accesses, inst);
    for (uint32_t next = 0; next < accesses.count; next++) {
        const Inst *access = accesses.items[next];
        Inst *chain = operand(access, 0);
        for (uint32_t i = 0; i < access_depth(access); i++) {
            Inst *index = access_index(access, i);
            uint32_t count = type_child_count(access_container(access, i));
            if (index->op != SpvOpConstant || literal(index, 0) < (count ? count : 1U << 31))
                continue;
            Inst *limit = count ? NULL : index_limit(lowering, access, i);
            Builder builder = builder_before(lowering->module, chain);
            inst_set_operand(
                chain, i + 1,
                limit ? build_glsl(&builder, GLSLstd450UMin, limit->type,
                                   INSTS(build_cast(&builder, limit->type, index), limit))
                      : constant_u32(lowering->module, 0));
        }
    }
}
