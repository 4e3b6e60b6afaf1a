// Many calls, many kernels, many threads. SHOAL_TEST_LONG=1 runs each at its full length.
#include "device/harness.h"
#include "device/kernels.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
size_t __sanitizer_get_current_allocated_bytes(void);
#define heap_in_use __sanitizer_get_current_allocated_bytes
#elif defined(_WIN32)
#include <malloc.h>
static size_t heap_in_use(void) {
    size_t size = 0;
    for (_HEAPINFO block = {0}; _heapwalk(&block) == _HEAPOK;)
        size += block._useflag == _USEDENTRY ? block._size : 0;
    return size;
}
#elif defined(__APPLE__)
#include <malloc/malloc.h>
#define heap_in_use() mstats().bytes_used
#else
#include <malloc.h>
static size_t heap_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
#endif

enum { THREADS = 8, SLACK = 2 << 20 };

static uint32_t length(uint32_t usual, uint32_t full) {
    return getenv("SHOAL_TEST_LONG") ? full : usual;
}

static size_t memory_in_use(void) {
    shoal_memory_use use = {0};
    assert_ok(shoal_device_get_memory(test_device, &use));
    return heap_in_use() + use.held + use.pinned;
}

TEST(small_runs_keep_memory_flat) {
    size_t settled = 0;
    for (uint32_t run = 0, runs = length(10000, 1000000); run < runs; run++) {
        uint32_t y = 1;
        assert_ok(
            shoal_run(AXPY, 1, SHOAL_ARGS(SHOAL_IN(&run, 1), SHOAL_INOUT(&y, 1), SHOAL_VALUE(3))));
        assert_int_equal(y, run * 3 + 1);
        if (run == 1000)
            settled = memory_in_use();
    }
    assert_true(memory_in_use() < settled + SLACK / 8);
}

TEST(distinct_kernels_keep_the_cache_bounded) {
    size_t settled = 0;
    // They differ in a comment, so that a driver's own cache, which is not ours to bound, holds
    // one.
    for (uint32_t run = 0, runs = length(600, 10000); run < runs; run++) {
        char source[sizeof CHURN + 32];
        uint32_t y = run;
        snprintf(source, sizeof source, "%s// %u", CHURN, run);
        shoal_kernel *kernel;
        assert_ok(shoal_kernel_create(source, NULL, &kernel));
        if (run % length(20, 1) == 0) {
            assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_INOUT(&y, 1), SHOAL_VALUE(2))));
            assert_int_equal(y, churn(run, 2));
        }
        shoal_kernel_destroy(kernel);
        if (run == 300)
            settled = memory_in_use();
    }
    // PoCL's LLVM keeps the names of each program's temporary files; a kernel would be over 10 KiB.
    assert_true(memory_in_use() < settled + 2 * SLACK + length(0, 10000) * 1024);
}

typedef struct Worker {
    pthread_t thread;
    shoal_device *device;
    shoal_buffer *shared; // holds 1 in each word
    uint32_t number, wrong;
    char failure[256];
} Worker;

enum { WORDS = 300000 };

static shoal_status work_once(Worker *worker, uint32_t *y, uint32_t round) {
    uint32_t count = round % 16 == worker->number * 2 + 1 ? WORDS : 100,
             scale = worker->number + round;
    shoal_buffer *own;
    shoal_status status = shoal_buffer_create(NULL, count * sizeof *y, NULL, &own);
    for (int i = 0; i < 3 && !status; i++)
        status = shoal_run(
            AXPY, count,
            SHOAL_ARGS(SHOAL_BUFFER(worker->shared), SHOAL_BUFFER(own), SHOAL_VALUE(scale)));
    if (!status)
        status = shoal_run(AXPY, count,
                           SHOAL_ARGS(SHOAL_BUFFER(own), SHOAL_OUT(y, count), SHOAL_VALUE(2)));
    shoal_buffer_destroy(own);
    for (uint32_t i = 0; i < count && !status; i++)
        worker->wrong += y[i] != scale * 6;
    return status;
}

