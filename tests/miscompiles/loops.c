// Loops that some driver gets wrong unless Shoal works round it.
#include "miscompiles/expect.h"

#include <stdio.h>

typedef struct Loop {
    bool is_signed;
    uint32_t start, limit, step;
} Loop;

TEST(a_counter_may_wrap_or_span_its_whole_range) {
    static const Loop loops[] = {
        {false, 0x80000001, 0x80000002, 0x7fffffff}, {false, 0, 0x80000002, 0x7fffffff},
        {false, 0, 0x70000000, 0x60000000},          {false, 0xff000002, 0xff800000, 0xffffff},
        {true, 0x80000000, 0x70000000, 0x10000000},  {true, 0x90000000, 0x70000000, 0x100000},
        {true, 0x90000000, 0x70000000, 1000000},     {true, 5, 50, 3}};
    for (const Loop *loop = loops; loop < loops + COUNT_OF(loops); loop++) {
        uint32_t rounds = 0, bias = loop->is_signed ? 0x80000000 : 0;
        for (uint32_t at = loop->start; (at ^ bias) < (loop->limit ^ bias); at += loop->step)
            rounds = rounds * 3 + 1;
        char source[512];
        snprintf(source, sizeof source,
                 DATA("array<%s, 3>") MAIN("1") "{ let limit = data[1]; var rounds = data[2];\n"
                                                "  for (var at = data[0]; at < limit; at += %u) {\n"
                                                "    rounds = rounds * 3 + 1; }\n"
                                                "  data[2] = rounds; }",
                 loop->is_signed ? "i32" : "u32", loop->step);
        expect(kernel_of(source), 1, WORDS(loop->start, loop->limit, 0),
               WORDS(loop->start, loop->limit, rounds));
    }
}

// With a constant limit, a compiler can tell which bits of the counter matter.
TEST(a_counter_may_wrap_past_a_constant_or_away_from_its_limit) {
    expect(
        kernel_of(DATA("array<u32, 3>") MAIN(
            "1") "{ var rounds = vec3u();\n"
                 "  for (var at = data[0]; at < 0x80000002; at += 0x7fffffff) { rounds.x++; }\n"
                 "  for (var at = i32(data[1]); at >= i32(data[2]); at++) { rounds.y = rounds.y * "
                 "3 + 1; }\n"
                 "  for (var at = data[2]; at <= data[1]; at--) { rounds.z = rounds.z * 3 + 1; }\n"
                 "  data = array(rounds.x, rounds.y, rounds.z); }"),
        1, WORDS(0x80000001, 0x7ffffffe, 3), WORDS(3, 4, 40));
}

TEST(a_counter_may_wrap_until_it_equals_its_limit) {
    expect(kernel_of(DATA("array<u32>")
                         MAIN("2") "{ var total = 1u;\n"
                                   "  for (var at = data[i] + 0x80000000; at != 0x7ffffffe; at += "
                                   "0x7fffffff) { total = total * 31 + 1; }\n"
                                   "  data[i] = total; }"),
           2, WORDS(0, 2), WORDS(993, 954305));
}

TEST(an_atomic_maximum_with_a_constant_outlasts_loops) {
    expect(kernel_of("struct Data { most: atomic<u32>, seed: u32, totals: array<u32, 2> }\n" DATA(
               "Data") MAIN("2") "{ atomicMax(&data.most, 7); var total = 1u;\n"
                                 "  for (var k = 0u; k < data.seed; k++) { total = total * 3 + "
                                 "u32(i32(f32(data.seed & 15))); }\n"
                                 "  data.totals[i] = total; }"),
           2, WORDS(0, 2, 0, 0), WORDS(7, 2, 17, 17));
}

TEST(a_loop_may_allow_exactly_two_to_the_31_rounds) {
    expect(kernel_of(DATA("array<u32, 4>") MAIN(
               "1") "{\n"
                    "  for (var at = data[0]; at <= 0x7fffffff; at++) { data[1] += at; }\n"
                    "  for (var at = 0x7fffffffi; at >= 0; at--) {\n"
                    "    if u32(at) < data[0] { break; } data[2]++; }\n"
                    "  for (var at = 5u; at <= 0x80000004; at++) {\n"
                    "    if at > data[2] * 4 { break; } data[3]++; } }"),
           1, WORDS(0x7ffffffe, 0, 0, 0), WORDS(0x7ffffffe, 0xfffffffd, 2, 4));
}

TEST(a_counter_may_wrap_to_zero) {
    expect(
        kernel_of(DATA("array<u32, 3>") MAIN(
            "1") "{ var sums = data;\n"
                 "  for (var at = 2u; at != 0; at += 0x7fffffff) { sums[1] = sums[1] * 3 + at; }\n"
                 "  for (var at = sums[0]; at > 0; at += 0x40000001) { sums[2] = sums[2] * 3 + at; "
                 "}\n"
                 "  data = sums; }"),
        1, WORDS(0x7ffffffe, 0, 0), WORDS(0x7ffffffe, 0x80000007, 0x3ffffff9));
}

