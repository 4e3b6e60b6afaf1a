// Gives each instruction its value, and does those that only move scalars about.
#include "emit/emitter.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

#include <string.h>

_Noreturn void c_unsupported(Emitter *out, const char *what, uint32_t number) {
    arena_fail(out->code->arena, SHOAL_ERROR_UNSUPPORTED,
               "the kernel uses SPIR-V %s %u, which this device lacks; run it on Vulkan", what,
               number);
}

Value c_value_new(Emitter *out, uint32_t count) {
    return (Value){NEW_ARRAY(out->code->arena, Scalar *, MAX(count, 1)), count};
}

Value c_single(Emitter *out, Scalar *scalar) {
    Value value = c_value_new(out, 1);
    value.parts[0] = scalar;
    return value;
}

Value c_zeros(Emitter *out, Inst *type) {
    return c_load(out, (MemoryPlace){.type = type});
}

static Value construct(Emitter *out, const Inst *inst) {
    if (c_is_large(out, inst->type)) {
        const MemoryPlace *place = c_temporary(out, inst->type);
        for (uint32_t i = 0; i < inst->count; i++)
            c_store(out, c_child(out, *place, i), c_operand(out, inst, i));
        return (Value){.place = place};
    }
    Value value = c_value_new(out, c_shape(out, inst->type)->scalars);
    for (uint32_t i = 0, at = 0; i < inst->count; i++) {
        Value part = c_operand(out, inst, i);
        for (uint32_t k = 0; part.parts && k < part.count; k++)
            value.parts[at++] = part.parts[k];
    }
    return value;
}

Value c_value(Emitter *out, Inst *inst) {
    Value *value = &out->values[inst->id];
    uint64_t bits = 0;
    if (value->parts || value->place)
        return *value;
    if (constant_value(inst, &bits))
        *value = c_single(out, code_constant(out->code, kind_of(inst->type), bits));
    else if (inst->op == SpvOpConstantNull || inst->op == SpvOpUndef)
        *value = c_zeros(out, inst->type);
    else if (inst->op != SpvOpConstantComposite)
        c_unsupported(out, "operand from instruction", inst->op);
    else if (c_is_large(out, inst->type))
        value->place = c_table(out, inst->name ? inst->name : "table", inst);
    else
        *value = construct(out, inst);
    return *value;
}

Value c_operand(Emitter *out, const Inst *inst, uint32_t index) {
    return c_value(out, operand(inst, index));
}

Scalar *c_scalar(Emitter *out, Inst *inst) {
    Value value = c_value(out, inst);
    if (!value.parts)
        c_unsupported(out, "large operand from instruction", inst->op);
    return value.parts[0];
}

// Where the part that the literals from `first` on select begins, among a small value's scalars.
static uint32_t part_position(Emitter *out, Inst *type, const Inst *inst, uint32_t first) {
    uint32_t position = 0;
    for (uint32_t i = first; i < inst->count; i++) {
        for (uint32_t before = 0; before < literal(inst, i); before++)
            position += c_shape(out, type_child(type, before))->scalars;
        type = type_child(type, literal(inst, i));
    }
    return position;
}

static MemoryPlace part_place(Emitter *out, MemoryPlace place, const Inst *inst, uint32_t first) {
    for (uint32_t i = first; i < inst->count; i++)
        place = c_child(out, place, literal(inst, i));
    return place;
}

static Value extract(Emitter *out, const Inst *inst) {
    Value whole = c_operand(out, inst, 0);
    if (whole.place)
        return c_load(out, part_place(out, *whole.place, inst, 1));
    return (Value){whole.parts + part_position(out, operand(inst, 0)->type, inst, 1),
                   c_shape(out, inst->type)->scalars};
}

static Value insert(Emitter *out, const Inst *inst) {
    Value part = c_operand(out, inst, 0), whole = c_operand(out, inst, 1);
    if (whole.place) {
        const MemoryPlace *place = c_temporary(out, inst->type);
        c_store(out, *place, whole);
        c_store(out, part_place(out, *place, inst, 2), part);
        return (Value){.place = place};
    }
    whole.parts = arena_copy(out->code->arena, whole.parts, whole.count * sizeof *whole.parts);
    memcpy(whole.parts + part_position(out, inst->type, inst, 2), part.parts,
           part.count * sizeof *part.parts);
    return whole;
}

static Value shuffle(Emitter *out, const Inst *inst) {
    Value a = c_operand(out, inst, 0), b = c_operand(out, inst, 1);
    Value value = c_value_new(out, inst->count - 2);
    for (uint32_t i = 0; i < value.count; i++) {
        uint32_t from = literal(inst, 2 + i);
        value.parts[i] = from < a.count             ? a.parts[from]
                         : from - a.count < b.count ? b.parts[from - a.count]
                                                    : a.parts[0];
    }
    return value;
}

static Scalar *index_is(Emitter *out, Scalar *index, uint32_t value) {
    Code *code = out->code;
    if (index->constant)
        return code_constant(code, KIND_BOOL, index->bits == value);
    return APPLY(code, KIND_BOOL, "$0 == $1", code_keep(code, index),
                 code_constant(code, index->kind, value));
}

