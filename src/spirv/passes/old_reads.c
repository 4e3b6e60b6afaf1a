// Finds the buffers whose old content a kernel reads, and changes no code. A sequence needs that to
// tell a pipe that only receives a round's result from one that holds an older time level.
//
//     next[i] = now[i] / 2;  if next[i] < 1 { ... }     next: no, the load follows the store
//     older[i] += now[i];                               older: yes
//
// A load reads nothing old if a store to the same element, or to one that holds it, dominates it.
#include "spirv/cooperative.h"
#include "spirv/passes/lowering.h"

// Each load is compared with each store, so a buffer with more is simply taken to be read.
enum { MOST_ACCESSES = 256 };

// Whether the place that `store` writes is, or holds, the one that `load` reads.
static bool store_covers(const Inst *store, const Inst *load) {
    const Inst *written = operand(store, 0), *read = operand(load, 0);
    if (!is_access_chain(written))
        return true;
    if (!is_access_chain(read) || written->count > read->count)
        return false;
    for (uint32_t i = 1; i < written->count; i++)
        if (operand(written, i) != operand(read, i))
            return false;
    return true;
}

static bool always_precedes(const Cfg *cfg, const Inst *first, const Inst *second) {
    if (first->parent != second->parent)
        return dominates(block_of(cfg, first->parent), block_of(cfg, second->parent));
    while (first && first != second)
        first = first->next;
    return first;
}

static bool is_store(const Inst *access) {
    return access->op == SpvOpStore || access->op == SpvOpAtomicStore;
}

static bool reads_old_content(Lowering *lowering, Cfg *cfg, Inst *variable) {
    uint32_t count = 0;
    EACH_USE (use, variable)
        count++;
    EACH_USE (use, variable) {
        const Inst *load = access_of(use);
        bool fresh = is_store(load) || load->op == OP_MATRIX_STORE;
        EACH_USE (other, variable) {
            const Inst *store = access_of(other);
            if (fresh || count > MOST_ACCESSES)
                break;
            if (!is_store(store) || !store_covers(store, load))
                continue;
            if (!cfg->count)
                *cfg = find_cfg(lowering->module, lowering->function);
            fresh = always_precedes(cfg, store, load);
        }
        if (!fresh)
            return true;
    }
    return false;
}

void find_old_reads(Lowering *lowering) {
    Cfg cfg = {0};
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        Inst *variable = lowering->signature->params[i].inst;
        if (!variable || variable->op != SpvOpVariable || !variable->uses)
            continue;
        lowering->lowered->params[i].reads_old = reads_old_content(lowering, &cfg, variable);
        if (!lowering->lowered->params[i].reads_old && lowering->signature->params[i].info.read)
            add_note(lowering, "%s: a thread reads only what it has written",
                     name_of(lowering, variable));
    }
}