TEST(a_lone_thread_with_loops_runs_once) {
    shoal_kernel *kernel = kernel_of(
        "@group(0) @binding(0) var<storage> words: array<u32>;\n"
        "@group(0) @binding(1) var<storage, read_write> totals: array<u32>;\n"
        "fn sum(first: u32) -> u32 { var total = 0u;\n"
        "  for (var k = 0u; k < words[0] + 41; k++) { total = total * 31 + words[first % 20 + k]; "
        "}\n"
        "  return total; }\n"
        "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "  let at = id.y * 2 + id.x; let first = sum(words[at]);\n"
        "  totals[at] += 1; totals[4 + at] = sum(first); }");
    uint32_t words[61] = {0}, totals[8] = {0};
    assert_ok(shoal_launch_with(kernel, &(shoal_launch_options){.threads = {2, 2}},
                                SHOAL_ARGS(SHOAL_IN(words, 61), SHOAL_INOUT(totals, 8))));
    assert_memory_equal(totals, ((uint32_t[8]){1, 1, 1, 1}), sizeof totals);
}

TEST(a_counter_may_wrap_between_constants) {
    expect(kernel_of(DATA("array<u32, 2>")
                         MAIN("1") "{ var rounds = data;\n"
                                   "  for (var at = 0xb3e6da9eu; at > 0x7fffffff; at += 0x9fea996) "
                                   "{ rounds[0] = rounds[0] * 3 + 1; }\n"
                                   "  for (var at = 0x84ca7361u; at > 0x7fffffff; at += "
                                   "0x1eac6c8a) { rounds[1] = rounds[1] * 3 + 1; }\n"
                                   "  data = rounds; }"),
           1, WORDS(0, 0), WORDS(3280, 121));
}

// Neighbouring threads leave the loop in different rounds.
TEST(a_thread_keeps_what_it_found_in_a_loop) {
    expect(kernel_of(DATA("array<u32, 8>")
                         MAIN("4") "{ var at = i; var found = 0u; var place = 0u;\n"
                                   "  loop { found = data[at % 4]; place = at * 3;\n"
                                   "    at++; if found > 5 { break; } }\n"
                                   "  data[4 + i] = found * 100 + place; }"),
           4, WORDS(1, 7, 1, 9, 0, 0, 0, 0), WORDS(1, 7, 1, 9, 703, 703, 909, 909));
}

TEST(a_loop_may_meet_its_barrier_in_only_some_rounds) {
    enum { THREADS = 64, ROUNDS = 7 };
    uint32_t *given = TEST_ARRAY(uint32_t, THREADS), *wanted = TEST_ARRAY(uint32_t, THREADS);
    for (uint32_t i = 0; i < THREADS; i++)
        for (uint32_t k = 0; k < ROUNDS; k++)
            wanted[i] = wanted[i] * 3 + i + k;
    expect(
        kernel_of(DATA("array<u32, 64>") "var<workgroup> rounds: u32;\n" MAIN(
            "64") "{ if i == 0 { rounds = data[0] + 7; } let n = workgroupUniformLoad(&rounds);\n"
                  "  for (var k = 0u; k < n; k++) { if k % 3 == 1 { storageBarrier(); }\n"
                  "    data[i] = data[i] * 3 + i + k; } }"),
        THREADS, given, THREADS, wanted, THREADS);
}

TEST(a_workgroup_of_any_shape_loops_on_what_it_reads) {
    enum { THREADS = 12 };
    static const uint32_t shapes[][3] = {{12, 1, 1}, {3, 2, 2}, {1, 12, 1}, {1, 1, 12}, {1, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const uint32_t *size = shapes[i];
        char source[512];
        snprintf(source, sizeof source,
                 DATA("array<u32>") MAIN("%u, %u, %u") "{ workgroupBarrier();\n"
                                                       "  while data[i] < 6 { data[i]++; } }",
                 size[0], size[1], size[2]);
        uint32_t *levels = TEST_ARRAY(uint32_t, THREADS);
        assert_ok(shoal_launch_with(kernel_of(source), &(shoal_launch_options){.groups = {1, 1, 1}},
                                    SHOAL_ARGS(SHOAL_INOUT(levels, THREADS))));
        for (uint32_t k = 0; k < THREADS; k++)
            assert_int_equal(levels[k], k < size[0] * size[1] * size[2] ? 6 : 0);
    }
}

DEVICE_SUITE(CASE(a_counter_may_wrap_or_span_its_whole_range),
             CASE(a_counter_may_wrap_past_a_constant_or_away_from_its_limit),
             CASE(a_counter_may_wrap_until_it_equals_its_limit),
             CASE(an_atomic_maximum_with_a_constant_outlasts_loops),
             CASE(a_loop_may_allow_exactly_two_to_the_31_rounds), CASE(a_counter_may_wrap_to_zero),
             CASE(a_lone_thread_with_loops_runs_once), CASE(a_counter_may_wrap_between_constants),
             CASE(a_thread_keeps_what_it_found_in_a_loop),
             CASE(a_loop_may_meet_its_barrier_in_only_some_rounds),
             CASE(a_workgroup_of_any_shape_loops_on_what_it_reads))
