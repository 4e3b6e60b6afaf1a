// A bounds check is dropped, or moved out of a loop, on the word of analysis/range.c and
// passes/interval.c. Both work at any width, so here they get integers of a few bits, and each of
// their claims is held to every value that those can take.
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/interval.h"
#include "spirv/support.h"

#include <stdlib.h>

typedef struct Operator {
    uint32_t op;
    bool extended;
} Operator;

static const Operator operators[] = {
    {SpvOpIAdd},
    {SpvOpISub},
    {SpvOpIMul},
    {SpvOpUDiv},
    {SpvOpSDiv},
    {SpvOpUMod},
    {SpvOpSRem},
    {SpvOpSMod},
    {SpvOpShiftLeftLogical},
    {SpvOpShiftRightLogical},
    {SpvOpShiftRightArithmetic},
    {SpvOpBitwiseAnd},
    {SpvOpBitwiseOr},
    {SpvOpBitwiseXor},
    {GLSLstd450UMin, true},
    {GLSLstd450UMax, true},
    {GLSLstd450SMin, true},
    {GLSLstd450SMax, true},
};

enum { MOST_BITS = 6, UNDEFINED = 0xFF, DEFAULT_SEEDS = 1500 };

static bool long_run(void) {
    return getenv("SHOAL_TEST_SEEDS");
}

static bool range_holds(uint32_t bits, Range range, uint32_t value) {
    return (int64_t)((uint64_t)(value - range.low) % (1U << bits)) <= range.high - range.low;
}

// UNDEFINED where SPIR-V leaves the result open, as for a division by zero.
static uint32_t apply(Inst *type, Inst *operand_type, Operator which, uint32_t a, uint32_t b) {
    Inst typed = {.type = operand_type};
    Operation operation = {which.extended ? SpvOpExtInst : which.op, which.op, type,
                           (Operand[]){{&typed}, {&typed}}, 2};
    uint64_t result;
    return fold_scalar(&operation, (uint64_t[3]){a, b}, &result) ? result : UNDEFINED;
}

// The values of a range, which may wrap round, as bits.
static uint64_t members_of(uint32_t bits, Range range) {
    uint64_t members = 0;
    for (int64_t i = 0; i <= range.high - range.low && i < 1 << bits; i++)
        members |= (uint64_t)1 << (uint64_t)(range.low + i) % (1U << bits);
    return members;
}

// `results` has, for each first operand, what it gives with all of `second`.
static void try_first_ranges(uint32_t bits, Operator which, Range second, const uint64_t *results) {
    int64_t count = 1 << bits;
    for (int64_t low = -count / 2; low < count; low++) {
        uint64_t seen = 0;
        for (int64_t high = low; high < MIN(low + count, low < 0 ? count / 2 : count); high++) {
            seen |= results[(uint64_t)high % count];
            Range claim =
                range_of_operation(bits, which.op, which.extended, (Range){low, high}, second);
            if (seen & ~members_of(bits, claim))
                fail_msg("%u bits, operation %u on [%d, %d] and [%d, %d]", bits, which.op, (int)low,
                         (int)high, (int)second.low, (int)second.high);
        }
    }
}

static void try_every_range(Arena *arena, void *state) {
    uint32_t bits = *(uint32_t *)state;
    int64_t count = 1 << bits;
    Inst *type = type_int(module_new(arena), bits, false);
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        for (int64_t low = -count / 2; low < count; low++) {
            uint64_t results[1 << MOST_BITS] = {0};
            for (int64_t high = low; high < (low < 0 ? count / 2 : count); high++) {
                for (uint32_t a = 0; a < count; a++) {
                    uint32_t result = apply(type, type, operators[i], a, (uint64_t)high % count);
                    results[a] |= result == UNDEFINED ? members_of(bits, (Range){0, count - 1})
                                                      : (uint64_t)1 << result;
                }
                try_first_ranges(bits, operators[i], (Range){low, high}, results);
            }
        }
}

