// Keeps every access inside its array, and makes an attempt to leave it a fault.
//
// An index that cannot be proved to be inside is compared with the length, and the access runs only
// if it passes. A read outside gives zero, and a write is dropped:
//
//     c[i] = a[i];        =>      if (i >= a_length) fault(1, i);  v = i < a_length ? a[i] : 0;
//                                 if (i >= c_length) fault(2, i);  if (i < c_length) c[i] = v;
//
// faults.c says what a fault is. A lenient variant has none. A read is a fault here only if its
// value is sure to be used, or the variant is checked; track_reads.c takes care of the others.
#include "spirv/passes/bounds.h"

#include "spirv/analysis/range.h"
#include "spirv/opcodes.h"

enum { MAX_LOOK_BACK = 8 };

// Accesses that run only if all the tests pass, at the place of the first.
typedef struct Check {
    LIST(IndexTest) tests;
    InstList accesses;
    uint8_t own_axes; // as rounded_own_axes gives them
    Inst *inside;     // whether they run
} Check;

typedef struct Assertion {
    const Inst *inst;
    uint32_t next_check;
} Assertion;

typedef struct Checker {
    Lowering *lowering;
    Ranges ranges;
    Dependence dependence; // only where the launch is rounded up
    LIST(Check) checks;
    uint32_t first_open; // later loads may still join the checks from here on
    uint32_t proven;
    ReadFlow flow;
    LIST(TrackedRead) tracked;
    LIST(Assertion) assertions;
} Checker;

// It stands at the top of the function, where the kernel's own question about the size finds it.
static Inst *texture_extent(Lowering *lowering, Probe probe) {
    Module *module = lowering->module;
    if (probe.axis == PROBE_LEVEL)
        return constant_u32(module, 1);
    const char *name = lowering->signature->params[probe.param].info.name;
    Inst *extents = launch_field(lowering, &lowering->lowered->params[probe.param].extent,
                                 arena_format(module->arena, "%s_extent", name), 3);
    Builder builder = builder_after(module, extents);
    EACH_USE (use, extents)
        if (use->user->op == SpvOpCompositeExtract && literal(use->user, 1) == probe.axis) {
            if (use->user != builder.before)
                move_to(&builder, use->user);
            return use->user;
        }
    return build_extract(&builder, extents, probe.axis);
}

