// The instructions that work on whole chunks, and the table of them. A file for each instruction
// set includes this, with FUNCTIONS defined as the name of its table.
#pragma once

#include "backend/host/interpreter/vector_arithmetic.h"
#include "backend/host/interpreter/vector_memory.h"

// A bit for each active lane, of the 64 that start at `first`, where the operand is true.
INLINE uint64_t true_in_word(Machine *machine, const Op *op, size_t first) {
    const uint32_t *conditions = register_at(machine, op->operands[0]);
    uint64_t word = 0;
    for (size_t k = 0; k < 64; k += CHUNK)
        word |= (uint64_t)true_lanes(conditions + ((first + k) & op->operand_lanes[0])) << k;
    return word & machine->active.words[first / 64];
}

static TARGET const Op *branch(Machine *machine, const Op *op) {
    Mask taken = {0};
    uint64_t any_taken = 0, any_other = 0;
    for (size_t word = machine->begin / 64; word * 64 < machine->end; word++) {
        uint64_t lanes = taken.words[word] = true_in_word(machine, op, word * 64);
        any_taken |= lanes;
        any_other |= lanes ^ machine->active.words[word];
    }
    if (!any_other)
        return machine_jump(machine, op + op->targets[0]);
    if (!any_taken)
        return machine_jump(machine, op + op->targets[1]);
    return machine_diverge(machine, op, &taken);
}

static TARGET const Op *ballot_32(Machine *machine, const Op *op) {
    uint32_t *results = register_at(machine, op->result);
    for (size_t word = machine->begin / 64; word * 64 < machine->end; word++) {
        uint64_t votes = true_in_word(machine, op, word * 64);
        for (size_t k = 0; k < 64; k++)
            results[word * 64 + k] = (uint32_t)(k < HOST_SUBGROUP_SIZE ? votes : votes >> 32);
    }
    return op + 1;
}

// The result may share an operand's register, so each subgroup's values are read before any is
// written.
INLINE const Op *shuffle(Machine *machine, const Op *op, size_t size) {
    uint8_t *results = register_at(machine, op->result);
    const uint8_t *values = register_at(machine, op->operands[0]);
    const uint32_t *sources = register_at(machine, op->operands[1]);
    size_t source_lanes = op->operand_lanes[1], end = machine->end;
    for (size_t first = machine->begin; first < end; first += HOST_SUBGROUP_SIZE) {
        uint8_t old[HOST_SUBGROUP_SIZE * sizeof(uint64_t)];
        memcpy(old, values + first * size, HOST_SUBGROUP_SIZE * size);
        for (size_t lane = first; lane < first + HOST_SUBGROUP_SIZE; lane += CHUNK) {
            const uint32_t *chunk = sources + (lane & source_lanes);
#ifdef FOR_AVX512
            if (size == 4) {
                _mm512_storeu_si512(results + lane * size,
                                    _mm512_permutex2var_epi32(_mm512_loadu_si512(old),
                                                              _mm512_loadu_si512(chunk),
                                                              _mm512_loadu_si512(old + 64)));
                continue;
            }
#endif
            for (size_t k = 0; k < CHUNK; k++)
                memcpy(results + (lane + k) * size, old + chunk[k] % HOST_SUBGROUP_SIZE * size,
                       size);
        }
    }
    return op + 1;
}

static TARGET const Op *shuffle_32(Machine *machine, const Op *op) {
    return shuffle(machine, op, 4);
}

static TARGET const Op *shuffle_64(Machine *machine, const Op *op) {
    return shuffle(machine, op, 8);
}

