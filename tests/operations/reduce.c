#include "operations/numbers.h"

#include <math.h>
#include <string.h>

static Number sum_of(Numbers x, size_t first, size_t length, size_t stride) {
    Number sum = 0;
    for (size_t k = 0; k < length; k++)
        sum += get(x, first + k * stride);
    return sum;
}

TEST(sums_at_every_size) {
    for (size_t s = 0; s < COUNT_OF(awkward_sizes); s++) {
        size_t n = awkward_sizes[s];
        uint32_t *x = test_random_words(n), sum = 0, got = 1;
        for (size_t i = 0; i < n; i++)
            sum += x[i];
        assert_ok(shoal_reduce("+", NULL, SHOAL_ARGS(SHOAL_IN(x, n), SHOAL_OUT(&got, 1))));
        assert_int_equal(got, sum);
    }
}

TEST(the_results_type_is_the_one_worked_in) {
    if (!test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64))
        skip();
    EACH_TYPE(type) {
        Numbers x = random_numbers(type, 3001, -100, 100);
        if (type == SHOAL_TYPE_U64)
            x = random_numbers(type, 3001, 0, 2000000000);
        Numbers got = new_numbers(is_real(type) ? SHOAL_TYPE_F64 : SHOAL_TYPE_I64, 1);
        assert_ok(shoal_reduce("+", NULL, SHOAL_ARGS(as_buffer(x), as_output(got))));
        assert_true(get(got, 0) == sum_of(x, 0, x.count, 1));
    }
}

// The first of the greatest, where a NaN is greater than any number.
static size_t place_of_extreme(Numbers x, int sign) {
    size_t best = 0;
    for (size_t i = 1; i < x.count && !isnan(get(x, best)); i++)
        if (isnan(get(x, i)) || sign * get(x, i) > sign * get(x, best))
            best = i;
    return best;
}

static void check_extreme(Numbers x, bool greatest) {
    Numbers got = new_numbers(x.type, 1), wanted = new_numbers(x.type, 1);
    size_t place = place_of_extreme(x, greatest ? 1 : -1);
    uint32_t index;
    set(wanted, 0, get(x, place));
    assert_ok(
        shoal_reduce(greatest ? "max" : "min", NULL, SHOAL_ARGS(as_input(x), as_output(got))));
    assert_same(got, wanted);
    assert_ok(shoal_reduce(greatest ? "argmax" : "argmin", NULL,
                           SHOAL_ARGS(as_input(x), SHOAL_OUT(&index, 1))));
    assert_int_equal(index, place);
}

TEST(extremes_and_their_places) {
    EACH_TYPE(type) {
        check_extreme(random_bits(type, 5003), type % 2);
        check_extreme(random_numbers(type, 5003, -90, -3), type % 2);
    }
    check_extreme(random_numbers(SHOAL_TYPE_F32, 200003, -1000, 1000), true);
    Numbers lowest = new_numbers(SHOAL_TYPE_F32, 5003);
    for (size_t i = 0; i < lowest.count; i++)
        set(lowest, i, -INFINITY);
    check_extreme(lowest, true);
}

TEST(along_an_axis) {
    static const size_t shapes[][3] = {{1000, 3, 1}, {7, 1000, 1}, {2, 70001, 1}, {1, 5000, 3},
                                       {3, 50, 70},  {1, 2, 9999}, {5, 1, 1}};
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        size_t outer = shapes[s][0], length = shapes[s][1], inner = shapes[s][2];
        Numbers x = random_numbers(SHOAL_TYPE_F32, outer * length * inner, -9, 9);
        Numbers got = new_numbers(x.type, outer * inner), wanted = new_numbers(x.type, got.count);
        for (size_t i = 0; i < got.count; i++)
            set(wanted, i, sum_of(x, i / inner * length * inner + i % inner, length, inner));
        assert_ok(shoal_reduce("+", OPTIONS(.axis_length = length, .axis_stride = inner),
                               SHOAL_ARGS(as_input(x), as_output(got))));
        assert_same(got, wanted);
    }
    float table[] = {1, 9, 5, 7, 2, 5};
    int64_t rows[3];
    assert_ok(shoal_reduce("argmax", OPTIONS(.axis_stride = 3),
                           SHOAL_ARGS(SHOAL_IN(table, 6), SHOAL_OUT(rows, 3))));
    assert_memory_equal(rows, ((int64_t[]){1, 0, 0}), sizeof rows);
}

TEST(the_users_operator_need_not_commute) {
    enum { N = 70001 };
    int32_t *x = TEST_ARRAY(int32_t, N), last;
    for (int i = 0; i < N - 777; i++)
        x[i] = i + 1;
    assert_ok(shoal_reduce(
        "select(b, a, b == 0)", NULL,
        SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(&last, 1), SHOAL_NAMED("identity", SHOAL_VALUE(0)))));
    assert_int_equal(last, N - 777);
}

TEST(an_empty_array_gives_the_identity) {
    float product = 5;
    shoal_arg none = SHOAL_IN((float *)NULL, 0);
    assert_ok(shoal_reduce("*", NULL, SHOAL_ARGS(none, SHOAL_OUT(&product, 1))));
    assert_true(product == 1);
    assert_fails(shoal_reduce("min", NULL, SHOAL_ARGS(none, SHOAL_OUT(&product, 1))),
                 SHOAL_ERROR_ARGUMENT, "an empty array has no min");
}

TEST(an_expression_is_fused) {
    enum { N = 10007 };
    Numbers x = random_numbers(SHOAL_TYPE_F32, N, -9, 9),
            y = random_numbers(SHOAL_TYPE_I8, N, -9, 9);
    float got, dot = 0, steps = 0;
    for (size_t i = 0; i < N; i++) {
        dot += (float)(get(x, i) * get(y, i) * 2);
        steps += i ? (float)fabsl(get(y, i) - get(y, i - 1)) : 0;
    }
    // `sizes` and `results` are names that the library's kernel has too.
    assert_ok(shoal_reduce("+", OPTIONS(.expression = "x[i] * f32(sizes[i]) * results"),
                           SHOAL_ARGS(SHOAL_OUT(&got, 1), SHOAL_NAMED("x", as_input(x)),
                                      SHOAL_NAMED("sizes", as_buffer(y)),
                                      SHOAL_NAMED("results", SHOAL_VALUE(2)))));
    assert_true(got == dot);
    shoal_operation_options next = {.expression = "abs(y[i + 1] - y[i])", .count = N - 1};
    shoal_arg args[] = {SHOAL_OUT(&got, 1), SHOAL_NAMED("y", as_input(y))};
    assert_ok(shoal_reduce("+", &next, args, 2, sizeof *args));
    assert_true(got == steps);
    next.count = N;
    assert_fails(shoal_reduce("+", &next, args, 2, sizeof *args), SHOAL_ERROR_FAULT, "y[10007]");
    next.expression = "y[i] + lane";
    assert_fails(shoal_reduce("+", &next, args, 2, sizeof *args), SHOAL_ERROR_COMPILE,
                 "expression:1:8");
}

DEVICE_SUITE(CASE(sums_at_every_size), CASE(the_results_type_is_the_one_worked_in),
             CASE(extremes_and_their_places), CASE(along_an_axis),
             CASE(the_users_operator_need_not_commute), CASE(an_empty_array_gives_the_identity),
             CASE(an_expression_is_fused))
