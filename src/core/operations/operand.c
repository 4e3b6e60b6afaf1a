#include "core/kernel/plan_packing.h"
#include "core/operations/operation.h"
#include "core/operations/passes.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <string.h>

shoal_type wide_type(shoal_type type) {
    if (!is_narrow(type))
        return type;
    return scalar_is_real(type)     ? SHOAL_TYPE_F32
           : scalar_is_signed(type) ? SHOAL_TYPE_I32
                                    : SHOAL_TYPE_U32;
}

shoal_type bits_type(shoal_type type) {
    return shoal_type_size(type) == 8 ? SHOAL_TYPE_U64 : SHOAL_TYPE_U32;
}

uint64_t type_features(shoal_type type) {
    return (shoal_type_size(type) == 8 ? SHOAL_FEATURE_I64 : 0) |
           (type == SHOAL_TYPE_F64 ? SHOAL_FEATURE_F64 : 0);
}

const shoal_arg *positional_args(Operation *op, size_t least, size_t most, const char *usage) {
    shoal_arg *found = NEW_ARRAY(op->arena, shoal_arg, most);
    size_t count = 0;
    for (size_t i = 0; i < op->args.count; i++) {
        shoal_arg arg = arg_at(op->args, i);
        if (!arg.name && count < most)
            found[count] = arg;
        count += !arg.name;
    }
    if (count < least || count > most)
        arena_fail(op->arena, SHOAL_ERROR_USAGE,
                   "%s takes %s as arguments with no name, and was given %zu", op->name, usage,
                   count);
    return found;
}

static ArrayView view_of_numbers(Arena *arena, const shoal_arg *arg, const void *data,
                                 ArrayRef *operand) {
    ArrayView view = view_of_array(arena, arg->value.array, data, operand->name);
    if (view_has_records(view) || view.item->flags & SHOAL_ARRAY_COMPLEX)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` holds records or complex numbers; give one field or part at a time",
                   operand->name);
    operand->type = view.item->type;
    return view;
}

// These three give the array's size in bytes.
static uint64_t read_host_operand(Arena *arena, const shoal_arg *arg, ArrayRef *operand) {
    if (arg->kind == (operand->written ? SHOAL_ARG_IN : SHOAL_ARG_OUT))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is %s", operand->name,
                   operand->written ? "written, so give it as an output"
                                    : "read, so give it as an input");
    if (is_described(arg)) {
        ArrayView view = view_of_numbers(arena, arg, arg->data, operand);
        if (operand->written && view_overlaps_itself(view, arg->data))
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "the items of `%s` overlap each other; give an array that holds each once",
                       operand->name);
        Planner planner = {arena, operand->name};
        plan_in_c_order(&planner, view);
        operand->host = plan_finish(&planner, view, arg->data, view.count * view.item_size);
        return operand->host.size;
    }
    uint64_t size = multiply_saturating(arg->count, arg->element_size);
    if (size > LARGEST_ARRAY || (size && !arg->data))
        arena_fail(arena, SHOAL_ERROR_USAGE, "the array for `%s` %s", operand->name,
                   arg->data ? "has a count or element size that cannot be right" : "is NULL");
    operand->host = (HostArray){(uint8_t *)arg->data, size};
    return size;
}

static uint64_t read_buffer_operand(Operation *op, const shoal_arg *arg, ArrayRef *operand) {
    shoal_buffer *buffer = operand->buffer = (shoal_buffer *)arg->data;
    bool is_range = arg->kind == SHOAL_ARG_RANGE;
    operand->offset = is_range ? arg->offset : 0;
    if (buffer_check_range(buffer, operand->offset, is_range ? arg->count : 0))
        arena_fail(op->arena, SHOAL_ERROR_USAGE, "`%s`: %s", operand->name, shoal_error());
    if (buffer->context != op->options.context)
        arena_fail(op->arena, SHOAL_ERROR_USAGE, "`%s` belongs to another context", operand->name);
    if (operand->written && buffer->constant)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is written, and its buffer is constant; create it without `constant`",
                   operand->name);
    uint64_t size = is_range ? arg->count : buffer->size;
    if (is_described(arg)) {
        // A buffer has no address on the host, and none is read.
        ArrayView view = view_of_numbers(op->arena, arg, arg, operand);
        if (!view_is_contiguous(view) || view.count * view.item_size != size ||
            view.item->flags & SHOAL_ARRAY_SWAPPED)
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "the description of `%s` must cover its buffer exactly, in C order and this "
                       "machine's byte order",
                       operand->name);
    }
    if (buffer->type && operand->type && buffer->type != operand->type)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT, "`%s` is a buffer of %s, not of %s",
                   operand->name, shoal_type_name(buffer->type), shoal_type_name(operand->type));
    operand->type = operand->type ? operand->type : buffer->type;
    return size;
}

static ArrayRef read_operand(Operation *op, const shoal_arg *arg, ArrayRef operand,
                             shoal_type fallback) {
    Arena *arena = op->arena;
    uint64_t size = 0;
    operand.type = arg->type;
    if (is_host_array(arg->kind))
        size = read_host_operand(arena, arg, &operand);
    else if (arg->kind == SHOAL_ARG_BUFFER || arg->kind == SHOAL_ARG_RANGE)
        size = read_buffer_operand(op, arg, &operand);
    else if (arg->kind == SHOAL_ARG_PIPE)
        return read_pipe_operand(op, arg, operand, fallback);
    else
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` takes an array or a buffer", operand.name);
    // C has no f16, so u16 data may stand for it.
    if (!operand.type || (operand.type == SHOAL_TYPE_U16 && fallback == SHOAL_TYPE_F16 &&
                          !is_described(arg) && !(arg->flags & SHOAL_ARG_EXACT_TYPE)))
        operand.type = fallback;
    if (!operand.type || operand.type > SHOAL_TYPE_F64)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "%s needs the type of `%s`; pass numbers or a buffer that was made with a type, "
                   "or set the option `type`",
                   op->name, operand.name);
    if (size % shoal_type_size(operand.type))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` has %" PRIu64 " bytes, which are not whole elements of %s", operand.name,
                   size, shoal_type_name(operand.type));
    operand.count = size / shoal_type_size(operand.type);
    return operand;
}

ArrayRef operand_input(Operation *op, const shoal_arg *arg, const char *name, shoal_type type) {
    ArrayRef input = read_operand(op, arg, (ArrayRef){name}, type);
    PUSH(op->arena, op->operands, input);
    return input;
}

ArrayRef operand_output(Operation *op, const shoal_arg *arg, const char *name, shoal_type type,
                        uint64_t count) {
    ArrayRef output =
        read_operand(op, arg, (ArrayRef){name, .count = count, .written = true}, type);
    if (op->options.sequence && is_on_host(output))
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is a host output; in a sequence give it a pipe or a buffer", name);
    if (count != ANY_COUNT && output.count != count)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` has %" PRIu64 " elements of %s, and %s gives %" PRIu64, name, output.count,
                   shoal_type_name(output.type), op->name, count);
    for (uint32_t i = 0; i < op->operands.count; i++)
        if (op->operands.items[i].written && operands_overlap(op->operands.items[i], output))
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "the outputs `%s` and `%s` overlap; give each its own array",
                       op->operands.items[i].name, name);
    PUSH(op->arena, op->operands, output);
    return output;
}

