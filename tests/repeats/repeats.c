// Repeats: runs, nesting, the indices of rounds, the user's buffers, and stopping on a flag.
#include "device/harness.h"
#include "device/kernels.h"

#include <string.h>

enum { N = 70 };

// Each round shifts the array along, and mixes in `s`. Element 0 is left alone.
static const char shift[] = READ(0, now, "array<u32>") WRITE(1, next, "array<u32>")
    UNIFORM(2, s, "u32") MAIN("64", "if i > 0 { next[i] = now[i - 1] * 3 + now[i] + s; }");
// The same in one word, which so remembers every value and their order.
static const char note[] =
    WRITE(0, total, "u32") UNIFORM(1, s, "u32") MAIN("1", "total = total * 31 + s + 1;");
static const char raise_at[] =
    WRITE(0, done, "u32") WRITE(1, left, "u32") MAIN("1", "left -= 1; if left == 0 { done = 7; }");

static void shift_on_host(uint32_t *values, uint32_t s) {
    for (size_t i = N - 1; i; i--)
        values[i] += values[i - 1] * 3 + s;
}

static uint32_t noted(uint32_t total, uint32_t s) {
    return total * 31 + s + 1;
}

static void add(shoal_sequence *sequence, const char *name, const char *source, uint64_t threads,
                SHOAL_ARG_LIST) {
    assert_ok(shoal_sequence_add(sequence, name, test_kernel(source, NULL), SHOAL_THREADS(threads),
                                 args, arg_count, arg_stride));
}

#define REPEAT(sequence, ...) shoal_sequence_repeat(sequence, &(shoal_repeat_options){__VA_ARGS__})
#define SWAP(a, b) .swaps = (const char *[]){a, b}, .swap_count = 2
#define SWAP_BUFFERS(a, b) .swap_buffers = (shoal_buffer *[]){a, b}, .swap_count = 2

static uint64_t rounds_of(shoal_sequence *sequence, const char *pass) {
    uint64_t rounds;
    assert_ok(shoal_sequence_rounds(sequence, pass, &rounds));
    return rounds;
}

static uint32_t word_in(shoal_buffer *buffer) {
    return *(uint32_t *)test_read(buffer);
}

TEST(each_run_and_round_has_its_index) {
    static const uint32_t counts[] = {1, 3, 1100};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        shoal_sequence *sequence = test_sequence();
        shoal_buffer *total = test_buffer(NULL, 4);
        add(sequence, NULL, note, 1, SHOAL_ARGS(SHOAL_BUFFER(total), SHOAL_ROUND));
        uint32_t expected = 0;
        for (int call = 0; call < 3; call++) {
            shoal_replay_options options = {.runs = counts[n], .timed = call == 1 && n < 2};
            assert_ok(shoal_sequence_run(sequence, &options, SHOAL_NO_ARGS));
            for (uint32_t run = 0; run < counts[n]; run++)
                expected = noted(expected, run);
        }
        assert_int_equal(word_in(total), expected);
        assert_int_equal(rounds_of(sequence, NULL), counts[n]);
    }
}

