// SPIRV-Cross rebuilds loops, scopes, switches and the copies for phis by matching patterns, and
// several of its patterns are wrong. These passes leave it only loops, ifs and global variables.
// Phis become variables, and a switch becomes a loop that runs once:
//
//     switch (n) {                  next = n == 1 ? 0 : 1;
//     case 1:                       for (;;) {
//         if (skip) continue;           if (next == 0) {
//         first();            =>            if (skip) { leaving = true; break; }
//     default:                              first();
//         second();                         next = 1;
//     }                                 }
//                                       if (next == 1) { second(); break; }
//                                       break;
//                                   }
//                                   if (leaving) { leaving = false; continue; }
#include "backend/opengl/forms.h"

#include "spirv/passes/general.h"

// A branch out of one or more switches, to the end or the next round of the loop around them.
typedef struct Escape {
    Inst *branch;
    uint32_t position; // of the target among its operands
    const Block *innermost;
} Escape;

static bool is_switch(const Block *breakable) {
    return breakable && !breakable->continuing;
}

static Inst *constant_bool(Module *module, bool value) {
    return constant_bits(module, type_bool(module), value);
}

// Returns a flag. If it is set as the switch ends, control goes on to `target`.
static Inst *add_exit(Module *module, const Block *header, Inst *target) {
    Inst *merge = header->merge->label;
    Builder builder = builder_at_top(module, merge->parent);
    Inst *flag = build_variable(&builder, type_bool(module));
    flag->name = "leaving";
    build_store(&builder, flag, constant_bool(module, false));

    builder = builder_before(module, merge->first);
    Inst *rest = build_split(&builder), *leave = block_new(module);
    build_selection(&builder, build_load(&builder, flag), leave, rest, rest);
    build_block(&builder, leave);
    build_store(&builder, flag, constant_bool(module, false));
    const Block *outer = header->breakable;
    if (is_switch(outer)) {
        build_store(&builder, add_exit(module, outer, target), constant_bool(module, true));
        target = outer->merge->label;
    }
    build_branch(&builder, target);
    return flag;
}

static void confine(Module *module, Escape escape) {
    Inst *branch = escape.branch, *merge = escape.innermost->merge->label;
    Inst *flag = add_exit(module, escape.innermost, operand(branch, escape.position));
    Builder builder = builder_before(module, branch);
    if (block_merge(branch->parent)) {
        // An arm of a selection gets a block of its own.
        Inst *arm = block_new(module);
        inst_set_operand(branch, escape.position, arm);
        build_block(&builder, arm);
        build_store(&builder, flag, constant_bool(module, true));
        build_branch(&builder, merge);
        return;
    }
    Inst *taken = branch->op == SpvOpBranch ? constant_bool(module, true)
                  : escape.position == 1    ? operand(branch, 0)
                                            : build_not(&builder, operand(branch, 0));
    build_store(&builder, flag, taken);
    inst_set_operand(branch, escape.position, merge);
}

static void confine_escapes(Module *module, Inst *function) {
    Cfg cfg = tidy_blocks(module, function);
    LIST(Escape) escapes = {0};
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++) {
        Inst *branch = block->label->last;
        const Block *innermost = branch->op == SpvOpSwitch ? block : block->breakable;
        for (uint32_t i = 0; block->loop && is_switch(innermost) && i < branch->count; i++) {
            const Inst *target = branch_target(branch, i);
            if (target == block->loop->continuing->label || target == block->loop->merge->label)
                PUSH(module->arena, escapes, (Escape){branch, i, innermost});
        }
    }
    for (uint32_t i = 0; i < escapes.count; i++)
        confine(module, escapes.items[i]);
}

typedef struct Case {
    const Block *first;
    Inst *test; // the block that enters it, if it is next
} Case;

// The last case has only a test, and stands for the end of the switch.
typedef LIST(Case) CaseList;

