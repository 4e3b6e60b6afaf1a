// Loads, stores and moves, which touch only the active lanes. vector.h includes this once for each
// instruction set.
//
// Whether a chunk's indices are neighbours, all equal or scattered is seen from the indices
// themselves. That costs a comparison, and finds more than an analysis of the kernel would.
#pragma once

#include "backend/host/interpreter/vector_support.h"

#include <string.h>

// The functions here are given the size of a scalar as a constant, and inlined for each.
INLINE size_t register_size(size_t size) {
    return size == 8 ? 8 : 4;
}

INLINE uint64_t read_scalar(const uint8_t *from, size_t size) {
    uint16_t half;
    uint32_t word;
    uint64_t whole;
    switch (size) {
    case 1:
        return *from;
    case 2:
        return memcpy(&half, from, sizeof half), half;
    case 4:
        return memcpy(&word, from, sizeof word), word;
    default:
        return memcpy(&whole, from, sizeof whole), whole;
    }
}

INLINE void write_scalar(uint8_t *to, size_t size, uint64_t value) {
    if (size == 1)
        *to = (uint8_t)value;
    else if (size == 2)
        memcpy(to, &(uint16_t){(uint16_t)value}, size);
    else if (size == 4)
        memcpy(to, &(uint32_t){(uint32_t)value}, size);
    else
        memcpy(to, &value, size);
}

INLINE void fill_chunk(uint8_t *to, size_t size, uint64_t value) {
    EACH_IN_CHUNK (k)
        write_scalar(to + k * size, size, value);
}

// Copies the lanes of a chunk that have a bit set, between scalars that lie side by side. The other
// lanes' addresses may be outside any array.
INLINE void copy_lanes(uint8_t *to, size_t to_size, const uint8_t *from, size_t from_size,
                       uint32_t lanes) {
    if (lanes == WHOLE_CHUNK) {
        EACH_IN_CHUNK (k)
            write_scalar(to + k * to_size, to_size, read_scalar(from + k * from_size, from_size));
        return;
    }
#ifdef FOR_AVX512
    if (to_size == 4 && from_size == 4) {
        _mm512_mask_storeu_epi32(to, lanes, _mm512_maskz_loadu_epi32(lanes, from));
        return;
    }
#endif
    for (; lanes; lanes &= lanes - 1) {
        size_t k = __builtin_ctz(lanes);
        write_scalar(to + k * to_size, to_size, read_scalar(from + k * from_size, from_size));
    }
}

// Likewise between registers, all of whose lanes can be read and written.
INLINE void blend_lanes(uint8_t *to, const uint8_t *from, size_t size, uint32_t lanes) {
#ifdef FOR_AVX512
    for (size_t at = 0; at < CHUNK * size; at += 64, lanes >>= 8) {
        __m512i old = _mm512_loadu_si512(to + at), new = _mm512_loadu_si512(from + at);
        _mm512_storeu_si512(to + at, size == 4 ? _mm512_mask_mov_epi32(old, lanes, new)
                                               : _mm512_mask_mov_epi64(old, (uint8_t)lanes, new));
    }
#else
    EACH_IN_CHUNK (k) {
        uint64_t old = read_scalar(to + k * size, size), new = read_scalar(from + k * size, size);
        write_scalar(to + k * size, size, lanes & lane_bits[k] ? new : old);
    }
#endif
}

INLINE const Op *move(Machine *machine, const Op *op, size_t size) {
    uint8_t *results = register_at(machine, op->result);
    const uint8_t *values = register_at(machine, op->operands[0]);
    size_t value_lanes = op->operand_lanes[0], end = machine->end;
    if (machine->dense) {
        for (size_t lane = machine->begin; lane < end; lane += CHUNK)
            copy_lanes(results + lane * size, size, values + (lane & value_lanes) * size, size,
                       WHOLE_CHUNK);
        return op + 1;
    }
    for (size_t lane = machine->begin; lane < end; lane += CHUNK)
        blend_lanes(results + lane * size, values + (lane & value_lanes) * size, size,
                    active_in_chunk(machine, lane));
    return op + 1;
}

// Whether the active lanes of a chunk, of which `first` is one, access scalars that lie side by
// side.
INLINE bool is_contiguous(const Access *access, const uint32_t *indices, uint32_t lanes,
                          uint32_t first, size_t size) {
    uint32_t index = indices[first];
    if (access->lane_step)
        return !(lanes & ~lanes_in_series(indices, index, 0));
    return access->scale == size && index < UINT32_MAX - CHUNK &&
           !(lanes & ~lanes_in_series(indices, index - first, 1));
}

INLINE void transfer_scalar(uint8_t *address, uint8_t *value, size_t size, bool stores) {
    if (stores)
        write_scalar(address, size, read_scalar(value, register_size(size)));
    else
        write_scalar(value, register_size(size), read_scalar(address, size));
}

