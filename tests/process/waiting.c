// Time limits, interrupts and timers, while a long kernel runs or a driver compiles. A call that
// waited for the kernel is told by the kernel being done, not by a clock.
#include "device/harness.h"
#include "device/kernels.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LONG_KERNEL 0.2 // seconds

// Few enough rounds for a driver that cuts loops short, unless the device is too fast for that.
typedef struct Work {
    shoal_kernel *kernel;
    uint32_t threads, rounds;
    shoal_buffer *buffer;
} Work;

static void start(const Work *work) {
    assert_ok(shoal_launch(work->kernel, work->threads,
                           SHOAL_ARGS(SHOAL_BUFFER(work->buffer), SHOAL_VALUE(work->rounds))));
}

// A busy machine can stall any one run, which would make a short kernel look long.
static bool always_lasts(const Work *work, double seconds) {
    for (int run = 0; run < 3; run++) {
        double before = shoal_clock();
        start(work);
        assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
        if (shoal_clock() - before <= seconds)
            return false;
    }
    return true;
}

// Each device is measured once.
static Work long_work(void) {
    enum { MOST_THREADS = 60000 };
    static const shoal_device *measured;
    static Work work;
    work.kernel = test_kernel(CHURN, NULL);
    work.buffer = test_buffer(NULL, 4 * MOST_THREADS);
    Work trial = {work.kernel, 64, 1, work.buffer};
    start(&trial);
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    for (trial.rounds = 60000; measured != test_device;) {
        bool enough = always_lasts(&trial, LONG_KERNEL / 4);
        uint32_t growth = enough ? 4 : 2;
        bool widen = trial.threads * growth <= MOST_THREADS;
        *(widen ? &trial.threads : &trial.rounds) *= growth;
        work = trial;
        measured = enough ? test_device : NULL;
    }
    return work;
}

static void assert_still_running(void) {
    assert_int_equal(shoal_finish(test_device, 0), SHOAL_ERROR_TIMEOUT);
}

static void *create_large_buffer(void *buffer) {
    shoal_buffer_create(NULL, 9 << 20, &(shoal_buffer_options){.device = test_device}, buffer);
    return NULL;
}

TEST(polling_and_freeing_do_not_wait_behind_another_threads_allocation) {
    Work work = long_work();
    shoal_buffer *spare, *large = NULL;
    pthread_t thread;
    assert_ok(shoal_buffer_create(NULL, 4, NULL, &spare));
    start(&work);
    usleep(10000);
    assert_int_equal(pthread_create(&thread, NULL, create_large_buffer, (void *)&large), 0);
    usleep(10000);
    shoal_buffer_destroy(spare);
    shoal_status status = shoal_finish(test_device, 0);
    pthread_join(thread, NULL);
    assert_non_null(large);
    shoal_buffer_destroy(large);
    assert_int_equal(status, SHOAL_ERROR_TIMEOUT);
}

TEST(a_ticket_is_answered_while_a_later_kernel_runs) {
    Work work = long_work();
    double seconds;
    shoal_ticket ticket;
    shoal_launch_options options = {.threads = {1}, .ticket = &ticket};
    options.device_seconds = test_device_has(SHOAL_FEATURE_TIMESTAMPS) ? &seconds : NULL;
    assert_ok(shoal_launch_with(work.kernel, &options,
                                SHOAL_ARGS(SHOAL_BUFFER(work.buffer), SHOAL_VALUE(1000))));
    start(&work);
    usleep(10000);
    assert_ok(shoal_wait(&ticket, SHOAL_FOREVER));
    assert_still_running();
}

typedef struct Interrupter {
    pthread_t thread;
    bool wrong_thread;
    int asked;
    shoal_buffer *buffer;
    shoal_status status;
} Interrupter;

// As a signal does, it says yes only once.
static bool interrupt_once(void *state) {
    Interrupter *interrupter = state;
    interrupter->wrong_thread |= !pthread_equal(pthread_self(), interrupter->thread);
    return !interrupter->asked++;
}

TEST(allocating_behind_a_kernel_returns_or_can_be_interrupted) {
    Work work = long_work();
    Interrupter interrupter = {pthread_self()};
    shoal_buffer *buffer;
    start(&work);
    usleep(10000);
    assert_ok(shoal_set_interrupt(NULL, interrupt_once, &interrupter));
    shoal_status status = shoal_buffer_create(NULL, 13 << 20, NULL, &buffer);
    assert_ok(shoal_set_interrupt(NULL, NULL, NULL));
    assert_true(!status || status == SHOAL_ERROR_TIMEOUT);
    assert_still_running();
    shoal_buffer_destroy(buffer);
}

