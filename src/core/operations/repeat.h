// An operation on buffers that came to a single launch stays in the device's launch cache under a
// key of its own, so that the same call again goes straight to the queue.
#pragma once

#include "core/operations/operation.h"

// Its device is NULL for a call that cannot be kept.
void repeat_key(LaunchKey *key, const Operation *op);
// Queues the call, if it is in the cache.
bool repeat_run(const LaunchKey *key, shoal_ticket *ticket, shoal_status *status);
