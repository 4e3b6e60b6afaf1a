// Makes one access of four neighbouring ones, on a GPU. Its compiler would not, since it cannot
// tell that a buffer is aligned or that the indices do not wrap.
//
//   i = x & ~3;  a[i], a[i + 1], a[i + 2], a[i + 3]    =>    *(f32x4 *)&a[i]
#include "emit/emitter.h"

#include "spirv/analysis/neighbours.h"
#include "spirv/opcodes.h"

enum { WIDEST_ACCESS = 16 }; // bytes

// Finds the array that its last index picks from. Returns the size of an element if those are
// aligned scalars with no gaps, and otherwise 0.
static uint32_t find_array(Emitter *out, const Inst *access, MemoryPlace *array) {
    *array = c_place(out, access_variable(access));
    for (uint32_t i = 0; i + 1 < access_depth(access); i++)
        *array = c_element(out, *array, c_scalar(out, access_index(access, i)));
    MemoryPlace second = c_child(out, *array, 1);
    uint32_t size = (uint32_t)(second.offset - array->offset);
    bool suits = op_has(second.type->op, TRAIT_SCALAR_TYPE) && second.type->op != SpvOpTypeBool &&
                 type_bits(second.type) == 8 * size && !second.is_volatile &&
                 c_is_aligned(array, MIN(WIDE_ELEMENTS * size, WIDEST_ACCESS));
    return suits ? size : 0;
}

bool c_access_widely(Emitter *out, Inst *access) {
    if (out->values[access->id].parts)
        return true;
    Neighbours neighbours;
    MemoryPlace array;
    if (out->options->cpu_lanes || c_is_host(out) || !out->options->optimize ||
        !find_neighbours(access, &neighbours))
        return false;
    uint32_t size = find_array(out, access, &array);
    if (!size)
        return false;
    Scalar *start = c_scalar(out, neighbours.first.base);
    if (neighbours.first.constant)
        start = APPLY(out->code, KIND_U32, "$0 + $1", start,
                      code_constant(out->code, KIND_U32, neighbours.first.constant));
    MemoryPlace place = c_element(out, array, start), leaves[WIDE_ELEMENTS];
    Value value = c_value_new(out, WIDE_ELEMENTS);
    for (uint32_t i = 0; i < WIDE_ELEMENTS; i++) {
        leaves[i] = place;
        leaves[i].offset += (uint64_t)i * size;
        if (access->op == SpvOpStore)
            value.parts[i] = c_scalar(out, operand(neighbours.accesses[i], 1));
        out->values[neighbours.accesses[i]->id] = (Value){value.parts + i, access->op == SpvOpLoad};
    }
    uint32_t width = MIN(WIDE_ELEMENTS, WIDEST_ACCESS / size);
    for (uint32_t i = 0; i < WIDE_ELEMENTS; i += width)
        if (access->op == SpvOpStore)
            c_store_vector(out, leaves + i, width, value.parts + i);
        else
            c_load_vector(out, leaves + i, width, value.parts + i);
    return true;
}
