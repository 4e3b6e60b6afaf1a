// Scan, and select, which shares its kernel.
#include "operations/numbers.h"

#include <math.h>

TEST(sums_at_every_size) {
    for (size_t s = 0; s < COUNT_OF(awkward_sizes); s++) {
        size_t n = awkward_sizes[s];
        uint32_t *x = test_random_words(n), *got = TEST_ARRAY(uint32_t, n), sum = 0;
        assert_ok(shoal_scan("+", NULL, SHOAL_ARGS(SHOAL_IN(x, n), SHOAL_OUT(got, n))));
        for (size_t i = 0; i < n; i++)
            assert_int_equal(got[i], sum += x[i]);
    }
    assert_ok(
        shoal_scan("+", NULL, SHOAL_ARGS(SHOAL_IN((int *)NULL, 0), SHOAL_OUT((int *)NULL, 0))));
}

TEST(each_type_in_place) {
    EACH_TYPE(type) {
        Numbers x = random_bits(type, 140001), wanted = new_numbers(type, x.count);
        for (size_t i = 0; i < x.count; i++) {
            if (isnan(get(x, i)) && i < x.count - 9)
                set(x, i, 0);
            Number before = i ? get(wanted, i - 1) : get(x, 0);
            set(wanted, i, isnan(before) || before > get(x, i) ? before : get(x, i));
        }
        shoal_arg buffer = as_buffer(x);
        assert_ok(shoal_scan("max", NULL, SHOAL_ARGS(buffer, buffer)));
        assert_same(read_numbers(buffer), wanted);
    }
}

TEST(exclusive_of_an_expression) {
    enum { N = 9001 };
    Numbers x = random_numbers(SHOAL_TYPE_F32, N, -5, 5);
    int32_t *got = TEST_ARRAY(int32_t, N), count = 0;
    assert_ok(shoal_scan("+", OPTIONS(.expression = "x[i] > 0", .exclusive = true),
                         SHOAL_ARGS(SHOAL_OUT(got, N), SHOAL_NAMED("x", as_input(x)))));
    for (size_t i = 0; i<N; count += get(x, i++)> 0)
        assert_int_equal(got[i], count);
}

TEST(the_users_operator_need_not_commute) {
    enum { N = 50003 };
    int32_t *x = TEST_ARRAY(int32_t, N), *got = TEST_ARRAY(int32_t, N), last = 0;
    for (int i = 0; i < 40; i++)
        x[test_random() % N] = i + 1;
    assert_ok(shoal_scan(
        "select(b, a, b == 0)", NULL,
        SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(got, N), SHOAL_NAMED("identity", SHOAL_VALUE(0)))));
    for (size_t i = 0; i < N; i++)
        assert_int_equal(got[i], last = x[i] ? x[i] : last);
}

TEST(floats_have_the_same_bits_in_every_run) {
    enum { N = 2000003 };
    float *x = test_random_floats(N), *first = TEST_ARRAY(float, N), *again = TEST_ARRAY(float, N);
    assert_ok(shoal_scan("+", NULL, SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(first, N))));
    double sum = 0;
    for (size_t i = 0; i < N; i++)
        assert_true(fabs(first[i] - (sum += x[i])) < 0.01);
    for (int run = 0; run < 2; run++) {
        assert_ok(shoal_scan("+", NULL, SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(again, N))));
        assert_memory_equal(first, again, N * sizeof *first);
    }
}

static void check_selection(Numbers x, bool on_device) {
    Numbers got = new_numbers(x.type, x.count), wanted = new_numbers(x.type, x.count);
    wanted.count = 0;
    for (size_t i = 0; i < x.count; i++)
        if (get(x, i) > 0)
            set(wanted, wanted.count++, get(x, i));
    uint64_t count = 99;
    shoal_arg out = on_device ? as_buffer(got) : as_output(got);
    assert_ok(shoal_select(
        "x[i] > limit", NULL,
        SHOAL_ARGS(as_input(x), out, SHOAL_OUT(&count, 1), SHOAL_NAMED("limit", SHOAL_VALUE(0)))));
    assert_int_equal(count, wanted.count);
    assert_same(on_device ? read_numbers(out) : got, wanted);
}

