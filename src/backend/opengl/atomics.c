// In GLSL the type of its cell says whether an atomic minimum or maximum is signed, and a cell in
// memory cannot be cast. So one of the other sign becomes a loop of compare-and-swap.
#include "backend/opengl/forms.h"

#include "spirv/passes/edit.h"

// Each round guesses the cell's value, and learns the real one if the guess was wrong.
static void swap_until_extreme(Module *module, Inst *atomic, bool is_signed, bool is_least) {
    Builder builder = builder_before(module, atomic);
    Inst *type = atomic->type, *value = operand(atomic, 3);
    Inst *seen = build_variable(&builder, type),
         *done = build_variable(&builder, type_bool(module));
    build_store(&builder, seen, value);
    build_store(&builder, done, constant_null(module, type_bool(module)));
    Inst *merge = build_split(&builder), *header = block_new(module), *test = block_new(module);
    Inst *body = block_new(module), *continuing = block_new(module);
    build_branch(&builder, header);
    build_block(&builder, header);
    build_loop_header(&builder, test, continuing, merge);
    // The test is at the top, because llvmpipe loses a value that is read on the way to an exit.
    build_block(&builder, test);
    BUILD(&builder, SpvOpBranchConditional, NULL, build_load(&builder, done), merge, body);

    build_block(&builder, body);
    Inst *guess = build_load(&builder, seen);
    Inst *below = BUILD(&builder, is_signed ? SpvOpSLessThan : SpvOpULessThan, type_bool(module),
                        guess, value);
    Inst *extreme = is_least ? build_select(&builder, below, guess, value)
                             : build_select(&builder, below, value, guess);
    Inst *found =
        BUILD(&builder, SpvOpAtomicCompareExchange, type, operand(atomic, 0), operand(atomic, 1),
              operand(atomic, 2), constant_u32(module, 0), extreme, guess);
    build_store(&builder, done, BUILD(&builder, SpvOpIEqual, type_bool(module), found, guess));
    build_store(&builder, seen, found);
    build_branch(&builder, continuing);
    build_block(&builder, continuing);
    build_branch(&builder, header);

    builder = builder_before(module, atomic);
    inst_replace(atomic, build_load(&builder, seen));
}

void match_signs_of_atomics(Module *module, Inst *function) {
    InstList extremes = {0};
    EACH_IN_FUNCTION (inst, function)
        if (inst->op == SpvOpAtomicSMin || inst->op == SpvOpAtomicSMax ||
            inst->op == SpvOpAtomicUMin || inst->op == SpvOpAtomicUMax)
            PUSH(module->arena, extremes, inst);
    for (uint32_t i = 0; i < extremes.count; i++) {
        Inst *atomic = extremes.items[i];
        bool is_signed = atomic->op == SpvOpAtomicSMin || atomic->op == SpvOpAtomicSMax;
        if (atomic->type != type_int(module, type_bits(atomic->type), is_signed))
            swap_until_extreme(module, atomic, is_signed,
                               atomic->op == SpvOpAtomicSMin || atomic->op == SpvOpAtomicUMin);
    }
}
