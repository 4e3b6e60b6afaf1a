// The form that lower.h promises to later passes and to the back ends.
#include "spirv/analysis/values.h"
#include "spirv/verify/checks.h"

static Flaw check_pointer(const Inst *inst) {
    if (is_access_chain(inst)) {
        REQUIRE(operand(inst, 0)->op == SpvOpVariable, inst,
                "an access chain does not start at a variable");
        REQUIRE(inst->uses && !inst->uses->next_use && inst->uses->user == inst->next, inst,
                "an access chain is not just ahead of its sole use");
        for (uint32_t i = 1; i < inst->count; i++)
            REQUIRE(is_int32(operand(inst, i)->type), inst, "an index is not of 32 bits");
    } else if (inst->type && inst->type->op == SpvOpTypePointer) {
        REQUIRE(inst->op == SpvOpVariable || inst->op == SpvOpImageTexelPointer, inst,
                "a pointer is neither a variable nor an access chain");
    }
    return (Flaw){0};
}

// Between passes, a value that repair_dominance or demote_phis sent through a variable may be
// loaded or stored there too.
static bool is_plain_header(const Inst *merge, bool finished) {
    for (const Inst *inst = merge->previous; inst; inst = inst->previous)
        if (inst->op != SpvOpPhi &&
            (finished || !is_access_to(inst, SpvStorageClassFunction) || access_depth(inst)))
            return false;
    return merge->next->op == SpvOpBranch;
}

static Flaw check_normal_form(const Inst *inst, bool finished) {
    REQUIRE(inst->op != SpvOpFunctionCall, inst, "a call is left");
    REQUIRE(inst->op != SpvOpLoopMerge || is_plain_header(inst, finished), inst,
            "a loop's header holds more than phis, the merge and a plain branch");
    return check_pointer(inst);
}

static Flaw check_instruction(const Inst *inst, uint32_t promises) {
    if (promises & PROMISE_NORMAL_FORM)
        CHECK(check_normal_form(inst, promises & PROMISE_FINISHED));
    REQUIRE(!(promises & PROMISE_CONSTANT_TABLES) || !is_access_to(inst, SpvStorageClassPrivate) ||
                !access_writes(inst),
            inst, "it writes to a private variable");
    REQUIRE(!(promises & PROMISE_NO_TEXTURES) || !inst->type ||
                !op_has(inst->type->op, TRAIT_HANDLE_TYPE),
            inst, "a texture or sampler is left");
    REQUIRE(!(promises & PROMISE_NO_ARRAY_LENGTH) || inst->op != SpvOpArrayLength, inst,
            "it asks the driver for an array's length");
    REQUIRE(!(promises & PROMISE_NO_THREAD_IDS) || inst->op != OP_THREAD_ID, inst,
            "a thread id is left after widening");
    REQUIRE(!(promises & PROMISE_LAID_OUT) || inst->op != OP_LAUNCH_FIELD, inst,
            "a launch field is left after the launch block is laid out");
    return (Flaw){0};
}

static Flaw check_global(const Inst *global, uint32_t promises) {
    REQUIRE(!(promises & PROMISE_SPECIALIZED) || !op_has(global->op, TRAIT_SPEC_CONSTANT), global,
            "a specialization constant is left");
    REQUIRE(!(promises & PROMISE_NO_WORKGROUP_INITIALIZER) ||
                !is_variable_in(global, SpvStorageClassWorkgroup) || global->count == 1,
            global, "a workgroup variable has an initial value");
    REQUIRE(!(promises & PROMISE_FINISHED) || global->op != SpvOpVariable || global->uses, global,
            "a variable is unused");
    return (Flaw){0};
}

static Flaw check_slots(Module *module) {
    Map bindings = {0};
    uint32_t push_constants = 0;
    EACH_CHILD (variable, module->globals) {
        if (variable->op != SpvOpVariable || !variable->uses)
            continue;
        SpvStorageClass storage = pointer_storage(variable);
        push_constants += storage == SpvStorageClassPushConstant;
        REQUIRE(push_constants < 2, variable, "a second push constant is in use");
        if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassUniform)
            continue;
        const Decoration *set = find_decoration(variable, NO_MEMBER, SpvDecorationDescriptorSet);
        const Decoration *slot = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
        REQUIRE(set && !set->value && slot, variable, "a buffer has no slot in set 0");
        void **owner = map_slot(module->arena, &bindings, &slot->value, sizeof slot->value);
        REQUIRE(!*owner, variable, "two buffers have the same slot");
        *owner = variable;
    }
    return (Flaw){0};
}

static Flaw check_block_order(Module *module, Inst *function) {
    Cfg cfg = find_cfg(module, function);
    const Block *block = cfg.blocks;
    EACH_CHILD (label, function)
        REQUIRE(block < cfg.blocks + cfg.count && (block++)->label == label, label,
                "the block is out of structured order, or nothing leads to it");
    return (Flaw){0};
}

Flaw check_promises(Module *module, uint32_t promises) {
    Inst *first = module->functions->first;
    REQUIRE(first, NULL, "there is no function");
    REQUIRE(!(promises & PROMISE_ONE_ENTRY) || module->entries.count == 1, first,
            "there is not exactly one entry point");
    for (uint32_t i = 0; promises & PROMISE_COMPUTE && i < module->entries.count; i++)
        REQUIRE(module->entries.items[i]->model == SpvExecutionModelGLCompute,
                module->entries.items[i]->function, "the entry point is not a compute kernel");
    REQUIRE(!(promises & PROMISE_NORMAL_FORM) || !first->next, first->next,
            "a second function is left");
    EACH_CHILD (global, module->globals)
        CHECK(check_global(global, promises));
    EACH_CHILD (function, module->functions)
        EACH_IN_FUNCTION (inst, function)
            CHECK(check_instruction(inst, promises));
    if (promises & PROMISE_LAID_OUT)
        CHECK(check_slots(module));
    return promises & PROMISE_FINISHED ? check_block_order(module, first) : (Flaw){0};
}
