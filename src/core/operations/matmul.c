// matmul: reads its arguments, and cuts a product that is too large into parts that a launch can
// take.
#include "core/operations/matmul.h"

#include "core/operations/elements.h"
#include "core/operations/operations.h"

#include <inttypes.h>

static void multiply(Operation *op, Product product);

static uint64_t multiply_sizes(uint64_t a, uint64_t b, uint64_t c) {
    return multiply_saturating(multiply_saturating(a, b), c);
}

static void skip_elements(Factor *factor, uint64_t count) {
    factor->array = operand_part(factor->array, count, factor->array.count - count);
}

static void halve_batches(Operation *op, Product product) {
    Product second = product;
    product.batches /= 2;
    second.batches -= product.batches;
    skip_elements(&second.left, product.batches * product.left.batch_stride);
    skip_elements(&second.right, product.batches * product.right.batch_stride);
    uint64_t done = product.batches * product.left.side * product.right.side;
    second.result = operand_part(product.result, done, product.result.count - done);
    product.result = operand_part(product.result, 0, done);
    multiply(op, product);
    multiply(op, second);
}

// The rows of one matrix are a batch, of two parts that need not be equal.
static void halve_rows(Operation *op, Product product) {
    Product second = product;
    product.left.side /= 2;
    second.left.side -= product.left.side;
    skip_elements(&second.left, product.left.side * product.left.side_stride);
    uint64_t done = product.left.side * product.right.side;
    second.result = operand_part(product.result, done, product.result.count - done);
    product.result = operand_part(product.result, 0, done);
    multiply(op, product);
    multiply(op, second);
}

// Half of the columns would not lie together, so this computes the transposed result.
static void halve_columns(Operation *op, Product product) {
    Product turned = {product.right, product.left, product.k, 1, product.result};
    uint64_t m = product.left.side, n = product.right.side;
    if (m == 1) {
        halve_rows(op, turned);
        return;
    }
    turned.result = operation_scratch(op, wide_type(product.result.type), m * n);
    halve_rows(op, turned);
    gather_result(op, (Scattered){turned.result, 1, m, n, 1, .row_stride = 1, .column_stride = m},
                  product.result);
}

static void halve_depth(Operation *op, Product product) {
    ArrayRef result = product.result;
    ArrayRef halves = operation_scratch(op, wide_type(result.type), 2 * result.count);
    Product second = product;
    product.k /= 2;
    second.k -= product.k;
    skip_elements(&second.left, product.k * product.left.k_stride);
    skip_elements(&second.right, product.k * product.right.k_stride);
    product.result = operand_part(halves, 0, result.count);
    second.result = operand_part(halves, result.count, result.count);
    multiply(op, product);
    multiply(op, second);
    gather_result(op,
                  (Scattered){halves, 1, 1, result.count, 2, .column_stride = 1,
                              .slice_stride = result.count},
                  result);
}

// Whether halving its side would shorten it more than halving k.
static bool is_long_in_side(const Product *product, const Factor *factor) {
    return (factor->side - 1) * factor->side_stride > (product->k - 1) * factor->k_stride;
}

// A kernel may want a dense copy, which is longer than the original where that repeats itself.
static bool fits(const Product *product, const Factor *factor, uint64_t most) {
    uint64_t matrices = factor->batch_stride ? product->batches : 1;
    return factor_span(product, factor) <= most &&
           multiply_sizes(matrices, factor->side, product->k) <= most;
}

static void multiply(Operation *op, Product product) {
    uint64_t most = operation_piece(op, shoal_type_size(product.result.type));
    bool left_fits = fits(&product, &product.left, most);
    bool right_fits = fits(&product, &product.right, most);
    // There must be room for two of them, in case k is halved.
    bool result_fits = product.result.count <= most / 2;
    StepMark mark = operation_begin_step(op);
    if (left_fits && right_fits && result_fits)
        launch_product(op, product);
    else if (product.batches > 1)
        halve_batches(op, product);
    else if (result_fits ? !left_fits && is_long_in_side(&product, &product.left)
                         : product.left.side > 1)
        halve_rows(op, product);
    else if (!result_fits || (!right_fits && is_long_in_side(&product, &product.right)))
        halve_columns(op, product);
    else
        halve_depth(op, product);
    operation_end_step(op, mark);
}

// Checks the strides against the array, or supplies those of C order.
static shoal_strides read_strides(Operation *op, ArrayRef array, shoal_strides given,
                                  uint64_t batches, uint64_t rows, uint64_t columns) {
    uint64_t one = multiply_saturating(rows, columns), all = multiply_saturating(one, batches);
    if (!given.batch && !given.row && !given.column) {
        if (array.count != one && array.count != all)
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "`%s` has %" PRIu64 " elements, and a matrix of %" PRIu64 " by %" PRIu64
                       " has %" PRIu64 "; give one matrix, or one for each batch, or its strides",
                       array.name, array.count, rows, columns, one);
        return (shoal_strides){array.count == one ? 0 : one, columns, 1};
    }
    uint64_t steps[] = {multiply_saturating(batches - 1, given.batch),
                        multiply_saturating(rows - 1, given.row),
                        multiply_saturating(columns - 1, given.column)};
    uint64_t left = array.count;
    for (size_t i = 0; all && i < COUNT_OF(steps); left -= steps[i++])
        if (steps[i] >= left)
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "the strides of `%s` reach past its %" PRIu64 " elements; they count "
                       "elements, not bytes",
                       array.name, array.count);
    return given;
}

void run_matmul(Operation *op) {
    const shoal_product *sizes = op->request;
    refuse_names(op, NULL);
    const shoal_arg *args = positional_args(op, 3, 3, "two operands and a result");
    ArrayRef a = operand_input(op, &args[0], "a", op->options.type);
    ArrayRef b = operand_input(op, &args[1], "b", op->options.type ? op->options.type : a.type);
    if (a.type != b.type)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT, "`a` is %s and `b` is %s; convert one of them",
                   shoal_type_name(a.type), shoal_type_name(b.type));
    uint64_t batches = MAX(sizes->batches, 1);
    shoal_strides left = read_strides(op, a, sizes->a, batches, sizes->m, sizes->k);
    shoal_strides right = read_strides(op, b, sizes->b, batches, sizes->k, sizes->n);
    ArrayRef result =
        operand_output(op, &args[2], "result", a.type,
                       MIN(multiply_sizes(batches, sizes->m, sizes->n), ANY_COUNT - 1));
    if (result.type != wide_type(a.type))
        require_type(op, result, a.type);
    operation_choose_device(op, 0);
    if (!result.count)
        return;
    if (!sizes->k) {
        operation_clear(op, operation_output(op, result));
        return;
    }
    multiply(
        op,
        (Product){{operation_apart(op, a, result), sizes->m, left.batch, left.row, left.column},
                  {operation_apart(op, b, result), sizes->n, right.batch, right.column, right.row},
                  sizes->k,
                  batches,
                  result});
}
