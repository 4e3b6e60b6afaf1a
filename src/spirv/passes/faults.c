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

Inst *claim_fault_record(Lowering *lowering, Builder *builder, FaultSite site) {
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
    Conditional first = build_if(builder, claim_fault_record(lowering, builder, site));
    for (uint32_t i = 1; i < RECORD_WORDS; i++)
        build_store(builder, fault_word(lowering, builder, i), words[i]);
    build_end_if(builder, first, NULL);
}