Scalar *c_pick(Emitter *out, Value value, Scalar *index) {
    Scalar *result = value.parts[0];
    for (uint32_t i = 1; i < value.count; i++)
        result = code_choose(out->code, index_is(out, index, i), value.parts[i], result);
    return result;
}

static Value insert_dynamic(Emitter *out, const Inst *inst) {
    Value old = c_operand(out, inst, 0), value = c_value_new(out, old.count);
    Scalar *part = code_keep(out->code, c_scalar(out, operand(inst, 1)));
    for (uint32_t i = 0; i < value.count; i++)
        value.parts[i] = code_choose(out->code, index_is(out, c_scalar(out, operand(inst, 2)), i),
                                     part, old.parts[i]);
    return value;
}

void c_name_value(Emitter *out, Value value, const char *name, const Inst *type) {
    for (uint32_t i = 0; name && i < value.count; i++) {
        Arena *arena = out->code->arena;
        code_rename(out->code, value.parts[i],
                    type->op == SpvOpTypeVector ? arena_format(arena, "%s_%c", name, "xyzw"[i % 4])
                    : value.count > 1           ? arena_format(arena, "%s_%u", name, i)
                                                : name);
    }
}

static Value load(Emitter *out, const Inst *inst) {
    if (pointer_storage(operand(inst, 0)) == SpvStorageClassInput)
        return c_builtin(out, operand(inst, 0));
    MemoryPlace place = c_place(out, operand(inst, 0));
    Value value = c_load(out, place);
    if (!inst->name)
        c_name_value(out, value, place.member, inst->type);
    return value;
}

static Value compute(Emitter *out, Inst *inst) {
    out->accesses += is_access(inst);
    if (op_is_atomic(inst->op))
        return c_atomic(out, inst);
    if (op_is_subgroup(inst->op))
        return c_subgroup(out, inst);
    if (op_has(inst->op, TRAIT_COOPERATIVE))
        return c_matrix(out, inst);
    if ((inst->op == SpvOpLoad || inst->op == SpvOpStore) && c_access_widely(out, inst))
        return out->values[inst->id];
    Value halves;
    if (c_compute_halves(out, inst, &halves))
        return halves;
    switch (inst->op) {
    case SpvOpLoad:
        return load(out, inst);
    case SpvOpStore:
        if (!c_copy_in_background(out, inst))
            c_store(out, c_place(out, operand(inst, 0)), c_operand(out, inst, 1));
        return (Value){0};
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier:
        c_await_copies(out);
        c_barrier(out, inst);
        return (Value){0};
    case SpvOpCopyObject:
        return c_operand(out, inst, 0);
    case SpvOpCompositeConstruct:
        return construct(out, inst);
    case SpvOpCompositeExtract:
        return extract(out, inst);
    case SpvOpCompositeInsert:
        return insert(out, inst);
    case SpvOpVectorShuffle:
        return shuffle(out, inst);
    case SpvOpVectorExtractDynamic:
        return c_single(out, c_pick(out, c_operand(out, inst, 0), c_scalar(out, operand(inst, 1))));
    case SpvOpVectorInsertDynamic:
        return insert_dynamic(out, inst);
    case SpvOpExtInst:
        return c_extended(out, inst);
    default:
        return c_arithmetic(out, inst);
    }
}

static const Inst *sole_user(const Inst *inst) {
    return inst->uses && !inst->uses->next_use ? inst->uses->user : NULL;
}

static bool has_barrier_between(const Inst *inst, const Inst *user) {
    while (inst && inst != user && inst->op != SpvOpControlBarrier)
        inst = inst->next;
    return inst != user;
}

// Whether its value can stay an expression, inside that of its user.
static bool stays_inline(const Emitter *out, const Inst *inst) {
    const Inst *user = sole_user(inst);
    return user && !inst->name && user->parent == inst->parent && user->op != SpvOpPhi &&
           out->stepping != STEP_WARP &&
           !(out->turns.interleaved && has_barrier_between(inst, user));
}

void c_instruction(Emitter *out, Inst *inst) {
    Effect effect = inst_effect(inst);
    if (effect == EFFECT_STRUCTURE || effect == EFFECT_TERMINATOR || effect == EFFECT_CONSTANT ||
        inst->op == SpvOpPhi || inst->op == SpvOpVariable || is_access_chain(inst))
        return;
    out->exact = find_decoration(inst, NO_MEMBER, SpvDecorationNoContraction);
    out->ever_exact |= out->exact;
    c_note_effect(out, inst);
    uint32_t before = out->code->operations;
    Value value = compute(out, inst);
    c_assume_check(out, inst, &value);
    out->values[inst->id] = value;
    c_charge(out, 5.0 * (out->code->operations - before), 0.5 * (out->code->operations - before));
    for (uint32_t i = 0; i < value.count && !stays_inline(out, inst); i++)
        code_keep(out->code, value.parts[i]);
    c_name_value(out, value, inst->name, inst->type);
}
