// Seeded random sequences against a model on the host. SHOAL_TEST_LONG=1 runs many more.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { N = 70, PIPES = 4, PASSES = 6, RUNS = 4 };

static const char *const pipe_names[PIPES] = {"a", "b", "c", "d"};
static const char *const pass_names[PASSES] = {"p", "q", "r", "t", "u", "v"};
static const char *const scale_names[PASSES] = {"p.s", "q.s", "r.s", "t.s", "u.s", "v.s"};

typedef struct Model {
    uint32_t pipes[PIPES][N];
    struct {
        uint32_t from, to, scale;
        bool counted; // it takes its threads from `counts`
    } passes[PASSES];
    uint32_t first, last, times, swapped; // pipes 0 and `swapped` trade places, unless that is 0
    uint32_t count;
    shoal_buffer *counts;
} Model;

static void run_passes_on_host(Model *model, uint32_t first, uint32_t end) {
    for (uint32_t p = first; p < end; p++)
        for (uint32_t i = 0; i < (model->passes[p].counted ? model->count : N); i++)
            model->pipes[model->passes[p].to][i] +=
                model->pipes[model->passes[p].from][i] * model->passes[p].scale;
}

static void run_on_host(Model *model) {
    uint32_t *one = model->pipes[0], *other = model->pipes[model->swapped], held[N];
    run_passes_on_host(model, 0, model->first);
    for (uint32_t round = 0; round < model->times; round++) {
        run_passes_on_host(model, model->first, model->last + 1);
        memcpy(held, one, sizeof held);
        memmove(one, other, sizeof held);
        memcpy(other, held, sizeof held);
    }
    memmove(other, one, sizeof held);
    run_passes_on_host(model, model->last + 1, PASSES);
}

static shoal_sequence *describe(Model *model) {
    shoal_sequence *sequence = test_sequence();
    shoal_arg counts = SHOAL_RANGE(model->counts, 4, 4);
    bool plain = test_random() % 2;
    for (uint32_t p = 0; p < PASSES; p++) {
        model->passes[p].from = test_random() % PIPES;
        model->passes[p].to = p < PIPES ? p : test_random() % PIPES;
        model->passes[p].scale = test_random() & ~1U;
        model->passes[p].counted = !plain && test_random() % 5 == 0;
        shoal_launch_options options = {.threads = {N}, .checked = !plain && p == 2};
        assert_ok(shoal_sequence_add(sequence, pass_names[p], test_kernel(AXPY, NULL), &options,
                                     SHOAL_ARGS(SHOAL_PIPE(pipe_names[model->passes[p].from]),
                                                SHOAL_PIPE(pipe_names[model->passes[p].to]),
                                                SHOAL_VALUE(model->passes[p].scale))));
        if (model->passes[p].counted)
            assert_ok(shoal_sequence_threads_from(sequence, NULL, &counts));
    }
    model->first = test_random() % PASSES;
    model->last = model->first + test_random() % (PASSES - model->first);
    model->times = test_random() % (plain && test_random() % 4 == 0 ? 600 : 6);
    model->swapped = test_random() % PIPES;
    const char *swaps[] = {pipe_names[0], pipe_names[model->swapped]};
    assert_ok(shoal_sequence_repeat(sequence,
                                    &(shoal_repeat_options){.first = pass_names[model->first],
                                                            .last = pass_names[model->last],
                                                            .times = model->times,
                                                            .swaps = swaps,
                                                            .swap_count = model->swapped ? 2 : 0}));
    return sequence;
}

// Gives a new value and a new count to each run, and new data to the first and to some others.
static void run_both(shoal_sequence *sequence, Model *model, bool first) {
    uint32_t pass = test_random() % PASSES;
    shoal_arg args[1 + PIPES] = {
        SHOAL_NAMED(scale_names[pass], SHOAL_VALUE(model->passes[pass].scale = test_random() * 2))};
    size_t count = 1;
    for (bool fills = first || test_random() % 3 == 0; fills && count <= PIPES; count++) {
        uint32_t *data = memcpy(model->pipes[count - 1], test_random_words(N), N * sizeof *data);
        args[count] = SHOAL_NAMED(pipe_names[count - 1], SHOAL_IN(data, N));
    }
    model->count = test_random() % (N + 1);
    assert_ok(shoal_buffer_fill(model->counts, 4, model->count, 4, NULL));
    assert_ok(shoal_sequence_run(sequence, NULL, args, count, sizeof *args));
    run_on_host(model);
}

TEST(random_sequences_give_what_the_host_would) {
    for (int trial = 0; trial < (getenv("SHOAL_TEST_LONG") ? 500 : 10); trial++) {
        Model model = {.counts = test_buffer(NULL, 8)};
        shoal_sequence *sequence = describe(&model);
        for (int run = 0; run < RUNS; run++)
            run_both(sequence, &model, !run);
        for (int i = 0; i < PIPES; i++) {
            shoal_buffer *buffer;
            assert_ok(shoal_sequence_buffer(sequence, pipe_names[i], &buffer));
            assert_memory_equal(test_read(buffer), model.pipes[i], sizeof model.pipes[i]);
        }
    }
}

DEVICE_SUITE(CASE(random_sequences_give_what_the_host_would))
