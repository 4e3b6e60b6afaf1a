// Work takes effect in the order given, whatever its kind.
#include "device/harness.h"
#include "device/kernels.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFERS = 4 };

// Buffers, and what a processor doing one thing at a time would have in them.
typedef struct Model {
    size_t words;
    shoal_buffer *buffers[BUFFERS];
    uint32_t *expected[BUFFERS];
    uint32_t *scratch;
    shoal_kernel *axpy, *reverse;
    shoal_sequence *sequence; // over the first two buffers, which therefore stay
} Model;

static void model_axpy(Model *model, size_t from, size_t to, size_t skip, uint32_t scale) {
    for (size_t i = skip; i < model->words; i++)
        model->expected[to][i] += model->expected[from][i] * scale;
}

static void launch_something(Model *model, size_t from, size_t to) {
    size_t words = model->words, skip = test_random() % 2 ? test_random() % words : 0;
    uint32_t scale = test_random();
    if (from != to && test_random() % 2) {
        assert_ok(shoal_launch(
            model->reverse, words,
            SHOAL_ARGS(SHOAL_BUFFER(model->buffers[from]), SHOAL_BUFFER(model->buffers[to]))));
        for (size_t i = 0; i < words; i++)
            model->expected[to][i] = model->expected[from][words - 1 - i];
        return;
    }
    assert_ok(
        shoal_launch(model->axpy, words,
                     SHOAL_ARGS(SHOAL_RANGE(model->buffers[from], skip * 4, (words - skip) * 4),
                                SHOAL_RANGE(model->buffers[to], skip * 4, (words - skip) * 4),
                                SHOAL_VALUE(scale))));
    model_axpy(model, from, to, skip, scale);
}

static void transfer_something(Model *model, size_t from, size_t to) {
    size_t total = model->words * 4, size = test_random() % 3 ? test_random() % total : total;
    size_t offset = test_random() % (total - size + 1), other = test_random() % (total - size + 1);
    uint8_t *expected = (uint8_t *)model->expected[to] + offset;
    uint32_t pattern = test_random();
    shoal_ticket ticket;
    switch (test_random() % 5) {
    case 0:
        for (size_t i = 0; i < model->words; i++)
            model->scratch[i] = pattern + i * 2654435761U;
        assert_ok(shoal_buffer_write(model->buffers[to], offset, model->scratch, size, NULL));
        memcpy(expected, model->scratch, size);
        memset(model->scratch, 0xee, size);
        break;
    case 1:
        assert_ok(shoal_buffer_fill(model->buffers[to], offset, pattern, size, NULL));
        for (size_t i = 0; i < size; i++)
            expected[i] = (uint8_t)(pattern >> i % 4 * 8);
        break;
    case 2:
        assert_ok(
            shoal_buffer_copy(model->buffers[to], offset, model->buffers[from], other, size, NULL));
        memmove(expected, (uint8_t *)model->expected[from] + other, size);
        break;
    case 3:
        assert_ok(shoal_buffer_read(model->buffers[to], offset, model->scratch, size, NULL));
        assert_int_equal(memcmp(model->scratch, expected, size), 0);
        break;
    default: // a later fill must not reach a read that is still in flight
        assert_ok(shoal_buffer_read(model->buffers[to], offset, model->scratch, size, &ticket));
        assert_ok(shoal_buffer_fill(model->buffers[to], offset, 0, size, NULL));
        assert_ok(shoal_wait(&ticket, SHOAL_FOREVER));
        assert_int_equal(memcmp(model->scratch, expected, size), 0);
        memset(expected, 0, size);
    }
}

static void renew_buffer(Model *model, size_t index) {
    shoal_buffer_options options = {.usage =
                                        test_random() % 4 ? SHOAL_USAGE_DEVICE : SHOAL_USAGE_HOST};
    shoal_buffer_destroy(model->buffers[index]);
    assert_ok(shoal_buffer_create(NULL, model->words * 4, &options, &model->buffers[index]));
    memset(model->expected[index], 0, model->words * 4);
}

