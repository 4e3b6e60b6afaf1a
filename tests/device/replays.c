// Seeded random sequences against plain launches on buffers. SHOAL_TEST_LONG=1 runs many more.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { N = 70, SIZE = N * sizeof(uint32_t), PIPES = 4, PASSES = 6, REPEATS = 2, RUNS = 5 };
enum { NO_PIPE = PIPES };

#define STEP(body) \
    READ(0, x, "array<u32>") WRITE(1, y, "array<u32>") UNIFORM(2, s, "u32") MAIN("64", body)

static const struct {
    const char *source;
    bool reads_old; // what `y` held before
} steps[] = {
    {AXPY, true},
    {STEP("y[i] = x[i] * s + i;"), false},
    {STEP("if (x[i] >> 9) % 3 != 0 { y[i] = x[i] * s + 1; }"), false},
    {STEP("y[i] = x[i] + s; if y[i] % 2 == 0 { y[i] *= 3; }"), false},
};
enum { STEPS = sizeof steps / sizeof *steps };

static const char *const pipe_names[PIPES] = {"a", "b", "c", "d"};
static const char *const pass_names[PASSES] = {"p", "q", "r", "t", "u", "v"};
static const char *const scale_names[PASSES] = {"p.s", "q.s", "r.s", "t.s", "u.s", "v.s"};

typedef struct ModelPass {
    uint32_t step, from, to, scale;
    bool counted; // it takes its threads from `counts`
} ModelPass;

typedef struct ModelRepeat {
    uint32_t first, end, times;
    uint32_t pair[2]; // which trade places, unless they are the same
} ModelRepeat;

typedef struct Model {
    shoal_kernel *kernels[STEPS];
    ModelPass passes[PASSES];
    ModelRepeat repeats[REPEATS];
    shoal_buffer *pipes[PIPES];
    // While an output shows what its partner holds, its own older level waits here.
    shoal_buffer *older[PIPES];
    uint32_t shows[PIPES];
    uint32_t count;
    shoal_buffer *counts;
} Model;

static void note_write(Model *model, uint32_t pipe) {
    for (uint32_t i = 0; i < PIPES; i++)
        if (i == pipe || model->shows[i] == pipe)
            model->shows[i] = NO_PIPE;
}

static void launch_passes(Model *model, uint32_t first, uint32_t end) {
    for (const ModelPass *pass = model->passes + first; pass < model->passes + end; pass++) {
        note_write(model, pass->to);
        assert_ok(shoal_launch(model->kernels[pass->step], pass->counted ? model->count : N,
                               SHOAL_ARGS(SHOAL_BUFFER(model->pipes[pass->from]),
                                          SHOAL_BUFFER(model->pipes[pass->to]),
                                          SHOAL_VALUE(pass->scale))));
    }
}

static bool is_written_first(const Model *model, const ModelRepeat *repeat, uint32_t pipe) {
    for (const ModelPass *pass = model->passes + repeat->first; pass < model->passes + repeat->end;
         pass++)
        if (pass->from == pipe || pass->to == pipe)
            return pass->from != pipe && !steps[pass->step].reads_old;
    return false;
}

static void trade(shoal_buffer **a, shoal_buffer **b) {
    shoal_buffer *held = *a;
    *a = *b;
    *b = held;
}

static void launch_repeat(Model *model, const ModelRepeat *repeat) {
    bool second = is_written_first(model, repeat, repeat->pair[1]);
    bool has_output = second != is_written_first(model, repeat, repeat->pair[0]);
    uint32_t output = repeat->pair[second], input = repeat->pair[!second];
    if (has_output && model->shows[output] == input)
        trade(&model->pipes[output], &model->older[output]);
    if (output != input) {
        note_write(model, output);
        note_write(model, input);
    }
    for (uint32_t p = repeat->first; p < repeat->end; p++)
        note_write(model, model->passes[p].to);
    for (uint32_t round = 0; round < repeat->times; round++) {
        launch_passes(model, repeat->first, repeat->end);
        trade(&model->pipes[output], &model->pipes[input]);
    }
    if (!has_output)
        return;
    trade(&model->pipes[output], &model->older[output]);
    assert_ok(shoal_buffer_copy(model->pipes[output], 0, model->pipes[input], 0, SIZE, NULL));
    model->shows[output] = input;
}

static void launch_all(Model *model) {
    uint32_t done = 0;
    for (const ModelRepeat *repeat = model->repeats; repeat < model->repeats + REPEATS; repeat++) {
        launch_passes(model, done, repeat->first);
        launch_repeat(model, repeat);
        done = repeat->end;
    }
    launch_passes(model, done, PASSES);
}

