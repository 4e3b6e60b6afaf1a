// Variables, and the loads, stores and atomic operations on them.
#include "backend/host/interpreter/translate/translator.h"

#include "spirv/analysis/values.h"

#include <string.h>

// Of each thread. A batch has at least 64 of them, and each processor runs a batch.
#define MAX_PRIVATE_MEMORY MIB(16)

static Place reserve(Translator *t, Inst *type, uint16_t base, uint64_t *used) {
    Place place = {layout_of(&t->tight, type), type, base, .offset = round_up(*used, 8)};
    *used = place.offset + place.layout->size;
    return place;
}

Place new_private(Translator *t, Inst *type) {
    Place place = reserve(t, type, BASE_PRIVATE, &t->private_size);
    if (t->private_size > MAX_PRIVATE_MEMORY)
        arena_fail(
            t->arena, SHOAL_ERROR_LIMIT,
            "each thread of the kernel needs more than %d MiB of memory of its own; keep its "
            "large arrays in a buffer",
            (int)(MAX_PRIVATE_MEMORY / MIB(1)));
    return place;
}

Place child_place(Place place, uint32_t index) {
    const shoal_layout *layout = place.layout;
    bool is_struct = layout->kind == SHOAL_LAYOUT_STRUCT;
    place.offset += is_struct ? layout->members[index].offset : index * layout->stride;
    place.layout = is_struct ? layout->members[index].layout : layout->element;
    place.type = type_child(place.type, is_struct ? index : 0);
    return place;
}

static void write_table(Translator *t, Place place, const Inst *constant) {
    uint64_t bits;
    if (constant_value(constant, &bits))
        memcpy(t->tables.items + place.offset, &bits, place.layout->size);
    for (uint32_t i = 0; constant->op == SpvOpConstantComposite && i < constant->count; i++)
        write_table(t, child_place(place, i), operand(constant, i));
}

Place constant_table(Translator *t, Inst *constant) {
    if (constant->op == SpvOpConstantNull)
        return (Place){layout_of(&t->tight, constant->type), constant->type, .zeros = true};
    uint64_t end = t->tables.count;
    Place place = reserve(t, constant->type, BASE_TABLES, &end);
    if (end > INT32_MAX)
        arena_fail(t->arena, SHOAL_ERROR_LIMIT,
                   "the kernel has over 2 GiB of constants; pass them in a buffer");
    while (t->tables.count < end)
        PUSH(t->arena, t->tables, 0);
    write_table(t, place, constant);
    return place;
}

