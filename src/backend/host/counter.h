// A number that only rises, and that threads can wait for. Waking a sleeping thread takes longer
// than a small launch, so a waiter first polls for a while, and nobody is woken who is not asleep.
#pragma once

#include "os/os.h"

#include <stdatomic.h>

typedef struct Counter {
    _Alignas(64) _Atomic uint64_t value;
    atomic_uint sleepers;
    Mutex mutex;
    Condition risen;
} Counter;

void counter_init(Counter *counter);
void counter_destroy(Counter *counter);
// Wakes those that sleep on it. Storing straight to `value` reaches only those that still poll.
void counter_raise(Counter *counter, uint64_t value);
// Each gives whether it has reached `value`. A sleep may end early.
bool counter_poll(Counter *counter, uint64_t value, uint64_t nanoseconds);
bool counter_sleep(Counter *counter, uint64_t value, uint64_t nanoseconds);
// Polls, and then sleeps for as long as it takes.
void counter_await(Counter *counter, uint64_t value);