TEST(repeats_nest_whichever_is_given_first) {
    for (int outer_first = 0; outer_first < 2; outer_first++) {
        shoal_sequence *sequence = test_sequence();
        shoal_buffer *total = test_buffer(NULL, 4);
        add(sequence, "run", note, 1, SHOAL_ARGS(SHOAL_BUFFER(total), SHOAL_OUTER_ROUND(1)));
        add(sequence, "inner", shift, N, SHOAL_ARGS(SHOAL_PIPE("a"), SHOAL_PIPE("b"), SHOAL_ROUND));
        add(sequence, "outer", note, 1, SHOAL_ARGS(SHOAL_BUFFER(total), SHOAL_OUTER_ROUND(1)));
        add(sequence, "last", shift, N, SHOAL_ARGS(SHOAL_PIPE("b"), SHOAL_PIPE("c"), SHOAL_ROUND));
        for (int turn = 0; turn < 2; turn++)
            assert_ok(turn == outer_first
                          ? REPEAT(sequence, .first = "inner", .last = "outer", .times = 5,
                                   SWAP("a", "b"))
                          : REPEAT(sequence, .first = "run", .times = 3, SWAP("a", "c")));
        uint32_t *data = test_random_words(N), expected[N], sum = 0;
        data[0] = 0;
        memcpy(expected, data, sizeof expected);
        assert_ok(shoal_sequence_run(sequence, &(shoal_replay_options){.runs = 2},
                                     SHOAL_ARGS(SHOAL_NAMED("a", SHOAL_INOUT(data, N)))));
        for (uint32_t step = 0; step < 2 * 3; step++) {
            sum = noted(sum, step / 3);
            for (uint32_t round = 0; round < 5; round++) {
                shift_on_host(expected, round);
                sum = noted(sum, step % 3);
            }
            shift_on_host(expected, step % 3);
        }
        assert_memory_equal(data, expected, sizeof expected);
        assert_int_equal(word_in(total), sum);
        assert_int_equal(rounds_of(sequence, "inner"), 30);
        assert_int_equal(rounds_of(sequence, "last"), 6);
    }
}

// With the index taken for its first value, the host would prove that no check is needed.
TEST(an_index_made_from_the_round_is_checked) {
    static const char rows[] = "struct Place { width: u32, row: u32 }\n" WRITE(0, x, "array<u32>")
        UNIFORM(1, place, "Place") MAIN("64", "x[place.row * place.width + i] = place.row + 1;");
    for (uint32_t times = 3; times < 5; times++) {
        shoal_sequence *sequence = test_sequence();
        shoal_buffer *x = test_buffer(NULL, sizeof(uint32_t[4][N]));
        add(sequence, NULL, rows, N,
            SHOAL_ARGS(SHOAL_RANGE(x, 0, sizeof(uint32_t[3][N])),
                       SHOAL_NAMED("width", SHOAL_VALUE(N)), SHOAL_NAMED("row", SHOAL_ROUND)));
        assert_ok(REPEAT(sequence, .times = times));
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
        uint32_t read[2][N];
        if (times == 4) {
            assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT,
                         "outside its 210 elements");
            assert_ok(shoal_buffer_fill(x, 0, 3, sizeof(uint32_t[3][N]), NULL));
        }
        assert_ok(shoal_buffer_read(x, sizeof read, read, sizeof read, NULL));
        assert_true(read[0][N - 1] == 3 && read[1][0] == 0);
    }
}

TEST(the_users_buffers_swap) {
    enum { TWO_BUFFERS, ONE_SHARED, BUFFER_AND_PIPE, FORMS };
    for (int form = 0; form < FORMS; form++) {
        uint32_t *expected = test_random_words(N), size = N * sizeof *expected;
        shoal_buffer *now = test_buffer(expected, size), *next = test_buffer(expected, size);
        shoal_sequence *sequence = test_sequence(), *reader = test_sequence();
        bool piped = form == BUFFER_AND_PIPE;
        add(sequence, NULL, shift, N,
            SHOAL_ARGS(SHOAL_BUFFER(now), piped ? SHOAL_PIPE("next") : SHOAL_BUFFER(next),
                       SHOAL_VALUE(5)));
        assert_ok(REPEAT(sequence, .times = 7, SWAP_BUFFERS(now, piped ? NULL : next),
                         .swaps = (const char *[]){NULL, piped ? "next" : NULL}));
        add(reader, NULL, REVERSE, N, SHOAL_ARGS(SHOAL_BUFFER(now), SHOAL_PIPE("y")));
        for (int call = 0; call < 3; call++) {
            assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
            for (int round = 0; round < 7; round++) {
                if (round == 6 && !piped)
                    assert_memory_equal(test_read(next), expected, size);
                shift_on_host(expected, 5);
            }
            assert_memory_equal(test_read(now), expected, size);
            if (form != ONE_SHARED)
                continue;
            uint32_t y[N];
            assert_ok(
                shoal_sequence_run(reader, NULL, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_OUT(y, N)))));
            assert_int_equal(y[0], expected[N - 1]);
        }
    }
}