TEST(each_operation_on_each_pair_of_ranges_holds_every_result) {
    for (uint32_t bits = 3; bits <= (long_run() ? MOST_BITS : 4); bits++)
        run_in_arena(try_every_range, &bits, SHOAL_OK, "");
}

// A program is one loop, whose body reads two values and, if its guards pass, makes an index:
//
//     for (k = first; k < stop; k += step) { x = load; y = load; if (guards) index = ...; }
//
// Its parameters are the same in each round, as the lengths and uniforms of a kernel are.
enum { MOST_PARAMETERS = 4, LOADS = 2, MOST_GUARDS = 4 };

// What an IntervalWriter says of the index.
typedef struct Claim {
    Interval interval;
    Inst *interval_assumed, *hoisted;
} Claim;

typedef struct Program {
    Module *module;
    uint32_t bits;
    Builder builder;
    Inst *type, *function, *memory;
    Inst *parameters[MOST_PARAMETERS], *loads[LOADS];
    uint32_t parameter_count;
    Inst *before, *header, *test, *latch, *merge; // blocks
    Inst *counter, *goes_on, *next, *guards, *index, *limit;
    uint64_t random;
    // What is claimed of the index.
    Range range;
    bool proved;
    Claim in_loop, in_launch;
    uint32_t *values; // by Inst.id
} Program;

// How many claims were put to the test, so that it cannot pass idly.
static struct { uint64_t intervals, hoisted, proved; } tried;

static Inst *constant(const Program *program, int64_t value) {
    return constant_bits(program->module, program->type, (uint64_t)value);
}

static Inst *new_parameter(Program *program) {
    Builder top = builder_at_top(program->module, program->function);
    return program->parameters[program->parameter_count++] = build_load(&top, program->memory);
}

static void begin_program(Arena *arena, Program *program, uint32_t bits) {
    Module *module = module_new(arena);
    *program = (Program){module, bits, {module}, type_int(module, bits, false)};
    Builder *builder = &program->builder;
    program->function = build_function(builder, type_function(module, type_void(module), NULL, 0));
    program->memory = global_variable(module, SpvStorageClassWorkgroup, program->type, NULL);
    program->before = builder->block;
    Inst **blocks[] = {&program->header, &program->test, &program->latch, &program->merge};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        *blocks[i] = block_new(module);
    build_branch(builder, program->header);
    build_block(builder, program->header);
    program->counter = build(builder, SpvOpPhi, program->type, NULL, 0);
    build_loop_header(builder, program->test, program->latch, program->merge);
    build_block(builder, program->test);
    for (int i = 0; i < LOADS; i++)
        program->loads[i] = build_load(builder, program->memory);
    program->guards = constant_bits(module, type_bool(module), true);
}

static Inst *compare(Program *program, SpvOp op, Inst *a, Inst *b) {
    return BUILD(&program->builder, op, type_bool(program->module), a, b);
}

static void add_guard(Program *program, Inst *condition) {
    program->guards = build_binary(&program->builder, SpvOpLogicalAnd, program->guards, condition);
}

static Inst *operate(Program *program, Operator which, Inst *a, Inst *b) {
    return which.extended ? build_glsl(&program->builder, which.op, program->type, INSTS(a, b))
                          : BUILD(&program->builder, which.op, program->type, a, b);
}

static Claim ask_writer(const Program *program, IntervalWriter writer, const Block *at) {
    Inst *truth = writer.assumed = constant_bits(program->module, type_bool(program->module), true);
    writer.fuel = 60;
    Claim claim = {write_interval(&writer, program->index, at)};
    claim.interval_assumed = writer.assumed;
    writer.assumed = truth;
    if (assume_index_below(&writer, program->index, program->limit, at))
        claim.hoisted = writer.assumed;
    return claim;
}

