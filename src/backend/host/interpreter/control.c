// Which lanes run next.
//
// Code is laid out in structured order, with each loop's back edge at its very end. Where a branch
// divides the lanes, those bound for the earlier target run, and the others wait at theirs. Always
// running the earliest lanes brings them together again at the end of each construct. So all the
// threads of a workgroup reach a barrier at once, and it needs no instruction.
//
// That order would never run the thread that holds a lock while others spin on it. So when a loop
// that may be spinning gets nowhere, its lanes are set aside, and the rest run ahead until they
// end, or until they are held at a barrier or subgroup operation that the spinning lanes must reach
// too.
#include "backend/host/interpreter/machine.h"
#include "os/os.h"

#include <string.h>

enum {
    // Rounds that no lane leaves before the others get a turn. Running ahead splits subgroups, so a
    // kernel that uses them is given time to show that it is only waiting for another workgroup.
    STALLED_ROUNDS = 1,
    STALLED_ROUNDS_IN_SUBGROUPS = 64,
    LONGEST_TURN = 256, // rounds of any kind
};

static void add_lanes(const Machine *machine, Mask *to, const Mask *lanes) {
    for (uint32_t i = 0; i < machine->word_count; i++)
        to->words[i] |= lanes->words[i];
}

static void measure_active(Machine *machine) {
    const uint64_t *words = machine->active.words;
    size_t first = 0, last = machine->word_count - 1;
    while (!words[first])
        first++;
    while (!words[last])
        last--;
    size_t within = (machine->code->uses_subgroups ? HOST_SUBGROUP_SIZE : CHUNK) - 1;
    size_t low = __builtin_ctzll(words[first]) & ~within;
    size_t high = (63 - __builtin_clzll(words[last])) | within;
    machine->begin = first * 64 + low;
    machine->end = last * 64 + high + 1;

    uint64_t gaps = 0;
    for (size_t i = first; i <= last; i++)
        gaps |= ~words[i] & (i == first ? UINT64_MAX << low : UINT64_MAX) &
                (i == last ? UINT64_MAX >> (63 - high) : UINT64_MAX);
    machine->dense = !gaps;
}

static void park(Machine *machine, ParkedList *list, const Op *op, const Mask *lanes) {
    uint32_t place = list->count;
    while (place && list->items[place - 1].op < op)
        place--;
    if (place && list->items[place - 1].op == op) {
        add_lanes(machine, &list->items[place - 1].lanes, lanes);
        return;
    }
    for (uint32_t i = list->count++; i > place; i--)
        list->items[i] = list->items[i - 1];
    list->items[place] = (Parked){op, *lanes};
}

static void note_first_waiting(Machine *machine) {
    const ParkedList *waiting = &machine->waiting;
    machine->first_waiting = waiting->count ? waiting->items[waiting->count - 1].op
                                            : machine->code->ops + machine->code->op_count;
}

// All the lanes of the subgroups that have a lane in `word`.
static uint64_t whole_subgroups(uint64_t word) {
    return ((uint32_t)word ? UINT32_MAX : 0) | (word >> 32 ? (uint64_t)UINT32_MAX << 32 : 0);
}

static Mask lanes_in(const Machine *machine, const ParkedList *list) {
    Mask all = {0};
    for (uint32_t i = 0; i < list->count; i++)
        add_lanes(machine, &all, &list->items[i].lanes);
    return all;
}

// Lets go the earliest held lanes whose subgroups have no lane that spins.
static bool release_subgroups(Machine *machine) {
    ParkedList *held = &machine->held;
    Mask spinning = lanes_in(machine, &machine->spinning);
    for (uint32_t i = held->count; i--;) {
        Parked *parked = &held->items[i];
        if (parked->op->code != OP_AWAIT_SUBGROUP)
            continue;
        Mask ready = {0};
        uint64_t any_ready = 0, any_left = 0;
        for (uint32_t k = 0; k < machine->word_count; k++) {
            ready.words[k] = parked->lanes.words[k] & ~whole_subgroups(spinning.words[k]);
            any_ready |= ready.words[k];
            any_left |= parked->lanes.words[k] &= ~ready.words[k];
        }
        if (!any_ready)
            continue;
        park(machine, &machine->waiting, parked->op + 1, &ready);
        if (!any_left)
            memmove(parked, parked + 1, (--held->count - i) * sizeof *parked);
        return true;
    }
    return false;
}