// The flag is raised in the middle of a round, which must finish, and no later round may show.
TEST(a_flag_stops_the_rounds_that_were_queued_ahead) {
    static const uint32_t stops[] = {1, 2, 3, 6, 37, 299, 305};
    enum { MOST = 301 };
    for (int indexed = 0; indexed < 2; indexed++) {
        uint32_t *expected = test_random_words(N), size = N * sizeof *expected, sum = 0;
        shoal_buffer *now = test_buffer(expected, size), *next = test_buffer(expected, size);
        shoal_buffer *done = test_buffer(NULL, 4), *left = test_buffer(NULL, 4),
                     *total = test_buffer(NULL, 4);
        shoal_sequence *sequence = test_sequence();
        add(sequence, "first", shift, N,
            SHOAL_ARGS(SHOAL_BUFFER(now), SHOAL_BUFFER(next), SHOAL_VALUE(1)));
        add(sequence, NULL, raise_at, 1, SHOAL_ARGS(SHOAL_BUFFER(done), SHOAL_BUFFER(left)));
        add(sequence, NULL, note, 1,
            SHOAL_ARGS(SHOAL_BUFFER(total), indexed ? SHOAL_ROUND : SHOAL_VALUE(0)));
        assert_ok(REPEAT(sequence, .first = "first", .times = MOST, SWAP_BUFFERS(now, next),
                         .until_buffer = done));
        for (size_t n = 0; n < sizeof stops / sizeof *stops; n++) {
            assert_ok(shoal_buffer_write(left, 0, &stops[n], 4, NULL));
            assert_ok(shoal_sequence_run(sequence, &(shoal_replay_options){.timed = n == 3},
                                         SHOAL_NO_ARGS));
            uint32_t rounds = stops[n] < MOST ? stops[n] : MOST;
            for (uint32_t round = 0; round < rounds; round++) {
                shift_on_host(expected, 1);
                sum = noted(sum, indexed ? round : 0);
            }
            assert_int_equal(rounds_of(sequence, NULL), rounds);
            assert_int_equal(word_in(done), stops[n] < MOST ? 7 : 0);
            assert_int_equal(word_in(total), sum);
            assert_memory_equal(test_read(now), expected, size);
        }
    }
}

TEST(flags_end_nested_repeats_and_operations) {
    static const char restart[] =
        WRITE(0, left, "u32") UNIFORM(1, round, "u32") MAIN("1", "left = round + 2;");
    shoal_sequence *sequence = test_sequence();
    uint32_t ones[N], sum = 0;
    for (size_t i = 0; i < N; i++)
        ones[i] = 1;
    shoal_buffer *x = test_buffer(ones, sizeof ones), *outer_left = test_buffer(&(uint32_t){3}, 4);
    add(sequence, "restart", restart, 1, SHOAL_ARGS(SHOAL_PIPE("left"), SHOAL_ROUND));
    add(sequence, "inner", raise_at, 1, SHOAL_ARGS(SHOAL_PIPE("done"), SHOAL_PIPE("left")));
    shoal_operation_options as_pass = {
        .sequence = sequence, .name = "scan", .type = SHOAL_TYPE_U32};
    assert_ok(shoal_scan("+", &as_pass, SHOAL_ARGS(SHOAL_BUFFER(x), SHOAL_BUFFER(x))));
    add(sequence, NULL, raise_at, 1, SHOAL_ARGS(SHOAL_PIPE("all done"), SHOAL_BUFFER(outer_left)));
    assert_ok(REPEAT(sequence, .first = "inner", .last = "scan", .until = "done"));
    assert_ok(REPEAT(sequence, .first = "restart", .until = "all done"));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    assert_int_equal(rounds_of(sequence, NULL), 3);
    assert_int_equal(rounds_of(sequence, "scan"), 2 + 3 + 4);
    for (int round = 0; round < 2 + 3 + 4; round++, sum = 0)
        for (size_t i = 0; i < N; i++)
            ones[i] = sum += ones[i];
    assert_memory_equal(test_read(x), ones, sizeof ones);
}