VectorFunctions FUNCTIONS = {
    [OP_COPY] = {copy_32, copy_64},
    [OP_SELECT] = {select_32, select_64},
    [OP_ADD] = {add_32, add_64},
    [OP_SUBTRACT] = {subtract_32, subtract_64},
    [OP_MULTIPLY] = {multiply_32, multiply_64},
    [OP_MULTIPLY_ADD] = {multiply_add_32, multiply_add_64},
    [OP_UNSIGNED_HIGH_PRODUCT] = {unsigned_high_product_32, unsigned_high_product_64},
    [OP_SIGNED_HIGH_PRODUCT] = {signed_high_product_32, signed_high_product_64},
    [OP_UNSIGNED_DIVIDE] = {unsigned_divide_32, unsigned_divide_64},
    [OP_SIGNED_DIVIDE] = {signed_divide_32, signed_divide_64},
    [OP_UNSIGNED_REMAINDER] = {unsigned_remainder_32, unsigned_remainder_64},
    [OP_SIGNED_REMAINDER] = {signed_remainder_32, signed_remainder_64},
    [OP_AND] = {and_32, and_64},
    [OP_OR] = {or_32, or_64},
    [OP_XOR] = {xor_32, xor_64},
    [OP_SHIFT_LEFT] = {shift_left_32, shift_left_64},
    [OP_SHIFT_RIGHT] = {shift_right_32, shift_right_64},
    [OP_SHIFT_RIGHT_SIGNED] = {shift_right_signed_32, shift_right_signed_64},
    [OP_UNSIGNED_MIN] = {unsigned_min_32, unsigned_min_64},
    [OP_UNSIGNED_MAX] = {unsigned_max_32, unsigned_max_64},
    [OP_SIGNED_MIN] = {signed_min_32, signed_min_64},
    [OP_SIGNED_MAX] = {signed_max_32, signed_max_64},
    [OP_COUNT_BITS] = {count_bits_32, count_bits_64},
    [OP_HIGHEST_BIT] = {highest_bit_32, highest_bit_64},
    [OP_REVERSE_BITS] = {reverse_bits_32, reverse_bits_64},
    [OP_FLOAT_ADD] = {float_add_32, float_add_64},
    [OP_FLOAT_SUBTRACT] = {float_subtract_32, float_subtract_64},
    [OP_FLOAT_MULTIPLY] = {float_multiply_32, float_multiply_64},
    [OP_FLOAT_DIVIDE] = {float_divide_32, float_divide_64},
    [OP_FLOAT_MIN] = {float_min_32, float_min_64},
    [OP_FLOAT_MAX] = {float_max_32, float_max_64},
    [OP_FMA] = {fma_32, fma_64},
    [OP_SQRT] = {sqrt_32, sqrt_64},
    [OP_FLOOR] = {floor_32, floor_64},
    [OP_CEIL] = {ceil_32, ceil_64},
    [OP_TRUNC] = {trunc_32, trunc_64},
    [OP_ROUND_EVEN] = {round_even_32, round_even_64},
    [OP_EQUAL] = {equal_32, equal_64},
    [OP_NOT_EQUAL] = {not_equal_32, not_equal_64},
    [OP_UNSIGNED_LESS] = {unsigned_less_32, unsigned_less_64},
    [OP_UNSIGNED_AT_MOST] = {unsigned_at_most_32, unsigned_at_most_64},
    [OP_SIGNED_LESS] = {signed_less_32, signed_less_64},
    [OP_SIGNED_AT_MOST] = {signed_at_most_32, signed_at_most_64},
    [OP_FLOAT_EQUAL] = {float_equal_32, float_equal_64},
    [OP_FLOAT_NOT_EQUAL] = {float_not_equal_32, float_not_equal_64},
    [OP_FLOAT_LESS] = {float_less_32, float_less_64},
    [OP_FLOAT_AT_MOST] = {float_at_most_32, float_at_most_64},
    [OP_TRUNCATE] = {NULL, truncate_64},
    [OP_UNSIGNED_TO_F32] = {unsigned_to_f32_32, unsigned_to_f32_64},
    [OP_SIGNED_TO_F32] = {signed_to_f32_32, signed_to_f32_64},
    [OP_FLOAT_TO_U32] = {float_to_u32_32, float_to_u32_64},
    [OP_FLOAT_TO_I32] = {float_to_i32_32, float_to_i32_64},
    [OP_FLOAT_TO_F32] = {NULL, float_to_f32_64},
    [OP_ROUND_TO_HALF] = {round_to_half_32, round_to_half_64},
    [OP_HALF_BITS] = {half_bits_32},
    [OP_FROM_HALF_BITS] = {from_half_bits_32},
    [OP_EXTEND] = {extend_32},
    [OP_EXTEND_SIGNED] = {extend_signed_32},
    [OP_UNSIGNED_TO_F64] = {unsigned_to_f64_32, unsigned_to_f64_64},
    [OP_SIGNED_TO_F64] = {signed_to_f64_32, signed_to_f64_64},
    [OP_FLOAT_TO_U64] = {float_to_u64_32, float_to_u64_64},
    [OP_FLOAT_TO_I64] = {float_to_i64_32, float_to_i64_64},
    [OP_FLOAT_TO_F64] = {float_to_f64_32},
    [OP_SHUFFLE] = {shuffle_32, shuffle_64},
    [OP_BALLOT] = {ballot_32},
    [OP_MOVE] = {move_32, move_64},
    [OP_LOAD] = {load_32, transfer_64},
    [OP_LOAD_UNIFORM] = {load_uniform, load_uniform},
    [OP_STORE] = {store_32, transfer_64},
    [OP_BRANCH] = {branch},
};
