// Drops the bounds checks that the host can do once for a whole launch.
//
// Most indices follow from thread ids, loop counters and the launch's values, so the host can work
// out their least and greatest. For each such access this writes a premise, a condition under which
// no thread leaves the array, and marks the access as being inside:
//
//     if (id.x < width) { b[id.y * width + id.x] = 0; }
//
//     =>  premise: (threads_y - 1) * width + min(threads_x, width) - 1 < b_length
//
// The core evaluates the premises before each launch (core/launch/premises.c). If some are unmet,
// it asks for a variant without their bits in Variant.assumed, in which those checks stay. So the
// numbering of premises must not depend on that mask.
#include "spirv/opcodes.h"
#include "spirv/passes/bounds.h"
#include "spirv/passes/terms.h"

// Past this many, the time that it adds to compiling is better spent on checks.
enum { MAX_ACCESSES = 512 };

typedef struct Assumer {
    Lowering *lowering;
    Modeller modeller;
    Ranges ranges;
    LaunchInputs inputs;
    LIST(uint32_t) premises; // their terms, each once
} Assumer;

static bool is_given_by_host(const Lowering *lowering, const Inst *load) {
    const Signature *signature = lowering->signature;
    if (is_access_to(load, SpvStorageClassPushConstant))
        return true;
    for (uint32_t i = 0; i < signature->info.param_count; i++)
        if (signature->params[i].inst == access_variable(load))
            return lowering->params[i].by_value;
    return false;
}

static bool is_known(const Lowering *lowering, const bool *known, const Inst *inst) {
    if (!inst->type || !is_speculable(inst) || inst->op == OP_THREAD_ID)
        return false;
    if (!is_int32(type_scalar(inst->type)) && inst->type->op != SpvOpTypeBool)
        return false;
    if (inst->op == SpvOpLoad)
        return is_given_by_host(lowering, inst);
    for (uint32_t i = inst->op == SpvOpExtInst; i < inst->count; i++) {
        const Inst *part = operand(inst, i);
        if (part && !known[part->id] && part->parent != lowering->module->globals)
            return false;
    }
    return true;
}

// Threads that fill out a workgroup run the user's code too, so they count.
static void find_counts(Assumer *assumer) {
    Lowering *lowering = assumer->lowering;
    Lowered *lowered = lowering->lowered;
    for (uint32_t axis = 0; axis < lowering->variant->dimensions; axis++) {
        Inst *groups = axis_field(lowering, lowered->group_count, "groups", axis);
        Builder builder = builder_after(lowering->module, groups);
        assumer->inputs.groups[axis] = groups;
        assumer->inputs.threads[axis] =
            lowered->whole_workgroups
                ? build_with(&builder, SpvOpIMul, groups, lowered->local_size[axis])
                : axis_field(lowering, lowered->asked, "asked", axis);
    }
}

static uint32_t conjunction(Modeller *modeller, Inst *condition, const Block *at) {
    uint32_t all =
        term_at(modeller, constant_bits(modeller->lowering->module, condition->type, true), at);
    for (bool more = true; more && all;) {
        more = condition->op == SpvOpLogicalAnd;
        uint32_t one = term_at(modeller, more ? operand(condition, 1) : condition, at);
        all = one ? term_and(modeller, all, one) : NO_TERM;
        condition = more ? operand(condition, 0) : NULL;
    }
    return all;
}

// The premise is written as code only to be copied into terms. Ahead of the access, all that it
// uses has been computed.
static uint32_t write_premise(Assumer *assumer, Inst *access) {
    Module *module = assumer->lowering->module;
    Inst *start = access_start(access);
    uint32_t first_new = module->bound, premise = NO_TERM;
    IntervalWriter writer = {builder_before(module, start), &assumer->ranges,
                             .assumed = constant_bits(module, type_bool(module), true),
                             .launch = &assumer->inputs};
    if (assume_inside(assumer->lowering, &writer, access))
        premise = conjunction(&assumer->modeller, writer.assumed,
                              block_of(&assumer->modeller.cfg, access->parent));
    while (start->previous && start->previous->id >= first_new && !start->previous->uses)
        inst_remove(start->previous);
    return premise;
}

static uint32_t bit_of(Assumer *assumer, uint32_t premise) {
    uint32_t number = 0;
    while (number < assumer->premises.count && assumer->premises.items[number] != premise)
        number++;
    if (number == assumer->premises.count)
        PUSH(assumer->lowering->module->arena, assumer->premises, premise);
    return number % PREMISE_BITS;
}

static IndexModel *finish_premises(Assumer *assumer) {
    uint32_t *premises = assumer->premises.items, count = assumer->premises.count;
    assumer->modeller.most_terms = MAX_PREMISE_TERMS;
    for (uint32_t i = PREMISE_BITS; i < count; i++)
        premises[i % PREMISE_BITS] =
            term_and(&assumer->modeller, premises[i % PREMISE_BITS], premises[i]);
    IndexModel *model = modeller_finish(&assumer->modeller);
    model->premise_count = MIN(count, PREMISE_BITS);
    for (uint32_t bit = 0; bit < model->premise_count; bit++)
        model->premises[bit] = premises[bit];
    return model;
}

void assume_indices(Lowering *lowering) {
    Module *module = lowering->module;
    InstList accesses = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (may_need_check(inst) && accesses.count < MAX_ACCESSES)
            PUSH(module->arena, accesses, inst);
    if (!accesses.count)
        return;
    // Room is kept for the terms that join the premises of one bit.
    Assumer assumer = {lowering, modeller_new(lowering, MAX_PREMISE_TERMS - MAX_ACCESSES / 2)};
    find_counts(&assumer);
    assumer.ranges = find_ranges(module, &assumer.modeller.cfg);
    bool *known = NEW_ARRAY(module->arena, bool, module->bound);
    EACH_IN_FUNCTION (inst, lowering->function)
        known[inst->id] = is_known(lowering, known, inst);
    assumer.inputs.known = known;

    uint32_t dropped = 0;
    for (uint32_t i = 0; i < accesses.count; i++) {
        Inst *access = accesses.items[i];
        uint32_t premise = block_of(&assumer.modeller.cfg, access->parent)
                               ? write_premise(&assumer, access)
                               : NO_TERM;
        if (premise && lowering->variant->assumed >> bit_of(&assumer, premise) & 1) {
            operand(access, 0)->op = SpvOpInBoundsAccessChain;
            dropped++;
        }
    }
    simplify(module, lowering->function);
    if (!dropped)
        return;
    lowering->lowered->premises = finish_premises(&assumer);
    add_note(lowering, "bounds checks made once for the launch, by the host: %u", dropped);
}