// Finds lanes to run when none are waiting. False if all have returned.
static bool wake_others(Machine *machine) {
    if (machine->held.count && release_subgroups(machine))
        return true;
    if (machine->spinning.count) {
        ParkedList empty = machine->waiting;
        machine->waiting = machine->spinning;
        machine->spinning = empty;
        return true;
    }
    if (!machine->held.count)
        return false;
    const Parked *at_barrier = &machine->held.items[--machine->held.count];
    park(machine, &machine->waiting, at_barrier->op + 1, &at_barrier->lanes);
    return true;
}

// The active lanes have been parked, or have returned.
static const Op *resume_earliest(Machine *machine) {
    if (!machine->waiting.count && !wake_others(machine))
        return NULL;
    const Parked *earliest = &machine->waiting.items[--machine->waiting.count];
    machine->active = earliest->lanes;
    measure_active(machine);
    note_first_waiting(machine);
    return earliest->op;
}

void machine_start(Machine *machine, uint32_t count) {
    for (uint32_t i = 0; i < machine->word_count; i++) {
        uint32_t rest = count - MIN(count, i * 64);
        machine->active.words[i] = rest < 64 ? ((uint64_t)1 << rest) - 1 : UINT64_MAX;
    }
    machine->waiting.count = machine->spinning.count = machine->held.count = 0;
    measure_active(machine);
    note_first_waiting(machine);
}

const Op *machine_converge(Machine *machine, const Op *target) {
    park(machine, &machine->waiting, target, &machine->active);
    return resume_earliest(machine);
}

const Op *machine_diverge(Machine *machine, const Op *branch, const Mask *taken) {
    Mask others = machine->active;
    for (uint32_t i = 0; i < machine->word_count; i++)
        others.words[i] &= ~taken->words[i];
    bool taken_first = branch->targets[0] < branch->targets[1];
    park(machine, &machine->waiting, branch + branch->targets[taken_first],
         taken_first ? &others : taken);
    note_first_waiting(machine);
    machine->active = taken_first ? *taken : others;
    const Op *target = branch + branch->targets[!taken_first];
    if (target >= machine->first_waiting)
        return machine_converge(machine, target);
    measure_active(machine);
    return target;
}

const Op *run_jump(Machine *machine, const Op *op) {
    return machine_jump(machine, op + op->targets[0]);
}

const Op *run_branch_uniform(Machine *machine, const Op *op) {
    if (operand_in_lane(machine, op, 0, false, 0))
        return machine_jump(machine, op + op->targets[0]);
    return machine_jump(machine, op + op->targets[1]);
}

const Op *run_repeat(Machine *machine, const Op *op) {
    return atomic_load_explicit(machine->stop, memory_order_relaxed) ? NULL : op + op->targets[0];
}

static bool is_stalled(Machine *machine) {
    size_t size = machine->word_count * sizeof(uint64_t);
    bool same_lanes = memcmp(&machine->last_round, &machine->active, size) == 0;
    machine->last_round = machine->active;
    machine->stalled_rounds = same_lanes ? machine->stalled_rounds + 1 : 0;
    return machine->stalled_rounds >=
           (machine->code->uses_subgroups ? STALLED_ROUNDS_IN_SUBGROUPS : STALLED_ROUNDS);
}

const Op *run_repeat_spinning(Machine *machine, const Op *op) {
    const Op *header = run_repeat(machine, op);
    if (!header)
        return NULL;
    bool turn_is_over = ++machine->spin_rounds % LONGEST_TURN == 0;
    // The holder of a lock may be on a thread that is waiting for this processor.
    if (turn_is_over && machine->stalled_rounds >= LONGEST_TURN)
        thread_yield();
    bool has_others = machine->waiting.count || machine->spinning.count || machine->held.count;
    if (!(is_stalled(machine) || turn_is_over) || !has_others)
        return machine_jump(machine, header);
    park(machine, &machine->spinning, header, &machine->active);
    return resume_earliest(machine);
}

const Op *run_await(Machine *machine, const Op *op) {
    if (!machine->spinning.count && !machine->held.count &&
        (op->code == OP_AWAIT_SUBGROUP || !machine->waiting.count))
        return op + 1;
    if (op->code == OP_AWAIT_SUBGROUP) {
        Mask spinning = lanes_in(machine, &machine->spinning);
        Mask held = lanes_in(machine, &machine->held);
        uint64_t missing = 0;
        for (uint32_t i = 0; i < machine->word_count; i++)
            missing |=
                whole_subgroups(machine->active.words[i]) & (spinning.words[i] | held.words[i]);
        if (!missing)
            return op + 1;
    }
    park(machine, &machine->held, op, &machine->active);
    return resume_earliest(machine);
}

const Op *run_return(Machine *machine, const Op *op) {
    (void)op;
    return resume_earliest(machine);
}
