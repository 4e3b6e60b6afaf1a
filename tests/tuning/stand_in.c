// The plain kernel runs while its tiles are compiled.
#include "device/harness.h"
#include "device/kernels.h"
#include "stopwatch.h"

#include "core/kernel/rivals.h"

#include <stdio.h>

enum { SIDE = 64, DEPTH = 70, MOST_LAUNCHES = 100000 };

// clang-format off
static const char product[] =
    READ(0, a, "array<u32>") WRITE(1, c, "array<u32>") UNIFORM(2, n, "u32")
    MAIN("8, 8", "var sum = 0u;"
                 "for (var k = 0u; k < n; k++) { sum += a[id.y + k] * a[i + 2 * k]; }"
                 "c[id.y * 64 + i] += sum;");
// clang-format on

static struct {
    shoal_context *context;
    shoal_kernel *kernel;
    shoal_buffer *a, *c;
    uint32_t *words, launches;
} run;

static shoal_device *begin(bool untuned) {
    char name[32];
    snprintf(name, sizeof name, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    if (!test_device_has(SHOAL_FEATURE_COMPUTE))
        skip();
    shoal_context_options options = {sizeof options, .device = name, .cache_folder = "",
                                     .untuned = untuned};
    shoal_device *device;
    assert_ok(shoal_context_create(&options, &run.context));
    assert_ok(shoal_device_find(
        &(shoal_device_query){sizeof(shoal_device_query), .context = run.context}, &device));
    stopwatch_attach(device);
    shoal_kernel_options compiling = {sizeof compiling, .context = run.context};
    assert_ok(shoal_kernel_create(product, &compiling, &run.kernel));
    shoal_buffer_options home = {sizeof home, .context = run.context, .device = device};
    run.words = test_random_words(SIDE + 2 * DEPTH);
    assert_ok(shoal_buffer_create(run.words, (SIDE + 2 * DEPTH) * sizeof(uint32_t), &home, &run.a));
    assert_ok(shoal_buffer_create(NULL, sizeof(uint32_t[SIDE][SIDE]), &home, &run.c));
    // A CPU gets tiles only by tuning.
    device->target.cpu_lanes = 0;
    run.launches = 0;
    return device;
}

#define PRODUCT_LAUNCH \
    run.kernel, &(shoal_launch_options){.threads = {SIDE, SIDE}}, \
        SHOAL_ARGS(SHOAL_BUFFER(run.a), SHOAL_BUFFER(run.c), SHOAL_VALUE((uint32_t)DEPTH))

static void launch(void) {
    assert_ok(shoal_launch_with(PRODUCT_LAUNCH));
    uint32_t *c = TEST_ARRAY(uint32_t, (size_t)SIDE * SIDE), sum = 0;
    assert_ok(shoal_buffer_read(run.c, 0, c, sizeof(uint32_t[SIDE][SIDE]), NULL));
    for (size_t k = 0; k < DEPTH; k++)
        sum += run.words[SIDE - 1 + k] * run.words[SIDE - 1 + 2 * k];
    assert_int_equal(c[SIDE * SIDE - 1], (uint32_t)(sum * ++run.launches));
}

// The last launch ran in tiles, and so many pipelines were built for launches that waited.
static void end(unsigned awaited) {
    const Pipeline *tiled = run.kernel->pipelines;
    assert_true(tiled->variant.scale && tiled->handle && !tiled->stand_ins);
    assert_int_equal(stopwatch.compiles[GUESS], awaited);
    shoal_buffer_destroy(run.a);
    shoal_buffer_destroy(run.c);
    shoal_kernel_destroy(run.kernel);
    shoal_context_destroy(run.context);
}

TEST(launches_do_not_wait_for_tiles) {
    bool in_background = compiles_unnoticed(begin(false));
    stopwatch.holds_rivals = true;
    launch();
    assert_int_equal(run.kernel->pipelines->variant.scale, 0);
    assert_int_equal(stopwatch.compiles[GUESS] + stopwatch.compiles[OFFER], 1);
    assert_true(shoal_kernel_is_tuning(run.kernel));
    for (int i = 0; i < 3; i++)
        launch();
    assert_int_equal(!run.kernel->pipelines->variant.scale, in_background);
    stopwatch.holds_rivals = false;
    while (!run.kernel->pipelines->variant.scale && run.launches < MOST_LAUNCHES) {
        thread_sleep(10000000);
        launch();
    }
    end(in_background ? 1 : 2);
}

TEST(preparing_waits_for_them) {
    begin(false);
    assert_ok(shoal_prepare(PRODUCT_LAUNCH, NULL));
    launch();
    end(1);
}

TEST(so_does_an_untuned_context) {
    begin(true);
    launch();
    end(1);
}

DEVICE_SUITE(CASE(launches_do_not_wait_for_tiles), CASE(preparing_waits_for_them),
             CASE(so_does_an_untuned_context))
