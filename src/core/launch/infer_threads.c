// Works out the size of a launch from its arguments, where the kernel's indices show it.
//
// An index such as `y[id.x]` or `image[(id.y * width + id.x) * 3 + c]` gives each thread a run of
// its own, so only one launch covers that array exactly once. That is the evidence. Where there is
// none for an axis that the kernel reads, or two arrays disagree, the user is asked.
#include "core/launch/indices.h"

#include "lang/own_arrays.h"
#include "spirv/index_sums.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Stronger evidence overrules weaker. Evidence of one strength must agree.
typedef enum Strength {
    STRENGTH_NONE,
    STRENGTH_GROUPS, // each workgroup writes an element of its own
    STRENGTH_WEAK,   // the array may well be larger: it is a stencil's input, or of fixed size
    STRENGTH_STRONG
} Strength;

typedef struct Evidence {
    Strength strength;
    uint32_t param, rival; // NOWHERE unless another array of this strength disagrees
    uint64_t extent, rival_extent;
} Evidence;

typedef struct Inferrer {
    const Call *call;
    const IndexModel *model;
    uint64_t values[MAX_TERMS];
    const Sum *sums;
    Evidence axes[3];
    uint8_t flat_axes;
} Inferrer;

static void add_evidence(Evidence *axis, Strength strength, uint32_t param, uint64_t extent) {
    if (strength > axis->strength) {
        *axis = (Evidence){strength, param, NOWHERE, extent};
    } else if (strength == axis->strength && extent != axis->extent) {
        axis->rival = param;
        axis->rival_extent = extent;
    }
}

// The extents, in units of `factors`, with which an index covers all that is below `limit`, each
// element once. They are 0 along axes that it does not follow. Two axes may have one step only if
// `order` says which is inside the other.
static bool find_extents(const Sum *sum, const int32_t factors[3], const uint8_t *order,
                         uint64_t limit, uint64_t extents[3]) {
    int64_t least = sum->factors[SYMBOL_ONE], run = INT64_MAX;
    for (uint32_t axis = 0; axis < 3; axis++) {
        int64_t step = llabs(factors[axis]), next = INT64_MAX;
        extents[axis] = 0;
        for (uint32_t other = 0; step && other < 3; other++) {
            bool is_inside = order && llabs(factors[other]) == step && order[other] < order[axis];
            if (other != axis && llabs(factors[other]) >= step && !is_inside)
                next = MIN(next, llabs(factors[other]));
        }
        if (!step)
            continue;
        if ((next == step && !order) || (next != INT64_MAX && next % step))
            return false;
        extents[axis] = next == INT64_MAX ? divide_up(limit, step) : (uint64_t)(next / step);
        least -= factors[axis] < 0 ? step * ((int64_t)extents[axis] - 1) : 0;
        run = MIN(run, step);
    }
    return least >= 0 && least + sum->spread < run;
}

// The sum of the builder's `a[0, i]` would cover all of `a`, but only a row can be reached.
static bool leaves_its_axis(const Inferrer *inferrer, const ModelAccess *access,
                            const uint64_t extents[3]) {
    if (inferrer->model->terms[access->index].kind != TERM_SELECT)
        return false;
    uint64_t values[MAX_TERMS];
    memcpy(values, inferrer->values, sizeof values);
    Witness last = {0};
    for (int axis = 0; axis < 3; axis++)
        last.thread[axis] = MAX(extents[axis], 1) - 1;
    model_evaluate(inferrer->model, &last, values);
    return values[access->index] == UINT32_MAX && values[access->limit];
}

// Of two axes with one step, as in an image that is one pixel wide, the sum does not say which is
// the row. In the builder's `a[y, x]`, only one order keeps each index within its own axis.
static bool find_extents_by_order(const Inferrer *inferrer, const ModelAccess *access,
                                  uint64_t extents[3]) {
    static const uint8_t orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                        {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const Sum *sum = &inferrer->sums[access->index];
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        uint64_t trial[3];
        if (!find_extents(sum, &sum->factors[SYMBOL_LOCAL], orders[i],
                          inferrer->values[access->limit], trial) ||
            leaves_its_axis(inferrer, access, trial))
            continue;
        if (found && memcmp(extents, trial, sizeof trial) != 0)
            return false;
        memcpy(extents, trial, sizeof trial);
        found = true;
    }
    return found;
}

