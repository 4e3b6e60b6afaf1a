// Code that tells the host what went wrong.
//
// A write to memory at each check would keep drivers from reordering loads and from vectorising.
// So a thread notes its faults in variables, which become registers, and reports one as it returns:
//
//     c[i] = v;                   greatest = max(greatest, i);  reached = true;
//     return;             =>      if (i < c_length) c[i] = v;
//                                 if (reached && greatest >= c_length) report(1, greatest, ...);
//                                 return;
//
// That costs one instruction an access, and a register for each line and array. Past a few of
// those, and for faults of other kinds, one set of variables holds the first fault: see note_fault.
//
// Until the kernel is widened, a report is one store to a stand-in variable, which widening copies
// and guards as it does any other. write_fault_records then expands it.
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

#include <stddef.h>
#include <string.h>

#define WORD_OF(Type, field) (offsetof(Type, field) / sizeof(uint32_t))

enum {
    // A report is the words of a FaultRecord from `site` to the end of `thread`.
    REPORT_WORDS = WORD_OF(FaultRecord, base) - WORD_OF(FaultRecord, site),
    // Past this many, the sites of one array share the register that remembers an index.
    INDEX_REGISTERS = 8,
    // Enough for the hot lines of most kernels, at little cost to a GPU's occupancy.
    GREATEST_REGISTERS = 8
};

static bool is_same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool is_same_site(const FaultSite *a, const FaultSite *b) {
    return a->kind == b->kind && a->line.line == b->line.line &&
           a->signed_index == b->signed_index && a->coordinate == b->coordinate &&
           is_same_text(a->line.file, b->line.file) && is_same_text(a->array, b->array);
}

uint32_t add_fault_site(Lowering *lowering, FaultSite site, Inst *limit) {
    Arena *arena = lowering->module->arena;
    FaultState *state = &lowering->fault_state;
    for (uint32_t i = 0; i < lowering->sites.count; i++)
        if (state->sites.items[i].limit == limit &&
            is_same_site(&lowering->sites.items[i], &site)) {
            if (lowering->sites.items[i].line.column != site.line.column)
                lowering->sites.items[i].line.column = 0;
            return i + 1;
        }
    PUSH(arena, lowering->sites, site);
    PUSH(arena, state->sites, (SiteState){limit});
    return lowering->sites.count;
}

// It starts as zero, which is what promotion makes of a variable that nothing has stored to.
static Inst *state_variable(Builder *builder, Inst **variable, Inst *type, const char *name) {
    if (!*variable) {
        *variable = build_variable(builder, type);
        (*variable)->name = name;
    }
    return *variable;
}

static void store_unless(Builder *builder, Inst *condition, Inst *variable, Inst *value) {
    Inst *old = build_load(builder, variable);
    build_store(builder, variable,
                build_select(builder, condition, old, build_cast(builder, old->type, value)));
}

// The site and index are taken whether or not this is the fault, until there has been one. Nothing
// but the report then depends on them, so a compiler can move the choices there.
void note_fault(Lowering *lowering, Builder *builder, Inst *happened, Inst *site, Inst *index) {
    FaultState *state = &lowering->fault_state;
    Inst *u32 = type_u32(lowering->module);
    Inst *faulted =
        build_load(builder, state_variable(builder, &state->faulted, happened->type, "faulted"));
    store_unless(builder, faulted, state_variable(builder, &state->site, u32, "fault_site"), site);
    state_variable(builder, &state->index, u32, "fault_index");
    if (index)
        store_unless(builder, faulted, state->index, index);
    build_store(builder, state->faulted, build_binary(builder, SpvOpLogicalOr, faulted, happened));
}

static bool has_asserts(const Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (inst->op == OP_ASSERT)
            return true;
    return false;
}

void note_index(Lowering *lowering, Builder *builder, FaultSite site, Inst *index, Inst *limit,
                Inst *inside) {
    Module *module = lowering->module;
    FaultState *state = &lowering->fault_state;
    uint32_t number = add_fault_site(lowering, site, limit);
    SiteState *own = &state->sites.items[number - 1];
    // A maximum forgets which came first, and whoever writes an assert wants to know that.
    if (!state->greatest_count && has_asserts(lowering->function))
        state->greatest_count = GREATEST_REGISTERS;
    if (!own->greatest && state->greatest_count == GREATEST_REGISTERS) {
        note_fault(lowering, builder, build_not(builder, inside), constant_u32(module, number),
                   index);
        return;
    }
    index = build_cast(builder, limit->type, index);
    Inst *greatest = state_variable(builder, &own->greatest, limit->type, "greatest_index");
    state->greatest_count += !own->reached;
    build_store(builder, greatest,
                build_glsl(builder, GLSLstd450UMax, limit->type,
                           INSTS(build_load(builder, greatest), index)));
    build_store(builder, state_variable(builder, &own->reached, inside->type, "reached"),
                constant_bits(module, inside->type, true));
}

