// Buffers past 2 and 4 GiB, launches past 2^32 threads, and a kernel of ten seconds. This needs
// 5 GiB of memory and minutes of a CPU, so ctest leaves it out.
#include "device/harness.h"
#include "device/kernels.h"

TEST(the_last_element_of_a_huge_buffer) {
    static const char source[] = WRITE(0, y, "array<u32>") MAIN("64", "y[i] = i;");
    for (uint64_t size = ((uint64_t)1 << 31) + 4; size < (uint64_t)1 << 33; size = size * 2 - 4) {
        shoal_buffer *buffer;
        uint32_t last[2] = {0};
        shoal_status status = shoal_buffer_create(NULL, size, NULL, &buffer);
        if (!status)
            status = shoal_run(source, size / 4, SHOAL_ARGS(SHOAL_BUFFER(buffer)));
        if (!status)
            status = shoal_buffer_read(buffer, size - sizeof last, last, sizeof last, NULL);
        shoal_buffer_destroy(buffer);
        if (size > test_info()->max_buffer) {
            assert_fails(status, SHOAL_ERROR_OUT_OF_MEMORY, "do not fit");
        } else if (size > test_info()->max_binding) {
            assert_fails(status, SHOAL_ERROR_LIMIT, "binds at most");
        } else {
            assert_ok(status);
            assert_true(last[0] == size / 4 - 2 && last[1] == size / 4 - 1);
        }
    }
    assert_ok(shoal_trim(NULL));
}

TEST(more_than_2_to_the_32_threads) {
    // Each thread of the last 2^20 in x counts itself.
    static const char source[] = WRITE(0, counts, "array<atomic<u32>>")
        MAIN("256", "if i >= 0xfff00000 { atomicAdd(&counts[id.y], 1); }");
    uint32_t counts[2];
    assert_ok(shoal_launch_with(test_kernel(source, NULL),
                                &(shoal_launch_options){.threads = {(uint64_t)1 << 32, 2}},
                                SHOAL_ARGS(SHOAL_OUT(counts, 2))));
    assert_true(counts[0] == 1 << 20 && counts[1] == 1 << 20);
}

TEST(a_kernel_of_ten_seconds_gives_its_answer_or_an_error) {
    static const char source[] = WRITE(0, y, "array<u32>") UNIFORM(1, rounds, "u32") MAIN(
        "1", "var v = 1u; var n = 0u; for (; n < rounds; n++) { for (var k = 0; k < 1024; k++) {"
             "v = (v ^ (v >> 7)) * 69069 + 1; } } y[0] = n; y[1] = v;");
    uint32_t y[2], rounds = 10000;
    double seconds = 0;
    for (int attempt = 0; attempt < 3; attempt++) {
        rounds = attempt < 2 ? rounds : (uint32_t)(rounds * 10 / seconds);
        double start = shoal_clock();
        shoal_status status =
            shoal_run(source, 1, SHOAL_ARGS(SHOAL_OUT(y, 2), SHOAL_VALUE(rounds)));
        seconds = shoal_clock() - start;
        if (status && test_device_cuts_loops()) {
            assert_fails(status, SHOAL_ERROR_FAULT, "65,535");
            return;
        }
        assert_ok(status);
        assert_int_equal(y[0], rounds);
    }
    uint32_t expected = 1;
    while (rounds--)
        expected = churn(expected, 1024);
    assert_int_equal(y[1], expected);
}

DEVICE_SUITE(CASE(the_last_element_of_a_huge_buffer), CASE(more_than_2_to_the_32_threads),
             CASE(a_kernel_of_ten_seconds_gives_its_answer_or_an_error))