// One chunk of a load or store. `memory` is the address for its first lane with an index of 0.
INLINE void transfer_chunk(const Access *access, uint8_t *memory, const uint32_t *indices,
                           uint8_t *values, uint32_t lanes, size_t size, bool stores) {
    size_t held = register_size(size);
    uint32_t first = __builtin_ctz(lanes);
    uint8_t *address = memory + indices[first] * access->scale + first * access->lane_step;
    if (is_contiguous(access, indices, lanes, first, size)) {
        if (stores)
            copy_lanes(address - first * size, size, values, held, lanes);
        else
            copy_lanes(values, held, address - first * size, size, lanes);
    } else if (lanes != WHOLE_CHUNK) {
        for (; lanes; lanes &= lanes - 1) {
            size_t k = __builtin_ctz(lanes);
            transfer_scalar(memory + indices[k] * access->scale + k * access->lane_step,
                            values + k * held, size, stores);
        }
    } else if (access->lane_step) {
        for (size_t k = 0; k < CHUNK; k++)
            transfer_scalar(memory + indices[k] * access->scale + k * size, values + k * held, size,
                            stores);
    } else if (!stores && lanes_in_series(indices, indices[0], 0) == WHOLE_CHUNK) {
        fill_chunk(values, held, read_scalar(address, size));
    } else {
        for (size_t k = 0; k < CHUNK; k++)
            transfer_scalar(memory + indices[k] * access->scale, values + k * held, size, stores);
    }
}

INLINE void transfer(Machine *machine, const Op *op, size_t size, bool stores) {
    const Access access = op->access;
    uint8_t *memory = machine->bases[access.base] + access.offset;
    const uint32_t *indices = register_at(machine, op->operands[0]);
    uint8_t *values = register_at(machine, stores ? op->operands[1] : op->result);
    size_t index_lanes = op->operand_lanes[0], end = machine->end;
    size_t value_lanes = stores ? op->operand_lanes[1] : op->result_lanes;
    for (size_t lane = machine->begin; lane < end; lane += CHUNK) {
        uint32_t lanes = active_in_chunk(machine, lane);
        if (lanes)
            transfer_chunk(
                &access, memory + lane * access.lane_step, indices + (lane & index_lanes),
                values + (lane & value_lanes) * register_size(size), lanes, size, stores);
    }
}

// The usual case has a loop of its own, which is simple enough to keep all that it needs in
// registers.
INLINE bool is_whole_chunks_of_words(const Machine *machine, const Op *op) {
    return machine->dense && op->access.size == 4 && !op->access.lane_step && op->operand_lanes[0];
}

INLINE const Op *transfer_words(Machine *machine, const Op *op, bool stores) {
    const Access access = {.scale = op->access.scale};
    uint8_t *memory = machine->bases[op->access.base] + op->access.offset;
    const uint32_t *indices = register_at(machine, op->operands[0]);
    uint8_t *values = register_at(machine, stores ? op->operands[1] : op->result);
    size_t value_lanes = stores ? op->operand_lanes[1] : SIZE_MAX, end = machine->end;
    for (size_t lane = machine->begin; lane < end; lane += CHUNK)
        transfer_chunk(&access, memory, indices + lane, values + (lane & value_lanes) * 4,
                       WHOLE_CHUNK, 4, stores);
    return op + 1;
}

static TARGET __attribute__((noinline)) const Op *transfer_any(Machine *machine, const Op *op) {
    bool stores = op->code == OP_STORE;
    if (op->access.size == 4 && stores)
        transfer(machine, op, 4, true);
    else if (op->access.size == 4)
        transfer(machine, op, 4, false);
    else if (op->access.size == 8)
        transfer(machine, op, 8, stores);
    else if (op->access.size == 2)
        transfer(machine, op, 2, stores);
    else
        transfer(machine, op, 1, stores);
    return op + 1;
}

static TARGET const Op *move_32(Machine *machine, const Op *op) {
    return move(machine, op, 4);
}

static TARGET const Op *move_64(Machine *machine, const Op *op) {
    return move(machine, op, 8);
}

static TARGET const Op *load_32(Machine *machine, const Op *op) {
    return is_whole_chunks_of_words(machine, op) ? transfer_words(machine, op, false)
                                                 : transfer_any(machine, op);
}

static TARGET const Op *store_32(Machine *machine, const Op *op) {
    return is_whole_chunks_of_words(machine, op) ? transfer_words(machine, op, true)
                                                 : transfer_any(machine, op);
}

// An index has 64 bits where it adds up several, within an array that may pass 4 GiB.
static TARGET const Op *transfer_64(Machine *machine, const Op *op) {
    bool stores = op->code == OP_STORE;
    uint8_t *values = register_at(machine, stores ? op->operands[1] : op->result);
    size_t value_lanes = stores ? op->operand_lanes[1] : op->result_lanes, size = op->access.size;
    EACH_ACTIVE_LANE (lane, machine)
        transfer_scalar(address_in_lane(machine, op, lane),
                        values + (lane & value_lanes) * register_size(size), size, stores);
    return op + 1;
}

static TARGET const Op *load_uniform(Machine *machine, const Op *op) {
    uint64_t value = read_scalar(address_in_lane(machine, op, 0), op->access.size);
    uint8_t *results = register_at(machine, op->result);
    if (op->access.size == 8)
        fill_chunk(results, 8, value);
    else
        fill_chunk(results, 4, value);
    return op + 1;
}
