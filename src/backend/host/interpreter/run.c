// Cuts a range of workgroups into batches, and runs each.
#include "backend/host/interpreter/machine.h"

#include <string.h>

static void set_up(Machine *machine, const Bytecode *code, const HostDispatch *dispatch) {
    uint8_t *scratch = (uint8_t *)machine;
    machine->code = code;
    machine->stop = dispatch->stop;
    machine->word_count = (code->lanes + 63) / 64;
    machine->active = machine->last_round = (Mask){0};
    machine->spin_rounds = machine->stalled_rounds = 0;
    machine->waiting.items = (Parked *)(scratch + code->parked_at);
    machine->spinning.items = machine->waiting.items + code->parked_capacity;
    machine->held.items = machine->spinning.items + code->parked_capacity;
    machine->bases[BASE_PRIVATE] = scratch + code->private_at;
    machine->bases[BASE_WORKGROUP] = scratch + code->workgroup_at;
    machine->bases[BASE_TABLES] = (uint8_t *)code->tables;
    machine->bases[BASE_BLOCK] = (uint8_t *)dispatch->block;
    for (uint32_t slot = 0; slot < code->slot_count; slot++)
        machine->bases[BASE_SLOTS + slot] = dispatch->slots[slot];
    memcpy(scratch + REGISTERS_AT, code->constants.data, code->constants.size);
}

// Gives `count` lanes of an input, from `lane` on, numbers that start at `first` and rise by
// `step`.
static inline void fill_input(Machine *machine, int input, size_t lane, size_t count,
                              uint32_t first, uint32_t step) {
    if (!machine->code->inputs[input])
        return;
    uint32_t *values = (uint32_t *)register_at(machine, machine->code->inputs[input]) + lane;
    for (size_t i = 0; i < count; i++, first += step)
        values[i] = first;
}

// Gives those lanes the id of a workgroup, and moves that on to the next.
static void take_group(Machine *machine, const HostDispatch *dispatch, uint32_t id[3], size_t lane,
                       size_t count) {
    for (int axis = 0; axis < 3; axis++)
        fill_input(machine, INPUT_GROUP_X + axis, lane, count, id[axis], 0);
    for (int axis = 0; axis < 3 && ++id[axis] == dispatch->groups[axis]; axis++)
        id[axis] = 0;
}

static void run_batch(Machine *machine, uint32_t threads) {
    machine_start(machine, threads);
    for (const Op *op = machine->code->ops; op;)
        op = op->run(machine, op);
}

static bool is_stopped(const HostDispatch *dispatch) {
    return atomic_load_explicit(dispatch->stop, memory_order_relaxed);
}

static void run_small_groups(Machine *machine, const HostDispatch *dispatch, uint32_t id[3],
                             uint64_t count) {
    uint32_t threads = machine->code->workgroup_threads, most = machine->code->lanes / threads;
    for (uint32_t i = 0; i < MIN(most, count); i++)
        fill_input(machine, INPUT_LOCAL_INDEX, i * threads, threads, 0, 1);
    while (count && !is_stopped(dispatch)) {
        uint32_t groups = (uint32_t)MIN(most, count);
        for (uint32_t i = 0; i < groups; i++)
            take_group(machine, dispatch, id, i * threads, threads);
        run_batch(machine, groups * threads);
        count -= groups;
    }
}

static void run_large_groups(Machine *machine, const HostDispatch *dispatch, uint32_t id[3],
                             uint64_t count) {
    uint32_t threads = machine->code->workgroup_threads, lanes = machine->code->lanes;
    fill_input(machine, INPUT_LOCAL_INDEX, 0, lanes, 0, 1);
    for (; count && !is_stopped(dispatch); count--) {
        take_group(machine, dispatch, id, 0, CHUNK);
        for (uint32_t first = 0; first < threads; first += lanes) {
            if (threads > lanes)
                fill_input(machine, INPUT_LOCAL_INDEX, 0, lanes, first, 1);
            run_batch(machine, MIN(lanes, threads - first));
        }
    }
}

void interpreter_run(const HostCode *host_code, const HostDispatch *dispatch, uint64_t first,
                     uint64_t end, void *scratch) {
    const Bytecode *code = (const Bytecode *)host_code;
    set_up(scratch, code, dispatch);
    uint64_t row = first / dispatch->groups[0];
    uint32_t id[3] = {(uint32_t)(first % dispatch->groups[0]),
                      (uint32_t)(row % dispatch->groups[1]), (uint32_t)(row / dispatch->groups[1])};
    (code->mixes_groups ? run_small_groups : run_large_groups)(scratch, dispatch, id, end - first);
}