// The same sum by way of a sequence, a pinned array and a ticket, while the caches are emptied.
static shoal_status work_in_other_ways(Worker *worker, uint32_t round) {
    enum { COUNT = 100, TIMES = 5 };
    shoal_kernel *axpy = NULL;
    shoal_sequence *sequence = NULL;
    shoal_buffer *sums = NULL;
    uint32_t *y = NULL;
    shoal_ticket ticket;
    shoal_launch_options options = {
        .threads = {COUNT}, .checked = round % 8 == 0, .asynchronous = true, .ticket = &ticket};
    bool failed =
        shoal_kernel_create(AXPY, NULL, &axpy) || shoal_sequence_create(NULL, &sequence) ||
        shoal_host_alloc(NULL, COUNT * sizeof *y, (void **)&y) ||
        shoal_sequence_add(sequence, NULL, axpy, SHOAL_THREADS(COUNT),
                           SHOAL_ARGS(SHOAL_PIPE("x"), SHOAL_PIPE("y"), SHOAL_VALUE(round))) ||
        shoal_sequence_repeat(sequence, &(shoal_repeat_options){.times = TIMES}) ||
        shoal_sequence_run(
            sequence, NULL,
            SHOAL_ARGS(SHOAL_NAMED("x", SHOAL_RANGE(worker->shared, 0, COUNT * sizeof *y)))) ||
        shoal_sequence_buffer(sequence, "y", &sums) ||
        shoal_launch_with(axpy, &options,
                          SHOAL_ARGS(SHOAL_BUFFER(sums), SHOAL_OUT(y, COUNT), SHOAL_VALUE(2)));
    shoal_sequence_destroy(sequence);
    shoal_kernel_destroy(axpy);
    failed = failed || (worker->number == 0 && round == 8 && shoal_trim(NULL)) ||
             shoal_wait(&ticket, SHOAL_FOREVER);
    for (uint32_t i = 0; i < COUNT && !failed; i++)
        worker->wrong += y[i] != round * TIMES * 2;
    shoal_host_free(NULL, y);
    return failed ? SHOAL_ERROR_USAGE : SHOAL_OK;
}

static void *work(void *state) {
    Worker *worker = state;
    uint32_t *y = malloc(WORDS * sizeof *y);
    shoal_status status = y ? shoal_device_use(worker->device) : SHOAL_ERROR_OUT_OF_MEMORY;
    for (uint32_t round = 0; round < length(32, 320) && !status; round++)
        status = round % 4 ? work_once(worker, y, round) : work_in_other_ways(worker, round);
    if (status)
        snprintf(worker->failure, sizeof worker->failure, "failed: %s", shoal_error());
    free(y);
    return NULL;
}

static void run_workers(shoal_device *const *devices, size_t count) {
    Worker workers[THREADS];
    shoal_buffer *shared = test_buffer(NULL, WORDS * sizeof(uint32_t));
    assert_ok(shoal_buffer_fill(shared, 0, 1, WORDS * sizeof(uint32_t), NULL));
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i] = (Worker){.device = devices[i % count], .shared = shared, .number = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        assert_string_equal(workers[i].failure, "");
        assert_int_equal(workers[i].wrong, 0);
    }
}

TEST(threads_on_one_device) {
    run_workers(&test_device, 1);
}

TEST(threads_on_two_devices_pull_one_buffer_to_and_fro) {
    shoal_device *both[2] = {test_device};
    assert_ok(
        shoal_device_find(&(shoal_device_query){.features = SHOAL_FEATURE_COMPUTE}, &both[1]));
    run_workers(both, 2);
}

TEST(contexts_open_and_close) {
    char name[32];
    snprintf(name, sizeof name, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    for (uint32_t round = 0; round < length(10, 200); round++) {
        shoal_context *context;
        shoal_kernel *kernel;
        uint32_t y = round;
        assert_ok(shoal_context_create(&(shoal_context_options){.device = name}, &context));
        assert_ok(shoal_kernel_create(CHURN, &(shoal_kernel_options){.context = context}, &kernel));
        assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_INOUT(&y, 1), SHOAL_VALUE(2))));
        shoal_kernel_destroy(kernel);
        shoal_context_destroy(context);
        assert_int_equal(y, churn(round, 2));
    }
}

DEVICE_SUITE(CASE(small_runs_keep_memory_flat), CASE(distinct_kernels_keep_the_cache_bounded),
             CASE(threads_on_one_device), CASE(threads_on_two_devices_pull_one_buffer_to_and_fro),
             CASE(contexts_open_and_close))
