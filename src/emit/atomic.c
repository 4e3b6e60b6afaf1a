// Atomic operations and barriers.
#include "emit/emitter.h"

#include "spirv/analysis/accumulators.h"

enum {
    ORDERED = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
    ACQUIRES = SpvMemorySemanticsAcquireMask | ORDERED,
    RELEASES = SpvMemorySemanticsReleaseMask | ORDERED,
    BUFFER_MEMORY = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask |
                    SpvMemorySemanticsCrossWorkgroupMemoryMask |
                    SpvMemorySemanticsAtomicCounterMemoryMask
};

typedef struct Atomic {
    SpvOp op;
    const char *update;       // the new value, from the old one and the operand
    const char *functions[3]; // by dialect; NULL where it takes a loop
    bool is_signed;
} Atomic;

#define ADDS \
    "$0 + $1", { \
        "atomic_add", "atomicAdd", "fetch_add" \
    }

static const Atomic atomics[] = {
    {SpvOpAtomicExchange, "$1", {"atomic_xchg", "atomicExch", "fetch_exchange"}},
    {SpvOpAtomicCompareExchange, "$0 == $2 ? $1 : $0"},
    {SpvOpAtomicCompareExchangeWeak, "$0 == $2 ? $1 : $0"},
    {SpvOpAtomicIIncrement, ADDS},
    {SpvOpAtomicIDecrement, ADDS},
    {SpvOpAtomicIAdd, ADDS},
    {SpvOpAtomicISub, ADDS},
    {SpvOpAtomicSMin, "as_$T(min(@0, @1))", {"atomic_min", "atomicMin"}, true},
    {SpvOpAtomicUMin, "min($0, $1)", {"atomic_min", "atomicMin"}},
    {SpvOpAtomicSMax, "as_$T(max(@0, @1))", {"atomic_max", "atomicMax"}, true},
    {SpvOpAtomicUMax, "max($0, $1)", {"atomic_max", "atomicMax"}},
    {SpvOpAtomicAnd, "$0 & $1", {"atomic_and", "atomicAnd", "fetch_and"}},
    {SpvOpAtomicOr, "$0 | $1", {"atomic_or", "atomicOr", "fetch_or"}},
    {SpvOpAtomicXor, "$0 ^ $1", {"atomic_xor", "atomicXor", "fetch_xor"}},
    {SpvOpAtomicFAddEXT, "$0 + $1", {NULL, "atomicAdd"}},
    {SpvOpAtomicFMinEXT, "fmin($0, $1)"},
    {SpvOpAtomicFMaxEXT, "fmax($0, $1)"},
};

static const Atomic *find_atomic(SpvOp op) {
    const Atomic *atomic = atomics;
    while (atomic->op != op)
        atomic++;
    return atomic;
}

static uint32_t constant_operand(const Inst *inst, uint32_t index) {
    uint64_t value = 0;
    constant_value(operand(inst, index), &value);
    return value;
}

static bool reaches_device(uint32_t scope) {
    return scope == SpvScopeCrossDevice || scope == SpvScopeDevice || scope == SpvScopeQueueFamily;
}

static void fence(Emitter *out, uint32_t scope, uint32_t semantics) {
    code_line(out->code, "fence_%s();",
              reaches_device(scope) && semantics & BUFFER_MEMORY ? "device" : "workgroup");
}

void c_barrier(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    uint32_t scope = constant_operand(inst, inst->count - 2);
    uint32_t semantics = constant_operand(inst, inst->count - 1);
    bool in_turns = out->turns.threads[0];
    if ((inst->op == SpvOpMemoryBarrier && !in_turns) ||
        (reaches_device(scope) && semantics & BUFFER_MEMORY))
        fence(out, scope, semantics);
    if (inst->op == SpvOpMemoryBarrier)
        return;
    const char *barrier =
        is_workgroup_barrier(inst) ? code->syntax->barrier : code->syntax->subgroup_barrier;
    if (is_workgroup_barrier(inst) && in_turns)
        c_wait_for_turns(out);
    else if (barrier)
        code_line(code, "%s", barrier);
}

// Calls one of the dialect's atomic functions on `kind`, giving the old value.
static Scalar *call(Emitter *out, const char *name, MemoryPlace place, bool is_signed,
                    Scalar *first, Scalar *second) {
    Code *code = out->code;
    NumberType type = c_stored_type(first->kind, 1);
    const char *cast = code_expand(code, is_signed ? "$I" : "$T", type);
    const char *pointer = c_pointer(out, place, cast, code->syntax->volatile_atomics);
    return code_variable(code, first->kind, false,
                         arena_format(code->arena, "%s(%s, (%s)%s%s%s)", name, pointer, cast,
                                      code_use(first), second ? ", " : "",
                                      second ? code_use(second) : ""));
}

static Scalar *compare_exchange(Emitter *out, MemoryPlace place, Scalar *expected, Scalar *value) {
    const char *name = out->code->syntax->compare_exchange[value->kind == KIND_U64];
    return call(out, name, place, false, expected, value);
}

static Scalar *update_in_loop(Emitter *out, const Atomic *atomic, MemoryPlace place,
                              Scalar *value) {
    Code *code = out->code;
    Kind kind = value->kind, bits = integer_kind(kind_bits(kind));
    Scalar *old =
        code_variable(code, bits, false,
                      arena_format(code->arena, "*%s",
                                   c_pointer(out, place, code_type(code, bits, false), true)));
    code_open(code, "for (;;)");
    Scalar *updated = APPLY(code, kind, atomic->update, code_reinterpret(code, old, kind), value);
    updated = code_keep(code, code_reinterpret(code, updated, bits));
    // A minimum or maximum seldom changes, and reading a cache line is far cheaper than owning it.
    if (out->options->cpu_lanes)
        code_line(code, "if (%s == %s) break;", code_use(updated), code_use(old));
    Scalar *seen = compare_exchange(out, place, old, updated);
    code_line(code, "if (%s == %s) break;", code_use(seen), code_use(old));
    code_assign(code, old, seen);
    code_close(code);
    return code_reinterpret(code, old, kind);
}

