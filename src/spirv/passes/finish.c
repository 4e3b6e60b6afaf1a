// The last passes, which take out of a module what a driver has no use for.
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

// A driver may fuse a multiply and an add unless it is told not to, and a strict kernel forbids
// that.
//
//   FMul %a %b    =>    FMul %a %b @NoContraction
static void remove_texts(Inst *inst) {
    for (Decoration **place = &inst->decorations; *place;) {
        if ((*place)->text)
            *place = (*place)->next;
        else
            place = &(*place)->next;
    }
}

// The marks that passes and front ends leave for each other mean something else to a driver, or
// need an extension.
//
//   InBoundsAccessChain %tile %i    =>    AccessChain %tile %i
void remove_hints(Module *module, Inst *function) {
    (void)module;
    EACH_IN_FUNCTION (inst, function) {
        remove_texts(inst);
        if (is_access_chain(inst))
            inst->op = SpvOpAccessChain;
    }
}

// A back end would bind or declare every variable that it sees, and a leftover type could ask for a
// capability. It keeps what the code refers to, each after what it is made of.
//
//   %a = Variable, %c = Variable, Store %c 1    =>    %c = Variable, Store %c 1
void remove_unused_globals(Lowering *lowering) {
    Module *module = lowering->module;
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && !global->uses)
            inst_remove(global);
    InstList live = live_globals(module);
    for (uint32_t i = 0; i < live.count; i++) {
        remove_texts(live.items[i]);
        inst_move(live.items[i], module->globals, NULL);
    }
    while (module->globals->first != live.items[0])
        inst_remove(module->globals->first);
}