Inst *index_limit(Lowering *lowering, const Inst *access, uint32_t position) {
    const Inst *container = access_container(access, position);
    Probe probe;
    if (container->op == SpvOpTypeStruct)
        return NULL;
    if (container->op != SpvOpTypeRuntimeArray) {
        uint64_t index = 0;
        uint32_t count = type_child_count(container);
        bool inside = constant_value(access_index(access, position), &index) && index < count;
        return inside ? NULL : constant_u32(lowering->module, count);
    }
    if (probe_of(access, &probe))
        return texture_extent(lowering, probe);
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

uint32_t index_count(const Inst *inst) {
    if (is_access(inst))
        return operand(inst, 0)->op == SpvOpAccessChain ? access_depth(inst) : 0;
    return inst->op == SpvOpVectorExtractDynamic || inst->op == SpvOpVectorInsertDynamic;
}

IndexTest index_test(Lowering *lowering, const Inst *inst, uint32_t position) {
    if (is_access(inst))
        return (IndexTest){access_index(inst, position), index_limit(lowering, inst, position)};
    return (IndexTest){operand(inst, inst->count - 1),
                       constant_u32(lowering->module, type_components(operand(inst, 0)->type))};
}

bool writes_at_index(const Inst *inst) {
    Probe probe;
    if (probe_of(inst, &probe))
        return probe.writes;
    return is_access(inst) ? access_writes(inst) : inst->op == SpvOpVectorInsertDynamic;
}

FaultSite site_of(const Lowering *lowering, const Inst *inst, IndexTest test) {
    static const char *const axes[PROBE_AXES] = {"x", "y", "z", "level"};
    FaultSite site = {writes_at_index(inst) ? FAULT_WRITE : FAULT_READ, inst->line};
    Probe probe;
    if (probe_of(inst, &probe)) {
        const shoal_param *texture = &lowering->signature->params[probe.param].info;
        site.array = texture->name;
        site.coordinate =
            texture->layered && probe.axis == texture->dimensions ? "layer" : axes[probe.axis];
        site.signed_index = true;
    } else {
        site.array = is_access(inst) ? name_of(lowering, access_variable(inst)) : "a vector";
        site.signed_index = test.index && literal(test.index->type, 1);
    }
    return site;
}

// Loads of one element under one check stay together, so that the driver can merge them.
static bool can_join(const Check *check, const Inst *load, IndexTest test) {
    const IndexTest *tested = &check->tests.items[0];
    if (check->tests.count != 1 || tested->index != test.index || tested->limit != test.limit ||
        check->accesses.items[0]->op != SpvOpLoad ||
        probe_of(check->accesses.items[0], &(Probe){0}))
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
                    lowering->variant->optimize && !probe_of(inst, &(Probe){0});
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
        Check check = {.own_axes = rounded_own_axes(lowering, &checker->dependence, inst)};
        for (uint32_t i = 0; i < index_count(inst); i++) {
            IndexTest test = index_test(lowering, inst, i);
            if (test.limit && lowering->variant->optimize &&
                proves_below(&checker->ranges, test.index, test.limit, block))
                checker->proven++;
            else if (test.limit)
                PUSH(lowering->module->arena, check.tests, test);
        }
        if (!check.tests.count && probe_of(inst, &(Probe){0}))
            operand(inst, 0)->op = SpvOpInBoundsAccessChain;
        if (check.tests.count || check.own_axes)
            add_check(checker, check, inst);
        if (inst->op == OP_ASSERT)
            PUSH(lowering->module->arena, checker->assertions,
                 (Assertion){inst, checker->checks.count});
        if (inst_effect(inst) == EFFECT_WRITES)
            checker->first_open = checker->checks.count;
    }
}

static void follow_reads(Checker *checker, const Cfg *cfg) {
    Lowering *lowering = checker->lowering;
    const Variant *variant = lowering->variant;
    InstList reads = {0};
    for (uint32_t i = 0; !variant->checked && !variant->lenient && i < checker->checks.count; i++) {
        const InstList *accesses = &checker->checks.items[i].accesses;
        for (uint32_t j = 0; j < accesses->count; j++)
            if (!writes_at_index(accesses->items[j]))
                PUSH(lowering->module->arena, reads, accesses->items[j]);
    }
    checker->flow = find_read_flow(lowering->module, cfg, reads, variant->rounded);
}

static void note_outside(Checker *checker, Builder *builder, const Check *check, IndexTest test,
                         Inst *passes) {
    Lowering *lowering = checker->lowering;
    for (uint32_t i = 0; i < check->accesses.count; i++) {
        Inst *inst = check->accesses.items[i];
        uint8_t flow = flow_of(&checker->flow, inst);
        bool at_once = lowering->variant->checked || writes_at_index(inst) || flow & FLOW_SURE;
        if (!at_once && !(flow & FLOW_TRACKED))
            continue;
        if (at_once) {
            note_index(lowering, builder, site_of(lowering, inst, test), test.index, test.limit,
                       passes);
            return;
        }
        uint32_t site = add_fault_site(lowering, site_of(lowering, inst, test), test.limit);
        remember_index(lowering, builder, site, passes, test.index);
        PUSH(lowering->module->arena, checker->tracked, (TrackedRead){inst, passes, site});
    }
}

static void note_added_thread(Checker *checker, Builder *builder, Check *check) {
    Lowering *lowering = checker->lowering;
    Inst *zero = constant_u32(lowering->module, 0);
    FaultSite site = site_of(lowering, check->accesses.items[0], (IndexTest){0});
    site.kind = FAULT_ADDED_THREAD;
    Inst *added = is_added_thread(lowering, builder, check->own_axes);
    note_fault(lowering, builder, build_binary(builder, SpvOpLogicalAnd, check->inside, added),
               constant_u32(lowering->module, add_fault_site(lowering, site, zero)), zero);
    check->inside =
        build_binary(builder, SpvOpLogicalAnd, check->inside, build_not(builder, added));
}