static void add_repeat(shoal_sequence *sequence, ModelRepeat *repeat, uint32_t first, bool plain) {
    enum { SPAN = PASSES / REPEATS };
    repeat->first = first + test_random() % SPAN;
    repeat->end = repeat->first + 1 + test_random() % (first + SPAN - repeat->first);
    repeat->times = test_random() % (plain && test_random() % 8 == 0 ? 600 : 6);
    repeat->pair[0] = test_random() % PIPES;
    repeat->pair[1] = test_random() % PIPES;
    const char *swaps[] = {pipe_names[repeat->pair[0]], pipe_names[repeat->pair[1]]};
    shoal_repeat_options options = {.first = pass_names[repeat->first],
                                    .last = pass_names[repeat->end - 1],
                                    .times = repeat->times,
                                    .swaps = swaps,
                                    .swap_count = swaps[0] != swaps[1] ? 2 : 0};
    assert_ok(shoal_sequence_repeat(sequence, &options));
}

static shoal_sequence *describe(Model *model) {
    shoal_sequence *sequence = test_sequence();
    shoal_arg counts = SHOAL_RANGE(model->counts, 4, 4);
    bool plain = test_random() % 2;
    for (uint32_t p = 0; p < PASSES; p++) {
        ModelPass *pass = &model->passes[p];
        pass->step = test_random() % STEPS;
        pass->from = test_random() % PIPES;
        pass->to = p < PIPES ? p : test_random() % PIPES;
        pass->scale = test_random() * 2;
        pass->counted = !plain && test_random() % 5 == 0;
        shoal_launch_options options = {.threads = {N}, .checked = !plain && p == 2};
        assert_ok(shoal_sequence_add(sequence, pass_names[p], model->kernels[pass->step], &options,
                                     SHOAL_ARGS(SHOAL_PIPE(pipe_names[pass->from]),
                                                SHOAL_PIPE(pipe_names[pass->to]),
                                                SHOAL_VALUE(pass->scale))));
        if (pass->counted)
            assert_ok(shoal_sequence_threads_from(sequence, NULL, &counts));
    }
    for (uint32_t i = 0; i < REPEATS; i++)
        add_repeat(sequence, &model->repeats[i], i * (PASSES / REPEATS), plain);
    return sequence;
}

// Gives a new value and a new count to each run, and new data to the first and to some others.
static void run_both(shoal_sequence *sequence, Model *model, bool first) {
    uint32_t pass = test_random() % PASSES;
    shoal_arg args[1 + PIPES] = {
        SHOAL_NAMED(scale_names[pass], SHOAL_VALUE(model->passes[pass].scale = test_random() * 2))};
    size_t count = 1;
    for (bool fills = first || test_random() % 4 == 0; fills && count <= PIPES; count++) {
        const uint32_t *data = test_random_words(N);
        assert_ok(shoal_buffer_write(model->pipes[count - 1], 0, data, SIZE, NULL));
        note_write(model, count - 1);
        args[count] = SHOAL_NAMED(pipe_names[count - 1], SHOAL_IN(data, N));
    }
    model->count = test_random() % (N + 1);
    assert_ok(shoal_buffer_fill(model->counts, 4, model->count, 4, NULL));
    assert_ok(shoal_sequence_run(sequence, NULL, args, count, sizeof *args));
    launch_all(model);
}

static void compare_pipes(shoal_sequence *sequence, const Model *model) {
    for (int i = 0; i < PIPES; i++) {
        shoal_buffer *buffer;
        assert_ok(shoal_sequence_buffer(sequence, pipe_names[i], &buffer));
        assert_memory_equal(test_read(buffer), test_read(model->pipes[i]), SIZE);
    }
}

TEST(random_sequences_give_what_plain_launches_do) {
    Model model = {.counts = test_buffer(NULL, 8)};
    for (int i = 0; i < STEPS; i++)
        model.kernels[i] = test_kernel(steps[i].source, NULL);
    for (int i = 0; i < PIPES; i++) {
        model.pipes[i] = test_buffer(NULL, SIZE);
        model.older[i] = test_buffer(NULL, SIZE);
        model.shows[i] = NO_PIPE;
    }
    for (int trial = 0; trial < (getenv("SHOAL_TEST_LONG") ? 500 : 20); trial++) {
        shoal_sequence *sequence = describe(&model);
        for (int run = 0; run < RUNS; run++) {
            run_both(sequence, &model, !run);
            // Some runs follow one that is still in flight.
            if (run + 1 == RUNS || test_random() % 2)
                compare_pipes(sequence, &model);
        }
    }
}

DEVICE_SUITE(CASE(random_sequences_give_what_plain_launches_do))
