// Random: a counter-based generator, with each element's index as its counter.
#include "core/operations/elements.h"
#include "core/operations/operations.h"
#include "operation_sources.h"
#include "spirv/layout.h"

// The random bits of one number.
static uint32_t digits_of(shoal_type type) {
    switch (type) {
    case SHOAL_TYPE_BOOL:
        return 1;
    case SHOAL_TYPE_F16:
        return 11;
    case SHOAL_TYPE_F32:
        return 24;
    case SHOAL_TYPE_F64:
        return 53;
    default:
        return 8 * (uint32_t)shoal_type_size(type);
    }
}

void run_random(Operation *op) {
    refuse_names(op, NULL);
    const shoal_arg *arg = positional_args(op, 1, 1, "an output");
    shoal_type fallback = op->options.type ? op->options.type : SHOAL_TYPE_F32;
    ArrayRef result = operand_output(op, arg, "out", fallback, ANY_COUNT);
    bool is_normal = op->options.normal, is_wide = shoal_type_size(result.type) == 8;
    if (is_normal && !scalar_is_real(result.type))
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "`out` is %s, and the normal distribution gives floats",
                   shoal_type_name(result.type));
    operation_choose_device(op, 0);

    uint32_t threads = operation_threads(op, 256);
    BuiltIn kernel = {
        "random",
        {wgsl_random},
        {DEFINE_NUMBER(THREADS, threads), DEFINE_NUMBER(DIGITS, digits_of(result.type)),
         DEFINE_TYPE(Number, wide_type(result.type)), DEFINE_TYPE(Bits, bits_type(result.type)),
         DEFINE_FLAG(IS_WIDE, is_wide), DEFINE_FLAG(IS_REAL, scalar_is_real(result.type)),
         DEFINE_FLAG(IS_NORMAL, is_normal), DEFINE_FLAG(IS_SHORT_NORMAL, is_normal && !is_wide),
         DEFINE_FLAG(IS_LONG_NORMAL, is_normal && is_wide)}};
    uint64_t seed = *(const uint64_t *)op->request;
    uint64_t piece = operation_piece(op, shoal_type_size(result.type));
    for (uint64_t first = 0, count; first < result.count; first += count) {
        StepMark step = operation_begin_step(op);
        count = MIN(piece, result.count - first);
        uint32_t key[] = {(uint32_t)seed, seed >> 32}, counter[] = {(uint32_t)first, first >> 32};
        ArrayRef numbers = operation_output(op, operand_part(result, first, count));
        operation_launch(
            op, &kernel, divide_up(count, threads),
            SHOAL_ARGS(SHOAL_VALUES(key, 2), SHOAL_VALUES(counter, 2), writing(numbers)));
        operation_end_step(op, step);
    }
}
