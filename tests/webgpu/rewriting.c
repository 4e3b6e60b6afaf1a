// Random programs must give the same results when Shoal writes them as WGSL and compiles that
// again. Its own compiler holds to the specification, uniformity included, as a browser's does.
//
//   SHOAL_TEST_SEEDS=FIRST,COUNT   which programs
#include "device/harness.h"
#include "random/trial.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_SEEDS = 12, FUNCTIONS = 2 };

typedef struct Attempt {
    uint64_t seed;
    uint32_t compared;
} Attempt;

static void try_seed(Arena *arena, void *state) {
    Attempt *attempt = state;
    Generated program = generate_program(arena, (Recipe){attempt->seed, FUNCTIONS});
    Trial trial = {FORM_WGSL};
    if (!program.wgsl)
        return;
    arena_check(arena, shoal_device_find(&(shoal_device_query){.name = "host"}, &trial.device));
    Outcome expected = run_trial(arena, &program, trial);
    trial.rewritten = true;
    Outcome actual = run_trial(arena, &program, trial);
    const char *difference =
        expected.error ? expected.error : find_difference(arena, &actual, &expected);
    if (difference)
        arena_fail(arena, SHOAL_ERROR_FAULT, "seed %" PRIu64 ": %s", attempt->seed, difference);
    attempt->compared++;
}

TEST(random_programs_survive_rewriting) {
    char *range = getenv("SHOAL_TEST_SEEDS");
    uint64_t first = range ? strtoull(range, &range, 10) : 0;
    uint64_t count = range && *range ? strtoull(range + 1, NULL, 10) : DEFAULT_SEEDS;
    Attempt attempt = {0};
    for (attempt.seed = first; attempt.seed < first + count; attempt.seed++)
        assert_ok(arena_try_once(try_seed, &attempt));
    assert_true(attempt.compared > 0);
}

SUITE(CASE(random_programs_survive_rewriting))