static bool covers(const Inferrer *inferrer, const ModelAccess *access, bool of_groups,
                   uint64_t extents[3]) {
    const Sum *sum = &inferrer->sums[access->index];
    uint64_t limit = inferrer->values[access->limit];
    if (limit == UNKNOWN_VALUE || !sum_follows_ids(inferrer->model, sum, of_groups))
        return false;
    return find_extents(sum, &sum->factors[of_groups ? SYMBOL_GROUP : SYMBOL_LOCAL], NULL, limit,
                        extents) ||
           (!of_groups && inferrer->model->terms[access->index].kind == TERM_SELECT &&
            find_extents_by_order(inferrer, access, extents));
}

// Whether some thread also indexes that array by its id, but not at its own place.
static bool has_neighbours(const Inferrer *inferrer, const ModelAccess *access) {
    const IndexModel *model = inferrer->model;
    uint64_t extents[3];
    for (const ModelAccess *other = model->accesses; other < model->accesses + model->access_count;
         other++)
        if (other->param == access->param && other->limit == access->limit &&
            sum_follows_ids(model, &inferrer->sums[other->index], false) &&
            !covers(inferrer, other, false, extents))
            return true;
    return false;
}

static Strength strength_of(const Inferrer *inferrer, const ModelAccess *access) {
    bool written = inferrer->call->kernel->signature->params[access->param].info.written;
    TermKind limit = inferrer->model->terms[access->limit].kind;
    // Threads that write an array and reach into each other's parts race, unless there are fewer.
    if (has_neighbours(inferrer, access))
        return written ? STRENGTH_NONE : STRENGTH_WEAK;
    return limit == TERM_LENGTH || (limit == TERM_EXTENT && written) ? STRENGTH_STRONG
                                                                     : STRENGTH_WEAK;
}

static void weigh_access(Inferrer *inferrer, const ModelAccess *access) {
    uint64_t extents[3];
    Strength strength = STRENGTH_NONE;
    if (covers(inferrer, access, false, extents))
        strength = leaves_its_axis(inferrer, access, extents) ? STRENGTH_NONE
                                                              : strength_of(inferrer, access);
    else if (access->site.kind == FAULT_WRITE && covers(inferrer, access, true, extents))
        strength = STRENGTH_GROUPS;
    for (uint32_t axis = 0; strength && axis < 3; axis++) {
        const Sum *sum = &inferrer->sums[access->index];
        uint32_t unit = strength == STRENGTH_GROUPS ? inferrer->model->local_size[axis] : 1;
        if (sum->factors[SYMBOL_GROUP + axis])
            add_evidence(&inferrer->axes[axis], strength, access->param, extents[axis] * unit);
        inferrer->flat_axes |= sum->flat_axes;
    }
}

_Noreturn static void ask(Arena *arena, const char *reason) {
    arena_fail(arena, SHOAL_ERROR_ARGUMENT,
               "the size of the launch cannot be inferred, as %s; give its threads or groups",
               reason);
}

static uint64_t settle_axis(Arena *arena, const Call *call, const Evidence *evidence, int axis) {
    const Param *params = call->kernel->signature->params;
    if (!evidence->strength)
        ask(arena, arena_format(arena, "no array gives each thread along %c elements of its own",
                                "xyz"[axis]));
    if (evidence->rival != NOWHERE)
        ask(arena, arena_format(arena, "`%s` needs %" PRIu64 " threads along %c and `%s` %" PRIu64,
                                params[evidence->param].info.name, evidence->extent, "xyz"[axis],
                                params[evidence->rival].info.name, evidence->rival_extent));
    return evidence->extent;
}

