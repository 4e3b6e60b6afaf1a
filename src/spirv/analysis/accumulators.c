#include "spirv/analysis/accumulators.h"

#include "spirv/analysis/values.h"

enum {
    ORDERING = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
               SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask
};

static SpvOp combining_form(SpvOp op) {
    switch (op) {
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicISub:
        return SpvOpAtomicIAdd;
    case SpvOpAtomicIAdd:
    case SpvOpAtomicSMin:
    case SpvOpAtomicUMin:
    case SpvOpAtomicSMax:
    case SpvOpAtomicUMax:
    case SpvOpAtomicAnd:
    case SpvOpAtomicOr:
    case SpvOpAtomicXor:
        return op;
    default:
        return SpvOpNop;
    }
}

SpvOp combining_atomic(const Inst *atomic) {
    SpvOp op = combining_form(atomic->op);
    uint64_t semantics = 0;
    bool relaxed = op && constant_value(operand(atomic, 2), &semantics) && !(semantics & ORDERING);
    return relaxed && (is_int32(atomic->type) || op == SpvOpAtomicIAdd) ? op : SpvOpNop;
}

SpvOp find_accumulation(const Inst *variable) {
    SpvOp found = SpvOpNop;
    EACH_USE (use, variable) {
        const Inst *access = access_of(use);
        SpvOp op = combining_atomic(access);
        if (!op || !is_int32(access->type) || access->uses || (found && op != found))
            return SpvOpNop;
        found = op;
    }
    return found;
}

// Of two accesses to one variable, by any threads.
static bool may_overlap(const Inst *a, const Inst *b) {
    for (uint32_t i = 0; i < MIN(access_depth(a), access_depth(b)); i++) {
        uint64_t first = 0, second = 0;
        if (constant_value(access_index(a, i), &first) &&
            constant_value(access_index(b, i), &second) && first != second)
            return false;
    }
    return true;
}

bool only_accumulates(const Inst *atomic) {
    SpvOp op = combining_atomic(atomic);
    if (!op)
        return false;
    EACH_USE (use, access_variable(atomic)) {
        const Inst *other = access_of(use);
        if ((combining_atomic(other) != op || other->uses) && may_overlap(atomic, other))
            return false;
    }
    return true;
}

uint32_t accumulation_identity(SpvOp op) {
    switch (op) {
    case SpvOpAtomicSMin:
        return INT32_MAX;
    case SpvOpAtomicSMax:
        return (uint32_t)INT32_MIN;
    case SpvOpAtomicUMin:
    case SpvOpAtomicAnd:
        return UINT32_MAX;
    default:
        return 0;
    }
}
