#include "operations/numbers.h"

#include <math.h>

static Number edge_of(shoal_type type, double low, double high, size_t bins, size_t index) {
    volatile double offset = (double)index * ((high - low) / (double)bins);
    double edge = index == bins ? high : low + offset;
    return type == SHOAL_TYPE_F32 || type == SHOAL_TYPE_F16 ? (float)edge : edge;
}

static void check_histogram(Numbers x, size_t bins, double low, double high) {
    Numbers got = random_bits(SHOAL_TYPE_U32, bins), wanted = new_numbers(SHOAL_TYPE_U32, bins);
    for (size_t i = 0; i < x.count; i++) {
        Number value = get(x, i);
        if (!(value >= edge_of(x.type, low, high, bins, 0) &&
              value <= edge_of(x.type, low, high, bins, bins)))
            continue;
        size_t bin = (size_t)fminl((value - low) / (high - low) * bins + 2, bins - 1);
        while (value < edge_of(x.type, low, high, bins, bin))
            bin--;
        set(wanted, bin, get(wanted, bin) + 1);
    }
    shoal_arg counts = as_buffer(got);
    assert_ok(shoal_histogram(low, high, NULL, SHOAL_ARGS(as_input(x), counts)));
    assert_same(read_numbers(counts), wanted);
}

TEST(bytes_at_every_size) {
    for (size_t s = 0; s < COUNT_OF(awkward_sizes); s++)
        check_histogram(random_bits(SHOAL_TYPE_U8, awkward_sizes[s]), 256, 0, 256);
    check_histogram(random_bits(SHOAL_TYPE_U8, (4 << 20) + 3), 256, 0, 256);
    check_histogram(new_numbers(SHOAL_TYPE_U8, 0), 5, 0, 1);
}

TEST(each_type_with_elements_on_the_edges) {
    EACH_TYPE(type) {
        check_histogram(random_numbers(type, 3001, -120, 120), 20, 0, 100);
        check_histogram(random_numbers(type, 3001, -120, 120), 33, -50.5, 114.5);
    }
}

TEST(floats_beside_the_edges) {
    enum { BINS = 1000, EACH = 5 };
    Numbers x = new_numbers(SHOAL_TYPE_F32, (size_t)(BINS + 1) * EACH);
    for (size_t i = 0; i < x.count; i++) {
        float edge = (float)edge_of(x.type, -0.3, 7.1, BINS, i / EACH);
        float beside[EACH] = {edge, nextafterf(edge, 9), nextafterf(edge, -9), edge + 1e-5F, NAN};
        set(x, i, beside[i % EACH]);
    }
    check_histogram(x, BINS, -0.3, 7.1);
    check_histogram(random_bits(SHOAL_TYPE_F32, 9001), BINS, -1e38, 1e30);
}

TEST(many_bins_and_wide_ranges) {
    check_histogram(random_numbers(SHOAL_TYPE_I32, 90001, -9, 100009), 100000, 0, 100000);
    check_histogram(random_bits(SHOAL_TYPE_U32, 9001), 256, 0, 0x1p32);
    check_histogram(random_bits(SHOAL_TYPE_U32, 9001), 7, -1e10, 1e10);
    check_histogram(random_bits(SHOAL_TYPE_U32, 9001), 7, -9, -2);
}

TEST(of_an_expression_in_wide_counts) {
    int64_t counts[3];
    shoal_operation_options thirds = {.expression = "i % 4", .count = 1001};
    assert_ok(shoal_histogram(0, 3, &thirds, SHOAL_ARGS(SHOAL_OUT(counts, 3))));
    assert_memory_equal(counts, ((int64_t[]){251, 250, 500}), sizeof counts);
    assert_fails(shoal_histogram(3, 3, &thirds, SHOAL_ARGS(SHOAL_OUT(counts, 3))),
                 SHOAL_ERROR_ARGUMENT, "the lower first");
}

DEVICE_SUITE(CASE(bytes_at_every_size), CASE(each_type_with_elements_on_the_edges),
             CASE(floats_beside_the_edges), CASE(many_bins_and_wide_ranges),
             CASE(of_an_expression_in_wide_counts))