static void infer_from_model(Arena *arena, Inferrer *inferrer, uint64_t extent[3]) {
    const IndexModel *model = inferrer->model;
    inferrer->sums = model_sums(arena, model, inferrer->values);
    for (uint32_t i = 0; i < model->access_count; i++)
        weigh_access(inferrer, &model->accesses[i]);
    bool cooperates = inferrer->call->kernel->signature->info.whole_workgroups;
    // Threads with no ids would all do the same, so one is enough, unless they count or share work.
    if (!model->used_axes && (model->has_atomics || cooperates))
        ask(arena, "the kernel reads no thread id");
    for (int axis = 0; axis < 3; axis++) {
        bool flat = inferrer->flat_axes >> axis & 1;
        bool needed = (model->used_axes >> axis & 1 && !flat) ||
                      ((cooperates || flat) && model->local_size[axis] > 1);
        extent[axis] = needed ? settle_axis(arena, inferrer->call, &inferrer->axes[axis], axis) : 1;
        if (flat && inferrer->axes[axis].strength)
            ask(arena, "the kernel's indices depend on the number of workgroups");
    }
}

// Where Shoal knows only which arrays have one element for each thread.
static void infer_from_lengths(Arena *arena, const Call *call, const bool *own,
                               uint64_t extent[3]) {
    Evidence evidence = {0};
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        if (own[i] && argument->kind != SHOAL_ARG_NONE && (argument->size || !argument->pipe))
            add_evidence(&evidence, STRENGTH_STRONG, i, call_length(call, i));
    }
    extent[0] = settle_axis(arena, call, &evidence, 0);
    extent[1] = extent[2] = 1;
}

typedef struct Inferring {
    const Call *call;
    KernelIndices *indices;
    uint32_t param; // whose reach is asked for
    uint64_t answer[3];
} Inferring;

static void study_kernel(Arena *scratch, void *state) {
    const Inferring *inferring = state;
    const shoal_kernel *kernel = inferring->call->kernel;
    const Signature *signature = kernel->signature;
    KernelIndices *indices = inferring->indices;
    const ParamVariant *params = inferring->call->bound.params;
    arena_free(&indices->arena);
    *indices = (KernelIndices){0};
    arena_join(&indices->arena, scratch);
    if (kernel_is_native(kernel) || kernel->vertex) {
        indices->own = NEW_ARRAY(&indices->arena, bool, signature->info.param_count);
        for (uint32_t i = 0; i < signature->info.param_count; i++)
            indices->own[i] =
                kernel->vertex
                    ? signature->params[i].info.kind == SHOAL_PARAM_ATTRIBUTE
                    : signature->params[i].info.kind == SHOAL_PARAM_STORAGE &&
                          native_array_is_own(kernel->source.text, signature->params[i].info.name);
    } else {
        static const Target any = {UINT64_MAX, UINT32_MAX,
                                   UINT16_MAX, {UINT16_MAX, UINT16_MAX, UINT16_MAX},
                                   UINT32_MAX, 32};
        Program program = {.variant = &(Variant){.dimensions = 3, .only_model = true},
                           .params = params};
        lower_program(scratch, &indices->arena, kernel, &any, &program);
        indices->model = program.lowered->model;
    }
    indices->params =
        arena_copy(&indices->arena, params, signature->info.param_count * sizeof *params);
}

static void study_if_needed(Arena *arena, Inferring *inferring) {
    const Call *call = inferring->call;
    const ParamVariant *studied = inferring->indices->params;
    size_t size = call->kernel->signature->info.param_count * sizeof *studied;
    if (!studied || memcmp(studied, call->bound.params, size) != 0)
        arena_check(arena, arena_try_once(study_kernel, inferring));
}