TEST(select_keeps_the_order) {
    for (size_t s = 0; s < COUNT_OF(awkward_sizes); s++)
        check_selection(random_numbers(SHOAL_TYPE_I32, awkward_sizes[s], -999, 999), s % 2);
    if (test_info()->type != SHOAL_DEVICE_CPU) // for a GPU's largest tiles
        check_selection(random_numbers(SHOAL_TYPE_I64, 4200003, -999, 999), false);
    check_selection(new_numbers(SHOAL_TYPE_I32, 0), false);
    check_selection(new_numbers(SHOAL_TYPE_I32, 3000), false);
    check_selection(random_numbers(SHOAL_TYPE_I32, 3000, 1, 9), true);
    EACH_TYPE(type)
    check_selection(random_bits(type, 1501), type % 2);
}

TEST(select_may_look_at_neighbours) {
    uint8_t x[] = {3, 3, 7, 7, 7, 1, 3}, unique[7];
    uint32_t count;
    shoal_arg args[] = {SHOAL_IN(x, 7), SHOAL_OUT(unique, 7), SHOAL_OUT(&count, 1)};
    assert_ok(shoal_select("i == 0 || x[i] != x[i - 1]", NULL, args, 3, sizeof *args));
    assert_int_equal(count, 4);
    assert_memory_equal(unique, ((uint8_t[]){3, 7, 1, 3}), 4);
    assert_ok(shoal_select("x[i] & 4", NULL, args, 3, sizeof *args));
    assert_int_equal(count, 3);
}

// A device keeps the look-back's state between calls, and each call must leave it fit for the next.
TEST(calls_of_any_length_follow_one_another) {
    enum { N = 60001 };
    uint32_t *x = test_random_words(N), *wanted = TEST_ARRAY(uint32_t, N);
    shoal_buffer *input = test_buffer(NULL, N * sizeof *x),
                 *output = test_buffer(NULL, N * sizeof *x);
    for (int round = 0; round < 12; round++) {
        size_t n = round % 4 == 3 ? 6000 + test_random() % 9000 : N;
        x[0] = wanted[0] = test_random();
        for (size_t i = 1; i < n; i++)
            wanted[i] = wanted[i - 1] + x[i];
        assert_ok(shoal_buffer_write(input, 0, x, N * sizeof *x, NULL));
        assert_ok(
            shoal_scan("+", OPTIONS(.type = SHOAL_TYPE_U32),
                       SHOAL_ARGS(SHOAL_RANGE(input, 0, n * 4), SHOAL_RANGE(output, 0, n * 4))));
        assert_memory_equal(test_read(output), wanted, n * sizeof *x);
    }
}

TEST(a_fault_spoils_only_its_own_result) {
    enum { N = 30001 };
    Numbers x = random_numbers(SHOAL_TYPE_U32, N, 0, 9);
    set(x, N / 2, N);
    shoal_arg input = as_buffer(x), sums = as_buffer(x);
    assert_ok(shoal_scan("+", OPTIONS(.expression = "x[x[i]]"),
                         SHOAL_ARGS(sums, SHOAL_NAMED("x", input))));
    uint32_t first;
    assert_fails(shoal_buffer_read((shoal_buffer *)sums.data, 0, &first, 4, NULL),
                 SHOAL_ERROR_FAULT, "scan read x[30001]");
    assert_ok(shoal_scan("+", NULL, SHOAL_ARGS(input, sums)));
    assert_true(get(read_numbers(sums), 1) == get(x, 0) + get(x, 1));
}

DEVICE_SUITE(CASE(calls_of_any_length_follow_one_another), CASE(a_fault_spoils_only_its_own_result),
             CASE(sums_at_every_size), CASE(each_type_in_place), CASE(exclusive_of_an_expression),
             CASE(the_users_operator_need_not_commute),
             CASE(floats_have_the_same_bits_in_every_run), CASE(select_keeps_the_order),
             CASE(select_may_look_at_neighbours))
