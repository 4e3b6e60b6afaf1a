// Values that must outlive a thread's pause, or that are too large for registers.
#include "host/support.h"

enum { COUNT = 333 };

static void expect_each(const char *source, uint32_t (*expected)(uint32_t i)) {
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        uint32_t *out = TEST_ARRAY(uint32_t, COUNT);
        shoal_launch_options options = {.threads = {COUNT}, .unoptimized = unoptimized};
        assert_ok(shoal_launch_with(test_kernel(source, NULL), &options,
                                    SHOAL_ARGS(SHOAL_OUT(out, COUNT))));
        for (uint32_t i = 0; i < COUNT; i++)
            assert_int_equal(out[i], expected(i));
    }
}

#define OUT WRITE(0, out, "array<u32>")

static uint32_t rotated(uint32_t i) {
    uint32_t a = 1, b = i, c = 3, k = 0, last = 0;
    for (; k < i % 11; k++) {
        for (uint32_t j = 0; j < (i + k) % 4; j++) {
            uint32_t first = a;
            a = b, b = c, c = first;
            last = k * 5 + j;
        }
        if (a % 7 == 2)
            break;
        a += c;
    }
    return a + 3 * b + 5 * c + 1000 * k + 100000 * last;
}

TEST(threads_take_their_own_values_out_of_loops) {
    expect_each(OUT ENTRY("10",
                          "var a = 1u; var b = i; var c = 3u; var k = 0u; var last = 0u;\n"
                          "for (; k < i % 11u; k++) {\n"
                          "    for (var j = 0u; j < (i + k) % 4u; j++) {\n"
                          "        let first = a; a = b; b = c; c = first; last = k * 5u + j;\n"
                          "    }\n"
                          "    if a % 7u == 2u { break; }\n"
                          "    a += c;\n"
                          "}\n"
                          "out[i] = a + 3u * b + 5u * c + 1000u * k + 100000u * last;"),
                rotated);
}

static uint32_t swapped(uint32_t i) {
    bool odd = i % 5 % 2;
    uint32_t at = i % 100, a = at == i % 7 ? 9 : 0, b = at * i;
    return (odd ? b : a) + 3 * (odd ? a : b);
}

TEST(large_values_are_copied_chosen_and_swapped_whole) {
    expect_each(OUT "struct Big { tag: u32, rows: array<array<u32, 10>, 10> }\n"
                    "fn make(n: u32) -> Big {\n"
                    "    var big: Big;\n"
                    "    for (var k = 0u; k < 100u; k++) { big.rows[k / 10u][k % 10u] = k * n; }\n"
                    "    return big;\n"
                    "}\n"
                    "fn at(big: Big, k: u32) -> u32 { return big.rows[k / 10u][k % 10u]; }\n" ENTRY(
                        "64", "var sparse = Big(); sparse.rows[0][i % 7u] = 9u;\n"
                              "var a = Big(1u, sparse.rows); var b = make(i);\n"
                              "for (var k = 0u; k < i % 5u; k++) { let old = a; a = b; b = old; }\n"
                              "let x = a; let y = b;\n"
                              "out[i] = at(x, i % 100u) + 3u * at(y, i % 100u);"),
                swapped);
}

static uint32_t sum_of_ends(uint32_t i) {
    return 2 * i + 49999;
}

TEST(a_thread_may_have_more_memory_than_a_stack_holds) {
    // 64 threads of 200 KB.
    expect_each(OUT ENTRY("64", "var own: array<u32, 50000>;\n"
                                "own[i % 3u] = i; own[49999u - i] = i + 49999u;\n"
                                "out[i] = own[i % 3u] + own[49999u - i] + own[1000u + i];"),
                sum_of_ends);
}

TEST(a_workgroup_may_have_megabytes_of_memory) {
    enum { THREADS = 128 };
    uint32_t *out = TEST_ARRAY(uint32_t, THREADS);
    assert_ok(shoal_run(OUT "var<workgroup> all: array<u32, 2500000>;\n" ENTRY(
                            "64", "all[me * 39000u] = i; workgroupBarrier();\n"
                                  "out[i] = all[(63u - me) * 39000u] + all[me * 39000u + 1u];"),
                        THREADS, SHOAL_ARGS(SHOAL_OUT(out, THREADS))));
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(out[i], i ^ 63);
}

HOST_SUITE(CASE(threads_take_their_own_values_out_of_loops),
           CASE(large_values_are_copied_chosen_and_swapped_whole),
           CASE(a_thread_may_have_more_memory_than_a_stack_holds),
           CASE(a_workgroup_may_have_megabytes_of_memory))