void require_type(Operation *op, ArrayRef output, shoal_type type) {
    if (output.type != type)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT, "`%s` is %s, and %s gives %s", output.name,
                   shoal_type_name(output.type), op->name, shoal_type_name(type));
}

void require_counter(Operation *op, ArrayRef output, uint64_t most) {
    if (is_narrow(output.type) || scalar_is_real(output.type))
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT, "`%s` is %s; give it integers of 32 or 64 bits",
                   output.name, shoal_type_name(output.type));
    if (most >= UINT32_MAX)
        arena_fail(op->arena, SHOAL_ERROR_LIMIT,
                   "%s counts in 32 bits, and was given %" PRIu64 " elements; pass them in parts",
                   op->name, most);
    if (most > INT32_MAX && output.type == SHOAL_TYPE_I32)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is i32, which cannot count to %" PRIu64 "; give it u32", output.name,
                   most);
    op->operands.items[op->operands.count - 1].counts = true;
}

ArrayRef operand_part(ArrayRef operand, uint64_t first, uint64_t count) {
    size_t size = shoal_type_size(operand.type);
    operand.count = count;
    operand.offset += first * size;
    if (is_on_host(operand))
        operand.host = host_array_part(operand.host, first * size, count * size);
    return operand;
}

bool operands_overlap(ArrayRef a, ArrayRef b) {
    if (!a.count || !b.count)
        return false;
    if (is_on_host(a) || is_on_host(b))
        return is_on_host(a) && is_on_host(b) && host_arrays_overlap(a.host, b.host);
    if (a.pipe && b.pipe)
        return strcmp(a.pipe, b.pipe) == 0;
    // A buffer that a sequence has given out may be any of its pipes.
    if (a.pipe || b.pipe)
        return (a.buffer ? a.buffer : b.buffer)->piped;
    if (a.buffer != b.buffer)
        return buffers_may_alias(a.buffer, b.buffer);
    return a.offset < b.offset + operand_size(b) && b.offset < a.offset + operand_size(a);
}

static shoal_arg as_arg(ArrayRef operand, shoal_arg_kind host_kind) {
    uint64_t size = operand_size(operand);
    if (operand.buffer)
        return SHOAL_RANGE(operand.buffer, operand.offset, size);
    if (operand.pipe)
        return SHOAL_PIPE_OF(operand.pipe,
                             is_narrow(operand.type) ? divide_up(size, 4) : operand.count);
    return shoal_make_arg(host_kind, SHOAL_TYPE_ANY, operand.host.data, size, 1);
}

shoal_arg reading(ArrayRef operand) {
    return as_arg(operand, SHOAL_ARG_IN);
}

shoal_arg writing(ArrayRef operand) {
    return as_arg(operand, SHOAL_ARG_OUT);
}
