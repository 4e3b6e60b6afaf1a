// GLSL works out where an `out` argument goes before the call. Where the value must be converted on
// its way out, glslang works that out afterwards. This pass moves that code back:
//
//     fetch(cells[slot]);
//
//     fetch(tempArg);                        at = slot;
//     at = slot;                      =>     fetch(tempArg);
//     cells[at] = float(tempArg);            cells[at] = float(tempArg);
#include "lang/glsl/arguments.h"

#include "spirv/capabilities.h"

#include <string.h>

// glslang passes every argument in a variable named "param".
static bool is_variable_named(const Inst *inst, const char *name) {
    return inst && inst->op == SpvOpVariable && inst->name && !strcmp(inst->name, name);
}

static Inst *user_of(const Inst *variable, SpvOp op) {
    EACH_USE (use, variable)
        if (use->user->op == op)
            return use->user;
    return NULL;
}

// Whether a value is what the call returned or left in an argument, or is made of that.
static bool comes_from_call(const Inst *value, const Inst *call) {
    if (value->op == SpvOpLoad && is_variable_named(operand(value, 0), "tempArg"))
        return true;
    if (value->op == SpvOpLoad)
        return user_of(operand(value, 0), SpvOpFunctionCall) == call;
    for (uint32_t i = 0; value != call && value->parent == call->parent && i < value->count; i++)
        if (operand(value, i) && comes_from_call(operand(value, i), call))
            return true;
    return value == call;
}

static void mark(Module *module, InstList *marked, Inst *inst) {
    if (inst && !inst->scratch && (inst->op != SpvOpVariable || is_variable_named(inst, "param")))
        PUSH(module->arena, *marked, inst->scratch = inst);
}

// The first instruction that works on an argument to the right of `param`, or else the call.
static Inst *start_of_later_arguments(Module *module, Inst *call, const Inst *param) {
    InstList marked = {0};
    for (uint32_t i = call->count - 1; operand(call, i) != param; i--)
        mark(module, &marked, operand(call, i));
    Inst *start = call;
    for (Inst *inst = call->previous; inst && inst->op != SpvOpVariable; inst = inst->previous) {
        if (inst->op == SpvOpPhi || !(inst->op == SpvOpStore ? operand(inst, 0) : inst)->scratch)
            continue;
        start = inst;
        for (uint32_t i = 0; i < inst->count; i++)
            mark(module, &marked, operand(inst, i));
    }
    for (uint32_t i = 0; i < marked.count; i++)
        marked.items[i]->scratch = NULL;
    return start;
}

static void settle_argument(Module *module, const Inst *temporary) {
    Inst *store = user_of(temporary, SpvOpStore), *load = user_of(temporary, SpvOpLoad);
    // A built-in function changes nothing that an index could read.
    if (!store || !load || operand(store, 1)->op != SpvOpLoad)
        return;
    const Inst *param = operand(operand(store, 1), 0);
    Inst *call = is_variable_named(param, "param") ? user_of(param, SpvOpFunctionCall) : NULL;
    if (!call)
        return;
    if (call->parent != load->parent)
        arena_fail(
            module->arena, SHOAL_ERROR_UNSUPPORTED,
            "%s:%u: an out argument is converted, and its index has a condition in it, which "
            "glslang gets wrong; put the index in a variable first",
            call->line.file ? call->line.file : "the kernel", call->line.line);
    Inst *before = load->previous;
    while (before->op != SpvOpStore || !comes_from_call(operand(before, 1), call))
        before = before->previous;
    Inst *place = start_of_later_arguments(module, call, param);
    while (before->next != load)
        inst_move(before->next, call->parent, place);
}

void settle_out_arguments(Module *module) {
    EACH_CHILD (function, module->functions)
        EACH_IN_FUNCTION (inst, function)
            if (is_variable_named(inst, "tempArg"))
                settle_argument(module, inst);
}
