// The state of the interpreter while it runs a batch of threads.
#pragma once

#include "backend/host/interpreter/interpreter.h"
#include "backend/host/interpreter/ops.h"

// A set of lanes.
typedef struct Mask {
    uint64_t words[MAX_LANES / 64];
} Mask;

// Lanes that have stopped, and the instruction that they will go on from.
typedef struct Parked {
    const Op *op;
    Mask lanes;
} Parked;

// Sorted, with the earliest instruction last.
typedef struct ParkedList {
    Parked *items;
    uint32_t count;
} ParkedList;

// The registers that the interpreter itself fills.
enum { INPUT_GROUP_X, INPUT_GROUP_Y, INPUT_GROUP_Z, INPUT_LOCAL_INDEX, INPUT_COUNT };

// A translated kernel. Places are distances from the Machine, which starts a thread's scratch
// memory.
typedef struct Bytecode {
    Interpreted interpreted;
    const Op *ops;
    uint32_t op_count;
    uint32_t lanes;             // of a batch: a multiple of 64
    uint32_t workgroup_threads; // a batch may hold part of a workgroup, all of one, or several
    bool mixes_groups;          // so a workgroup's id is not uniform
    bool uses_subgroups;
    uint32_t slot_count;
    uint32_t inputs[INPUT_COUNT]; // places, or 0 for those that are not used
    Bytes constants;              // the first registers
    const uint8_t *tables;
    const struct WatchPlan *watch; // of a variant with `races`
    uint32_t parked_capacity;      // of each list
    size_t parked_at, workgroup_at, private_at;
} Bytecode;

struct Machine {
    // The active lanes all lie in this range of whole chunks; or whole subgroups, if it uses them.
    size_t begin, end;
    bool dense;              // they fill it
    const Op *first_waiting; // the earliest instruction that lanes wait at, or the code's end
    Mask active;
    uint32_t word_count; // that count in a Mask
    const Bytecode *code;
    const atomic_uint *stop;
    ParkedList waiting, spinning, held; // see control.c
    Mask last_round;                    // the lanes that last went round a loop that may spin
    uint32_t spin_rounds, stalled_rounds;
    struct Watcher *watcher;
    uint8_t *bases[BASE_SLOTS + MAX_SLOTS];
};

enum { REGISTERS_AT = (sizeof(Machine) + 63) / 64 * 64, WHOLE_CHUNK = (1 << CHUNK) - 1 };

static inline void *register_at(Machine *machine, uint32_t place) {
    return (uint8_t *)machine + place;
}

// A bit for each active lane of the chunk that starts at `lane`.
static inline uint32_t active_in_chunk(const Machine *machine, size_t lane) {
    return machine->active.words[lane / 64] >> lane % 64 & WHOLE_CHUNK;
}

// Runs the statement that follows for each active lane, in order.
#define EACH_ACTIVE_LANE(lane, machine) \
    for (size_t lane##_word = (machine)->begin / 64; lane##_word * 64 < (machine)->end; \
         lane##_word++) \
        for (uint64_t lane##_rest = (machine)->active.words[lane##_word], (lane) = 0; \
             lane##_rest && ((lane) = lane##_word * 64 + __builtin_ctzll(lane##_rest), true); \
             lane##_rest &= lane##_rest - 1)

// One lane of an operand.
static inline uint64_t operand_in_lane(Machine *machine, const Op *op, int which, bool wide,
                                       size_t lane) {
    const void *values = register_at(machine, op->operands[which]);
    lane &= op->operand_lanes[which];
    return wide ? ((const uint64_t *)values)[lane] : ((const uint32_t *)values)[lane];
}

static inline uint8_t *address_in_lane(Machine *machine, const Op *op, size_t lane) {
    const Access *access = &op->access;
    return machine->bases[access->base] + access->offset +
           operand_in_lane(machine, op, 0, op->wide, lane) * access->scale +
           lane * access->lane_step;
}

// control.c
// Makes the first `count` lanes active, at the start of the code.
void machine_start(Machine *machine, uint32_t count);
// The active lanes go on at `target`, where other lanes wait, or past it.
const Op *machine_converge(Machine *machine, const Op *target);
// Some of the active lanes, `taken`, go to a branch's first target, and the rest to its second.
const Op *machine_diverge(Machine *machine, const Op *branch, const Mask *taken);
OpFunction run_jump, run_branch_uniform, run_repeat, run_repeat_spinning, run_await, run_return;

static inline const Op *machine_jump(Machine *machine, const Op *target) {
    return target < machine->first_waiting ? target : machine_converge(machine, target);
}

// atomics.c
OpFunction run_atomic, run_fence;

// run.c
HostRun interpreter_run;
