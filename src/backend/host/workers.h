// Threads that help one other thread, the leader, with a piece of work that can be shared.
#pragma once

#include "backend/host/counter.h"

// Memory that a thread keeps from one dispatch to the next.
typedef struct Scratch {
    void *data;
    size_t size;
} Scratch;

// Takes shares of the work until none is left. The leader and any helpers run it at once.
typedef void SharedWork(void *state, Scratch *scratch);

typedef struct Workers {
    Counter offers;   // rises with each piece of work
    Counter returns;  // rises as the last helper leaves work that was closed
    atomic_uint door; // twice the helpers that are at work, plus 1 while more may join
    SharedWork *work;
    void *state;
    atomic_bool closing;
    Thread *threads;
    uint32_t thread_count, wanted; // the leader is not counted
} Workers;

// No thread starts before it is needed.
void workers_init(Workers *workers, uint32_t count);
void workers_destroy(Workers *workers);
// Returns when all the work is done. One thread at a time may lead.
void workers_share(Workers *workers, SharedWork *work, void *state, Scratch *scratch);

// False if there is no memory, and then it is left as it was.
bool scratch_reserve(Scratch *scratch, size_t size);
void scratch_free(Scratch *scratch);
