// An array that an operation reads or writes: on the host, in a buffer, or in a sequence's pipe.
#pragma once

#include "core/kernel/bind.h"

struct Operation;

typedef struct ArrayRef {
    const char *name; // for messages
    shoal_type type;
    uint64_t count;
    bool written;
    bool counts; // it gets counts or indices, which are worked out in 32 bits
    // It is in a buffer, or else in a pipe, or else on the host.
    shoal_buffer *buffer;
    uint64_t offset;
    const char *pipe;
    HostArray host;
} ArrayRef;

// As the `count` of operand_output: however many elements the array has.
#define ANY_COUNT UINT64_MAX

// Gives the arguments that have no name, in order, and fails unless there are between `least` and
// `most`. `usage` lists them, for the message.
const shoal_arg *positional_args(struct Operation *op, size_t least, size_t most,
                                 const char *usage);
// These check an argument. An array of any shape and strides counts as its items in C order.
// `type` is for an array that has none of its own. An output must have exactly `count` elements.
ArrayRef operand_input(struct Operation *op, const shoal_arg *arg, const char *name,
                       shoal_type type);
ArrayRef operand_output(struct Operation *op, const shoal_arg *arg, const char *name,
                        shoal_type type, uint64_t count);
// Fails unless an output has that type.
void require_type(struct Operation *op, ArrayRef output, shoal_type type);
// Fails unless an output is of 32-bit or 64-bit integers, and they can count to `most`. It must be
// the last operand that was read.
void require_counter(struct Operation *op, ArrayRef output, uint64_t most);

ArrayRef operand_part(ArrayRef operand, uint64_t first, uint64_t count);
bool operands_overlap(ArrayRef a, ArrayRef b);
// As an argument of a launch that reads it, or writes it.
shoal_arg reading(ArrayRef operand);
shoal_arg writing(ArrayRef operand);

// The same; but an array with no elements stands for a binding that is not there.
static inline shoal_arg reading_if_any(ArrayRef operand) {
    return operand.count ? reading(operand) : SHOAL_SKIP;
}

static inline shoal_arg writing_if_any(ArrayRef operand) {
    return operand.count ? writing(operand) : SHOAL_SKIP;
}

static inline bool is_on_host(ArrayRef operand) {
    return !operand.buffer && !operand.pipe;
}

static inline uint64_t operand_size(ArrayRef operand) {
    return operand.count * shoal_type_size(operand.type);
}

// Kernels see bools, bytes and 16-bit numbers packed in words, so that no device needs more.
static inline bool is_narrow(shoal_type type) {
    return shoal_type_size(type) < 4;
}

// The type that kernels compute in.
shoal_type wide_type(shoal_type type);
// The unsigned integer of the same size as that.
shoal_type bits_type(shoal_type type);
// What a device needs in order to compute in it.
uint64_t type_features(shoal_type type);
