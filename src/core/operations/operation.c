#include "core/operations/operation.h"

#include "core/launch/launch.h"
#include "core/operations/elements.h"
#include "core/operations/passes.h"
#include "core/operations/repeat.h"

// Host arrays pass through the device in pieces of this size, which hide the wait between two.
#define HOST_PIECE MIB(256)
// Kernels count in 32 bits, and must be able to step past their last element.
#define LONGEST_PIECE ((uint64_t)1 << 31)
#define LARGEST_KEPT_SCRATCH MIB(1)

static void free_scratch(Operation *op, uint32_t keep) {
    while (op->scratch.count > keep)
        buffer_release(op->scratch.items[--op->scratch.count]);
}

static void give_ticket(Job *job, void *ticket) {
    job_settle(job, ticket);
}

typedef struct Running {
    Operation *op;
    OperationWork work;
} Running;

static void run_work(Arena *arena, void *state) {
    const Running *running = state;
    Operation *op = running->op;
    running->work(op);
    operation_end_step(op, (StepMark){0});
    if (op->options.ticket && op->device)
        arena_check(arena, job_run(op->device, give_ticket, op->options.ticket));
}

shoal_status operation_run(Operation *op, OperationWork work) {
    TRY(drivers_check_process());
    LaunchKey key, first_launch;
    shoal_status status;
    repeat_key(&key, op);
    if (repeat_run(&key, op->options.ticket, &status))
        return status;

    Arena arena = {0};
    op->arena = &arena;
    op->first_launch = key.device ? &first_launch : NULL;
    status = arena_try(&arena, run_work, &(Running){op, work});
    // Had it used any buffer that is not kept, giving that back would have emptied the cache.
    if (!status && op->first_launch && op->launches == 1)
        launch_cache_rename(&first_launch, &key);
    free_scratch(op, 0);
    if (op->has_kept)
        kept_unclaim(op->device);
    if (op->has_kept && status) // a launch may have been left half done
        kept_release(op->device);
    arena_free(&arena);
    op->arena = NULL;
    op->first_launch = NULL;
    return status;
}

// As for a launch, the buffer whose device matters most is one that is fixed, else the largest.
static const shoal_buffer *anchor_of(const Operation *op) {
    const shoal_buffer *anchor = NULL;
    for (uint32_t i = 0; i < op->operands.count; i++) {
        const shoal_buffer *buffer = op->operands.items[i].buffer;
        if (buffer &&
            (!anchor || (!anchor->fixed && (buffer->fixed || buffer->size > anchor->size))))
            anchor = buffer;
    }
    return anchor;
}

void operation_choose_device(Operation *op, uint64_t features) {
    shoal_context *context = op->options.context;
    Needs needs = {.query.features = SHOAL_FEATURE_COMPUTE | features};
    for (uint32_t i = 0; i < op->operands.count; i++)
        if (!op->operands.items[i].counts)
            needs.query.features |= type_features(op->operands.items[i].type);
    const shoal_buffer *anchor = anchor_of(op);
    shoal_device *device = op->options.device ? op->options.device : thread_device(context);
    if (!device && anchor && (anchor->fixed || device_meets(anchor->device, &needs, false)))
        device = anchor->device;
    if (!device)
        arena_check(op->arena, select_device(context, &needs, &device));
    if (!device_meets(device, &needs, true))
        arena_fail(op->arena,
                   device->queue.lost ? SHOAL_ERROR_DEVICE_LOST : SHOAL_ERROR_UNSUPPORTED,
                   "cannot run %s: %s; choose another device", op->name, shoal_error());
    op->device = device;
    // A sequence holds its buffers for good. On the CPU device, a kernel that is cancelled would
    // leave its state in disorder.
    op->has_kept = !op->options.sequence && !has_few_threads(op) && kept_claim(device);
}

uint32_t operation_threads(const Operation *op, uint32_t wanted) {
    const shoal_device_info *info = operation_device(op);
    while (wanted > MIN(info->max_workgroup_threads, info->max_workgroup_size[0]))
        wanted /= 2;
    return wanted;
}

// Makes room in the list first, so that a new buffer cannot be lost.
static shoal_buffer **new_scratch(Operation *op) {
    PUSH(op->arena, op->scratch, NULL);
    return &op->scratch.items[op->scratch.count - 1];
}

static shoal_buffer_options scratch_options(const Operation *op) {
    return (shoal_buffer_options){.context = op->options.context, .device = op->device};
}

ArrayRef operation_scratch(Operation *op, shoal_type type, uint64_t count) {
    ArrayRef scratch = {"scratch", type, count};
    uint64_t size = operand_size(scratch);
    uint32_t index = FIRST_KEPT_SCRATCH + op->scratch.count;
    // A range of narrow numbers must end with its buffer, or it would have to be copied.
    bool is_kept = op->has_kept && index < COUNT_OF(op->device->kept.buffers) &&
                   size <= LARGEST_KEPT_SCRATCH && !is_narrow(type);
    shoal_buffer **buffer = new_scratch(op);
    arena_check(op->arena, is_kept ? kept_obtain(op->device, index, size, buffer)
                                   : buffer_allocate(size, scratch_options(op), buffer));
    scratch.buffer = *buffer;
    return scratch;
}

