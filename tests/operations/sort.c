#include "operations/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct Entry {
    Number key;
    size_t index;
} Entry;

static int compare_entries(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    if (isnan(a->key) != isnan(b->key))
        return isnan(a->key) ? 1 : -1;
    if (a->key < b->key || a->key > b->key)
        return a->key < b->key ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static Numbers stable_order(Numbers keys, bool descending) {
    Entry *entries = calloc(keys.count + 1, sizeof *entries);
    assert_non_null(entries);
    for (size_t i = 0; i < keys.count; i++)
        entries[i] = (Entry){descending ? -get(keys, i) : get(keys, i), i};
    qsort(entries, keys.count, sizeof *entries, compare_entries);
    Numbers order = new_numbers(SHOAL_TYPE_U32, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        set(order, i, entries[i].index);
    free(entries);
    return order;
}

static Numbers gathered(Numbers x, Numbers order) {
    Numbers result = new_numbers(x.type, x.count);
    for (size_t i = 0; i < x.count; i++)
        set(result, i, get(x, (size_t)get(order, i)));
    return result;
}

TEST(keys_at_every_size) {
    for (size_t s = 0; s <= COUNT_OF(awkward_sizes); s++) {
        Numbers keys = random_bits(SHOAL_TYPE_U32, s ? awkward_sizes[s - 1] : 0);
        Numbers wanted = gathered(keys, stable_order(keys, false));
        shoal_arg buffer = as_buffer(keys);
        assert_ok(shoal_sort(NULL, SHOAL_ARGS(buffer, buffer)));
        assert_same(read_numbers(buffer), wanted);
    }
}

static void check_argsort(Numbers keys, bool descending) {
    Numbers got = new_numbers(SHOAL_TYPE_U32, keys.count);
    assert_ok(shoal_argsort(OPTIONS(.descending = descending),
                            SHOAL_ARGS(as_input(keys), as_output(got))));
    assert_same(got, stable_order(keys, descending));
}

// Longer than any device merges.
enum { LONG = 133001 };

TEST(each_type_is_stable_with_nan_last) {
    EACH_TYPE(type) {
        check_argsort(random_bits(type, 200), type % 2);
        check_argsort(random_bits(type, test_info()->type == SHOAL_DEVICE_CPU ? 5003 : LONG),
                      !(type % 2));
    }
}

TEST(few_different_keys) {
    check_argsort(random_numbers(SHOAL_TYPE_F32, LONG, -2, 2), false);
    check_argsort(random_numbers(SHOAL_TYPE_F32, 4000, -2, 2), false);
    check_argsort(new_numbers(SHOAL_TYPE_F32, 9000), false);
}

static void check_pairs(Numbers keys, Numbers values) {
    Numbers order = stable_order(keys, false), sorted = new_numbers(keys.type, keys.count);
    Numbers wanted = gathered(values, order);
    assert_ok(shoal_sort(
        NULL, SHOAL_ARGS(as_input(keys), as_output(sorted), as_input(values), as_output(values))));
    assert_same(sorted, gathered(keys, order));
    assert_same(values, wanted);
}

TEST(values_go_with_their_keys) {
    check_pairs(random_numbers(SHOAL_TYPE_I32, 1100003, -9999, 9999),
                random_bits(SHOAL_TYPE_F32, 1100003));
    if (test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64))
        check_pairs(random_bits(SHOAL_TYPE_I8, LONG), random_bits(SHOAL_TYPE_F64, LONG));
    check_pairs(random_bits(SHOAL_TYPE_F16, 77), random_bits(SHOAL_TYPE_U8, 77));
}

TEST(indices_may_have_64_bits_on_any_device) {
    Numbers keys = random_numbers(SHOAL_TYPE_F32, 5003, -99, 99), order = stable_order(keys, false);
    shoal_arg out = as_buffer(random_bits(SHOAL_TYPE_I64, keys.count));
    assert_ok(shoal_argsort(NULL, SHOAL_ARGS(as_input(keys), out)));
    Numbers got = read_numbers(out);
    for (size_t i = 0; i < keys.count; i++)
        assert_true(get(got, i) == get(order, i));
}

DEVICE_SUITE(CASE(keys_at_every_size), CASE(indices_may_have_64_bits_on_any_device),
             CASE(each_type_is_stable_with_nan_last), CASE(few_different_keys),
             CASE(values_go_with_their_keys))
