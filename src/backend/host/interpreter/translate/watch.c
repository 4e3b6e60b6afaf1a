// The instructions that let the race detector see each access, barrier and new NaN.
#include "backend/host/interpreter/translate/translator.h"

#include "spirv/analysis/values.h"

#include <string.h>

enum {
    ORDERED = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
              SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
    BUFFER_MEMORY = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask |
                    SpvMemorySemanticsAtomicCounterMemoryMask,
};

static uint32_t constant_operand(const Inst *inst, uint32_t index) {
    uint64_t value = 0;
    constant_value(operand(inst, index), &value);
    return (uint32_t)value;
}

static uint32_t add_site(Translator *t, Site site) {
    Watching *watching = t->watching;
    if (watching->sites.count >> SITE_BITS)
        arena_fail(t->arena, SHOAL_ERROR_LIMIT,
                   "the kernel is too long to look for races in; split it");
    if (!site.line.file || !*site.line.file)
        site.line.file = watching->program->name;
    PUSH(t->arena, watching->sites, site);
    return watching->sites.count - 1;
}

void watch_begin(Translator *t, const Program *program) {
    Watching *watching = t->watching = NEW(t->arena, Watching);
    watching->program = program;
    add_site(t, (Site){0});
    EACH_IN_FUNCTION (inst, t->module->entries.items[0]->function) {
        if (inst->op == SpvOpMemoryBarrier) {
            watching->fences |= constant_operand(inst, 1);
            watching->publishes = true;
        } else if (inst->op == SpvOpControlBarrier) {
            watching->publishes |= reaches_other_workgroups(constant_operand(inst, 1)) &&
                                   constant_operand(inst, 2) & BUFFER_MEMORY;
        } else if (op_is_atomic(inst->op)) {
            watching->publishes |= constant_operand(inst, 2) & ORDERED;
        }
    }
}

static const char *name_of_variable(const Translator *t, const Inst *variable, uint16_t base) {
    const Signature *signature = t->watching->program->signature;
    for (uint32_t i = 0; base >= BASE_SLOTS && i < signature->info.param_count; i++)
        if (t->lowered->params[i].slot == (uint32_t)(base - BASE_SLOTS))
            return signature->params[i].info.name;
    return variable->name && *variable->name ? variable->name : "workgroup memory";
}

void watch_access(Translator *t, Inst *access) {
    Inst *variable = access_variable(access);
    Place place = *value_of(t, variable).place;
    bool in_buffer = place.base >= BASE_SLOTS;
    t->watching->site = 0;
    if (in_buffer ? is_log_slot(t->lowered, (uint32_t)(place.base - BASE_SLOTS))
                  : place.base != BASE_WORKGROUP)
        return;
    // Elements are counted in the first array on the way to what is accessed.
    for (uint32_t i = 0; i < access_depth(access) && place.type->op == SpvOpTypeStruct; i++)
        place = child_place(place, literal(access_index(access, i), 0));
    bool writes = access->op != SpvOpLoad && access->op != SpvOpAtomicLoad;
    t->watching->site =
        add_site(t, (Site){(op_is_atomic(access->op) ? SITE_ATOMIC_READ : SITE_READ) + writes,
                           access->line, name_of_variable(t, variable, place.base), place.offset,
                           place.layout->kind == SHOAL_LAYOUT_ARRAY ? place.layout->stride : 0});
}

void watch_barrier(Translator *t, Inst *barrier) {
    // In GLSL a fence beside a barrier says which memory that orders.
    uint32_t semantics = constant_operand(barrier, 2) | t->watching->fences;
    Site site = {
        constant_operand(barrier, 0) == SpvScopeSubgroup ? SITE_SUBGROUP_BARRIER : SITE_BARRIER,
        barrier->line, .orders_workgroup = semantics & SpvMemorySemanticsWorkgroupMemoryMask,
        .orders_buffers = semantics & BUFFER_MEMORY};
    uint32_t number = add_site(t, site);
    add_op(t, OP_WATCH_BARRIER, 0, 0, 0, 0)->site = number;
}

static bool holds_floats(const Inst *inst) {
    return inst && inst->type && op_has(inst->type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE) &&
           type_scalar(inst->type)->op == SpvOpTypeFloat;
}

Value watch_for_nans(Translator *t, Inst *inst, Value value) {
    if (!holds_floats(inst) || inst->op == SpvOpBitcast)
        return value;
    uint32_t site = add_site(t, (Site){SITE_ARITHMETIC, inst->line});
    Value marked = new_value(t, value.count);
    for (uint32_t i = 0; i < value.count; i++) {
        Register inherits = constant(t, false, 0);
        for (uint32_t k = 0; k < inst->count; k++) {
            Value from =
                holds_floats(operand(inst, k)) ? value_of(t, operand(inst, k)) : (Value){0};
            Register part = from.count ? from.parts[from.count == value.count ? i : 0] : 0;
            if (part && !info_of(t, part)->constant)
                inherits = compute(t, OP_OR, inherits, compute(t, OP_FLOAT_NOT_EQUAL, part, part));
        }
        marked.parts[i] = compute(t, OP_MARK_NANS, value.parts[i], inherits);
        t->ops.items[t->ops.count - 1].site = site;
    }
    return marked;
}

void watch_end(Translator *t, Arena *lasting) {
    const Watching *watching = t->watching;
    Site *sites = arena_copy(lasting, watching->sites.items, watching->sites.count * sizeof *sites);
    for (uint32_t i = 1; i < watching->sites.count; i++) {
        bool same_file = i > 1 && !strcmp(sites[i].line.file, sites[i - 1].line.file);
        sites[i].line.file =
            same_file ? sites[i - 1].line.file : arena_string(lasting, sites[i].line.file);
        sites[i].name = sites[i].name ? arena_string(lasting, sites[i].name) : NULL;
    }
    WatchPlan plan = {sites,
                      watching->sites.count,
                      arena_string(lasting, watching->program->signature->info.entry),
                      t->lowered,
                      t->workgroup_size,
                      watching->publishes};
    t->code->watch = arena_copy(lasting, &plan, sizeof plan);
}
