#include "backend/host/counter.h"

enum {
    // Long enough to span the gap between one launch and the next in a Python loop.
    POLL_TIME = 100000,
    // Between offers of the core to other threads, one of which may be the one that is awaited.
    POLLS_BETWEEN_YIELDS = 16,
};

void counter_init(Counter *counter) {
    mutex_init(&counter->mutex);
    condition_init(&counter->risen);
}

void counter_destroy(Counter *counter) {
    condition_destroy(&counter->risen);
    mutex_destroy(&counter->mutex);
}

void counter_raise(Counter *counter, uint64_t value) {
    counter->value = value;
    if (!counter->sleepers)
        return;
    // A sleeper that has missed the new value holds the mutex until it is really asleep.
    mutex_lock(&counter->mutex);
    mutex_unlock(&counter->mutex);
    condition_wake_all(&counter->risen);
}

bool counter_poll(Counter *counter, uint64_t value, uint64_t nanoseconds) {
    for (uint64_t start = 0;; thread_yield()) {
        for (int i = 0; i < POLLS_BETWEEN_YIELDS; i++, cpu_relax())
            if (counter->value >= value)
                return true;
        uint64_t now = clock_nanoseconds();
        start = start ? start : now;
        if (now - start >= nanoseconds)
            return false;
    }
}

bool counter_sleep(Counter *counter, uint64_t value, uint64_t nanoseconds) {
    mutex_lock(&counter->mutex);
    counter->sleepers++;
    if (counter->value < value)
        condition_wait(&counter->risen, &counter->mutex, nanoseconds);
    counter->sleepers--;
    mutex_unlock(&counter->mutex);
    return counter->value >= value;
}

void counter_await(Counter *counter, uint64_t value) {
    while (!counter_poll(counter, value, POLL_TIME) && !counter_sleep(counter, value, UINT64_MAX))
        continue;
}
