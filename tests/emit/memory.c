// Layouts, atomics and names.
#include "emit/run.h"

#include <string.h>

enum { UNTOUCHED = 0xa5 };

typedef struct Item {
    float position[4], turn[2][4];
    uint8_t tag, gap[3];
    int16_t pair[2];
    double weight;
    uint32_t flag, end[3];
    float trail[12][4];
} Item;

// Its padding is left as it is.
static void fill_item(Item *item, uint32_t i) {
    for (uint32_t k = 0; k < 3; k++) {
        item->position[k] = (float)(i + k);
        item->turn[0][k] = (float)(i * k);
        item->turn[1][k] = (float)(i * k + 1);
        for (uint32_t n = 0; n < 12; n++)
            item->trail[n][k] = (float)(i * 100 + n * 3 + k);
    }
    item->tag = i * 5;
    item->pair[0] = (int16_t)-i;
    item->pair[1] = (int16_t)(i * 9);
    item->weight = i + 0.5;
    item->flag = i % 3 == 0;
}

TEST(layouts_are_exact_and_padding_is_kept) {
    enum { COUNT = 48 };
    static Item before[COUNT], after[COUNT], expected[COUNT];
    const float settings[5][4] = {{1000}, {2000}, {3000}, {1, 2}, {3, 4}};
    memset(before, 0x11, sizeof before);
    memset(after, UNTOUCHED, sizeof after);
    memset(expected, UNTOUCHED, sizeof expected);
    for (uint32_t i = 0; i < COUNT; i++) {
        Item *item = &expected[i];
        fill_item(&before[i], i);
        if (i % 5 == 0) {
            item->turn[i % 2][1] = (float)(i ^ 15) + 0.5F;
            continue;
        }
        fill_item(item, i ^ 15);
        uint32_t x = i % 4 * 2 + 1, y = x + 1;
        item->turn[0][i % 3] = (float)(x + 3 * y);
        item->turn[1][i % 3] = (float)(2 * x + 4 * y);
        item->trail[i % 12][i % 3] += settings[i % 3][0];
        item->flag = !item->flag;
        item->tag += 200;
        memcpy(item->pair, (int16_t[]){item->pair[1], item->pair[0]}, sizeof item->pair);
    }
    run("layouts.comp", COUNT,
        SHOAL_ARGS(SHOAL_IN_BYTES(before, sizeof before), SHOAL_INOUT_BYTES(after, sizeof after),
                   SHOAL_IN_BYTES(settings, sizeof settings)));
    assert_memory_equal(after, expected, sizeof after);
}

TEST(atomics_lose_no_update) {
    enum { GROUPS = 200, COUNT = GROUPS * 30, SUM = COUNT * (COUNT - 1) / 2 };
    static uint32_t order[COUNT];
    struct {
        uint64_t wide_sum;
        int64_t wide_least;
        double double_sum;
        float float_sum;
        int32_t least;
        uint32_t most, bits, tickets, swapped, arrived, seen, bins[4];
    } totals;
    run_groups("atomics.comp", GROUPS,
               SHOAL_ARGS(SHOAL_OUT_BYTES(&totals, sizeof totals), SHOAL_OUT(order, COUNT)));
    assert_int_equal(totals.wide_sum, (uint64_t)SUM << 32);
    assert_int_equal(totals.wide_least, -((int64_t)(COUNT - 1) << 33));
    assert_true(totals.double_sum == COUNT * 0.25 && totals.float_sum == COUNT * 0.5);
    assert_int_equal(totals.least, 8 - COUNT);
    assert_int_equal(totals.most, 0x80000000 + COUNT - 1);
    assert_int_equal(totals.bits, 0xfffff);
    assert_int_equal(totals.tickets, COUNT);
    assert_int_equal(totals.swapped, 3 * COUNT);
    assert_int_equal(totals.seen, SUM + COUNT);
    for (uint32_t bin = 0; bin < 4; bin++)
        assert_int_equal(totals.bins[bin], (COUNT - 4 + 2 * bin) * COUNT / 8);
}

TEST(any_name_is_safe) {
    enum { COUNT = 64 };
    uint32_t inputs[COUNT], results[COUNT], values[] = {5, 7};
    for (uint32_t i = 0; i < COUNT; i++)
        inputs[i] = i * i;
    run("names.wgsl", COUNT,
        SHOAL_ARGS(SHOAL_IN(inputs, COUNT), SHOAL_OUT(results, COUNT), SHOAL_VALUES(values, 2)));
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t x = inputs[i] + 5, mixed = 4 * x ^ 3 * x, sum = mixed + 4 * x,
                 size = sum * 7 + mixed;
        assert_int_equal(results[COUNT - 1 - i], 2 * (size + sum + size % 3 * (size % 3 + 1) / 2));
    }
}

TEST(large_arrays_of_a_thread_run_or_are_refused) {
    enum { COUNT = 1100, LENGTH = 4000 };
    uint32_t *results = TEST_ARRAY(uint32_t, COUNT);
    shoal_kernel *kernel = NULL;
    if (test_info()->backend == SHOAL_BACKEND_WEBGPU) {
        assert_ok(shoal_kernel_from_file("kernels/large_arrays.comp", NULL, &kernel));
        assert_fails(shoal_launch(kernel, COUNT, SHOAL_ARGS(SHOAL_OUT(results, COUNT))),
                     SHOAL_ERROR_LIMIT, "move the arrays into a buffer");
        shoal_kernel_destroy(kernel);
        return;
    }
    run("large_arrays.comp", COUNT, SHOAL_ARGS(SHOAL_OUT(results, COUNT)));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(results[i], i % 3 ? i * (i * 7 % LENGTH) : 0);
    if (test_info()->type != SHOAL_DEVICE_CPU || test_info()->backend != SHOAL_BACKEND_OPENCL)
        return;
    const char *macro = "BARRIER";
    assert_ok(shoal_kernel_from_file("kernels/large_arrays.comp",
                                     &(shoal_kernel_options){.macros = &macro, .macro_count = 1},
                                     &kernel));
    assert_fails(shoal_launch(kernel, COUNT, SHOAL_ARGS(SHOAL_OUT(results, COUNT))),
                 SHOAL_ERROR_LIMIT, "smaller workgroups");
    shoal_kernel_destroy(kernel);
}

TEST(one_buffer_may_be_read_as_another_type) {
    enum { COUNT = 64 };
    shoal_buffer *buffer = test_buffer(NULL, COUNT * sizeof(uint32_t));
    run("aliases.comp", COUNT, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_BUFFER(buffer)));
    const uint32_t *words = test_read(buffer);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(words[i], 0x3f800000 + i);
}

TEST(indices_past_2_to_the_31_are_not_negative) {
    skip_unless_in_c();
    enum { COUNT = 64 };
    uint8_t bytes[3 * COUNT];
    uint32_t first = (1U << 31) - 8;
    shoal_buffer *buffer = test_buffer(NULL, (uint64_t)first + sizeof bytes);
    run("far_indices.comp", COUNT, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_VALUE(first)));
    assert_ok(shoal_buffer_read(buffer, first, bytes, sizeof bytes, NULL));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_true(bytes[i] == i && bytes[COUNT + 2 * i] == i && !bytes[COUNT + 2 * i + 1]);
}

EMITTER_SUITE(CASE(indices_past_2_to_the_31_are_not_negative),
              CASE(large_arrays_of_a_thread_run_or_are_refused),
              CASE(one_buffer_may_be_read_as_another_type),
              CASE(layouts_are_exact_and_padding_is_kept), CASE(atomics_lose_no_update),
              CASE(any_name_is_safe))