static void replay(Model *model) {
    uint32_t scale = test_random() % 3;
    assert_ok(shoal_sequence_run(model->sequence, NULL,
                                 SHOAL_ARGS(SHOAL_NAMED("s", SHOAL_VALUE(scale)))));
    for (size_t pass = 0; pass < 6; pass++)
        model_axpy(model, pass % 2, !(pass % 2), 0, scale);
}

static void check_against_model(size_t words, size_t steps) {
    Model model = {words, .scratch = TEST_ARRAY(uint32_t, words),
                   .axpy = test_kernel(AXPY, LENIENT), .reverse = test_kernel(REVERSE, LENIENT),
                   .sequence = test_sequence()};
    for (size_t i = 0; i < BUFFERS; i++) {
        model.expected[i] = TEST_ARRAY(uint32_t, words);
        renew_buffer(&model, i);
    }
    for (size_t pass = 0; pass < 6; pass++)
        assert_ok(shoal_sequence_add(
            model.sequence, NULL, model.axpy, &(shoal_launch_options){.threads = {words}},
            SHOAL_ARGS(SHOAL_BUFFER(model.buffers[pass % 2]),
                       SHOAL_BUFFER(model.buffers[!(pass % 2)]), SHOAL_VALUE(0))));
    for (size_t step = 0; step < steps; step++) {
        size_t from = test_random() % BUFFERS, to = test_random() % BUFFERS,
               kind = test_random() % 16;
        if (kind < 7)
            launch_something(&model, from, to);
        else if (kind < 14)
            transfer_something(&model, from, to);
        else if (kind == 14)
            replay(&model);
        else
            renew_buffer(&model, 2 + to % 2);
    }
    for (size_t i = 0; i < BUFFERS; i++) {
        assert_int_equal(memcmp(test_read(model.buffers[i]), model.expected[i], words * 4), 0);
        shoal_buffer_destroy(model.buffers[i]);
    }
}

TEST(random_calls_on_small_buffers_match_a_model) {
    check_against_model(301, 3000);
}

TEST(random_calls_on_large_buffers_match_a_model) {
    check_against_model(700001, 80);
}

TEST(a_repeated_call_sees_what_has_changed_behind_its_pointers) {
    shoal_kernel *kernel = test_kernel(AXPY, NULL);
    char names[2][2] = {"x", "y"};
    for (uint32_t round = 0, scale; round < 4; round++) {
        // New buffers tend to take the addresses of the last ones.
        shoal_buffer *x, *y;
        assert_ok(shoal_buffer_create(&round, 4, NULL, &x));
        assert_ok(shoal_buffer_create(NULL, 4 + round * 4096, NULL, &y));
        shoal_arg args[] = {SHOAL_NAMED(names[0], SHOAL_BUFFER(x)),
                            SHOAL_NAMED(names[1], SHOAL_BUFFER(y)),
                            SHOAL_NAMED("s", SHOAL_VALUES(&scale, 1))};
        for (uint32_t call = 0; call < 7; call++) {
            scale = call < 3 ? 1 : 10;
            *names[0] = call < 6 ? 'x' : 'y';
            *names[1] = call < 6 ? 'y' : 'x';
            assert_ok(shoal_launch(kernel, 1, args, 3, sizeof *args));
        }
        assert_int_equal(*(uint32_t *)test_read(y), round * 33);
        assert_int_equal(*(uint32_t *)test_read(x), round * 331);
        shoal_buffer_destroy(x);
        shoal_buffer_destroy(y);
    }
}