// Closes the loop, and asks the analyses about the index.
static void end_program(Program *program, Inst *first, SpvOp stepping, Inst *step) {
    Module *module = program->module;
    Builder *builder = &program->builder;
    Inst *body = block_new(module), *guarded = block_new(module), *join = block_new(module);
    BUILD(builder, SpvOpBranchConditional, NULL, program->goes_on, body, program->merge);
    build_block(builder, body);
    build_selection(builder, program->guards, guarded, join, join);
    build_block(builder, guarded);
    build_branch(builder, join);
    build_block(builder, join);
    build_branch(builder, program->latch);
    build_block(builder, program->latch);
    program->next = BUILD(builder, stepping, program->type, program->counter, step);
    Inst *operands[] = {first, program->before, program->next, program->latch};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        inst_add_operand(module, program->counter, operands[i]);
    build_branch(builder, program->header);
    build_block(builder, program->merge);
    build(builder, SpvOpReturn, NULL, NULL, 0);

    Cfg cfg = find_cfg(module, program->function);
    Ranges ranges = find_ranges_of_width(module, &cfg, program->bits);
    const Block *at = block_of(&cfg, guarded);
    program->range = range_at(&ranges, program->index, at);
    program->proved = proves_below(&ranges, program->index, program->limit, at);
    bool *known = NEW_ARRAY(module->arena, bool, module->bound);
    for (uint32_t i = 0; i < program->parameter_count; i++)
        known[program->parameters[i]->id] = true;
    Builder before = builder_at_end(module, program->before);
    program->in_launch = ask_writer(
        program, (IntervalWriter){before, &ranges, .launch = &(LaunchInputs){known}}, at);
    program->in_loop =
        ask_writer(program, (IntervalWriter){before, &ranges, block_of(&cfg, program->header)}, at);
    program->values = NEW_ARRAY(module->arena, uint32_t, module->bound);
    EACH_CHILD (global, module->globals) {
        uint64_t value;
        if (constant_value(global, &value))
            program->values[global->id] = value;
    }
}

static uint32_t value_of(const Program *program, const Inst *inst) {
    return program->values[inst->id];
}

// An undefined result may be anything, and the largest number is as bad as any.
static void run_block(Program *program, const Inst *label) {
    for (const Inst *inst = label->first; inst; inst = inst->next) {
        if (inst_effect(inst) != EFFECT_NONE)
            continue;
        Operation operation = operation_of(inst);
        uint64_t operands[3] = {0}, result;
        for (uint32_t i = 0; i < operation.count; i++)
            operands[i] = value_of(program, operation.operands[i].def);
        if (!fold_scalar(&operation, operands, &result))
            result = (1U << program->bits) - 1;
        program->values[inst->id] = result;
    }
}

static int64_t signed_of(const Program *program, const Inst *inst) {
    return sign_extend(value_of(program, inst), program->bits);
}

static const char *broken_claim(const Program *program, const Claim *claim) {
    uint32_t index = value_of(program, program->index);
    bool inside = index < value_of(program, program->limit);
    bool hoisted = claim->hoisted && value_of(program, claim->hoisted);
    Interval ends = value_of(program, claim->interval_assumed) ? claim->interval : (Interval){0};
    tried.intervals += ends.low || ends.high;
    tried.hoisted += hoisted;
    tried.proved += program->proved;
    if (!range_holds(program->bits, program->range, index))
        return "its range";
    if ((ends.low && signed_of(program, program->index) < signed_of(program, ends.low)) ||
        (ends.high && signed_of(program, program->index) > signed_of(program, ends.high)))
        return "its interval";
    return !inside && (program->proved || hoisted) ? "its array" : NULL;
}

