// Makes one access of four neighbouring ones, on a GPU. Its compiler would not, since it cannot
// tell that a buffer is aligned or that the indices do not wrap.
//
//   i = x & ~3;  a[i], a[i + 1], a[i + 2], a[i + 3]    =>    *(f32x4 *)&a[i]
#include "emit/emitter.h"

#include "spirv/analysis/neighbours.h"
#include "spirv/opcodes.h"

enum { ALIGNMENT = WIDE_ELEMENTS * sizeof(uint32_t) };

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

bool c_access_widely(Emitter *out, Inst *access) {
    if (out->values[access->id].parts)
        return true;
    Neighbours neighbours;
    MemoryPlace array;
    if (out->options->cpu_lanes || c_is_host(out) || !out->options->optimize ||
        !find_neighbours(access, &neighbours) || !find_array(out, access, &array))
        return false;
    Scalar *start = c_scalar(out, neighbours.first.base);
    if (neighbours.first.constant)
        start = APPLY(out->code, KIND_U32, "$0 + $1", start,
                      code_constant(out->code, KIND_U32, neighbours.first.constant));
    MemoryPlace place = c_element(out, array, start), leaves[WIDE_ELEMENTS];
    Value value = c_value_new(out, WIDE_ELEMENTS);
    for (uint32_t i = 0; i < WIDE_ELEMENTS; i++) {
        leaves[i] = place;
        leaves[i].offset += i * sizeof(uint32_t);
        if (access->op == SpvOpStore)
            value.parts[i] = c_scalar(out, operand(neighbours.accesses[i], 1));
        out->values[neighbours.accesses[i]->id] = (Value){value.parts + i, access->op == SpvOpLoad};
    }
    if (access->op == SpvOpStore)
        c_store_vector(out, leaves, WIDE_ELEMENTS, value.parts);
    else
        c_load_vector(out, leaves, WIDE_ELEMENTS, value.parts);
    return true;
}
