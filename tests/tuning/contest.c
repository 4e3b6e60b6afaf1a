// The rules by which a variant wins, on times that are made up.
#include "device/harness.h"

#include "core/kernel/contest.h"

#include <math.h>

// The time of an entrant's nth launch, when `launches` have been made in all.
typedef double Timing(int entrant, uint32_t nth, uint32_t launches);

static Contest play(uint32_t count, Timing *timing) {
    Contest contest = {count};
    uint32_t launches = 0;
    for (int next; (next = contest_next(&contest)) != NO_ENTRANT; launches++) {
        assert_int_equal(contest_winner(&contest), NO_ENTRANT);
        uint32_t nth = contest.entrants[next].asked;
        contest_ask(&contest, next);
        contest_report(&contest, next, timing(next, nth, launches));
    }
    return contest;
}

#define TIMING(name, time) \
    static double name(int entrant, uint32_t nth, uint32_t launches) { \
        (void)entrant, (void)nth, (void)launches; \
        return time; \
    }

TIMING(spread, ((double[]){1e-3, 0.9e-3, 0.5e-3, 0.55e-3, 70e-3})[entrant])
TIMING(all_but_equal, entrant ? 0.99e-3 : 1e-3)
TIMING(slow_to_load, entrant ? (nth ? 50e-6 : 3e-3) : 100e-6)
TIMING(lucky_once, entrant &&nth == 3 ? 0.1e-3 : 1e-3 + entrant * 0.1e-3)
TIMING(disturbed_twice, entrant ? (nth == 1 || nth == 4 ? 9e-3 : 0.8e-3) : 1e-3)
TIMING(crowded_out, entrant ? 1.2e-3 : nth < 2 ? 1e-3 : 4e-3)
TIMING(warming_up, 1e-3 * pow(0.99, launches))
TIMING(unreadable, INFINITY)

TEST(the_quickest_wins_and_the_slow_cost_little) {
    Contest contest = play(5, spread);
    assert_int_equal(contest_winner(&contest), 2);
    assert_true(contest_time(&contest, 2) == 0.5e-3);
    assert_int_equal(contest.entrants[4].asked, 1);
    assert_int_equal(contest.entrants[1].asked, 2);
    assert_int_equal(contest.entrants[3].asked, CONTEST_LAUNCHES);
}

static int winner_of_two(Timing *timing) {
    Contest contest = play(2, timing);
    return contest_winner(&contest);
}

TEST(the_variant_in_use_stays_unless_it_is_clearly_slower) {
    assert_int_equal(winner_of_two(all_but_equal), 0);
    assert_int_equal(winner_of_two(lucky_once), 0);
    assert_int_equal(winner_of_two(crowded_out), 0);
    assert_int_equal(winner_of_two(warming_up), 0);
    assert_int_equal(winner_of_two(unreadable), 0);
}

TEST(a_few_slow_launches_are_forgiven) {
    assert_int_equal(winner_of_two(slow_to_load), 1);
    assert_int_equal(winner_of_two(disturbed_twice), 1);
}

TEST(a_stage_waits_for_all_of_its_times) {
    Contest contest = {3};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(contest_next(&contest), i);
        contest_ask(&contest, i);
    }
    contest_report(&contest, 0, 1);
    contest_report(&contest, 1, 1);
    assert_int_equal(contest_next(&contest), NO_ENTRANT);
    assert_int_equal(contest_winner(&contest), NO_ENTRANT);
    contest_report(&contest, 2, 1);
    assert_int_equal(contest_next(&contest), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {CASE(the_quickest_wins_and_the_slow_cost_little),
                                       CASE(the_variant_in_use_stays_unless_it_is_clearly_slower),
                                       CASE(a_few_slow_launches_are_forgiven),
                                       CASE(a_stage_waits_for_all_of_its_times)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