static const char *try_round(Program *program) {
    uint32_t count = 1U << program->bits;
    for (uint32_t x = 0; x < (program->loads[0]->uses ? count : 1); x++)
        for (uint32_t y = 0; y < (program->loads[1]->uses ? count : 1); y++) {
            program->values[program->loads[0]->id] = x;
            program->values[program->loads[1]->id] = y;
            run_block(program, program->test);
            if (!value_of(program, program->goes_on))
                return NULL;
            if (!value_of(program, program->guards))
                continue;
            const char *broken = broken_claim(program, &program->in_loop);
            broken = broken ? broken : broken_claim(program, &program->in_launch);
            if (broken)
                return broken;
        }
    return NULL;
}

// What the index leaves for some values of the parameters and loads, or NULL.
static const char *try_every_value(Program *program) {
    uint32_t bits = program->bits, count = 1U << bits;
    for (uint32_t all = 0; all < 1U << bits * program->parameter_count; all++) {
        for (uint32_t i = 0; i < program->parameter_count; i++)
            program->values[program->parameters[i]->id] = all >> bits * i & (count - 1);
        run_block(program, program->before);
        uint32_t *counter = &program->values[program->counter->id];
        *counter = value_of(program, operand(program->counter, 0));
        // By then a loop that never ends has come round to its first value.
        for (uint32_t round = 0; round < count; round++) {
            const char *broken = try_round(program);
            if (broken)
                return broken;
            if (!value_of(program, program->goes_on))
                break;
            run_block(program, program->latch);
            *counter = value_of(program, program->next);
        }
    }
    return NULL;
}

// An operand is open, or bounded at either end or both, by these constants or by a parameter.
static const int64_t ends[] = {-1, 0, 1};
enum { BY_PARAMETER = COUNT_OF(ends), OPEN, END_KINDS };

static Inst *bounded_operand(Program *program, uint32_t which, uint32_t shape) {
    uint32_t kinds[] = {shape % END_KINDS, shape / END_KINDS};
    for (int side = 0; side < 2; side++) {
        if (kinds[side] == OPEN)
            continue;
        Inst *end = kinds[side] == BY_PARAMETER ? new_parameter(program)
                                                : constant(program, ends[kinds[side]]);
        add_guard(program, compare(program, side ? SpvOpSLessThanEqual : SpvOpSGreaterThanEqual,
                                   program->loads[which], end));
    }
    return program->loads[which];
}

// Shapes past the bounded ones are each constant, and then a parameter.
static Inst *shaped_operand(Program *program, uint32_t which, uint32_t shape) {
    if (shape < END_KINDS * END_KINDS)
        return bounded_operand(program, which, shape);
    shape -= END_KINDS * END_KINDS;
    return shape >> program->bits ? new_parameter(program) : constant(program, shape);
}

typedef struct Shapes {
    uint32_t bits;
    Operator which;
    uint32_t first, second;
} Shapes;

static uint32_t parameters_in(uint32_t shape) {
    return shape < END_KINDS * END_KINDS
               ? (shape % END_KINDS == BY_PARAMETER) + (shape / END_KINDS == BY_PARAMETER)
               : 0;
}

static void try_shapes(Arena *arena, void *state) {
    const Shapes *shapes = state;
    Program program;
    begin_program(arena, &program, shapes->bits);
    Inst *first = shaped_operand(&program, 0, shapes->first);
    program.index =
        operate(&program, shapes->which, first, shaped_operand(&program, 1, shapes->second));
    program.limit = constant(&program, 2);
    program.goes_on = compare(&program, SpvOpULessThan, program.counter, constant(&program, 1));
    end_program(&program, constant(&program, 0), SpvOpIAdd, constant(&program, 1));
    const char *broken = try_every_value(&program);
    if (broken)
        arena_fail(arena, SHOAL_ERROR_FAULT, "%u bits, operation %u, shapes %u and %u: it left %s",
                   shapes->bits, shapes->which.op, shapes->first, shapes->second, broken);
}