static void write_tests(Checker *checker, Check *check) {
    Module *module = checker->lowering->module;
    Builder builder = builder_before(module, access_start(check->accesses.items[0]));
    check->inside = constant_bits(module, type_bool(module), true);
    for (uint32_t i = 0; i < check->tests.count; i++) {
        IndexTest test = check->tests.items[i];
        Inst *passes = build_binary(&builder, SpvOpULessThan, test.index, test.limit);
        if (!checker->lowering->variant->lenient)
            note_outside(checker, &builder, check, test, passes);
        check->inside = build_binary(&builder, SpvOpLogicalAnd, check->inside, passes);
    }
    if (check->own_axes)
        note_added_thread(checker, &builder, check);
}

// A report prefers the site with the lowest number, so an assert gets its own ahead of the accesses
// that follow it.
static void write_all_tests(Checker *checker) {
    const Assertion *assertions = checker->assertions.items;
    for (uint32_t i = 0, next = 0; i < checker->checks.count; i++) {
        for (; next < checker->assertions.count && assertions[next].next_check == i; next++)
            add_assert_site(checker->lowering, assertions[next].inst);
        write_tests(checker, &checker->checks.items[i]);
    }
}

static void guard(Module *module, const Check *check) {
    Inst *first = check->accesses.items[0];
    Builder builder = builder_before(module, access_start(first));
    if (probe_of(first, &(Probe){0})) {
        inst_replace_uses(first, check->inside);
        remove_access(first);
        return;
    }
    guard_accesses(&builder, check->inside, check->accesses.items, check->accesses.count);
    if (first->op == SpvOpVectorInsertDynamic && first->uses)
        inst_set_operand(first->uses->user, 2, operand(first, 0));
}

void check_bounds(Lowering *lowering) {
    Module *module = lowering->module;
    Cfg cfg = find_cfg(module, lowering->function);
    Checker checker = {lowering, find_ranges(module, &cfg)};
    if (lowering->variant->rounded)
        checker.dependence = find_dependence(module, &cfg);
    InstList instructions = {0}; // since loading a length moves instructions
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++) {
        instructions.count = 0;
        EACH_CHILD (inst, block->label)
            PUSH(module->arena, instructions, inst);
        find_checks(&checker, block, instructions);
    }
    follow_reads(&checker, &cfg);
    write_all_tests(&checker);
    if (checker.tracked.count)
        track_reads(lowering, &checker.flow, checker.tracked.items, checker.tracked.count);
    // Backward, so that splitting a block moves its code once.
    for (uint32_t i = checker.checks.count; i--;)
        guard(module, &checker.checks.items[i]);
    note_failed_asserts(lowering);
    report_faults_on_return(lowering);
    if (lowering->sites.count)
        promote_variables(module, lowering->function);
    if (checker.proven + checker.checks.count)
        add_note(lowering, "bounds checks: %u proved needless, %u kept", checker.proven,
                 checker.checks.count);
    if (checker.tracked.count)
        add_note(lowering, "reads that are a fault only where their value is used: %u",
                 checker.tracked.count);
}

void test_texel_coordinates(Lowering *lowering) {
    Module *module = lowering->module;
    InstList reads = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (probe_of(inst, &(Probe){0}))
            PUSH(module->arena, reads, inst);
    for (uint32_t i = 0; i < reads.count; i++) {
        Inst *read = reads.items[i], *inside = constant_bits(module, read->type, true);
        if (index_count(read)) {
            IndexTest test = index_test(lowering, read, 0);
            Builder builder = builder_before(module, access_start(read));
            inside = build_binary(&builder, SpvOpULessThan, test.index, test.limit);
        }
        inst_replace_uses(read, inside);
        remove_access(read);
    }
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
