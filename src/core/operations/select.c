// Select: a scan of the conditions gives each chosen element its place.
#include "core/operations/operations.h"
#include "core/operations/scan.h"

static void launch_select(Operation *op, const Elements *elements, ArrayRef results,
                          ArrayRef count) {
    launch_scan(op, &(Scan){elements, sum_operator(), SHOAL_TYPE_U32, results, .selects = true,
                            .carry_out = count});
}

// The host waits for the count of each piece, so that it copies only what was kept, and knows where
// the next piece's elements go. Gives their number.
static uint32_t select_in_pieces(Operation *op, const Elements *elements, uint64_t piece,
                                 ArrayRef result) {
    uint32_t total = 0;
    for (uint64_t first = 0, count; first < elements->count; first += count) {
        StepMark step = operation_begin_step(op);
        count = MIN(piece, elements->count - first);
        uint32_t kept = 0;
        ArrayRef counter = {"count", SHOAL_TYPE_U32, 1, .host = {(uint8_t *)&kept, sizeof kept}};
        ArrayRef chosen = operation_scratch(op, wide_type(result.type), count);
        Elements part = elements_part(op, elements, first, count);
        launch_select(op, &part, chosen, counter);
        operation_deliver(op, operand_part(chosen, 0, kept), operand_part(result, total, kept));
        operation_end_step(op, step);
        total += kept;
    }
    return total;
}

void run_select(Operation *op) {
    const shoal_arg *args = positional_args(op, 3, 3, "an array, a result and a count");
    ArrayRef x = operand_input(op, &args[0], "x", op->options.type);
    Elements elements = read_expression(op, op->request, &x, NULL);
    ArrayRef result = operand_output(op, &args[1], "out", x.type, elements.count);
    ArrayRef count = operand_output(op, &args[2], "count", SHOAL_TYPE_U32, 1);
    require_type(op, result, x.type);
    require_counter(op, count, elements.count);
    operation_choose_device(op, type_features(elements.type));
    keep_elements_from(op, &elements, result);
    keep_elements_from(op, &elements, count);

    uint64_t piece = elements_piece(op, &elements, result.type);
    if (!elements.count) {
        operation_clear(op, operation_output(op, count));
    } else if (op->options.sequence || (elements.count <= piece && !is_on_host(result))) {
        Elements whole = elements_part(op, &elements, 0, elements.count);
        launch_select(op, &whole, operation_output(op, result), operation_output(op, count));
    } else {
        uint32_t total = select_in_pieces(op, &elements, piece, result);
        ArrayRef known = {"count", SHOAL_TYPE_U32, 1, .host = {(uint8_t *)&total, sizeof total}};
        operation_convert(op, known, operation_output(op, count));
    }
}