void remember_index(Lowering *lowering, Builder *builder, uint32_t site, Inst *inside,
                    Inst *index) {
    FaultState *state = &lowering->fault_state;
    SiteState *own = &state->sites.items[site - 1];
    for (uint32_t i = 0; state->index_count >= INDEX_REGISTERS && i < state->sites.count; i++)
        if (!own->index && state->sites.items[i].limit == own->limit)
            own->index = state->sites.items[i].index;
    state->index_count += !own->index;
    state_variable(builder, &own->index, type_u32(lowering->module), "outside_index");
    store_unless(builder, inside, own->index, index);
}

static Inst *load_state(Builder *builder, Inst *variable, Inst *type) {
    return variable ? build_load(builder, variable) : constant_null(builder->module, type);
}

static Inst *has_left(Builder *builder, const SiteState *site) {
    Inst *outside = build_binary(builder, SpvOpUGreaterThanEqual,
                                 build_load(builder, site->greatest), site->limit);
    return build_binary(builder, SpvOpLogicalAnd, build_load(builder, site->reached), outside);
}

static Inst *has_faulted(Lowering *lowering, Builder *builder) {
    const FaultState *state = &lowering->fault_state;
    Inst *faulted = load_state(builder, state->faulted, type_bool(lowering->module));
    for (uint32_t i = 0; i < state->sites.count; i++)
        if (state->sites.items[i].greatest)
            faulted = build_binary(builder, SpvOpLogicalOr, faulted,
                                   has_left(builder, &state->sites.items[i]));
    return faulted;
}

// Of several faults it reports the one that comes first in the code, as the likeliest cause.
static Inst *build_report(Lowering *lowering, Builder *builder, Inst *type) {
    const FaultState *state = &lowering->fault_state;
    Module *module = lowering->module;
    Inst *site = build_select(builder, load_state(builder, state->faulted, type_bool(module)),
                              load_state(builder, state->site, type_u32(module)),
                              constant_u32(module, UINT32_MAX));
    Inst *index = load_state(builder, state->index, type_u32(module));
    Inst *usual_length = state->sites.items[0].limit, *length = usual_length;
    for (uint32_t i = 0; i < state->sites.count; i++) {
        const SiteState *other = &state->sites.items[i];
        if (other->index)
            index = build_select(builder, build_with(builder, SpvOpIEqual, site, i + 1),
                                 build_load(builder, other->index), index);
        if (other->greatest) {
            Inst *is_first = build_binary(builder, SpvOpLogicalAnd, has_left(builder, other),
                                          build_with(builder, SpvOpUGreaterThan, site, i));
            site = build_select(builder, is_first, constant_u32(module, i + 1), site);
            index = build_select(builder, is_first, build_load(builder, other->greatest), index);
        }
        if (other->limit != usual_length)
            length = build_select(builder, build_with(builder, SpvOpIEqual, site, i + 1),
                                  other->limit, length);
    }
    Inst *words[REPORT_WORDS] = {site, index, length};
    for (uint32_t axis = 0; axis < 3; axis++)
        words[3 + axis] = thread_id(lowering, ID_GLOBAL, axis);
    return build(builder, SpvOpCompositeConstruct, type, words, REPORT_WORDS);
}

void report_faults_on_return(Lowering *lowering) {
    Module *module = lowering->module;
    FaultState *state = &lowering->fault_state;
    if (!state->faulted && !state->greatest_count)
        return;
    Inst *type = type_array(module, type_u32(module), constant_u32(module, REPORT_WORDS), 0);
    state->report = global_variable(module, SpvStorageClassStorageBuffer, type, NULL);
    state->report->name = "report";
    InstList returns = {0};
    EACH_CHILD (label, lowering->function)
        if (label->last && label->last->op == SpvOpReturn)
            PUSH(module->arena, returns, label->last);
    for (uint32_t i = 0; i < returns.count; i++) {
        Builder builder = builder_before(module, returns.items[i]);
        Conditional faulted = build_if(&builder, has_faulted(lowering, &builder));
        build_store(&builder, state->report, build_report(lowering, &builder, type));
        build_end_if(&builder, faulted, NULL);
    }
}

static Inst *log_word(Lowering *lowering, Builder *builder, Inst *first, uint32_t offset) {
    Module *module = lowering->module;
    if (!lowering->faults) {
        Inst *log = type_struct(module, INSTS(type_array(module, type_u32(module), NULL, 4)));
        log->name = "FaultLog";
        decorate(module, log, SpvDecorationBlock, 0);
        decorate_member(module, log, 0, SpvDecorationOffset, 0);
        lowering->faults = global_variable(module, SpvStorageClassStorageBuffer, log, NULL);
        lowering->faults->name = "fault_log";
    }
    Inst *word = build_with(builder, SpvOpIAdd, first, offset);
    return build_access(builder, lowering->faults, INSTS(constant_u32(module, 0), word));
}

