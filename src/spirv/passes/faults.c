// Code that tells the host what went wrong, through a FaultRecord.
#include "spirv/passes/lowering.h"

enum { RECORD_WORDS = sizeof(FaultRecord) / sizeof(uint32_t) };

static Inst *fault_word(Lowering *lowering, Builder *builder, uint32_t word) {
    static const char *const names[RECORD_WORDS] = {"site", "index", "length", "x", "y", "z"};
    Module *module = lowering->module;
    if (!lowering->faults) {
        Inst *record = type_struct(module, NULL, 0);
        record->name = "Fault";
        record->member_names = arena_copy(module->arena, names, sizeof names);
        decorate(module, record, SpvDecorationBlock, 0);
        for (uint32_t i = 0; i < RECORD_WORDS; i++) {
            inst_add_operand(module, record, type_u32(module));
            decorate_member(module, record, i, SpvDecorationOffset, 4 * i);
        }
        lowering->faults = global_variable(module, SpvStorageClassStorageBuffer, record, NULL);
        lowering->faults->name = "fault";
    }
    return build_access(builder, lowering->faults, INSTS(constant_u32(module, word)));
}

// Whether this thread's fault is the first.
static Inst *claim_record(Lowering *lowering, Builder *builder, FaultSite site) {
    Module *module = lowering->module;
    Inst *zero = constant_u32(module, 0);
    PUSH(module->arena, lowering->sites, site);
    Inst *earlier = BUILD(builder, SpvOpAtomicCompareExchange, type_u32(module),
                          fault_word(lowering, builder, 0), constant_u32(module, SpvScopeDevice),
                          zero, zero, constant_u32(module, lowering->sites.count), zero);
    return build_binary(builder, SpvOpIEqual, earlier, zero);
}

void record_fault(Lowering *lowering, Builder *builder, FaultSite site, Inst *index, Inst *length) {
    Inst *words[RECORD_WORDS] = {NULL, build_cast(builder, length->type, index), length};
    for (uint32_t axis = 0; axis < 3; axis++)
        words[3 + axis] = thread_id(lowering, ID_GLOBAL, axis);
    Conditional first = build_if(builder, claim_record(lowering, builder, site));
    for (uint32_t i = 1; i < RECORD_WORDS; i++)
        build_store(builder, fault_word(lowering, builder, i), words[i]);
    build_end_if(builder, first, NULL);
}

// Such a driver has one count of rounds for all of a kernel's loops. Once that is spent every loop
// ends after one round, so a last loop of two rounds finds out.
void detect_cut_loops(Lowering *lowering) {
    Module *module = lowering->module;
    Inst *function = lowering->function;
    const Inst *loop = first_loop(function);
    if (!loop)
        return;
    FaultSite site = {FAULT_LOOP_CUT, block_merge(loop)->line, ""};
    merge_returns(module, function);
    Builder builder = builder_before(module, function->last->last);
    // No dispatch has 2^31 workgroups, but the driver's compiler does not know that.
    Inst *hidden_zero = build_with(&builder, SpvOpShiftRightLogical,
                                   physical_id(&builder, SpvBuiltInNumWorkgroups, 0), 31);
    Inst *rounds = build_with(&builder, SpvOpIAdd, hidden_zero, 2);
    Inst *done = build_variable(&builder, type_u32(module));
    build_store(&builder, done, hidden_zero);
    Counter counter = build_count(&builder, constant_u32(module, 0), rounds);
    // Not the counter itself, whose last value a compiler can work out.
    Inst *tripled = build_with(&builder, SpvOpIMul, build_load(&builder, done), 3);
    build_store(&builder, done, build_with(&builder, SpvOpIAdd, tripled, 1));
    build_end_count(&builder, counter, 1);
    Conditional cut =
        build_if(&builder, build_with(&builder, SpvOpINotEqual, build_load(&builder, done), 4));
    claim_record(lowering, &builder, site);
    build_end_if(&builder, cut, NULL);
}
