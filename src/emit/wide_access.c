// Makes one access of four neighbouring ones, on a GPU. Its compiler would not, since it cannot
// tell that a buffer is aligned or that the indices do not wrap.
//
//   i = x & ~3;  a[i], a[i + 1], a[i + 2], a[i + 3]    =>    *(f32x4 *)&a[i]
#include "emit/emitter.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

enum { WIDTH = 4, ALIGNMENT = 16, MAX_LOOK_AHEAD = 64 };

static bool is_multiple_of_width(const Inst *value) {
    uint64_t constant = 0;
    if (value->count != 2 || !operand(value, 1) || !constant_value(operand(value, 1), &constant))
        return false;
    if (value->op == SpvOpShiftLeftLogical)
        return constant >= 2 && constant < 32;
    return (value->op == SpvOpBitwiseAnd || value->op == SpvOpIMul) && constant % WIDTH == 0;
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

static bool is_written_out(const Emitter *out, const Inst *inst) {
    return out->values[inst->id].parts || inst_effect(inst) == EFFECT_CONSTANT;
}

// Finds the accesses to the four elements from `first`, of those that can be made here and now.
static bool find_parts(const Emitter *out, const Inst *access, uint32_t first,
                       const Inst *parts[WIDTH]) {
    uint32_t found = 0, looked = 0;
    bool stores = access->op == SpvOpStore;
    for (const Inst *inst = access; inst && found < WIDTH && looked < MAX_LOOK_AHEAD;
         inst = inst->next, looked++) {
        if (!are_alike(access, inst)) {
            if (inst_effect(inst) >= (stores ? EFFECT_PINNED : EFFECT_WRITES))
                return false;
            continue;
        }
        uint32_t part = (uint32_t)last_index(inst).constant - first;
        if (part >= WIDTH || parts[part])
            continue;
        if (stores && !is_written_out(out, operand(inst, 1)))
            return false;
        parts[part] = inst;
        found++;
    }
    return found == WIDTH;
}

// The array that its last index picks from, if that holds aligned 32-bit scalars with no gaps.
static bool find_array(Emitter *out, const Inst *access, MemoryPlace *array) {
    *array = c_place(out, access_variable(access));
    for (uint32_t i = 0; i + 1 < access_depth(access); i++)
        *array = c_element(out, *array, c_scalar(out, access_index(access, i)));
    MemoryPlace second = c_child(out, *array, 1);
    return op_has(second.type->op, TRAIT_SCALAR_TYPE) && type_bits(second.type) == 32 &&
           second.offset == array->offset + sizeof(uint32_t) && !second.is_volatile &&
           c_is_aligned(array, ALIGNMENT);
}

bool c_access_widely(Emitter *out, const Inst *access) {
    if (out->values[access->id].parts)
        return true;
    if (out->options->cpu_lanes || c_is_host(out) || !out->options->optimize ||
        !access_depth(access))
        return false;
    Offset index = last_index(access);
    uint32_t first = (uint32_t)index.constant / WIDTH * WIDTH;
    const Inst *parts[WIDTH] = {0};
    MemoryPlace array;
    if (!is_multiple_of_width(index.base) || !find_parts(out, access, first, parts) ||
        !find_array(out, access, &array))
        return false;
    Scalar *start = c_scalar(out, index.base);
    if (first)
        start =
            APPLY(out->code, KIND_U32, "$0 + $1", start, code_constant(out->code, KIND_U32, first));
    MemoryPlace place = c_element(out, array, start), leaves[WIDTH];
    Value value = c_value_new(out, WIDTH);
    for (uint32_t i = 0; i < WIDTH; i++) {
        leaves[i] = place;
        leaves[i].offset += i * sizeof(uint32_t);
        if (access->op == SpvOpStore)
            value.parts[i] = c_scalar(out, operand(parts[i], 1));
        out->values[parts[i]->id] = (Value){value.parts + i, access->op == SpvOpLoad};
    }
    if (access->op == SpvOpStore)
        c_store_vector(out, leaves, WIDTH, value.parts);
    else
        c_load_vector(out, leaves, WIDTH, value.parts);
    return true;
}
