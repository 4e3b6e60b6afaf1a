// Atomic operations and barriers.
#include "emit/emitter.h"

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
    const char *update;        // the new value, from the old one and the operand
    const char *cuda, *opencl; // NULL where it takes a loop
    bool is_signed;
} Atomic;

static const Atomic atomics[] = {
    {SpvOpAtomicExchange, "$1", "atomicExch", "atomic_xchg"},
    {SpvOpAtomicCompareExchange, "$0 == $2 ? $1 : $0"},
    {SpvOpAtomicCompareExchangeWeak, "$0 == $2 ? $1 : $0"},
    {SpvOpAtomicIIncrement, "$0 + $1", "atomicAdd", "atomic_add"},
    {SpvOpAtomicIDecrement, "$0 + $1", "atomicAdd", "atomic_add"},
    {SpvOpAtomicIAdd, "$0 + $1", "atomicAdd", "atomic_add"},
    {SpvOpAtomicISub, "$0 + $1", "atomicAdd", "atomic_add"},
    {SpvOpAtomicSMin, "as_$T(min(@0, @1))", "atomicMin", "atomic_min", true},
    {SpvOpAtomicUMin, "min($0, $1)", "atomicMin", "atomic_min"},
    {SpvOpAtomicSMax, "as_$T(max(@0, @1))", "atomicMax", "atomic_max", true},
    {SpvOpAtomicUMax, "max($0, $1)", "atomicMax", "atomic_max"},
    {SpvOpAtomicAnd, "$0 & $1", "atomicAnd", "atomic_and"},
    {SpvOpAtomicOr, "$0 | $1", "atomicOr", "atomic_or"},
    {SpvOpAtomicXor, "$0 ^ $1", "atomicXor", "atomic_xor"},
    {SpvOpAtomicFAddEXT, "$0 + $1", "atomicAdd"},
    {SpvOpAtomicFMinEXT, "fmin($0, $1)"},
    {SpvOpAtomicFMaxEXT, "fmax($0, $1)"},
};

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
    bool cuda = code->dialect == DIALECT_CUDA;
    if (inst->op == SpvOpMemoryBarrier || (reaches_device(scope) && semantics & BUFFER_MEMORY))
        fence(out, scope, semantics);
    if (inst->op == SpvOpMemoryBarrier)
        return;
    if (is_workgroup_barrier(inst))
        code_line(code, cuda ? "__syncthreads();"
                             : "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    else if (cuda)
        code_line(code, "__syncwarp(warp);");
}

// Calls one of the dialect's atomic functions on `kind`, giving the old value.
static Scalar *call(Emitter *out, const char *name, MemoryPlace place, bool is_signed,
                    Scalar *first, Scalar *second) {
    Code *code = out->code;
    NumberType type = c_stored_type(first->kind, 1);
    const char *cast = code_expand(code, is_signed ? "$I" : "$T", type);
    const char *pointer = c_pointer(out, place, cast, code->dialect == DIALECT_OPENCL);
    return code_variable(code, first->kind, false,
                         arena_format(code->arena, "%s(%s, (%s)%s%s%s)", name, pointer, cast,
                                      code_use(first), second ? ", " : "",
                                      second ? code_use(second) : ""));
}

static Scalar *compare_exchange(Emitter *out, MemoryPlace place, Scalar *expected, Scalar *value) {
    const char *name = out->code->dialect == DIALECT_CUDA ? "atomicCAS"
                       : value->kind == KIND_U64          ? "atom_cmpxchg"
                                                          : "atomic_cmpxchg";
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
    Scalar *seen = compare_exchange(out, place, old, code_reinterpret(code, updated, bits));
    code_line(code, "if (%s == %s) break;", code_use(seen), code_use(old));
    code_assign(code, old, seen);
    code_close(code);
    return code_reinterpret(code, old, kind);
}

// Of one thread or lane.
static Scalar *update(Emitter *out, SpvOp op, MemoryPlace place, Scalar *value, Scalar *expected) {
    Code *code = out->code;
    place.is_volatile = true;
    if (op == SpvOpAtomicLoad)
        return c_load(out, place).parts[0];
    if (op == SpvOpAtomicStore) {
        c_store(out, place, c_single(out, value));
        return NULL;
    }
    const Atomic *atomic = atomics;
    while (atomic->op != op)
        atomic++;
    // The thread of a CPU that runs a workgroup is alone with its memory.
    if (out->stepping == STEP_LANES && place.root->space == SPACE_LOCAL &&
        out->options->serial_groups) {
        Scalar *old = c_load(out, place).parts[0];
        c_store(out, place,
                c_single(out, APPLY(code, old->kind, atomic->update, old, value,
                                    expected ? expected : value)));
        return old;
    }
    if (expected)
        return compare_exchange(out, place, expected, value);
    const char *name = code->dialect == DIALECT_CUDA ? atomic->cuda
                       : value->kind == KIND_U32     ? atomic->opencl
                                                     : NULL;
    return name ? call(out, name, place, atomic->is_signed, value, NULL)
                : update_in_loop(out, atomic, place, value);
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
    if (out->stepping != STEP_LANES) {
        result = update(out, inst->op, place, value, expected);
    } else {
        result = code_define(code, kind, true, "0");
        c_open_lanes(out);
        Scalar *old = update(out, inst->op, c_lane_place(out, place), c_lane(out, value),
                             expected ? c_lane(out, expected) : NULL);
        if (inst->uses)
            code_assign(code, c_lane(out, result), old);
        code_close(code);
    }
    if (semantics & ACQUIRES)
        fence(out, scope, semantics);
    return inst->type ? c_single(out, result) : (Value){0};
}
