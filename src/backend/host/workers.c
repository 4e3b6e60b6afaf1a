#include "backend/host/workers.h"

#include "os/driver.h"

#include <stdlib.h>

enum { OPEN = 1, ONE_HELPER = 2 };

bool scratch_reserve(Scratch *scratch, size_t size) {
    if (size <= scratch->size)
        return true;
    // Pages that are never touched cost nothing, and most kernels then fit in the first allocation.
    size = round_up(size, KIB(256));
    void *data = pages_allocate(size, false);
    if (!data)
        return false;
    scratch_free(scratch);
    *scratch = (Scratch){data, size};
    return true;
}

void scratch_free(Scratch *scratch) {
    pages_free(scratch->data, scratch->size);
    *scratch = (Scratch){0};
}

static bool join(Workers *workers) {
    unsigned door = workers->door;
    while (door & OPEN)
        if (atomic_compare_exchange_weak(&workers->door, &door, door + ONE_HELPER))
            return true;
    return false;
}

static void help(void *state) {
    enum { LARGEST_KEPT = 16 << 20 };
    Workers *workers = state;
    Scratch scratch = {0};
    for (uint64_t seen = 0;;) {
        counter_await(&workers->offers, seen + 1);
        seen = workers->offers.value;
        if (workers->closing)
            break;
        if (!join(workers))
            continue;
        workers->work(workers->state, &scratch);
        if (atomic_fetch_sub(&workers->door, ONE_HELPER) == ONE_HELPER)
            counter_raise(&workers->returns, workers->returns.value + 1);
        if (scratch.size > LARGEST_KEPT)
            scratch_free(&scratch);
    }
    scratch_free(&scratch);
}

void workers_init(Workers *workers, uint32_t count) {
    counter_init(&workers->offers);
    counter_init(&workers->returns);
    workers->wanted = count;
}

void workers_destroy(Workers *workers) {
    workers->closing = true;
    counter_raise(&workers->offers, workers->offers.value + 1);
    for (uint32_t i = 0; i < workers->thread_count; i++)
        thread_join(&workers->threads[i]);
    free(workers->threads);
    counter_destroy(&workers->offers);
    counter_destroy(&workers->returns);
}

// If the system refuses some, the work is only slower.
static void start_threads(Workers *workers) {
    workers->threads = calloc(workers->wanted, sizeof *workers->threads);
    while (workers->threads && workers->thread_count < workers->wanted &&
           !thread_start(&workers->threads[workers->thread_count], help, workers))
        workers->thread_count++;
}

void workers_share(Workers *workers, SharedWork *work, void *state, Scratch *scratch) {
    uint64_t returns = workers->returns.value;
    workers->work = work;
    workers->state = state;
    workers->door = OPEN;
    counter_raise(&workers->offers, workers->offers.value + 1);
    if (!workers->threads && workers->wanted)
        start_threads(workers);
    work(state, scratch);
    if (atomic_fetch_sub(&workers->door, OPEN) != OPEN)
        counter_await(&workers->returns, returns + 1);
}
