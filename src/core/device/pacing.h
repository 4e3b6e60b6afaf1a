// Keeps each submission short on a GPU with a watchdog, which resets the GPU when one runs long:
// after 2 s on Windows, and after 0.5 to 10 s elsewhere.
//
// Launches are timed now and then, which gives each pipeline a time for one thread. That decides
// how many commands go into a submission, and into how many dispatches a launch is cut. Nothing
// here waits for a measurement: until there is one, a cautious guess stands in.
//
// All of it is for devices whose adapter has `watchdog`. The caller holds the device's lock.
#pragma once

#include "core/device/queue.h"

// The time that one submission should stay within, in nanoseconds. The distance to the watchdog's
// limit allows for workgroups that differ in cost, and for a GPU that other programs share.
#define SUBMISSION_TIME 1e8

// What is known of one pipeline's speed.
typedef struct Pace {
    Deferred reading;   // of the measurement under way
    double per_thread;  // nanoseconds; 0 until it is measured
    Magnitudes covered; // of the launches that `per_thread` holds for
    double unmeasured;  // nanoseconds of work since the last measurement

    bool measuring;
    Effort sample; // with the threads of the whole launch
    uint32_t slot;
    uint64_t started; // by the host's clock, for a device with no timestamps
} Pace;

// A launch of that many threads, with that launch block.
Effort pacing_effort(Pace *pace, bool loops, uint64_t threads, const uint8_t *block, uint32_t size);
// The most threads that one dispatch of that launch should have.
uint64_t pacing_slice(const shoal_device *device, const Effort *launch);
// How long a step is expected to take, in nanoseconds.
double pacing_time(const shoal_device *device, const Step *step);

// Whether queueing the step takes more than its own command, or it should be cut up afresh.
bool pacing_is_due(const shoal_device *device, const Step *step);
// These come round each step as it is queued. The first may wait for room on the timeline.
shoal_status pacing_begin_step(shoal_device *device, const Step *step);
shoal_status pacing_end_step(shoal_device *device, const Step *step);
