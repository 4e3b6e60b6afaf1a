#include "backend/host/interpreter/translate/translator.h"

#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/values.h"

// Workgroups up to this size are run several at a time, if their threads do not cooperate.
enum { SMALL_WORKGROUP = 128 };

void translate_instruction(Translator *t, Inst *inst) {
    Value *result = &t->values[inst->id];
    if (is_access_chain(inst) || inst_effect(inst) == EFFECT_STRUCTURE)
        return;
    if (inst->op == SpvOpVariable)
        translate_variable(t, inst);
    else if (is_access(inst))
        *result = translate_access(t, inst);
    else if (op_is_subgroup(inst->op))
        *result = translate_subgroup(t, inst);
    else if (inst->op == SpvOpControlBarrier || inst->op == SpvOpMemoryBarrier)
        translate_barrier(t, inst);
    else if (!translate_composite(t, inst, result))
        *result = t->watching ? watch_for_nans(t, inst, translate_arithmetic(t, inst))
                              : translate_arithmetic(t, inst);
}

// Whether it can bring a thread news of another's progress, with no barrier between the two.
static bool may_poll(const Translator *t, const Inst *inst) {
    if (inst->op == SpvOpMemoryBarrier)
        return true;
    if (!is_access(inst) || !inst->uses)
        return false;
    const Inst *variable = access_variable(inst);
    const Decoration *slot = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
    if (slot && is_log_slot(t->lowered, slot->value))
        return false;
    return op_is_atomic(inst->op) || is_coherent(variable);
}

// A loop round such an instruction may be waiting, if when it ends depends on memory.
static void find_spinning_loops(Translator *t, const Block *block) {
    for (const Block *loop = block->loop; loop; loop = loop->loop)
        if (t->dependence.exits[loop->index] & DEPENDS_MEMORY)
            t->runs_ahead = t->spins[loop->index] = true;
}

static void survey(Translator *t) {
    Bytecode *code = t->code;
    for (const Block *block = t->cfg.blocks; block < t->cfg.blocks + t->cfg.count; block++)
        EACH_CHILD (inst, block->label) {
            code->uses_subgroups |= op_is_subgroup(inst->op);
            t->cooperates |=
                inst->op == SpvOpControlBarrier || is_access_to(inst, SpvStorageClassWorkgroup);
            if (may_poll(t, inst))
                find_spinning_loops(t, block);
        }
    t->cooperates |= code->uses_subgroups || t->watching;
    code->mixes_groups = !t->cooperates && code->workgroup_threads <= SMALL_WORKGROUP;
    t->varying_flags = DEPENDS_LOCAL | (code->mixes_groups ? DEPENDS_GROUP : 0);
}

const Interpreted *interpreter_translate(Arena *scratch, Arena *lasting, const Program *program) {
    Module *module = module_read(scratch, program->code);
    const uint32_t *size = program->lowered->physical_size;
    Bytecode *code = NEW(lasting, Bytecode);
    code->workgroup_threads = size[0] * size[1] * size[2];
    code->slot_count = program->lowered->slot_count;

    Translator *t = NEW(scratch, Translator);
    *t = (Translator){scratch,
                      module,
                      program->lowered,
                      code,
                      find_cfg(module, module->entries.items[0]->function),
                      .values = NEW_ARRAY(scratch, Value, module->bound),
                      .scalar_counts = NEW_ARRAY(scratch, uint32_t, module->bound),
                      .decorated = {scratch, module, PACKING_DECORATED},
                      .tight = {scratch, module, PACKING_TIGHT}};
    t->dependence = find_dependence(module, &t->cfg);
    t->spins = NEW_ARRAY(scratch, bool, t->cfg.count);
    new_register(t, false, false); // so that none is numbered 0
    if (program->variant->races)
        watch_begin(t, program);
    survey(t);
    translate_blocks(t);
    tidy_ops(t);
    allocate_registers(t, lasting);
    if (t->watching)
        watch_end(t, lasting);
    return &code->interpreted;
}