static void infer(Arena *arena, void *state) {
    Inferring *inferring = state;
    const Call *call = inferring->call;
    KernelIndices *indices = inferring->indices;
    study_if_needed(arena, inferring);
    if (indices->own) {
        infer_from_lengths(arena, call, indices->own, inferring->answer);
        return;
    }
    uint64_t inputs[MAX_TERMS];
    read_model_inputs(call, indices->model, inputs);
    uint64_t hash = hash_model_inputs(indices->model, inputs, 0);
    if (hash != indices->last_inputs) {
        Inferrer *inferrer = NEW(arena, Inferrer);
        inferrer->call = call;
        inferrer->model = indices->model;
        read_model_inputs(call, indices->model, inferrer->values);
        indices->last_inputs = 0;
        infer_from_model(arena, inferrer, indices->last_extent);
        indices->last_inputs = hash;
    }
    memcpy(inferring->answer, indices->last_extent, sizeof inferring->answer);
}

static uint64_t reach_of_sum(const Call *call, const IndexModel *model, const Sum *sum) {
    if (!sum_follows_ids(model, sum, false) || sum->strides || sum->flat_axes)
        return UINT64_MAX;
    int64_t last = (int64_t)sum->factors[SYMBOL_ONE] + sum->spread, whole_rows = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t step = sum->factors[SYMBOL_LOCAL + axis];
        if (step < 0 || multiply_saturating(step, call->threads[axis]) > UINT32_MAX)
            return UINT64_MAX;
        last += step * ((int64_t)call->threads[axis] - 1);
        whole_rows = MAX(whole_rows, step * (int64_t)call->threads[axis]);
    }
    return MAX(last + 1, whole_rows);
}

static void find_reach(Arena *arena, void *state) {
    Inferring *inferring = state;
    const Call *call = inferring->call;
    uint64_t *reach = inferring->answer, values[MAX_TERMS];
    study_if_needed(arena, inferring);
    const IndexModel *model = inferring->indices->model;
    if (!model || model->overflowed) {
        *reach =
            !model && inferring->indices->own[inferring->param] ? call->threads[0] : UINT64_MAX;
        return;
    }
    read_model_inputs(call, model, values);
    const Sum *sums = model_sums(arena, model, values);
    // A value that moves an index, as the start of a window does, may reach the rest in a later
    // run.
    for (uint32_t i = 0; i < model->input_count; i++)
        if (model->terms[model->inputs[i]].kind == TERM_VALUE &&
            values[model->inputs[i]] != UNKNOWN_VALUE)
            values[model->inputs[i]] = (uint32_t)(values[model->inputs[i]] + i + 1);
    const Sum *moved = model_sums(arena, model, values);
    for (const ModelAccess *access = model->accesses;
         access < model->accesses + model->access_count; access++) {
        if (access->param != inferring->param || model->terms[access->limit].kind == TERM_CONSTANT)
            continue;
        const Sum *sum = &sums[access->index];
        bool moves = moved[access->index].factors[SYMBOL_ONE] > sum->factors[SYMBOL_ONE];
        *reach = MAX(*reach, moves ? UINT64_MAX : reach_of_sum(call, model, sum));
    }
    *reach = *reach ? *reach : UINT64_MAX;
}

static void ask_kernel(Arena *arena, void (*work)(Arena *arena, void *state),
                       Inferring *inferring) {
    shoal_kernel *kernel = inferring->call->kernel;
    inferring->indices = &kernel->indices;
    mutex_lock(&kernel->compiling);
    shoal_status status = arena_try(arena, work, inferring);
    mutex_unlock(&kernel->compiling);
    arena_check(arena, status);
}

uint64_t infer_reach(Arena *arena, const Call *call, uint32_t param) {
    Inferring inferring = {call, .param = param};
    ask_kernel(arena, find_reach, &inferring);
    return inferring.answer[0];
}

void infer_threads(Arena *arena, Call *call) {
    Inferring inferring = {call};
    ask_kernel(arena, infer, &inferring);
    memcpy(call->extent, inferring.answer, sizeof call->extent);
    call->dimensions = call->extent[2] != 1 ? 3 : call->extent[1] != 1 ? 2 : 1;
}
