// Large host arrays of awkward lengths, by every way that they can reach a device.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdlib.h>
#include <string.h>

// clang-format off
// Threads own three elements of `x`, a padded one of `v`, two of `y` and one of `z`.
static const char mixed[] =
    READ(0, x, "array<u32>") WRITE(1, v, "array<vec3u>") WRITE(2, y, "array<u32>")
    WRITE(3, z, "array<u32>") UNIFORM(4, n, "u32")
    MAIN("64", "let sum = x[3 * i] + x[3 * i + 2] * 7; v[i] += vec3u(sum, 1, i);"
               "y[2 * i + 1] = sum; if i < n { z[i] = sum + 1; }");
// clang-format on

enum { X, V, Y, Z, ARRAYS, LARGE = 330000, SLACK = 3000 };

static const uint32_t words_a_thread[ARRAYS] = {3, 3, 2, 1};

typedef struct Trial {
    uint32_t threads, guard;
    uint32_t *arrays[ARRAYS];
    uint32_t words[ARRAYS];
} Trial;

static uint32_t word_or_zero(const uint32_t *words, uint32_t count, uint32_t index) {
    return index < count ? words[index] : 0;
}

static void run_on_host(const Trial *trial, uint32_t *const *results) {
    const uint32_t *words = trial->words;
    memcpy(results[V], trial->arrays[V], words[V] * sizeof(uint32_t));
    memset(results[Y], 0, words[Y] * sizeof(uint32_t));
    memset(results[Z], 0, words[Z] * sizeof(uint32_t));
    for (uint32_t i = 0; i < trial->threads; i++) {
        uint32_t sum = word_or_zero(trial->arrays[X], words[X], 3 * i) +
                       word_or_zero(trial->arrays[X], words[X], 3 * i + 2) * 7;
        if (3 * i < words[V]) {
            results[V][3 * i] += sum;
            results[V][3 * i + 1] += 1;
            results[V][3 * i + 2] += i;
        }
        if (2 * i + 1 < words[Y])
            results[Y][2 * i + 1] = sum;
        if (i < trial->guard && i < words[Z])
            results[Z][i] = sum + 1;
    }
}

// As many as the threads, or a little or much fewer, or a little more.
static uint32_t near(uint32_t count) {
    uint32_t choice = test_random() % 6;
    return choice < 3    ? count
           : choice == 3 ? count + test_random() % SLACK
           : choice == 4 ? count - test_random() % SLACK
                         : count / 8 * (test_random() % 8);
}

// `room` has two places for each array, of which the second is pinned.
static Trial make_trial(uint32_t *room[ARRAYS][2]) {
    Trial trial = {.threads = LARGE - test_random() % SLACK};
    trial.guard = near(trial.threads);
    for (int a = 0; a < ARRAYS; a++) {
        trial.words[a] = near(trial.threads) * words_a_thread[a];
        trial.words[a] -= a != V && trial.words[a] && test_random() % 4 == 0;
        trial.arrays[a] = room[a][test_random() % 3 == 0];
        trial.arrays[a] += test_random() % 2;
        for (uint32_t i = 0, seed = test_random(); i <= trial.words[a]; i++)
            trial.arrays[a][i] = seed + i * 2654435761U;
    }
    if (test_random() % 4 == 0) {
        int output = V + test_random() % 3;
        trial.arrays[X] = trial.arrays[output];
        trial.words[X] = trial.words[output];
    }
    return trial;
}

