// Inlines every call, so that later passes see one function and can trace each pointer to its
// variable. It also puts loops and returns in the forms that those passes expect.
//
// First each function's phis become variables, each loop gets a header of its own, and a callee's
// returns become one. Structured flow has no goto, so an early return becomes a break from a switch
// round the whole body. Then each call is replaced by a copy of the callee's blocks.
//
//   fn put(i) { if i > 9 { return; } c[i] = 1; }       switch 0 { default: {
//   put(x);                                       =>       if x > 9 { break; }
//                                                          c[x] = 1; } }
#include "spirv/passes/general.h"

enum { MAX_INSTRUCTIONS = 400000 };

static Inst *block_after(Module *module, Inst *label) {
    Inst *added = block_new(module);
    inst_move(added, label->parent, label->next);
    return added;
}

// The old header stays, empty, as the way in. There must be no phis.
static void normalize_loop(Module *module, const Cfg *cfg, const Block *loop) {
    Inst *entrance = loop->label;
    Inst *merge = block_merge(entrance);
    Inst *latch = loop_latch(cfg, loop);
    Inst *back_edge = latch ? latch->last : NULL;
    Builder builder = builder_before(module, entrance->first);
    Inst *body = build_split(&builder);
    Inst *header = block_after(module, entrance);
    build_branch(&builder, header);
    inst_move(merge, header, NULL);
    build_branch(&(Builder){module, header}, body);

    Inst *again = header;
    if (operand(merge, 1) == entrance) {
        again = block_after(module, body);
        build_branch(&(Builder){module, again}, header);
        inst_set_operand(merge, 1, again);
    }
    if (back_edge)
        redirect_branch(back_edge, entrance, again);

    // A header may branch two ways within its loop; any other block needs a merge for that.
    Inst *branch = body->last;
    bool needs_merge = branch->op == SpvOpBranchConditional;
    for (uint32_t i = 1; needs_merge && i < 3; i++)
        needs_merge =
            operand(branch, i) != operand(merge, 0) && operand(branch, i) != operand(merge, 1);
    if (needs_merge) {
        Inst *nowhere = block_after(module, body);
        build(&(Builder){module, nowhere}, SpvOpUnreachable, NULL, NULL, 0);
        builder = builder_before(module, branch);
        inst_add_literal(module, BUILD(&builder, SpvOpSelectionMerge, NULL, nowhere), 0);
    }
}

static bool is_return(const Inst *inst) {
    return inst->op == SpvOpReturn || inst->op == SpvOpReturnValue;
}

static bool has_one_return(const Cfg *cfg) {
    for (uint32_t i = 0; i + 1 < cfg->count; i++)
        if (is_return(cfg->blocks[i].label->last))
            return false;
    const Block *last = &cfg->blocks[cfg->count - 1];
    return is_return(last->label->last) && !last->construct;
}

// Wraps the body in a switch with no cases, and returns the block that it breaks to.
static Inst *wrap_in_switch(Module *module, Inst *function) {
    Builder builder = builder_at_top(module, function);
    Inst *body = build_split(&builder);
    Inst *exit = block_new(module);
    inst_move(exit, function, NULL);
    inst_add_literal(module, BUILD(&builder, SpvOpSelectionMerge, NULL, exit), 0);
    BUILD(&builder, SpvOpSwitch, NULL, constant_u32(module, 0), body);
    return exit;
}

// A return becomes a break. From inside a loop or switch it sets a flag that breaks again outside.
static void break_instead_of_returning(Module *module, Inst *function) {
    Builder end = {module, wrap_in_switch(module, function)};
    Inst *result = NULL;
    if (function->type->op == SpvOpTypeVoid) {
        build(&end, SpvOpReturn, NULL, NULL, 0);
    } else {
        result = build_variable(&end, function->type);
        BUILD(&end, SpvOpReturnValue, NULL, build_load(&end, result));
    }
    Inst *flag = build_variable(&end, type_bool(module));
    flag->name = "returned";
    inst_add_operand(module, flag, constant_bits(module, type_bool(module), false));

    Cfg cfg = find_cfg(module, function);
    bool *escaped = NEW_ARRAY(module->arena, bool, cfg.count);
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++) {
        Inst *last = block->label->last;
        if (!is_return(last) || !block->breakable)
            continue;
        Builder builder = builder_before(module, last);
        if (result)
            build_store(&builder, result, operand(last, 0));
        build_store(&builder, flag, constant_bits(module, type_bool(module), true));
        set_branch(module, block->label, block->breakable->merge->label);
        escaped[block->breakable->index] = true;
    }
    for (const Block *block = cfg.blocks + cfg.count; block-- > cfg.blocks;) {
        if (!escaped[block->index] || !block->breakable)
            continue;
        Builder builder = builder_before(module, block->merge->label->first);
        Inst *rest = build_split(&builder);
        Inst *leave = block_after(module, builder.block);
        build_selection(&builder, build_load(&builder, flag), leave, rest, rest);
        build_branch(&(Builder){module, leave}, block->breakable->merge->label);
        escaped[block->breakable->index] = true;
    }
}

