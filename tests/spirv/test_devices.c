// Random kernels must give the same results on each device, optimized or not, as the interpreter
// gives for them as written.
#include "spirv/samples.h"
#include "spirv/support.h"

static void launch(Arena *arena, const Sample *sample, bool unoptimized, Memory *arrays) {
    shoal_launch_options options = {.unoptimized = unoptimized};
    for (uint32_t axis = 0; axis < sample->dimensions; axis++)
        options.threads[axis] = sample->threads[axis];
    fill_arrays(arena, sample, arrays);
    // Buffers, since host arrays would be streamed in small launches.
    shoal_buffer *buffers[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++)
        buffers[i] = test_buffer(arrays[i].words, arrays[i].count * sizeof(uint32_t));
    arena_check(arena,
                shoal_launch_with(test_kernel(sample->source, NULL), &options,
                                  SHOAL_ARGS(SHOAL_BUFFER(buffers[0]), SHOAL_BUFFER(buffers[1]),
                                             SHOAL_BUFFER(buffers[2]), SHOAL_BUFFER(buffers[3]),
                                             SHOAL_VALUES(sample->push, PUSH_WORDS))));
    for (uint32_t i = BINDING_OUT; i < BINDING_COUNT; i++)
        arrays[i].words = test_read(buffers[i]);
}

static void try_sample(Arena *arena, Sample *sample) {
    Memory arrays[BINDING_COUNT];
    Machine reference = {0};
    if (sample->large) {
        launch(arena, sample, true, reference.bindings);
    } else {
        reference.module = compile_text(arena, sample->source);
        run_as_written(&reference, sample);
        launch(arena, sample, true, arrays);
        compare_arrays(arena, arrays, reference.bindings, "unoptimized");
    }
    launch(arena, sample, false, arrays);
    compare_arrays(arena, arrays, reference.bindings, "optimized");
}

TEST(small_launches_match_the_interpreter) {
    try_samples(try_sample, 3, false);
}

TEST(large_launches_match_unoptimized) {
    try_samples(try_sample, 1, true);
}

DEVICE_SUITE(CASE(small_launches_match_the_interpreter), CASE(large_launches_match_unoptimized))