TEST(odd_arrays_give_what_the_host_would) {
    enum { ROOM = (3 * (LARGE + SLACK) + 2) * sizeof(uint32_t) };
    shoal_kernel *kernel = test_kernel(mixed, LENIENT);
    uint32_t *room[ARRAYS][2], *expected[ARRAYS];
    for (int a = 0; a < ARRAYS; a++) {
        room[a][0] = test_array(ROOM, 1);
        expected[a] = test_array(ROOM, 1);
        assert_ok(shoal_host_alloc(test_device, ROOM, (void **)&room[a][1]));
    }
    for (int round = 0; round < (getenv("SHOAL_TEST_LONG") ? 300 : 6); round++) {
        Trial trial = make_trial(room);
        uint32_t *const *arrays = trial.arrays, *words = trial.words, after[ARRAYS];
        run_on_host(&trial, expected);
        for (int a = V; a < ARRAYS; a++)
            after[a] = arrays[a][words[a]];
        shoal_launch_options options = {.threads = {trial.threads},
                                        .asynchronous = round % 3 == 1,
                                        .devices = (shoal_device *[]){test_device, test_device},
                                        .device_count = round % 3 == 2 && arrays[X] != arrays[V] &&
                                                                arrays[X] != arrays[Y] &&
                                                                arrays[X] != arrays[Z]
                                                            ? 2
                                                            : 0};
        assert_ok(shoal_launch_with(kernel, &options,
                                    SHOAL_ARGS(SHOAL_IN(arrays[X], words[X]),
                                               SHOAL_INOUT((uint32_t(*)[3])arrays[V], words[V] / 3),
                                               SHOAL_OUT(arrays[Y], words[Y]),
                                               SHOAL_OUT(arrays[Z], words[Z]),
                                               SHOAL_VALUE(trial.guard))));
        assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
        for (int a = V; a < ARRAYS; a++)
            if (memcmp(arrays[a], expected[a], words[a] * sizeof(uint32_t)) != 0 ||
                arrays[a][words[a]] != after[a])
                fail_msg("array %d of round %d", a, round);
    }
    for (int a = 0; a < ARRAYS; a++)
        shoal_host_free(test_device, room[a][1]);
}

TEST(an_asynchronous_call_does_not_wait_for_earlier_work) {
#ifdef __EMSCRIPTEN__ // whose interpreter runs within the launch
    if (test_info()->backend == SHOAL_BACKEND_HOST)
        skip();
#endif
    enum { WORDS = 6 << 20 };
    uint32_t *x = TEST_ARRAY(uint32_t, WORDS), y = 0;
    shoal_kernel *slow = test_kernel(CHURN, NULL), *reverse = test_kernel(REVERSE, NULL);
    shoal_buffer *busy = test_buffer(NULL, 256);
    shoal_ticket ticket;
    shoal_status status = SHOAL_OK;
    x[WORDS - 1] = 7;
    // Ever more work ahead of it, until some is left when it returns.
    for (uint32_t launches = 1; !status && launches <= 1024; launches *= 4) {
        for (uint32_t i = 1; i <= launches; i++)
            assert_ok(shoal_launch_with(
                slow,
                &(shoal_launch_options){.threads = {64}, .ticket = i < launches ? NULL : &ticket},
                SHOAL_ARGS(SHOAL_BUFFER(busy), SHOAL_VALUE(60000))));
        assert_ok(shoal_launch_with(reverse,
                                    &(shoal_launch_options){.threads = {1}, .asynchronous = true},
                                    SHOAL_ARGS(SHOAL_IN(x, WORDS), SHOAL_OUT(&y, 1))));
        status = shoal_wait(&ticket, 0);
        assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
        assert_int_equal(y, 7);
    }
    assert_fails(status, SHOAL_ERROR_TIMEOUT, "not done");
}

TEST(a_pinned_input_is_read_before_an_unused_output_clears_it) {
    static const char spare[] = READ(0, x, "array<u32>") WRITE(1, y, "array<u32>")
        WRITE(2, unused, "array<u32>") MAIN("1", "y[i] = x[i];");
    uint32_t *x, y = 0;
    shoal_kernel *kernel = test_kernel(spare, NULL);
    assert_ok(shoal_host_alloc(test_device, sizeof *x, (void **)&x));
    *x = 7;
    assert_ok(shoal_launch(test_kernel(CHURN, NULL), 64,
                           SHOAL_ARGS(SHOAL_BUFFER(test_buffer(NULL, 256)), SHOAL_VALUE(60000))));
    assert_ok(shoal_launch_with(kernel,
                                &(shoal_launch_options){.threads = {1}, .asynchronous = true},
                                SHOAL_ARGS(SHOAL_IN(x, 1), SHOAL_OUT(&y, 1), SHOAL_OUT(x, 1))));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    assert_true(y == 7 && *x == 0);
    shoal_host_free(test_device, x);
}

DEVICE_SUITE(CASE(odd_arrays_give_what_the_host_would),
             CASE(an_asynchronous_call_does_not_wait_for_earlier_work),
             CASE(a_pinned_input_is_read_before_an_unused_output_clears_it))