// A GPU may start a launch while the one before it ends. Each of these reads, at once and through
// a read-only binding, what a distant thread of the last one wrote at its very end.
TEST(a_launch_sees_all_that_the_last_one_wrote) {
    enum { COUNT = 1 << 14, LAUNCHES = 100 };
    shoal_kernel *kernel = test_kernel(
        "@group(0) @binding(0) var<storage> x: array<u32>;\n"
        "@group(0) @binding(1) var<storage, read_write> y: array<u32>;\n"
        "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "    var value = x[0] + x[arrayLength(&x) - 1 - id.x];\n"
        "    for (var i = 0u; id.x == 0 && i < 2000; i++) { value = (value ^ (value >> 7)) * 5 + "
        "i; }\n"
        "    y[id.x] = value; }",
        NULL);
    uint32_t *wanted = TEST_ARRAY(uint32_t, COUNT), *next = TEST_ARRAY(uint32_t, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        wanted[i] = i;
    shoal_buffer *buffers[] = {test_buffer(wanted, 4ULL * COUNT), test_buffer(NULL, 4ULL * COUNT)};
    for (uint32_t n = 0; n < LAUNCHES; n++)
        assert_ok(shoal_launch(
            kernel, COUNT,
            SHOAL_ARGS(SHOAL_BUFFER(buffers[n % 2]), SHOAL_BUFFER(buffers[1 - n % 2]))));
    for (uint32_t n = 0; n < LAUNCHES; n++) {
        for (uint32_t i = 0; i < COUNT; i++)
            next[i] = wanted[0] + wanted[COUNT - 1 - i];
        for (uint32_t i = 0; i < 2000; i++)
            next[0] = (next[0] ^ (next[0] >> 7)) * 5 + i;
        memcpy(wanted, next, 4ULL * COUNT);
    }
    assert_memory_equal(test_read(buffers[0]), wanted, 4ULL * COUNT);
}

TEST(a_launch_starts_without_a_further_call) {
    if (test_info()->backend == SHOAL_BACKEND_WEBGPU) // which shows a result only in a call
        skip();
    uint32_t *y;
    shoal_kernel *kernel = test_kernel(CHURN, NULL);
    shoal_buffer *busy = test_buffer(NULL, 4);
    assert_ok(shoal_host_alloc(NULL, sizeof *y, (void **)&y));
    // The device is busy, so the last of these is held for a batch that no call will finish.
    for (int i = 0; i < 5; i++)
        assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(busy), SHOAL_VALUE(50000))));
    assert_ok(shoal_launch_with(kernel,
                                &(shoal_launch_options){.threads = {1}, .asynchronous = true},
                                SHOAL_ARGS(SHOAL_INOUT(y, 1), SHOAL_VALUE(3))));
    for (double start = shoal_clock(); !*(volatile uint32_t *)y && shoal_clock() - start < 30;)
        sched_yield();
    assert_int_equal(*(volatile uint32_t *)y, churn(0, 3));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    shoal_host_free(NULL, y);
}

TEST(asynchronous_calls_on_one_host_array_keep_their_order) {
    static const size_t counts[] = {100, 400000};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        size_t count = counts[n];
        uint32_t *x = test_random_words(count), *y = TEST_ARRAY(uint32_t, count);
        shoal_ticket ticket;
        shoal_launch_options options = {
            .threads = {count}, .asynchronous = true, .ticket = &ticket};
        shoal_kernel *kernel;
        assert_ok(shoal_kernel_create(AXPY, NULL, &kernel));
        for (int scale = 1; scale <= 3; scale++)
            assert_ok(shoal_launch_with(
                kernel, &options,
                SHOAL_ARGS(SHOAL_IN(x, count), SHOAL_INOUT(y, count), SHOAL_VALUE(scale))));
        shoal_kernel_destroy(kernel);
        assert_ptr_equal(ticket.device, test_device);
        assert_ok(shoal_wait(&ticket, SHOAL_FOREVER));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(y[i], x[i] * 6);
    }
}

TEST(what_is_in_flight_may_be_destroyed) {
    enum { N = 2048, ROUNDS = 20000 };
    shoal_buffer *result = test_buffer(NULL, N * 4), *temporary;
    shoal_kernel *kernel;
    shoal_sequence *sequence;
    assert_ok(shoal_kernel_create(CHURN, NULL, &kernel));
    assert_ok(shoal_buffer_create(NULL, N * 4, NULL, &temporary));
    assert_ok(shoal_sequence_create(NULL, &sequence));
    assert_ok(shoal_sequence_add(sequence, NULL, kernel, &(shoal_launch_options){.threads = {N}},
                                 SHOAL_ARGS(SHOAL_BUFFER(temporary), SHOAL_VALUE(ROUNDS / 4))));
    assert_ok(shoal_sequence_repeat(sequence, &(shoal_repeat_options){.times = 4}));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    assert_ok(shoal_buffer_copy(result, 0, temporary, 0, N * 4, NULL));
    shoal_sequence_destroy(sequence);
    shoal_buffer_destroy(temporary);
    shoal_kernel_destroy(kernel);
    assert_ok(shoal_trim(NULL));
    const uint32_t *reused = test_read(test_buffer(NULL, N * 4)), *y = test_read(result);
    for (size_t i = 0, expected = churn(0, ROUNDS); i < N; i++)
        assert_true(y[i] == expected && reused[i] == 0);
}

