// Atomic operations, lane by lane. All are sequentially consistent, which costs no more on x86.
#include "backend/host/interpreter/machine.h"

#include <string.h>

static double real_of(uint64_t bits, bool wide) {
    union {
        uint64_t bits;
        double real;
    } as_double = {bits};
    union {
        uint32_t bits;
        float real;
    } as_float = {(uint32_t)bits};
    return wide ? as_double.real : as_float.real;
}

// A sum of two floats is rounded as if it had been made in their own precision.
static uint64_t bits_of(double real, bool wide) {
    uint64_t long_bits;
    uint32_t short_bits;
    memcpy(&long_bits, &real, sizeof long_bits);
    memcpy(&short_bits, &(float){(float)real}, sizeof short_bits);
    return wide ? long_bits : short_bits;
}

static int64_t signed_of(uint64_t bits, bool wide) {
    return wide ? (int64_t)bits : (int32_t)bits;
}

// What one lane leaves in memory that held `old`.
static inline uint64_t update(Machine *machine, const Op *op, size_t lane, uint64_t old) {
    bool wide = op->access.size == 8;
    uint64_t value = operand_in_lane(machine, op, 1, wide, lane);
    double old_real = real_of(old, wide), real = real_of(value, wide);
    switch (op->access.atomic) {
    case SpvOpAtomicIAdd:
        return wide ? old + value : (uint32_t)(old + value);
    case SpvOpAtomicLoad:
        return old;
    case SpvOpAtomicCompareExchange:
        return old == operand_in_lane(machine, op, 2, wide, lane) ? value : old;
    case SpvOpAtomicSMin:
        return signed_of(value, wide) < signed_of(old, wide) ? value : old;
    case SpvOpAtomicSMax:
        return signed_of(value, wide) > signed_of(old, wide) ? value : old;
    case SpvOpAtomicUMin:
        return MIN(old, value);
    case SpvOpAtomicUMax:
        return MAX(old, value);
    case SpvOpAtomicAnd:
        return old & value;
    case SpvOpAtomicOr:
        return old | value;
    case SpvOpAtomicXor:
        return old ^ value;
    case SpvOpAtomicFAddEXT:
        return bits_of(old_real + real, wide);
    case SpvOpAtomicFMinEXT:
        return real < old_real || old_real != old_real ? value : old;
    case SpvOpAtomicFMaxEXT:
        return real > old_real || old_real != old_real ? value : old;
    default: // a store or an exchange
        return value;
    }
}

static uint64_t load_word(const void *address, bool wide) {
    return wide ? atomic_load((_Atomic uint64_t *)address)
                : atomic_load((_Atomic uint32_t *)address);
}

// False if another thread has changed it. No other thread can reach workgroup memory.
static inline bool replace_word(const Op *op, void *address, uint64_t old, uint64_t value) {
    bool wide = op->access.size == 8;
    if (value == old)
        return true;
    if (op->access.base >= BASE_SLOTS)
        return wide ? atomic_compare_exchange_strong((_Atomic uint64_t *)address, &old, value)
                    : atomic_compare_exchange_strong((_Atomic uint32_t *)address,
                                                     &(uint32_t){(uint32_t)old}, (uint32_t)value);
    if (wide)
        *(uint64_t *)address = value;
    else
        *(uint32_t *)address = (uint32_t)value;
    return true;
}

static inline void set_result(Machine *machine, const Op *op, size_t lane, uint64_t value) {
    if (op->result && op->access.size == 8)
        ((uint64_t *)register_at(machine, op->result))[lane] = value;
    else if (op->result)
        ((uint32_t *)register_at(machine, op->result))[lane] = (uint32_t)value;
}

// All the lanes take their turns on a copy of the word, so the cores contend once for each batch.
static void update_one_word(Machine *machine, const Op *op) {
    void *address = address_in_lane(machine, op, 0);
    uint64_t old, value;
    do {
        value = old = load_word(address, op->access.size == 8);
        EACH_ACTIVE_LANE (lane, machine) {
            set_result(machine, op, lane, value);
            value = update(machine, op, lane, value);
        }
    } while (!replace_word(op, address, old, value));
}

// Counting is most of what atomics do, and an addition never has to be tried again.
static void add_to_words(Machine *machine, const Op *shared_op) {
    const Op op = *shared_op; // a copy, which the stores cannot change
    EACH_ACTIVE_LANE (lane, machine) {
        uint32_t *address = (uint32_t *)address_in_lane(machine, &op, lane);
        uint32_t value = (uint32_t)operand_in_lane(machine, &op, 1, false, lane);
        set_result(machine, &op, lane,
                   op.access.base >= BASE_SLOTS
                       ? atomic_fetch_add((_Atomic uint32_t *)address, value)
                       : (*address += value) - value);
    }
}

static void update_words(Machine *machine, const Op *op) {
    EACH_ACTIVE_LANE (lane, machine) {
        void *address = address_in_lane(machine, op, lane);
        uint64_t old;
        do
            old = load_word(address, op->access.size == 8);
        while (!replace_word(op, address, old, update(machine, op, lane, old)));
        set_result(machine, op, lane, old);
    }
}

const Op *run_atomic(Machine *machine, const Op *op) {
    if (!op->operand_lanes[0] && !op->access.lane_step)
        update_one_word(machine, op);
    else if (op->access.atomic == SpvOpAtomicIAdd && op->access.size == 4)
        add_to_words(machine, op);
    else
        update_words(machine, op);
    return op + 1;
}

const Op *run_fence(Machine *machine, const Op *op) {
    (void)machine;
    atomic_thread_fence(memory_order_seq_cst);
    return op + 1;
}