ArrayRef operation_state(Operation *op, KeptRole role, uint64_t count) {
    uint64_t size = count * sizeof(uint32_t);
    shoal_buffer **buffer = new_scratch(op);
    arena_check(op->arena, op->has_kept ? kept_obtain(op->device, role, size, buffer)
                                        : buffer_create((HostArray){.size = size},
                                                        scratch_options(op), buffer));
    (*buffer)->untraced = true;
    return (ArrayRef){"state", SHOAL_TYPE_U32, (*buffer)->size / sizeof(uint32_t),
                      .buffer = *buffer};
}

ArrayRef operation_input(Operation *op, ArrayRef input, Reads reads) {
    bool costs_a_copy = !op->device->adapter.wraps_host || op->options.sequence;
    if (!is_on_host(input) || (!input.host.packing && (reads == READ_ONCE || !costs_a_copy)))
        return input;
    shoal_buffer **buffer = new_scratch(op);
    arena_check(op->arena, buffer_create(input.host, scratch_options(op), buffer));
    return (ArrayRef){input.name, input.type, input.count, .buffer = *buffer};
}

shoal_type operation_output_type(const Operation *op, shoal_type type) {
    return type_features(type) & ~operation_device(op)->features ? SHOAL_TYPE_U32 : wide_type(type);
}

ArrayRef operation_output(Operation *op, ArrayRef output) {
    shoal_type type = operation_output_type(op, output.type);
    if (type == output.type && !output.host.packing)
        return output;
    ArrayRef wide = operation_scratch(op, type, output.count);
    operation_deliver(op, wide, output);
    return wide;
}

void operation_deliver(Operation *op, ArrayRef from, ArrayRef to) {
    PUSH(op->arena, op->deliveries, (Delivery){from, to});
}

static void deliver(Operation *op, ArrayRef from, ArrayRef to) {
    if (!is_on_host(to)) {
        operation_convert(op, from, to);
        return;
    }
    if (from.type != to.type) {
        ArrayRef converted = operation_scratch(op, to.type, to.count);
        operation_convert(op, from, converted);
        from = converted;
    }
    arena_check(op->arena, buffer_read(from.buffer, from.offset, to.host, NULL));
}

StepMark operation_begin_step(const Operation *op) {
    return (StepMark){op->scratch.count, op->deliveries.count};
}

void operation_end_step(Operation *op, StepMark mark) {
    while (op->deliveries.count > mark.deliveries) {
        Delivery delivery = op->deliveries.items[--op->deliveries.count];
        if (delivery.to.count)
            deliver(op, delivery.from, delivery.to);
    }
    free_scratch(op, mark.scratch);
}

uint64_t operation_piece(const Operation *op, size_t size) {
    const Adapter *adapter = &op->device->adapter;
    // Half leaves room for a binding that has to start early in order to be aligned.
    uint64_t bytes = adapter->info.max_binding / 2;
    for (uint32_t i = 0; i < op->operands.count; i++) {
        if (op->operands.items[i].pipe)
            return UINT64_MAX; // a pipe cannot be given in parts
        if (is_on_host(op->operands.items[i]))
            bytes = MIN(bytes, MIN(HOST_PIECE, adapter->info.memory / 16));
    }
    uint64_t count = LONGEST_PIECE;
    while (count * MAX(size, 4) > bytes)
        count /= 2;
    return count;
}

void operation_launch(Operation *op, const BuiltIn *built_in, uint64_t groups, SHOAL_ARG_LIST) {
    if (!groups)
        return;
    const Elements *elements = built_in->elements;
    uint32_t count = elements ? elements->count_of_names : 0;
    shoal_arg *all = NEW_ARRAY(op->arena, shoal_arg, count + arg_count);
    for (uint32_t i = 0; i < count; i++)
        all[i] = element_arg(elements, i);
    for (size_t i = 0; i < arg_count; i++)
        if (args[i].kind)
            all[count++] = args[i];
    ArgList list = {all, count, arg_stride};
    shoal_launch_options options = {.groups = {groups}, .unoptimized = built_in->is_serial};
    shoal_kernel *kernel = built_in_kernel(op->arena, op->options.context, built_in);
    shoal_status status;
    if (op->options.sequence) {
        status = add_operation_pass(op, kernel, &options, list);
    } else {
        options.device = op->device;
        if (op->first_launch && !op->launches)
            launch_key(op->first_launch, kernel, &options, list);
        status = launch_run(kernel, &options, list);
    }
    kernel_release(kernel);
    arena_check(op->arena, status);
    op->launches++;
}
