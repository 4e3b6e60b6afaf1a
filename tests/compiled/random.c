// Random programs give the same bits in the interpreter and as machine code.
#include "compiled/tier.h"
#include "random/trial.h"

#include <inttypes.h>
#include <stdio.h>

static void compare_tiers(Arena *arena, void *state) {
    uint64_t seed = *(const uint64_t *)state;
    Generated program = generate_program(arena, (Recipe){seed, 1});
    Trial trial = {program.wgsl ? FORM_WGSL : FORM_GLSL, open_tier(interpreter_tier)};
    Outcome expected = run_trial(arena, &program, trial);
    if (expected.error)
        arena_fail(arena, SHOAL_ERROR_FAULT, "interpreted: %s", expected.error);
    trial.device = open_tier(compiled_tiers[seed % COMPILED_TIERS]);
    Outcome actual = run_trial(arena, &program, trial);
    const char *difference = find_difference(arena, &actual, &expected);
    if (difference)
        arena_fail(arena, SHOAL_ERROR_FAULT, "%s", difference);
    if (!tier_log.compiled && !tier_log.cached)
        arena_fail(arena, SHOAL_ERROR_FAULT, "it was not compiled: %s", tier_log.refusal);
}

TEST(both_tiers_give_the_same_bits) {
    uint64_t first = 0, count = 2, failures = 0;
    is_long_run(&first, &count);
    for (uint64_t seed = first; seed < first + count; seed++)
        if (arena_try_once(compare_tiers, &seed)) {
            fprintf(stderr, "seed %" PRIu64 ": %s\n", seed, shoal_error());
            failures++;
        }
    assert_int_equal(failures, 0);
}

SUITE(CASE(both_tiers_give_the_same_bits))