static shoal_device *another_device(void) {
    shoal_device *devices[2];
    size_t count;
    assert_ok(shoal_devices(NULL, devices, 2, &count));
    if (count < 2)
        skip();
    return devices[devices[0] == test_device];
}

TEST(a_launch_on_several_devices_can_be_interrupted) {
    Work work = long_work();
    // The caller runs the first share itself, so the one that follows it is on another thread.
    shoal_device *devices[] = {test_device, test_device};
    shoal_launch_options options = {
        .threads = {work.threads}, .devices = devices, .device_count = 2};
    uint32_t *y = TEST_ARRAY(uint32_t, work.threads);
    assert_ok(shoal_launch_with(work.kernel, &options,
                                SHOAL_ARGS(SHOAL_INOUT(y, work.threads), SHOAL_VALUE(1))));
    Interrupter interrupter = {pthread_self()};
    assert_ok(shoal_set_interrupt(NULL, interrupt_once, &interrupter));
    shoal_status status = shoal_launch_with(
        work.kernel, &options, SHOAL_ARGS(SHOAL_INOUT(y, work.threads), SHOAL_VALUE(work.rounds)));
    assert_ok(shoal_set_interrupt(NULL, NULL, NULL));
    assert_int_equal(status, SHOAL_ERROR_TIMEOUT);
    if (test_info()->backend != SHOAL_BACKEND_HOST) // which cancels the work instead
        assert_still_running();
    assert_false(interrupter.wrong_thread);
}

static bool read_buffer(void *state) {
    Interrupter *interrupter = state;
    uint32_t word;
    if (!interrupter->asked++)
        interrupter->status = shoal_buffer_read(interrupter->buffer, 0, &word, sizeof word, NULL);
    return false;
}

TEST(an_interrupt_that_reads_a_moving_buffer_gets_an_error) {
    shoal_launch_options elsewhere = {.threads = {1}, .device = another_device()};
    Work work = long_work();
    Interrupter interrupter = {.buffer = work.buffer};
    assert_ok(shoal_launch_with(work.kernel, &elsewhere,
                                SHOAL_ARGS(SHOAL_BUFFER(test_buffer(NULL, 4)), SHOAL_VALUE(1))));
    assert_ok(shoal_finish(NULL, SHOAL_FOREVER));
    // On a busy machine the kernel may end before anything has waited for it.
    for (int try = 0; try < 10 && !interrupter.asked; try++) {
        start(&work);
        assert_ok(shoal_set_interrupt(NULL, read_buffer, &interrupter));
        shoal_status status = shoal_launch_with(
            work.kernel, &elsewhere, SHOAL_ARGS(SHOAL_BUFFER(work.buffer), SHOAL_VALUE(1)));
        assert_ok(shoal_set_interrupt(NULL, NULL, NULL));
        assert_ok(status);
    }
    assert_int_equal(interrupter.status, SHOAL_ERROR_USAGE);
    assert_ok(shoal_finish(NULL, SHOAL_FOREVER));
}

// The quickest compile takes several times the bound. A busy machine may spoil a try or two.
TEST(the_first_timed_launch_leaves_out_the_compile) {
    if (!test_device_has(SHOAL_FEATURE_TIMESTAMPS))
        skip();
    shoal_buffer *buffer = test_buffer(NULL, 256);
    double seconds = 1;
    for (int attempt = 0; attempt < 8 && seconds > 0.002; attempt++) {
        char source[512]; // that no cache has seen
        snprintf(source, sizeof source, WRITE(0, y, "array<u32>") MAIN("64", "y[i] += %uu;"),
                 (unsigned)(uint64_t)(shoal_clock() * 1e6));
        shoal_launch_options options = {.threads = {64}, .device_seconds = &seconds};
        assert_ok(shoal_launch_with(test_kernel(source, NULL), &options,
                                    SHOAL_ARGS(SHOAL_BUFFER(buffer))));
        assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    }
    assert_true(seconds <= 0.002);
}

DEVICE_SUITE(CASE(polling_and_freeing_do_not_wait_behind_another_threads_allocation),
             CASE(a_ticket_is_answered_while_a_later_kernel_runs),
             CASE(allocating_behind_a_kernel_returns_or_can_be_interrupted),
             CASE(a_launch_on_several_devices_can_be_interrupted),
             CASE(an_interrupt_that_reads_a_moving_buffer_gets_an_error),
             CASE(the_first_timed_launch_leaves_out_the_compile))