// A skipped round would have replaced all that the faulty one wrote.
TEST(a_skipped_round_mends_no_fault) {
    static const char gather[] = READ(0, at, "u32") READ(1, x, "array<u32>")
        WRITE(2, y, "array<u32>") MAIN("64", "y[i] = x[at];");
    static const char copy[] =
        READ(0, x, "array<u32>") WRITE(1, y, "array<u32>") MAIN("64", "y[i] = x[i];");
    shoal_sequence *sequence = test_sequence();
    shoal_buffer *x = test_buffer(NULL, 4 * N), *y = test_buffer(NULL, 4 * N),
                 *left = test_buffer(&(uint32_t){1}, 4);
    add(sequence, "first", copy, N, SHOAL_ARGS(SHOAL_BUFFER(x), SHOAL_BUFFER(y)));
    add(sequence, NULL, raise_at, 1, SHOAL_ARGS(SHOAL_PIPE("done"), SHOAL_BUFFER(left)));
    add(sequence, NULL, gather, N,
        SHOAL_ARGS(SHOAL_BUFFER(test_buffer(&(uint32_t){N}, 4)), SHOAL_BUFFER(x), SHOAL_BUFFER(y)));
    assert_ok(REPEAT(sequence, .first = "first", .until = "done"));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    assert_fails(shoal_buffer_read(y, 0, &(uint32_t){0}, 4, NULL), SHOAL_ERROR_FAULT, "read x[70]");
}

TEST(a_wrong_repeat_is_refused) {
    shoal_sequence *sequence = test_sequence();
    shoal_buffer *now = test_buffer(NULL, 4 * N), *next = test_buffer(NULL, 4 * N + 4);
    assert_fails(
        shoal_launch(test_kernel(note, NULL), 1, SHOAL_ARGS(SHOAL_BUFFER(now), SHOAL_ROUND)),
        SHOAL_ERROR_USAGE, "only a sequence");
    add(sequence, "a", note, 1, SHOAL_ARGS(SHOAL_PIPE("total"), SHOAL_OUTER_ROUND(2)));
    add(sequence, "b", shift, N, SHOAL_ARGS(SHOAL_BUFFER(now), SHOAL_BUFFER(next), SHOAL_VALUE(0)));
    add(sequence, "c", note, 1, SHOAL_ARGS(SHOAL_PIPE("total"), SHOAL_VALUE(0)));
    assert_ok(REPEAT(sequence, .first = "a", .last = "b", .times = 2));
    assert_fails(REPEAT(sequence, .first = "b", .times = 2), SHOAL_ERROR_USAGE, "wholly inside");
    assert_fails(REPEAT(sequence, SWAP_BUFFERS(now, now)), SHOAL_ERROR_USAGE, "twice");
    assert_fails(REPEAT(sequence, .until_buffer = now), SHOAL_ERROR_USAGE, "no pass of the repeat");
    assert_fails(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS), SHOAL_ERROR_ARGUMENT,
                 "inside only 1");
    assert_ok(REPEAT(sequence, .first = "a", .times = 1));
    assert_fails(shoal_sequence_run(sequence, &(shoal_replay_options){.runs = (uint64_t)1 << 33},
                                    SHOAL_NO_ARGS),
                 SHOAL_ERROR_ARGUMENT, "`s`");
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    assert_ok(REPEAT(sequence, .last = "b", .times = 1, SWAP_BUFFERS(now, next)));
    assert_fails(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS), SHOAL_ERROR_ARGUMENT,
                 "280 and 284 bytes");
    for (int depth = 3; depth <= 8; depth++)
        assert_ok(REPEAT(sequence, .last = "a", .times = 1));
    assert_fails(REPEAT(sequence, .last = "a", .times = 1), SHOAL_ERROR_LIMIT, "8 deep");
}

DEVICE_SUITE(CASE(each_run_and_round_has_its_index), CASE(repeats_nest_whichever_is_given_first),
             CASE(an_index_made_from_the_round_is_checked), CASE(the_users_buffers_swap),
             CASE(a_flag_stops_the_rounds_that_were_queued_ahead),
             CASE(flags_end_nested_repeats_and_operations), CASE(a_skipped_round_mends_no_fault),
             CASE(a_wrong_repeat_is_refused))
