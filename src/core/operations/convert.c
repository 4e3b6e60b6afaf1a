// Copying, converting and clearing arrays, as kernels, so that a sequence can hold them.
#include "core/operations/elements.h"
#include "operation_sources.h"

void operation_convert(Operation *op, ArrayRef from, ArrayRef to) {
    uint32_t threads = operation_threads(op, 256);
    uint32_t each = is_narrow(to.type) ? 4 / (uint32_t)shoal_type_size(to.type) : 1;
    shoal_type number = operation_output_type(op, to.type);
    bool in_pairs = shoal_type_size(number) < shoal_type_size(to.type);
    uint64_t piece = operation_piece(op, MAX(shoal_type_size(from.type), shoal_type_size(to.type)));
    for (uint64_t first = 0; first < to.count; first += piece) {
        uint32_t count = (uint32_t)MIN(piece, to.count - first);
        Elements elements = elements_of(op->arena, operand_part(from, first, count));
        BuiltIn kernel = {"convert",
                          {wgsl_convert},
                          {DEFINE_NUMBER(THREADS, threads), DEFINE_NUMBER(EACH, each),
                           DEFINE_FLAG(PACKS, each > 1), DEFINE_FLAG(IN_PAIRS, in_pairs),
                           DEFINE_FLAG(PLAIN, each == 1 && !in_pairs), DEFINE_TYPE(Number, number),
                           DEFINE_FLAG(TO_HALF, to.type == SHOAL_TYPE_F16),
                           DEFINE_FLAG(TO_BOOL, to.type == SHOAL_TYPE_BOOL)},
                          &elements};
        operation_launch(op, &kernel, divide_up(count, (uint64_t)threads * each),
                         SHOAL_ARGS(SHOAL_VALUE(count), writing(operand_part(to, first, count))));
    }
}

void operation_clear(Operation *op, ArrayRef array) {
    uint32_t threads = operation_threads(op, 256);
    BuiltIn kernel = {
        "clear", {wgsl_clear}, {DEFINE_NUMBER(THREADS, threads), DEFINE_TYPE(Number, array.type)}};
    operation_launch(op, &kernel, divide_up(array.count, threads), SHOAL_ARGS(writing(array)));
}

ArrayRef operation_apart(Operation *op, ArrayRef input, ArrayRef output) {
    if (!operands_overlap(input, output))
        return input;
    ArrayRef copy = input;
    if (is_on_host(input)) {
        copy.host = (HostArray){arena_alloc(op->arena, input.host.size, 1), input.host.size};
        host_array_move(input.host, copy.host.data, TO_STAGING);
        return copy;
    }
    copy = operation_scratch(op, input.type, input.count);
    copy.name = input.name;
    operation_convert(op, input, copy);
    return copy;
}