TEST(texture_regions_and_pitches) {
    enum { W = 7, H = 5, D = 3, ROW = 16, SLICE = 64 };
    uint8_t(*texels)[H][W][3] = (void *)test_random_words(W * H * D), back[D][H][W][3];
    uint8_t *patch = (uint8_t *)test_random_words(SLICE), *part = test_array(SLICE, 2);
    shoal_texture_options options = {
        .width = W, .height = H, .depth = D, .type = SHOAL_TYPE_U8, .channels = 3};
    shoal_region region = {
        .origin = {2, 1, 1}, .extent = {4, 3}, .row_pitch = ROW, .slice_pitch = SLICE};
    shoal_texture *texture;
    shoal_ticket ticket;
    assert_ok(shoal_texture_create(texels, &options, &texture));
    assert_ok(shoal_texture_write(texture, &region, patch, NULL));
    assert_ok(shoal_texture_read(texture, &region, part, &ticket));
    assert_ok(shoal_texture_read(texture, NULL, back, NULL));
    assert_ok(shoal_wait(&ticket, SHOAL_FOREVER));
    for (size_t z = 0; z < 2; z++)
        for (size_t y = 0; y < 3; y++) {
            size_t at = z * SLICE + y * ROW;
            memcpy(texels[z + 1][y + 1][2], patch + at, 12);
            assert_memory_equal(part + at, patch + at, 12);
            assert_int_equal(part[at + 12], 0);
        }
    assert_memory_equal(back, texels, sizeof back);
    region.origin[0] = 4;
    assert_fails(shoal_texture_read(texture, &region, part, NULL), SHOAL_ERROR_USAGE,
                 "leaves the texture");
    shoal_texture_destroy(texture);
}

TEST(a_copy_may_overlap_through_a_wrapped_buffer) {
    enum { COUNT = 5000 };
    uint32_t *words = test_random_words(COUNT);
    shoal_buffer *buffer = test_buffer(words, COUNT * sizeof *words), *view;
    uint64_t handle, offset;
    assert_ok(shoal_buffer_get_native(buffer, &handle, &offset));
    shoal_status status = shoal_buffer_wrap(handle, offset + COUNT * sizeof *words,
                                            &(shoal_buffer_options){.device = test_device}, &view);
    if (test_info()->backend == SHOAL_BACKEND_VULKAN ||
        test_info()->backend == SHOAL_BACKEND_OPENGL ||
        test_info()->backend == SHOAL_BACKEND_WEBGPU) {
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "cannot wrap");
        return;
    }
    assert_ok(status);
    status = shoal_buffer_copy(view, offset + 4, buffer, 0, (COUNT - 1) * sizeof *words, NULL);
    shoal_buffer_destroy(view);
    assert_ok(status);
    assert_memory_equal((uint32_t *)test_read(buffer) + 1, words, (COUNT - 1) * sizeof *words);
}

DEVICE_SUITE(CASE(random_calls_on_small_buffers_match_a_model),
             CASE(random_calls_on_large_buffers_match_a_model),
             CASE(a_repeated_call_sees_what_has_changed_behind_its_pointers),
             CASE(a_launch_sees_all_that_the_last_one_wrote),
             CASE(a_launch_starts_without_a_further_call),
             CASE(asynchronous_calls_on_one_host_array_keep_their_order),
             CASE(what_is_in_flight_may_be_destroyed), CASE(texture_regions_and_pitches),
             CASE(a_copy_may_overlap_through_a_wrapped_buffer))
