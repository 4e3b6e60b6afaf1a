// Refuses a launch that is sure to fault, before anything has changed.
//
// It works out the indices of a few threads: the first, the last, and those where an index would
// cross its limit if it grew evenly. A refusal names a thread that does fault, so no launch that
// would have run is refused. Whatever this misses, the kernel's own checks find.
#include "core/launch/indices.h"

#include <string.h>

typedef struct Trial {
    const Call *call;
    const IndexModel *model;
    uint64_t values[MAX_TERMS];
} Trial;

static uint64_t input_value(const Call *call, const Term *term) {
    if (term->kind == TERM_GROUPS)
        return call->pipeline ? call->groups[term->a] : UNKNOWN_VALUE;
    if (term->kind == TERM_THREADS)
        return (uint32_t)call_most_threads(call, term->a);
    const Argument *argument = &call->bound.arguments[term->a];
    if (term->kind == TERM_EXTENT)
        return argument->texture ? argument->texture->extent[term->b] : UNKNOWN_VALUE;
    if (term->kind == TERM_LENGTH)
        return argument->pipe && !argument->size ? UNKNOWN_VALUE : call_length(call, term->a);
    uint32_t word;
    if (argument->kind != SHOAL_ARG_VALUE || !range_fits(term->b, sizeof word, argument->size) ||
        varies_by_round(call->bound, term->a, term->b))
        return UNKNOWN_VALUE;
    memcpy(&word, argument->host.data + term->b, sizeof word);
    return word;
}

void read_model_inputs(const Call *call, const IndexModel *model, uint64_t *values) {
    for (uint32_t i = 0; i < model->input_count; i++)
        values[model->inputs[i]] = input_value(call, &model->terms[model->inputs[i]]);
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

uint64_t hash_model_inputs(const IndexModel *model, const uint64_t *values, uint64_t more) {
    uint64_t hash = mix(1, more);
    for (uint32_t i = 0; i < model->input_count; i++)
        hash = mix(hash, values[model->inputs[i]]);
    return hash | 1;
}

static bool is_outside(const Trial *trial, const ModelAccess *access) {
    uint64_t index = trial->values[access->index];
    return index != UNKNOWN_VALUE && index >= trial->values[access->limit];
}

_Noreturn static void refuse(Arena *arena, const Trial *trial, FaultSite site,
                             const ModelAccess *access, const Witness *witness) {
    const Pipeline *pipeline = trial->call->pipeline;
    FaultSites sites = pipeline->fault_sites;
    sites.items = &site;
    sites.count = 1;
    FaultRecord record = {.site = 1,
                          .index = trial->values[access->index],
                          .length = trial->values[access->limit],
                          .thread = {witness->thread[0], witness->thread[1], witness->thread[2]}};
    char message[1024];
    fault_describe(&sites, &record, pipeline->device->label, message, sizeof message);
    arena_fail(arena, site.kind == FAULT_ADDED_THREAD ? SHOAL_ERROR_ARGUMENT : SHOAL_ERROR_FAULT,
               "%s (this was found before the launch, so nothing has run)", message);
}

static void refuse_if_outside(Arena *arena, Trial *trial, const ModelAccess *access,
                              const Witness *witness) {
    model_evaluate(trial->model, witness, trial->values);
    if (is_outside(trial, access) && trial->values[access->reached] == 1)
        refuse(arena, trial, access->site, access, witness);
}

// From a thread whose index is outside, goes back along each axis to where the index crosses its
// limit. That thread is the first to fault, and may be inside a guard that the last is not.
static Witness find_crossing(Trial *trial, const ModelAccess *access, Witness witness) {
    for (int axis = 2; axis >= 0; axis--) {
        uint64_t far = witness.thread[axis];
        if (!far)
            continue;
        model_evaluate(trial->model, &witness, trial->values);
        uint64_t high = trial->values[access->index], limit = trial->values[access->limit];
        witness.thread[axis] = 0;
        model_evaluate(trial->model, &witness, trial->values);
        uint64_t low = trial->values[access->index];
        if (low >= limit)
            continue;
        bool crosses = high >= limit && high != UNKNOWN_VALUE;
        witness.thread[axis] = crosses ? divide_up((limit - low) * far, high - low) : far;
    }
    return witness;
}

static void try_thread(Arena *arena, Trial *trial, Witness witness) {
    const IndexModel *model = trial->model;
    bool outside[MAX_MODEL_ACCESSES];
    model_evaluate(model, &witness, trial->values);
    for (uint32_t i = 0; i < model->access_count; i++)
        outside[i] = model->accesses[i].is_fault && is_outside(trial, &model->accesses[i]);
    for (uint32_t i = 0; i < model->access_count; i++) {
        if (!outside[i])
            continue;
        Witness first = find_crossing(trial, &model->accesses[i], witness);
        refuse_if_outside(arena, trial, &model->accesses[i], &first);
        refuse_if_outside(arena, trial, &model->accesses[i], &witness);
    }
}

static void try_added_thread(Arena *arena, Trial *trial, uint32_t axis) {
    const IndexModel *model = trial->model;
    Witness witness = {0};
    witness.thread[axis] = trial->call->extent[axis];
    model_evaluate(model, &witness, trial->values);
    for (const ModelAccess *access = model->accesses;
         access < model->accesses + model->access_count; access++) {
        uint64_t limit = trial->values[access->limit];
        if (!(access->own_axes >> axis & 1) || trial->values[access->reached] != 1 ||
            limit == UNKNOWN_VALUE || trial->values[access->index] >= limit)
            continue;
        FaultSite site = access->site;
        site.kind = FAULT_ADDED_THREAD;
        refuse(arena, trial, site, access, &witness);
    }
}

void try_indices(Arena *arena, const Call *call) {
    const IndexModel *model = call->pipeline->lowered->model;
    if (!model || !model->access_count || call->indirect || !call_thread_count(call))
        return;
    // What the kernel prints on its way to the fault is what its author is waiting to see.
    if (call->pipeline->lowered->print_slot != NOWHERE)
        return;
    Trial trial;
    trial.call = call;
    trial.model = model;
    read_model_inputs(call, model, trial.values);
    uint64_t hash = hash_model_inputs(
        model, trial.values,
        mix(mix(mix(call->by_groups, call->extent[0]), call->extent[1]), call->extent[2]));
    // A loop launches with the same sizes again and again.
    if (atomic_load_explicit(&call->pipeline->indices_tried, memory_order_relaxed) == hash)
        return;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (call->pipeline->variant.rounded >> axis & 1)
            try_added_thread(arena, &trial, axis);
    try_thread(arena, &trial, (Witness){0});
    try_thread(
        arena, &trial,
        (Witness){{call->threads[0] - 1, call->threads[1] - 1, call->threads[2] - 1}, ROUND_LAST});
    atomic_store_explicit(&call->pipeline->indices_tried, hash, memory_order_relaxed);
}