static Inst *load_log_word(Lowering *lowering, Builder *builder, Inst *first, uint32_t offset) {
    Module *module = lowering->module;
    return BUILD(builder, SpvOpAtomicLoad, type_u32(module),
                 log_word(lowering, builder, first, offset), constant_u32(module, SpvScopeDevice),
                 constant_u32(module, SpvMemorySemanticsMaskNone));
}

// The dispatch's serial number, from its tag as faults.h describes that.
static Inst *build_serial(Lowering *lowering, Builder *builder) {
    Inst *tag = launch_field(lowering, &lowering->lowered->fault_tag, "fault_tag", 1);
    Inst *base = build_with(builder, SpvOpShiftRightLogical, tag, FAULT_TAG_OFFSET_BITS);
    base = build_with(builder, SpvOpBitwiseAnd, base, FAULT_BASES - 1);
    base = build_with(builder, SpvOpIMul, base, sizeof(FaultRecord) / sizeof(uint32_t));
    base = load_log_word(lowering, builder, base, WORD_OF(FaultRecord, base));
    Inst *offset = build_with(builder, SpvOpBitwiseAnd, tag, (1U << FAULT_TAG_OFFSET_BITS) - 1);
    return build_select(builder, build_with(builder, SpvOpULessThan, tag, FAULT_TAG_RELATIVE), tag,
                        build_binary(builder, SpvOpIAdd, base, offset));
}

// The log is in host memory, where an atomic update is slow. A plain look first spares a launch
// in which every thread faults from making millions of them.
static void write_record(Lowering *lowering, Builder *builder, Inst *const *words, uint32_t count) {
    Module *module = lowering->module;
    Inst *serial = build_serial(lowering, builder), *none = constant_u32(module, 0);
    Inst *record = build_with(builder, SpvOpBitwiseAnd, serial, FAULT_RECORDS - 1);
    record = build_with(builder, SpvOpIMul, record, sizeof(FaultRecord) / sizeof(uint32_t));
    Inst *seen = load_log_word(lowering, builder, record, WORD_OF(FaultRecord, serial));
    Conditional unclaimed = build_if(builder, build_binary(builder, SpvOpINotEqual, seen, serial));
    Inst *earlier = BUILD(builder, SpvOpAtomicCompareExchange, serial->type,
                          log_word(lowering, builder, record, WORD_OF(FaultRecord, serial)),
                          constant_u32(module, SpvScopeDevice), none, none, serial, seen);
    Conditional first = build_if(builder, build_binary(builder, SpvOpIEqual, earlier, seen));
    for (uint32_t i = 0; i < count; i++)
        build_store(builder, log_word(lowering, builder, record, WORD_OF(FaultRecord, site) + i),
                    words[i]);
    build_end_if(builder, first, NULL);
    build_end_if(builder, unclaimed, NULL);
}

void claim_fault_record(Lowering *lowering, Builder *builder, FaultSite site) {
    Inst *number = constant_u32(lowering->module, add_fault_site(lowering, site, NULL));
    write_record(lowering, builder, &number, 1);
}

static bool is_used_only_in(const Inst *value, const Inst *block) {
    EACH_USE (use, value)
        if (use->user->parent != block || use->user->op == SpvOpPhi)
            return false;
    return true;
}

// Coarsening computes a report whether or not there is a fault, and NVIDIA's compiler leaves it
// there. This moves it back under the guard of its store.
static void sink_report(Inst *store) {
    Inst *block = store->parent;
    for (const Inst *user = sole_predecessor(block) ? store : NULL; user; user = user->previous)
        for (uint32_t i = 0; block->first->op != SpvOpPhi && i < user->count; i++) {
            Inst *value = operand(user, i);
            if (value && value->parent && value->parent->op == SpvOpLabel &&
                value->parent != block && inst_effect(value) == EFFECT_NONE &&
                is_speculable(value) && is_used_only_in(value, block))
                inst_move(value, block, block->first);
        }
}

void write_fault_records(Lowering *lowering) {
    Inst *report = lowering->fault_state.report;
    if (report && lowering->tiling.copies > 1) {
        simplify(lowering->module, lowering->function);
        EACH_USE (use, report)
            sink_report(use->user);
    }
    while (report && report->uses) {
        Inst *store = report->uses->user, *words[REPORT_WORDS];
        Builder builder = builder_before(lowering->module, store);
        for (uint32_t i = 0; i < REPORT_WORDS; i++)
            words[i] = build_extract(&builder, operand(store, 1), i);
        write_record(lowering, &builder, words, REPORT_WORDS);
        inst_remove(store);
    }
    if (report)
        inst_remove(report);
}