// In structured order, so that a case falls through only to a later one.
static CaseList find_cases(Module *module, const Block *header) {
    CaseList cases = {0};
    for (const Block *block = header + 1; block < header->merge; block++) {
        bool is_case = false;
        EACH_USE (use, block->label)
            is_case |= use->user == header->label->last;
        if (is_case)
            PUSH(module->arena, cases, (Case){block, block_new(module)});
    }
    PUSH(module->arena, cases, (Case){NULL, block_new(module)});
    return cases;
}

static Inst *case_number(Module *module, const CaseList *cases, const Inst *label) {
    uint32_t number = 0;
    while (cases->items[number].first && cases->items[number].first->label != label)
        number++;
    return constant_u32(module, number);
}

static Inst *choose_case(Builder *builder, const Inst *branch, const CaseList *cases) {
    Module *module = builder->module;
    Inst *selector = operand(branch, 0);
    Inst *number = case_number(module, cases, operand(branch, 1));
    uint32_t words = type_bits(selector->type) > 32 ? 2 : 1;
    for (uint32_t i = 2; i < branch->count; i += words + 1) {
        uint64_t bits =
            literal(branch, i) | (words > 1 ? (uint64_t)literal(branch, i + 1) << 32 : 0);
        Inst *matches = BUILD(builder, SpvOpIEqual, type_bool(module), selector,
                              constant_bits(module, selector->type, bits));
        number = build_select(builder, matches,
                              case_number(module, cases, operand(branch, i + words)), number);
    }
    return number;
}

// A branch into a case from an earlier one now ends that earlier case.
static void replace_fall_through(Module *module, const Cfg *cfg, const CaseList *cases,
                                 uint32_t number, Inst *next) {
    EACH_USE (use, cases->items[number].first->label) {
        const Block *from = block_of(cfg, use->user->parent);
        for (uint32_t i = 0; is_branch(use->user) && from && i < number; i++) {
            if (!dominates(cases->items[i].first, from))
                continue;
            Builder builder = builder_at_end(module, from->label);
            build_store(&builder, next, constant_u32(module, number));
            set_use(use, cases->items[i + 1].test);
        }
    }
}

static void replace_switch(Module *module, const Cfg *cfg, const Block *header) {
    CaseList cases = find_cases(module, header);
    Builder builder = builder_at_end(module, header->label);
    Inst *next = build_variable(&builder, type_u32(module));
    next->name = "next_case";
    build_store(&builder, next, choose_case(&builder, header->label->last, &cases));
    for (uint32_t i = 1; i + 1 < cases.count; i++)
        replace_fall_through(module, cfg, &cases, i, next);

    Inst *loop = block_new(module), *continuing = block_new(module);
    set_branch(module, header->label, loop);
    build_block(&builder, loop);
    build_loop_header(&builder, cases.items[0].test, continuing, header->merge->label);
    for (uint32_t i = 0; i + 1 < cases.count; i++) {
        Inst *following = cases.items[i + 1].test;
        build_block(&builder, cases.items[i].test);
        build_selection(&builder, build_with(&builder, SpvOpIEqual, build_load(&builder, next), i),
                        cases.items[i].first->label, following, following);
    }
    build_block(&builder, cases.items[cases.count - 1].test);
    build_branch(&builder, header->merge->label);
    build_block(&builder, continuing);
    build_branch(&builder, loop);
}

void simplify_control_flow(Module *module, Inst *function) {
    demote_phis(module, function);
    confine_escapes(module, function);
    Cfg cfg = tidy_blocks(module, function);
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++)
        if (block->label->last->op == SpvOpSwitch)
            replace_switch(module, &cfg, block);
    repair_dominance(module, function);
}

void make_variables_global(Module *module, Inst *function) {
    EACH_CHILD (variable, first_block(function)) {
        if (variable->op != SpvOpVariable)
            break;
        pointer_set_storage(module, variable, SpvStorageClassPrivate);
        inst_move(variable, module->globals, NULL);
    }
}
