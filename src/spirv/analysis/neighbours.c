#include "spirv/analysis/neighbours.h"

#include "spirv/opcodes.h"

enum { MAX_LOOK_AHEAD = 64 };

static bool is_multiple_of_four(const Inst *value) {
    uint64_t constant = 0;
    if (value->count != 2 || !operand(value, 1) || !constant_value(operand(value, 1), &constant))
        return false;
    if (value->op == SpvOpShiftLeftLogical)
        return constant >= 2 && constant < 32;
    return (value->op == SpvOpBitwiseAnd || value->op == SpvOpIMul) &&
           constant % WIDE_ELEMENTS == 0;
}

static Offset last_index(const Inst *access) {
    return split_offset(access_index(access, access_depth(access) - 1));
}

// Whether they do the same to one array, at indices that are a constant apart.
static bool are_alike(const Inst *access, const Inst *other) {
    uint32_t depth = access_depth(access);
    bool alike = other->op == access->op && access_variable(other) == access_variable(access) &&
                 access_depth(other) == depth && last_index(other).base == last_index(access).base;
    for (uint32_t i = 0; alike && i + 1 < depth; i++)
        alike = access_index(other, i) == access_index(access, i);
    return alike;
}

static bool is_computed_between(const Inst *value, const Inst *first, const Inst *last) {
    while (first != last && first != value)
        first = first->next;
    return first == value;
}

bool find_neighbours(Inst *access, Neighbours *found) {
    bool stores = access->op == SpvOpStore;
    if ((!stores && access->op != SpvOpLoad) || !access_depth(access))
        return false;
    *found = (Neighbours){.first = last_index(access)};
    found->first.constant &= -WIDE_ELEMENTS;
    if (!is_multiple_of_four(found->first.base))
        return false;
    uint32_t count = 0, looked = 0;
    for (Inst *inst = access; inst && count < WIDE_ELEMENTS && looked++ < MAX_LOOK_AHEAD;
         inst = inst->next) {
        if (!are_alike(access, inst)) {
            if (inst_effect(inst) >= (stores ? EFFECT_PINNED : EFFECT_WRITES))
                return false;
            continue;
        }
        uint32_t element = (uint32_t)last_index(inst).constant - (uint32_t)found->first.constant;
        if (element >= WIDE_ELEMENTS || found->accesses[element])
            continue;
        if (stores && is_computed_between(operand(inst, 1), access, inst))
            return false;
        found->accesses[element] = inst;
        count++;
    }
    return count == WIDE_ELEMENTS;
}
