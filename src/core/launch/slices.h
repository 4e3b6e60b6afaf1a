// Cuts a launch into dispatches that are short enough for a GPU with a watchdog, and tells
// device/pacing.h what each of them is.
#pragma once

#include "core/launch/stage.h"

typedef struct Slicing {
    Effort launch;
    uint64_t group_threads; // of a workgroup as the device runs it
    uint64_t threads_left;
} Slicing;

// For a launch of `width` threads in x. It shortens `step`, the most threads of one dispatch in
// each dimension, where that would take too long.
Slicing slice_launch(const Staged *staged, uint64_t width, uint64_t step[3]);
// Comes after each of its dispatches is added.
void slice_next(Slicing *slicing, Step *step);
// Comes after the one dispatch of a launch that cannot be cut, on any device.
void slice_whole(const Staged *staged);
// Whether it would be cut if it ran all its threads. An indirect launch then reads its counts back.
bool may_need_slices(const Job *job, const Call *call);
