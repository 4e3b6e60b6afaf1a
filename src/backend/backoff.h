// Backend.wait for a driver that has no sleep with a time limit.
#pragma once

#include "backend/backend.h"
#include "os/os.h"

// Polls between sleeps that grow with the time waited, and so wakes late by a few percent of it.
static inline shoal_status poll_with_backoff(shoal_status (*completed)(void *device,
                                                                       uint64_t *tick),
                                             void *device, uint64_t tick, uint64_t nanoseconds) {
    enum { SHARE = 32, LONGEST_SLEEP = 1000000 };
    for (uint64_t start = clock_nanoseconds();;) {
        uint64_t reached;
        TRY(completed(device, &reached));
        uint64_t waited = clock_nanoseconds() - start;
        if (reached >= tick || waited >= nanoseconds)
            return SHOAL_OK;
        thread_sleep(MIN(MIN(waited / SHARE + 1, LONGEST_SLEEP), nanoseconds - waited));
    }
}