Value value_at(Translator *t, Place place) {
    return (Value){.place = arena_copy(t->arena, &place, sizeof place)};
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

// Several indices become one, in units that suit them all. Only a buffer can be so large that this
// takes 64 bits.
static Place element_place(Translator *t, Place place, Register index) {
    if (info_of(t, index)->constant)
        return child_place(place, (uint32_t)info_of(t, index)->bits);
    uint64_t stride = place.layout->stride, scale = common_divisor(stride, place.scale);
    if (place.index) {
        bool wide = place.base >= BASE_SLOTS;
        Register inner = compute_with(t, OP_MULTIPLY, resize(t, index, wide), stride / scale);
        index = compute_3(t, OP_MULTIPLY_ADD, resize(t, place.index, wide),
                          constant(t, wide, place.scale / scale), inner);
    }
    place.index = index;
    place.scale = scale;
    return child_place(place, 0);
}

static Place place_of(Translator *t, Inst *pointer) {
    if (!is_access_chain(pointer))
        return *value_of(t, pointer).place;
    Place place = place_of(t, operand(pointer, 0));
    for (uint32_t i = 1; i < pointer->count; i++)
        place = element_place(t, place, scalar_of(t, operand(pointer, i)));
    return place;
}

static Op *add_access(Translator *t, Opcode code, Place place, Register result, Register value,
                      Register expected) {
    Register index = place.index ? place.index : constant(t, false, 0);
    uint8_t size = (uint8_t)place.layout->size;
    Op *op = add_op(t, code, result, index, value, expected);
    op->access = (Access){place.offset, place.scale, place.base, size,
                          place.base == BASE_PRIVATE ? size : 0};
    return op;
}

// Shows the race detector an access that is about to be made.
static void show_access(Translator *t, Opcode code, Place place, Register value) {
    if (t->watching && t->watching->site &&
        (place.base == BASE_WORKGROUP || place.base >= BASE_SLOTS))
        add_access(t, code, place, 0, value, 0)->site = t->watching->site;
}

static void store_scalar(Translator *t, Place place, Register value) {
    Register bits = to_bits(t, place.type, value);
    if (place.type->op == SpvOpTypeFloat && place.base >= BASE_SLOTS)
        show_access(t, OP_WATCH_NANS, place, value);
    show_access(t, OP_WATCH_ACCESS, place, bits);
    add_access(t, OP_STORE, place, 0, bits, 0);
}

static Register load_scalar(Translator *t, Place place) {
    if (place.zeros)
        return constant(t, is_wide(place.type), 0);
    show_access(t, OP_WATCH_ACCESS, place, 0);
    bool varying = place.base == BASE_PRIVATE || info_of(t, place.index)->varying;
    Register bits = new_register(t, is_wide(place.type), varying);
    add_access(t, info_of(t, bits)->varying ? OP_LOAD : OP_LOAD_UNIFORM, place, bits, 0, 0);
    return place.type->op == SpvOpTypeBool ? compute_with(t, OP_NOT_EQUAL, bits, 0)
                                           : from_bits(t, place.type, bits);
}

// These two go through the scalars of a small value, and give the next of its parts.
static Register *load_parts(Translator *t, Place place, Register *parts) {
    if (op_has(place.type->op, TRAIT_SCALAR_TYPE))
        *parts++ = load_scalar(t, place);
    for (uint32_t i = 0; i < type_child_count(place.type); i++)
        parts = load_parts(t, child_place(place, i), parts);
    return parts;
}

static const Register *store_parts(Translator *t, Place place, const Register *parts) {
    if (op_has(place.type->op, TRAIT_SCALAR_TYPE))
        store_scalar(t, place, *parts++);
    for (uint32_t i = 0; i < type_child_count(place.type); i++)
        parts = store_parts(t, child_place(place, i), parts);
    return parts;
}

static void copy(Translator *t, Place to, Place from);

static void copy_elements(Translator *t, Place to, Place from) {
    Register counter = new_register(t, false, t->runs_ahead);
    Label body = new_label(t), again = new_label(t), done = new_label(t);
    move_to_phi(t, counter, constant(t, false, 0));
    add_jump(t, OP_JUMP, body);
    place_label(t, body);
    Place element = element_place(t, to, counter);
    copy(t, element, element_place(t, from, counter));
    move_to_phi(t, counter, compute_with(t, OP_ADD, counter, 1));
    add_branch(t, compute_with(t, OP_UNSIGNED_LESS, counter, to.layout->count), again, done);
    place_label(t, again);
    PUSH(t->arena, t->loops, (LoopSpan){t->labels.items[body], t->ops.count});
    add_jump(t, OP_REPEAT, body);
    t->code->interpreted.has_loops = true;
    place_label(t, done);
}

static void copy(Translator *t, Place to, Place from) {
    if (!is_large(t, to.type)) {
        Register parts[MAX_VALUE_SCALARS] = {0};
        load_parts(t, from, parts);
        store_parts(t, to, parts);
    } else if (to.type->op == SpvOpTypeArray) {
        copy_elements(t, to, from);
    } else {
        for (uint32_t i = 0; i < type_child_count(to.type); i++)
            copy(t, child_place(to, i), child_place(from, i));
    }
}

Value load_value(Translator *t, Place place) {
    if (is_large(t, place.type)) {
        if (place.zeros || (place.base == BASE_TABLES && !place.index))
            return value_at(t, place);
        Place own = new_private(t, place.type);
        copy(t, own, place);
        return value_at(t, own);
    }
    Value value = new_value(t, scalar_count(t, place.type));
    load_parts(t, place, value.parts);
    return value;
}

void store_value(Translator *t, Place place, Value value) {
    if (value.place)
        copy(t, place, *value.place);
    else
        store_parts(t, place, value.parts);
}

void translate_variable(Translator *t, Inst *variable) {
    Inst *type = type_child(variable->type, 0);
    Inst *initial = variable->count > 1 ? operand(variable, 1) : NULL;
    Place place;
    switch (pointer_storage(variable)) {
    case SpvStorageClassFunction:
        place = new_private(t, type);
        if (initial)
            store_value(t, place, value_of(t, initial));
        break;
    case SpvStorageClassPrivate:
        place = initial ? constant_table(t, initial)
                        : (Place){layout_of(&t->tight, type), type, .zeros = true};
        break;
    case SpvStorageClassWorkgroup:
        place = reserve(t, type, BASE_WORKGROUP, &t->workgroup_size);
        break;
    case SpvStorageClassPushConstant:
        place = (Place){layout_of(&t->decorated, type), type, BASE_BLOCK};
        break;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        place = (Place){layout_of(&t->decorated, type), type,
                        BASE_SLOTS + decorated_value(variable, NO_MEMBER, SpvDecorationBinding)};
        break;
    default:
        fail_unsupported(t, "storage class", pointer_storage(variable));
    }
    t->values[variable->id] = value_at(t, place);
}

static Value translate_atomic(Translator *t, Inst *inst, Place place) {
    if (place.layout->size < 4)
        fail_unsupported(t, "atomic operations on numbers of bit width", type_bits(place.type));
    bool wide = is_wide(place.type), compares = inst->count == 6;
    SpvOp op = compares ? SpvOpAtomicCompareExchange : inst->op;
    Register value =
        inst->count > 3 ? scalar_of(t, operand(inst, compares ? 4 : 3)) : constant(t, wide, 1);
    Register expected = compares ? scalar_of(t, operand(inst, 5)) : 0;
    if (op == SpvOpAtomicISub || op == SpvOpAtomicIDecrement)
        value = compute(t, OP_SUBTRACT, constant(t, wide, 0), value);
    if (op == SpvOpAtomicISub || op == SpvOpAtomicIDecrement || op == SpvOpAtomicIIncrement)
        op = SpvOpAtomicIAdd;
    show_access(t, OP_WATCH_ACCESS, place, 0);
    Register result = inst->uses ? new_register(t, wide, true) : 0;
    add_access(t, OP_ATOMIC, place, result, value, expected)->access.atomic = op;
    return single(t, result);
}

Value translate_access(Translator *t, Inst *inst) {
    if (is_access_to(inst, SpvStorageClassInput))
        return translate_builtin(t, operand(inst, 0));
    Place place = place_of(t, operand(inst, 0));
    if (t->watching)
        watch_access(t, inst);
    if (op_is_atomic(inst->op))
        return translate_atomic(t, inst, place);
    if (inst->op == SpvOpStore) {
        store_value(t, place, value_of(t, operand(inst, 1)));
        return (Value){0};
    }
    // A large value from memory that cannot change needs no copy.
    bool stays = is_large(t, inst->type) && is_stable_load(inst) && !place.index && !t->watching;
    return stays ? value_at(t, place) : load_value(t, place);
}
