// Finds out which poisoned bytes a kernel rewrites, where no analysis could tell beforehand.
//
// Nothing can read poisoned bytes, so they are free to overwrite. Ahead of a dispatch that writes
// a buffer and never reads it, they are filled with a marker. Whatever no longer holds the marker
// afterwards came from the kernel, and is good again. This waits for the device, and so happens
// only to a launch on a buffer that is already known to be poisoned.
#pragma once

#include "core/device/job.h"

// Whether any of the steps may rewrite poisoned bytes in a way that only a marker can show.
bool recovery_is_due(const shoal_device *device, const Step *steps, size_t count);
// Queues the steps as queue_run does, and watches those.
void recovery_run(Job *job, Step *steps, size_t count, bool submit);