// Of one thread or lane. With `alone`, no other thread can reach the memory meanwhile.
static Scalar *update(Emitter *out, SpvOp op, MemoryPlace place, Scalar *value, Scalar *expected,
                      bool alone) {
    Code *code = out->code;
    place.is_volatile = !alone || !c_is_host(out);
    Lanes lanes = out->lanes;
    out->lanes.exact = true; // this lane's own place is a sound one
    Scalar *old = NULL;
    if (op == SpvOpAtomicLoad || (alone && op != SpvOpAtomicStore))
        old = c_load(out, place).parts[0];
    if (op == SpvOpAtomicStore)
        c_store(out, place, c_single(out, value));
    else if (alone && op != SpvOpAtomicLoad)
        c_store(out, place,
                c_single(out, APPLY(code, old->kind, find_atomic(op)->update, old, value,
                                    expected ? expected : value)));
    out->lanes = lanes;
    if (alone || op == SpvOpAtomicLoad || op == SpvOpAtomicStore)
        return old;
    if (expected)
        return compare_exchange(out, place, expected, value);
    const Atomic *atomic = find_atomic(op);
    const char *name = atomic->functions[code->dialect];
    if (code->dialect != DIALECT_CUDA && value->kind != KIND_U32)
        name = NULL;
    return name ? call(out, name, place, atomic->is_signed, value, NULL)
                : update_in_loop(out, atomic, place, value);
}

static Scalar *update_lanes(Emitter *out, const Inst *inst, MemoryPlace place, Scalar *value,
                            Scalar *expected, bool alone) {
    Code *code = out->code;
    if (out->stepping != STEP_LANES || (inst->op == SpvOpAtomicLoad && c_has_one_address(&place)))
        return update(out, inst->op, place, value, expected, alone);
    if (alone && c_is_host(out) && inst->op == SpvOpAtomicLoad)
        return c_load(out, place).parts[0];
    if (alone && c_is_host(out) && inst->op == SpvOpAtomicStore) {
        c_store(out, place, c_single(out, value));
        return value;
    }
    SpvOp combining = c_is_host(out) && value->kind == KIND_U32 && c_has_one_address(&place)
                          ? combining_atomic(inst)
                          : SpvOpNop;
    if (combining && (!inst->uses || combining == SpvOpAtomicIAdd)) {
        Scalar *total = c_combine_lanes(out, combining, find_atomic(combining)->update, value);
        Scalar *old = update(out, combining, place, total, NULL, alone);
        return inst->uses ? c_share_out_sum(out, old, value) : old;
    }
    Scalar *result = inst->uses ? code_variable(code, value->kind, true, "0") : value;
    for (const Term **link = &place.terms; *link;) {
        Term *term = arena_copy(code->arena, *link, sizeof *term);
        term->index = c_spill(out, term->index);
        *link = term;
        link = &term->next;
    }
    value = c_spill(out, value);
    c_open_lanes(out, alone);
    Scalar *old = update(out, inst->op, c_lane_place(out, place), c_lane(out, value),
                         expected ? c_lane(out, expected) : NULL, alone);
    if (inst->uses)
        code_assign(code, c_lane(out, result), old);
    code_close(code);
    return result;
}

static Scalar *operand_of(Emitter *out, const Inst *inst, Kind kind) {
    Code *code = out->code;
    switch (inst->op) {
    case SpvOpAtomicLoad:
    case SpvOpAtomicIIncrement:
        return code_constant(code, kind, 1);
    case SpvOpAtomicIDecrement:
        return code_constant(code, kind, UINT64_MAX);
    case SpvOpAtomicISub:
        return c_operation(out, SpvOpSNegate, kind, SCALARS(c_scalar(out, operand(inst, 3))));
    default:
        return c_scalar(out, operand(inst, inst->count == 6 ? 4 : 3));
    }
}

Value c_atomic(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    MemoryPlace place = c_place(out, operand(inst, 0));
    Kind kind = kind_of(place.type);
    if (kind_bits(kind) < 32)
        c_unsupported(out, "atomic operations on numbers of bit width", kind_bits(kind));
    uint32_t scope = constant_operand(inst, 1), semantics = constant_operand(inst, 2);
    Scalar *value = code_keep(code, operand_of(out, inst, kind)), *result = NULL;
    Scalar *expected = inst->count == 6 ? code_keep(code, c_scalar(out, operand(inst, 5))) : NULL;
    if (semantics & RELEASES)
        fence(out, scope, semantics);
    // The thread of a CPU that runs a workgroup is alone with its memory.
    bool serial =
        out->turns.threads[0] || (out->stepping == STEP_LANES && out->options->serial_groups);
    bool accumulates = out->accumulators && place.root->space == SPACE_GLOBAL &&
                       out->accumulators[place.root->slot];
    if (accumulates) {
        code_if(code, arena_format(code->arena, "dispatch->owned >> %u & 1", place.root->slot));
        update_lanes(out, inst, place, value, expected, true);
        code_else(code);
    }
    result =
        update_lanes(out, inst, place, value, expected, serial && place.root->space == SPACE_LOCAL);
    if (accumulates)
        code_close(code);
    if (inst->uses) {
        out->polls++;
        result->loaded = result->irregular = true;
    }
    if (semantics & ACQUIRES)
        fence(out, scope, semantics);
    return inst->uses ? c_single(out, result) : (Value){0};
}