TEST(each_operation_on_each_shape_of_interval_holds_every_result) {
    for (uint32_t bits = 3; bits <= (long_run() ? 4 : 3); bits++) {
        uint32_t count = END_KINDS * END_KINDS + (1U << bits) + 1;
        for (size_t i = 0; i < COUNT_OF(operators); i++)
            for (uint32_t first = 0; first < count; first++)
                for (uint32_t second = 0; second < count; second++)
                    if (long_run() || parameters_in(first) + parameters_in(second) <= 2)
                        run_in_arena(try_shapes, &(Shapes){bits, operators[i], first, second},
                                     SHOAL_OK, "");
    }
    assert_true(tried.intervals && tried.hoisted && tried.proved);
}

static uint32_t below(Program *program, uint32_t limit) {
    program->random = program->random * 6364136223846793005U + 1442695040888963407U;
    return (program->random >> 33) % limit;
}

static Inst *random_invariant(Program *program) {
    if (below(program, 2))
        return constant(program,
                        below(program, 3) ? (int)below(program, 5) - 1 : (int)below(program, 64));
    return program->parameter_count < 2 ? new_parameter(program)
                                        : program->parameters[below(program, 2)];
}

static Inst *random_comparison(Program *program, Inst *a, Inst *b) {
    Inst *sides[] = {a, b};
    uint32_t first = below(program, 2);
    return compare(program, SpvOpIEqual + below(program, SpvOpSLessThanEqual - SpvOpIEqual + 1),
                   sides[first], sides[!first]);
}

static Inst *random_value(Program *program, uint32_t depth) {
    uint32_t kind = below(program, depth ? 12 : 4);
    if (kind < 4)
        return kind < 2    ? program->counter
               : kind == 2 ? program->loads[0]
                           : random_invariant(program);
    Inst *a = random_value(program, depth - 1);
    Inst *b = below(program, 2) ? random_invariant(program) : random_value(program, depth - 1);
    Inst *value = NULL;
    if (kind == 4)
        value = build_select(&program->builder, random_comparison(program, a, b), a, b);
    else
        value =
            operate(program, operators[below(program, kind < 8 ? 3 : COUNT_OF(operators))], a, b);
    if (!below(program, 4))
        add_guard(program, random_comparison(program, value,
                                             below(program, 4) ? random_invariant(program) : a));
    return value;
}

static void try_random_loop(Arena *arena, void *state) {
    uint64_t seed = *(uint64_t *)state;
    Program program;
    begin_program(arena, &program, seed % 8 == 7 && long_run() ? 5 : 4);
    program.random = seed;
    program.index = random_value(&program, 1 + below(&program, 3));
    for (uint32_t guards = below(&program, 3); guards--;) {
        Inst *guarded = below(&program, 3) ? program.loads[0] : program.counter;
        add_guard(&program, random_comparison(&program, guarded, random_value(&program, 0)));
    }
    program.limit = random_invariant(&program);
    program.goes_on = random_comparison(&program, program.counter, random_invariant(&program));
    Inst *first = random_invariant(&program), *step = random_invariant(&program);
    end_program(&program, first, below(&program, 3) ? SpvOpIAdd : SpvOpISub, step);
    const char *broken = try_every_value(&program);
    if (broken)
        arena_fail(arena, SHOAL_ERROR_FAULT, "seed %d: the index left %s", (int)seed, broken);
}

TEST(random_loops_keep_every_claim_for_every_value) {
    char *range = getenv("SHOAL_TEST_SEEDS");
    uint64_t first = range ? strtoull(range, &range, 10) : 0;
    uint64_t count = range && *range ? strtoull(range + 1, NULL, 10) : DEFAULT_SEEDS;
    tried.hoisted = tried.proved = 0;
    for (uint64_t seed = first; seed < first + count; seed++)
        run_in_arena(try_random_loop, &seed, SHOAL_OK, "");
    assert_true(tried.hoisted && tried.proved);
}

SUITE(CASE(each_operation_on_each_pair_of_ranges_holds_every_result),
      CASE(each_operation_on_each_shape_of_interval_holds_every_result),
      CASE(random_loops_keep_every_claim_for_every_value))
