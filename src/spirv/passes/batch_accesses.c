// Finds the accesses that may move from their own round of a loop to the start or end of a batch.
#include "spirv/analysis/accumulators.h"
#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/memory.h"
#include "spirv/opcodes.h"
#include "spirv/passes/batch.h"

#include <stdlib.h>

enum { MAX_ACCESSES = 64, MAX_RUN_OFFSET = 64 };

typedef struct Finder {
    Lowering *lowering;
    const Dependence *dependence;
    BatchedLoop *loop;
    InstList accesses; // to buffers, in the order of the code
    Map sizes;
} Finder;

// Other threads may rely on the order of the accesses round it.
static bool orders_accesses(const Inst *inst) {
    return is_collective(inst) || inst->op == SpvOpMemoryBarrier ||
           (op_is_atomic(inst->op) && (!combining_atomic(inst) || inst->uses));
}

static bool list_accesses(Finder *finder) {
    const Block *header = finder->loop->stepped.header;
    for (const Block *block = header; block < header->merge; block++)
        EACH_CHILD (inst, block->label) {
            if (orders_accesses(inst))
                return false;
            finder->loop->size += inst_effect(inst) < EFFECT_STRUCTURE && !is_access_chain(inst);
            if (is_access_to(inst, SpvStorageClassStorageBuffer) && !is_speculable(inst))
                PUSH(finder->lowering->module->arena, finder->accesses, inst);
        }
    return finder->accesses.count <= MAX_ACCESSES;
}

static Inst *last_index(const Inst *access) {
    return access_index(access, access_depth(access) - 1);
}

// The step of the one index that moves; NULL unless there is just one, and it moves evenly.
static Inst *sole_step(const Finder *finder, const Inst *access, uint32_t *position) {
    Inst *sole = NULL;
    for (uint32_t i = 0; i < access_depth(access); i++) {
        Inst *step = step_of(&finder->loop->stepped, access_index(access, i));
        if (step == constant_u32(finder->lowering->module, 0))
            continue;
        if (!step || sole)
            return NULL;
        sole = step;
        *position = i;
    }
    return sole;
}

// Whether it may pass the other accesses to its buffer. Where the loop writes there, each round
// must have an element of its own, which it loads before it stores.
static bool may_pass_others(Finder *finder, uint32_t which) {
    const Inst *access = finder->accesses.items[which];
    uint32_t position = 0;
    Inst *step = sole_step(finder, access, &position);
    bool written = false, own_element = step;
    for (uint32_t i = 0; i < finder->accesses.count; i++) {
        const Inst *other = finder->accesses.items[i];
        bool same_buffer = access_variable(other) == access_variable(access);
        if (!same_buffer && !finder->lowering->variant->aliased)
            continue;
        written |= access_writes(other);
        bool in_order = access_writes(access) ? i <= which : i >= which || !access_writes(other);
        own_element &= same_buffer && in_order && position < access_depth(other) &&
                       access_index(other, position) == access_index(access, position);
    }
    if (written && own_element)
        PUSH(finder->lowering->module->arena, finder->loop->written_steps, step);
    return !written || own_element;
}

static bool can_move(Finder *finder, uint32_t which) {
    const Inst *access = finder->accesses.items[which];
    const SteppedLoop *stepped = &finder->loop->stepped;
    bool movable = !op_is_atomic(access->op) && access_depth(access) &&
                   !is_coherent(access_variable(access)) && runs_every_round(stepped, access);
    for (uint32_t i = 0; movable && i < access_depth(access); i++)
        movable = is_predictable(stepped, access_index(access, i));
    return movable && may_pass_others(finder, which);
}

static bool is_of_packed_scalars(const Inst *access) {
    const Inst *array = access_container(access, access_depth(access) - 1);
    Inst *element = type_child(operand(access, 0)->type, 0);
    const Decoration *stride = find_decoration(array, NO_MEMBER, SpvDecorationArrayStride);
    return op_has(element->op, TRAIT_SCALAR_TYPE) && stride &&
           8 * stride->value == type_bits(element);
}

static bool is_near(int32_t elements) {
    return elements >= -MAX_RUN_OFFSET && elements <= MAX_RUN_OFFSET;
}

// Neighbours that read neighbouring elements share their cache lines as it is, and each would find
// a different alignment.
static void join_run(Finder *finder, MovableAccess *movable) {
    Lowering *lowering = finder->lowering;
    Arena *arena = lowering->module->arena;
    const Inst *access = movable->inst;
    uint32_t position = 0;
    uint64_t bits = 0;
    const Inst *sole = sole_step(finder, access, &position);
    if (!sole || !constant_value(sole, &bits) || !is_near((int32_t)bits))
        return;
    Spacing spacing = spacing_along(finder->dependence, access, lowering->tiling.order[0]);
    Offset index = split_offset(last_index(access));
    finder->loop->walks_rows |= spacing == SPACING_FAR;
    if (spacing == SPACING_NEAR || position + 1 != access_depth(access) ||
        !is_of_packed_scalars(access) || !is_near(index.constant))
        return;
    for (uint32_t i = 0; i < finder->loop->runs.count; i++)
        if (finder->loop->runs.items[i]->root == index.base)
            movable->run = finder->loop->runs.items[i];
    if (!movable->run) {
        movable->run = NEW(arena, Run);
        *movable->run = (Run){index.base, index.constant, (int32_t)bits};
        PUSH(arena, finder->loop->runs, movable->run);
    }
    movable->offset = index.constant;
    movable->run->least = MIN(movable->run->least, index.constant);
    movable->run->accesses++;
    movable->run->scattered |= spacing == SPACING_FAR;
}

static bool is_dense(const Run *run) {
    return run->accesses >= (uint32_t)abs(run->step);
}

// A run that leaves gaps cannot be widened, and a store gains by waiting only in a run.
static void drop_sparse_runs(BatchedLoop *loop) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < loop->runs.count; i++)
        if (is_dense(loop->runs.items[i]))
            loop->runs.items[kept++] = loop->runs.items[i];
    loop->runs.count = kept;
    kept = 0;
    for (uint32_t i = 0; i < loop->accesses.count; i++) {
        MovableAccess access = loop->accesses.items[i];
        if (access.run && !is_dense(access.run))
            access.run = NULL;
        if (access.run || access.inst->op == SpvOpLoad)
            loop->accesses.items[kept++] = access;
    }
    loop->accesses.count = kept;
}

bool find_movable_accesses(Lowering *lowering, const Dependence *dependence, BatchedLoop *loop) {
    Module *module = lowering->module;
    Finder finder = {lowering, dependence, loop};
    if (!list_accesses(&finder))
        return false;
    for (uint32_t i = 0; i < finder.accesses.count; i++) {
        MovableAccess movable = {finder.accesses.items[i]};
        if (!can_move(&finder, i))
            continue;
        join_run(&finder, &movable);
        PUSH(module->arena, loop->accesses, movable);
    }
    drop_sparse_runs(loop);
    for (uint32_t i = 0; i < loop->accesses.count; i++) {
        const Inst *pointer = operand(loop->accesses.items[i].inst, 0);
        uint64_t bytes = packed_size(module, &finder.sizes, type_child(pointer->type, 0));
        loop->words += divide_up(MIN(bytes, KIB(1)), sizeof(uint32_t));
        loop->own_loads |= dependence->values[pointer->id] & (DEPENDS_LOCAL | DEPENDS_GROUP);
    }
    return loop->own_loads;
}
