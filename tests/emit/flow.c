// Control flow, and the subgroup operations that depend on it.
#include "emit/run.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 500, GROUP = 50, SITES = 8, ROUNDS = 64, N = 6 };

static uint32_t visited[THREADS][SITES][ROUNDS], visitor;

typedef uint32_t uint;
#define VISIT(site, round) (visited[visitor][site][round] = 1)
#include "emit/kernels/flow.glsl"

static void make_inputs(uint32_t *inputs, uint32_t *expected) {
    for (visitor = 0; visitor < THREADS; visitor++) {
        // Some runs of threads agree on everything.
        inputs[visitor] = visitor / 32 % 4 == 1 ? visitor / 32 + 8 : test_random() % 100000;
        expected[visitor] = inputs[visitor] % 13 ? all_flow(inputs[visitor], N) : 0;
    }
}

TEST(divergent_flow_matches_the_host) {
    uint32_t inputs[THREADS], results[THREADS], expected[THREADS];
    make_inputs(inputs, expected);
    run("flow.comp", THREADS,
        SHOAL_ARGS(SHOAL_IN(inputs, THREADS), SHOAL_OUT(results, THREADS), SHOAL_VALUE(N)));
    assert_memory_equal(results, expected, sizeof results);
}

TEST(ballots_name_the_threads_that_are_together) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS))
        skip();
    static uint32_t ballots[THREADS][SITES][ROUNDS];
    uint32_t inputs[THREADS], results[THREADS], expected[THREADS],
        size = test_info()->subgroup_size;
    make_inputs(inputs, expected);
    run_groups("flow_subgroups.comp", THREADS / GROUP,
               SHOAL_ARGS(SHOAL_IN(inputs, THREADS), SHOAL_OUT(results, THREADS),
                          SHOAL_OUT_BYTES(ballots, sizeof ballots), SHOAL_VALUE(N)));
    assert_memory_equal(results, expected, sizeof results);
    for (uint32_t i = 0; i < THREADS; i++) {
        uint32_t own = i % GROUP, first = own - own % size;
        for (uint32_t site = 0; site < SITES; site++)
            for (uint32_t round = 0; round < ROUNDS; round++) {
                uint32_t together = 0;
                for (uint32_t lane = 0; lane < size && first + lane < GROUP; lane++)
                    together |= visited[i - own + first + lane][site][round] << lane;
                assert_int_equal(ballots[i][site][round], visited[i][site][round] ? together : 0);
            }
    }
}

// `x` holds the subgroup's inputs. Returns how many results it gave.
static uint32_t expect_reductions(const uint32_t *x, uint32_t count, uint32_t lane, uint32_t *out) {
    uint32_t members = 0, odd = 0, first = 0, sum = 0, running = 0, product = 1, bits = ~0U;
    uint32_t cluster = 0, least = ~0U, most = 0, eights = 0, sixteens = 0, large = 0;
    int32_t most_before = INT32_MIN;
    for (uint32_t k = 0; k < count; k++) {
        if (!x[k])
            continue;
        first = members ? first : k;
        members |= 1U << k;
        odd |= x[k] % 2 << k;
        eights |= x[k] % 8 == 0;
        sixteens |= x[k] % 16 == 0;
        large |= (uint32_t)(x[k] > 990) << k;
        sum += x[k];
        running += k <= lane ? x[k] : 0;
        cluster += k / 4 == lane / 4 ? x[k] : 0;
        least = x[k] < least ? x[k] : least;
        most = x[k] > most ? x[k] : most;
        if (k < lane) {
            product *= x[k];
            bits &= x[k] | 0x3f0;
            most_before = (int32_t)most - 500;
        }
    }
    uint32_t below = (1U << lane) - 1;
    uint32_t results[] = {below,
                          lane == first,
                          odd,
                          eights,
                          !sixteens,
                          !large || large == members,
                          x[first],
                          sum,
                          running,
                          product,
                          least - 500,
                          most_before,
                          most,
                          bits,
                          __builtin_parity(odd),
                          cluster,
                          __builtin_popcount(odd & below),
                          x[lane] % 2,
                          31 - __builtin_clz(members)};
    memcpy(out, results, sizeof results);
    return sizeof results / sizeof *results;
}

TEST(subgroup_operations_match_the_host) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS))
        skip();
    enum { WORKGROUP = 80, COUNT = 4 * WORKGROUP };
    uint32_t inputs[COUNT], results[COUNT][32], size = test_info()->subgroup_size;
    for (uint32_t i = 0; i < COUNT; i++)
        inputs[i] = i >= 2 * WORKGROUP && test_random() % 3 == 0 ? 0 : 1 + test_random() % 999;
    run("subgroups.comp", COUNT,
        SHOAL_ARGS(SHOAL_IN(inputs, COUNT), SHOAL_OUT_BYTES(results, sizeof results)));
    for (uint32_t i = 0; i < COUNT; i++) {
        if (!inputs[i])
            continue;
        uint32_t own = i % WORKGROUP, lane = own % size, left = WORKGROUP - (own - lane);
        uint32_t count = left < size ? left : size;
        const uint32_t *x = inputs + i - lane;
        uint32_t expected[32] = {size,
                                 lane + own / size * 100 + (WORKGROUP + size - 1) / size * 10000};
        uint32_t known = 2 + expect_reductions(x, count, lane, expected + 2);
        for (uint32_t k = 0; k < known; k++)
            assert_int_equal(results[i][k], expected[k]);
        uint32_t sources[] = {size - 1 - lane, lane ^ 5, lane - 3,
                              lane + 2,        lane ^ 2, lane / 4 * 4 + 1};
        for (uint32_t k = 0; k < sizeof sources / sizeof *sources; k++)
            if (sources[k] < count && x[sources[k]])
                assert_int_equal(results[i][known + k], x[sources[k]]);
    }
}

TEST(threads_that_return_do_not_hold_up_a_barrier) {
    skip_unless_in_c();
    enum { COUNT = 200, ROUNDS_WANTED = 3 };
    uint32_t *results = TEST_ARRAY(uint32_t, COUNT);
    run("early_return.comp", COUNT,
        SHOAL_ARGS(SHOAL_OUT(results, COUNT), SHOAL_VALUE(ROUNDS_WANTED)));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(results[i], i % 64 < 2 ? 0 : 3 * (i ^ 1) + 3);
}

TEST(a_long_chain_of_branches_builds) {
    skip_unless_in_c();
    enum { BRANCHES = 300 };
    char *source = TEST_ARRAY(char, 64 * BRANCHES);
    int size = sprintf(
        source, "#version 450\nlayout(local_size_x = 64) in;\nbuffer Results { uint results[]; };\n"
                "void main() { uint i = gl_GlobalInvocationID.x;\n");
    for (int i = 0; i < BRANCHES; i++)
        size += sprintf(source + size, "if (i < %du) results[i] = %du; else\n", i + 1, i * i);
    sprintf(source + size, "return; }");
    uint32_t *results = TEST_ARRAY(uint32_t, BRANCHES);
    assert_ok(shoal_run(source, BRANCHES, SHOAL_ARGS(SHOAL_OUT(results, BRANCHES))));
    for (uint32_t i = 0; i < BRANCHES; i++)
        assert_int_equal(results[i], i * i);
}

EMITTER_SUITE(CASE(a_long_chain_of_branches_builds),
              CASE(threads_that_return_do_not_hold_up_a_barrier),
              CASE(divergent_flow_matches_the_host),
              CASE(ballots_name_the_threads_that_are_together),
              CASE(subgroup_operations_match_the_host))
