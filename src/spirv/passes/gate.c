// Lets the device skip a launch that is already queued, as a sequence does once a repeat has ended.
// The gate is a word in a buffer of its own, which no thread of the launch writes. So all the
// threads go the same way, and none misses a barrier.
//
//   %entry = Label    =>    %entry = Label
//   ...                     if gate[0] != 0 { return }
//                           ...
#include "spirv/passes/lowering.h"
#include "spirv/passes/packed.h"

void add_gate(Lowering *lowering) {
    Module *module = lowering->module;
    Inst *zero = constant_u32(module, 0);
    lowering->gate =
        array_buffer(module, type_array(module, type_u32(module), NULL, sizeof(uint32_t)), "gate");
    decorate(module, lowering->gate, SpvDecorationNonWritable, 0);
    Builder builder = builder_at_top(module, lowering->function);
    Inst *body = build_split(&builder), *leave = block_new(module);
    Inst *word = build_load(&builder, build_element(&builder, lowering->gate, zero));
    build_selection(&builder, build_binary(&builder, SpvOpIEqual, word, zero), body, leave, body);
    build_block(&builder, leave);
    build(&builder, SpvOpReturn, NULL, NULL, 0);
}
