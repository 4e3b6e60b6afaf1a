// Constants and composites. Taking a value apart or putting one together costs no instruction.
#include "backend/host/interpreter/translate/translator.h"

#include <string.h>

uint32_t scalar_count(Translator *t, const Inst *type) {
    if (op_has(type->op, TRAIT_SCALAR_TYPE))
        return 1;
    if (t->scalar_counts[type->id])
        return t->scalar_counts[type->id];
    uint64_t count = 0;
    if (type->op == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < type->count; i++)
            count += scalar_count(t, type_child(type, i));
    } else {
        count = (uint64_t)type_child_count(type) * scalar_count(t, type_child(type, 0));
    }
    return t->scalar_counts[type->id] = (uint32_t)MIN(count, MAX_VALUE_SCALARS + 1);
}

Inst *scalar_type_at(Translator *t, Inst *type, uint32_t position) {
    while (!op_has(type->op, TRAIT_SCALAR_TYPE)) {
        uint32_t child = 0;
        while (position >= scalar_count(t, type_child(type, child)))
            position -= scalar_count(t, type_child(type, child++));
        type = type_child(type, child);
    }
    return type;
}

Value new_value(Translator *t, uint32_t count) {
    return (Value){NEW_ARRAY(t->arena, Register, count), count};
}

Value single(Translator *t, Register reg) {
    return (Value){arena_copy(t->arena, &reg, sizeof reg), 1};
}

static Value concatenate(Translator *t, Inst *inst) {
    Value result = new_value(t, scalar_count(t, inst->type));
    for (uint32_t i = 0, at = 0; i < inst->count; i++) {
        Value part = value_of(t, operand(inst, i));
        memcpy(result.parts + at, part.parts, part.count * sizeof(Register));
        at += part.count;
    }
    return result;
}

static Value translate_constant(Translator *t, Inst *inst) {
    uint64_t bits;
    if (constant_value(inst, &bits))
        return single(t, scalar_constant(t, inst->type, bits));
    if (inst->op != SpvOpConstantComposite && inst->op != SpvOpConstantNull)
        fail_unsupported(t, "instruction", inst->op);
    if (is_large(t, inst->type))
        return value_at(t, constant_table(t, inst));
    if (inst->op == SpvOpConstantComposite)
        return concatenate(t, inst);
    Value zeros = new_value(t, scalar_count(t, inst->type));
    for (uint32_t i = 0; i < zeros.count; i++)
        zeros.parts[i] = constant(t, is_wide(scalar_type_at(t, inst->type, i)), 0);
    return zeros;
}

Value value_of(Translator *t, Inst *inst) {
    Value *value = &t->values[inst->id];
    if (!value->parts && !value->place && inst->op == SpvOpVariable)
        translate_variable(t, inst);
    else if (!value->parts && !value->place)
        *value = translate_constant(t, inst);
    return *value;
}

Register scalar_of(Translator *t, Inst *inst) {
    Value value = value_of(t, inst);
    if (!value.parts)
        fail_unsupported(t, "operand of type", inst->type->op);
    return value.parts[0];
}

// The position of the first scalar that an instruction's literals, from `first` on, lead to.
static uint32_t position_within(Translator *t, Inst *type, const Inst *inst, uint32_t first) {
    uint32_t position = 0;
    for (uint32_t i = first; i < inst->count; i++) {
        for (uint32_t child = 0; child < literal(inst, i); child++)
            position += scalar_count(t, type_child(type, child));
        type = type_child(type, literal(inst, i));
    }
    return position;
}

static Place place_within(Place place, const Inst *inst, uint32_t first) {
    for (uint32_t i = first; i < inst->count; i++)
        place = child_place(place, literal(inst, i));
    return place;
}

static Value extract(Translator *t, Inst *inst) {
    Value whole = value_of(t, operand(inst, 0));
    if (!whole.place)
        return (Value){whole.parts + position_within(t, operand(inst, 0)->type, inst, 1),
                       scalar_count(t, inst->type)};
    Place part = place_within(*whole.place, inst, 1);
    return is_large(t, inst->type) ? value_at(t, part) : load_value(t, part);
}

static Value copy_of_parts(Translator *t, Value value) {
    return (Value){arena_copy(t->arena, value.parts, value.count * sizeof(Register)), value.count};
}

// A run of inserts builds one value, which need not be copied for each.
static bool can_insert_in_place(const Inst *insert) {
    const Inst *whole = operand(insert, 1);
    return whole->op == SpvOpCompositeInsert && whole->parent == insert->parent &&
           !whole->uses->next_use;
}

static Value insert(Translator *t, Inst *inst) {
    Value part = value_of(t, operand(inst, 0)), whole = value_of(t, operand(inst, 1));
    if (whole.place) {
        if (!can_insert_in_place(inst)) {
            Place copy = new_private(t, inst->type);
            store_value(t, copy, whole);
            whole = value_at(t, copy);
        }
        store_value(t, place_within(*whole.place, inst, 2), part);
        return whole;
    }
    whole = copy_of_parts(t, whole);
    memcpy(whole.parts + position_within(t, inst->type, inst, 2), part.parts,
           part.count * sizeof(Register));
    return whole;
}

static Value construct(Translator *t, Inst *inst) {
    if (!is_large(t, inst->type))
        return concatenate(t, inst);
    Place place = new_private(t, inst->type);
    for (uint32_t i = 0; i < inst->count; i++)
        store_value(t, child_place(place, i), value_of(t, operand(inst, i)));
    return value_at(t, place);
}

static Value shuffle(Translator *t, Inst *inst) {
    Value a = value_of(t, operand(inst, 0)), b = value_of(t, operand(inst, 1));
    Value result = new_value(t, inst->count - 2);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t source = literal(inst, 2 + i) == UINT32_MAX ? 0 : literal(inst, 2 + i);
        result.parts[i] = source < a.count ? a.parts[source] : b.parts[source - a.count];
    }
    return result;
}

Register pick(Translator *t, Value parts, Register index) {
    Register chosen = parts.parts[0];
    for (uint32_t i = 1; i < parts.count; i++)
        chosen = choose(t, compute_with(t, OP_EQUAL, index, i), parts.parts[i], chosen);
    return chosen;
}

static Value insert_dynamic(Translator *t, Inst *inst) {
    Value result = copy_of_parts(t, value_of(t, operand(inst, 0)));
    Register part = scalar_of(t, operand(inst, 1)), index = scalar_of(t, operand(inst, 2));
    for (uint32_t i = 0; i < result.count; i++)
        result.parts[i] = choose(t, compute_with(t, OP_EQUAL, index, i), part, result.parts[i]);
    return result;
}

bool translate_composite(Translator *t, Inst *inst, Value *result) {
    switch (inst->op) {
    case SpvOpCompositeExtract:
        *result = extract(t, inst);
        return true;
    case SpvOpCompositeInsert:
        *result = insert(t, inst);
        return true;
    case SpvOpCompositeConstruct:
        *result = construct(t, inst);
        return true;
    case SpvOpVectorShuffle:
        *result = shuffle(t, inst);
        return true;
    case SpvOpCopyObject:
        *result = value_of(t, operand(inst, 0));
        return true;
    case SpvOpVectorExtractDynamic:
        *result = single(t, pick(t, value_of(t, operand(inst, 0)), scalar_of(t, operand(inst, 1))));
        return true;
    case SpvOpVectorInsertDynamic:
        *result = insert_dynamic(t, inst);
        return true;
    default:
        return false;
    }
}
