// Covers the bounds checks in a loop by one test ahead of it. A thread that passes runs the loop
// without them, and any other runs a copy that keeps them.
#include "spirv/passes/bounds.h"

enum { MAX_LOOP_SIZE = 1500, MAX_GROWTH = 6000, MAX_NESTING = 2 };

typedef struct Version {
    const Block *loop;
    Inst *guard;
    InstList covered; // access chains
} Version;

typedef struct Hoister {
    Lowering *lowering;
    Cfg cfg;
    Ranges ranges;
    uint32_t budget, checks;
    InstList copies; // the headers of the loops that keep their checks
} Hoister;

// Threads that act together must stay in one copy.
static bool can_copy(const Hoister *hoister, const Block *loop, uint32_t *size) {
    *size = 0;
    for (const Block *block = loop; block < loop->merge; block++) {
        EACH_CHILD (inst, block->label)
            if (is_collective(inst) || ++*size > MIN(MAX_LOOP_SIZE, hoister->budget))
                return false;
    }
    return loop->merge->reachable;
}

bool assume_inside(Lowering *lowering, IntervalWriter *writer, const Inst *access) {
    const Block *at = block_of(writer->ranges->cfg, access->parent);
    Inst *assumed = writer->assumed;
    bool needed = false;
    for (uint32_t i = 0; i < access_depth(access); i++) {
        Inst *index = access_index(access, i);
        Inst *limit = index_limit(lowering, access, i);
        if (!limit || proves_below(writer->ranges, index, limit, at))
            continue;
        needed = assume_index_below(writer, index, limit, at);
        if (!needed)
            break;
    }
    needed &= writer->assumed->op != SpvOpConstantFalse;
    if (!needed)
        writer->assumed = assumed;
    return needed;
}

static Version plan_version(Hoister *hoister, const Block *loop) {
    Module *module = hoister->lowering->module;
    IntervalWriter writer = {builder_at_end(module, loop_preheader(&hoister->cfg, loop)),
                             &hoister->ranges, loop,
                             constant_bits(module, type_bool(module), true)};
    InstList accesses = {0};
    for (const Block *block = loop; block < loop->merge; block++)
        EACH_CHILD (inst, block->label)
            if (may_need_check(inst))
                PUSH(module->arena, accesses, inst);
    Version version = {loop};
    for (uint32_t i = 0; i < accesses.count; i++) {
        const Inst *access = accesses.items[i];
        if (assume_inside(hoister->lowering, &writer, access))
            PUSH(module->arena, version.covered, operand(access, 0));
    }
    version.guard = writer.assumed;
    return version;
}

static void make_version(Hoister *hoister, const Version *version) {
    Module *module = hoister->lowering->module;
    LoopCopy copy = copy_loop(module, version->loop, version->guard);
    mark_equal_code(module, sole_predecessor(copy.entrance)->last);
    for (Inst *label = copy.entrance->scratch; label != copy.join; label = label->next) {
        Inst *loop = block_merge(label);
        if (loop && loop->op == SpvOpLoopMerge) {
            loop->operands[2].literal = SpvLoopControlDontUnrollMask;
            PUSH(module->arena, hoister->copies, label);
        }
    }
    forget_copies(copy.entrance, copy.merge);
    for (uint32_t i = 0; i < version->covered.count; i++)
        version->covered.items[i]->op = SpvOpInBoundsAccessChain;
    hoister->checks += version->covered.count;
}

static bool is_copy(const Hoister *hoister, const Block *loop) {
    for (uint32_t i = 0; i < hoister->copies.count; i++)
        if (hoister->copies.items[i] == loop->label)
            return true;
    return false;
}

// Takes the outermost loops that gain. What is left in them may gain from an inner guard next time.
static bool hoist_once(Hoister *hoister) {
    Module *module = hoister->lowering->module;
    hoister->cfg = tidy_blocks(module, hoister->lowering->function);
    hoister->ranges = find_ranges(module, &hoister->cfg);
    LIST(Version) versions = {0};
    for (const Block *loop = hoister->cfg.blocks; loop < hoister->cfg.blocks + hoister->cfg.count;
         loop++) {
        uint32_t size = 0;
        if (!loop->continuing || is_copy(hoister, loop) || !can_copy(hoister, loop, &size))
            continue;
        Version version = plan_version(hoister, loop);
        if (!version.covered.count)
            continue;
        PUSH(module->arena, versions, version);
        hoister->budget -= size;
        loop = loop->merge - 1;
    }
    // Backward, so that a guard is in use before a phi takes the place of a value in it.
    for (uint32_t i = versions.count; i--;)
        make_version(hoister, &versions.items[i]);
    simplify(module, hoister->lowering->function);
    return versions.count;
}

void hoist_bounds_checks(Lowering *lowering) {
    Hoister hoister = {lowering, .budget = MAX_GROWTH};
    for (int round = 0;
         round < MAX_NESTING && first_loop(lowering->function) && hoist_once(&hoister);)
        round++;
    if (hoister.checks)
        add_note(lowering, "bounds checks moved out of loops: %u", hoister.checks);
}
