// One call of a built-in operation: its device, its scratch memory and its launches.
//
// An operation reads its arguments as operands, chooses a device, and launches built-in kernels.
// The same code serves a sequence, where each launch becomes a pass. All here runs inside
// operation_run, and fails by unwinding.
#pragma once

#include "core/operations/built_in.h"
#include "core/operations/kept.h"
#include "core/operations/operand.h"

// A result that a kernel leaves in scratch memory, and where it belongs.
typedef struct Delivery {
    ArrayRef from, to;
} Delivery;

typedef struct Operation {
    const char *name; // "reduce" and so on
    shoal_operation_options options;
    ArgList args;
    const void *request; // what else the public call was given
    size_t request_size; // if its bytes say all of that; else 0

    Arena *arena;
    shoal_device *device;    // set by operation_choose_device
    LIST(ArrayRef) operands; // the user's own
    LIST(shoal_buffer *) scratch;
    LIST(Delivery) deliveries;
    uint32_t launches;
    bool has_kept;           // it has claimed the buffers that its device keeps
    LaunchKey *first_launch; // if not NULL, it takes that launch's key
} Operation;

typedef void (*OperationWork)(Operation *op);

// `op` has its first five fields set, and its options name a context.
shoal_status operation_run(Operation *op, OperationWork work);

// Once the operands have been read. `features` is what it needs beyond their types.
void operation_choose_device(Operation *op, uint64_t features);

static inline const shoal_device_info *operation_device(const Operation *op) {
    return &op->device->adapter.info;
}

static inline uint32_t operation_workgroup_memory(const Operation *op) {
    return ample_workgroup_memory(&op->device->target);
}

// A CPU has few threads, and they are quickest when each goes through a long stretch of an array by
// itself. Mesa's CPU drivers imitate a GPU, and run such a thread in one lane of a vector.
static inline bool has_few_threads(const Operation *op) {
    const shoal_device_info *info = operation_device(op);
    return info->backend == SHOAL_BACKEND_HOST ||
           (info->backend == SHOAL_BACKEND_OPENCL && info->type == SHOAL_DEVICE_CPU &&
            !op->device->adapter.cuts_loops);
}

// The largest workgroup that the device allows, up to `wanted`, which is a power of two.
uint32_t operation_threads(const Operation *op, uint32_t wanted);

// Memory from the device's pool, whose content is undefined.
ArrayRef operation_scratch(Operation *op, shoal_type type, uint64_t count);
// Words for the one kind of kernel that has that role. They start as zeros, or else as that kernel
// left them. There may be more than `count`.
ArrayRef operation_state(Operation *op, KeptRole role, uint64_t count);
// What a kernel can read in place of an input. A host array is uploaded here if several launches
// will read it, and otherwise left to the launch.
typedef enum Reads { READ_ONCE, READ_OFTEN } Reads;
ArrayRef operation_input(Operation *op, ArrayRef input, Reads reads);
// The type that kernels write for an output: its wide type, but u32 for 64-bit counts on a device
// that has no such integers.
shoal_type operation_output_type(const Operation *op, shoal_type type);
// What one launch can write in place of an output, with that type.
ArrayRef operation_output(Operation *op, ArrayRef output);
// Has `from`, which is scratch memory, copied or converted to `to` when the step ends.
void operation_deliver(Operation *op, ArrayRef from, ArrayRef to);

// When a step ends, the results of its launches are delivered and its scratch memory is freed.
// A loop over the pieces of a large array makes each a step, and so holds only one at a time.
typedef struct StepMark {
    uint32_t scratch, deliveries;
} StepMark;
StepMark operation_begin_step(const Operation *op);
void operation_end_step(Operation *op, StepMark mark);
// The most elements, of `size` bytes each, that one launch should take.
uint64_t operation_piece(const Operation *op, size_t size);

// The arguments follow the order of the bindings in the kernel's group 1. One of no kind stands
// for a binding that `@if` has removed.
void operation_launch(Operation *op, const BuiltIn *built_in, uint64_t groups, SHOAL_ARG_LIST);

// convert.c
// Copies `from` to `to`, in the type of `to`. Both can be given to a launch, and have one length.
void operation_convert(Operation *op, ArrayRef from, ArrayRef to);
// Zeroes an array of 32-bit or 64-bit numbers that can be given to a launch.
void operation_clear(Operation *op, ArrayRef array);
// The input itself; or a copy of it, if writing the output would change it.
ArrayRef operation_apart(Operation *op, ArrayRef input, ArrayRef output);