// A variable of an inlined function starts afresh at each call.
static void store_initial_values(Module *module, Inst *function) {
    Builder builder = builder_at_top(module, function);
    EACH_CHILD (inst, builder.block) {
        if (inst->op == SpvOpVariable && inst->count > 1) {
            build_store(&builder, inst, operand(inst, 1));
            inst_erase_operands(inst, 1, 1);
        }
    }
}

static void end_with_one_return(Module *module, Inst *function) {
    Cfg cfg = tidy_blocks(module, function);
    if (!has_one_return(&cfg))
        break_instead_of_returning(module, function);
    store_initial_values(module, function);
}

void merge_returns(Module *module, Inst *function) {
    demote_phis(module, function);
    end_with_one_return(module, function);
    repair_dominance(module, function);
}

// Library code has no lines of its own, so what it does is put down to the line that called it.
static void lend_line(Inst *callee, SourceLine line) {
    EACH_IN_FUNCTION (inst, callee)
        if (inst->scratch && !inst->scratch->line.file)
            inst->scratch->line = line;
}

// The callee has one return, in its last block.
static void inline_call(Module *module, Inst *call) {
    Inst *callee = operand(call, 0);
    Inst *function = call->parent->parent;
    Inst *first = first_block(callee);
    uint32_t position = 1;
    for (Inst *parameter = callee->first; parameter != first; parameter = parameter->next)
        parameter->scratch = operand(call, position++);

    Builder builder = builder_before(module, call);
    Inst *rest = build_split(&builder);
    copy_blocks(module, first, callee->last, function, rest);
    lend_line(callee, call->line);
    build_branch(&builder, first->scratch);
    Inst *top = first_block(function);
    while (first->scratch->first->op == SpvOpVariable)
        inst_move(first->scratch->first, top, top->first);
    Inst *end = callee->last->scratch;
    if (end->last->count)
        inst_replace_uses(call, operand(end->last, 0));
    inst_remove(call);
    set_branch(module, end, rest);
    forget_copies(callee->first, callee->last);
}

// Counts what inlining would make, callees first. A function that never gets its turn recurses.
static void check_calls(Module *module, InstList reached) {
    uint64_t *size = NEW_ARRAY(module->arena, uint64_t, module->bound);
    uint32_t *waiting = NEW_ARRAY(module->arena, uint32_t, module->bound);
    InstList ready = {0};
    for (uint32_t i = 0; i < reached.count; i++) {
        Inst *function = reached.items[i];
        EACH_IN_FUNCTION (inst, function) {
            size[function->id]++;
            waiting[function->id] += inst->op == SpvOpFunctionCall;
        }
        if (!waiting[function->id])
            PUSH(module->arena, ready, function);
    }
    while (ready.count) {
        const Inst *callee = ready.items[--ready.count];
        if (size[callee->id] > MAX_INSTRUCTIONS)
            arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                       "the kernel has more than %d instructions once its calls are inlined; call "
                       "its large functions from fewer places, or in a loop",
                       MAX_INSTRUCTIONS);
        EACH_USE (use, callee) {
            Inst *caller = use->user->op == SpvOpFunctionCall ? use->user->parent->parent : NULL;
            if (!caller || !waiting[caller->id])
                continue;
            size[caller->id] += size[callee->id];
            if (!--waiting[caller->id])
                PUSH(module->arena, ready, caller);
        }
    }
    for (uint32_t i = reached.count; i--;)
        if (waiting[reached.items[i]->id])
            arena_fail(
                module->arena, SHOAL_ERROR_UNSUPPORTED,
                "the function '%s' leads to recursion, which a kernel cannot have; use a loop",
                reached.items[i]->name ? reached.items[i]->name : "?");
}

static void prepare(Module *module, Inst *function, bool is_callee) {
    demote_phis(module, function);
    Cfg cfg = tidy_blocks(module, function);
    for (uint32_t i = 0; i < cfg.count; i++)
        if (cfg.blocks[i].continuing)
            normalize_loop(module, &cfg, &cfg.blocks[i]);
    if (is_callee)
        end_with_one_return(module, function);
    else
        store_initial_values(module, function);
    tidy_blocks(module, function);
}

void inline_prepared_calls(Module *module, Inst *function) {
    for (Inst *label = function->first; label; label = label->next) {
        // Backward, so that each instruction moves once.
        for (Inst *inst = label->last; inst; inst = inst->previous) {
            if (inst->op == SpvOpFunctionCall) {
                inline_call(module, inst);
                inst = label->last;
            }
        }
    }
}

void inline_calls(Module *module, Inst *function) {
    InstList reached = reachable_from(module, function);
    check_calls(module, reached);
    for (uint32_t i = 0; i < reached.count; i++)
        if (reached.items[i]->op == SpvOpFunction)
            prepare(module, reached.items[i], i > 0);
    inline_prepared_calls(module, function);
    EACH_CHILD (other, module->functions)
        if (other != function)
            inst_remove(other);
    flatten_pointers(module, function);
    repair_dominance(module, function);
}
