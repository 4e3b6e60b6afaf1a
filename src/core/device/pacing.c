#include "core/device/pacing.h"

#include "core/device/device.h"

#include <string.h>

// All in nanoseconds. The guesses are for one thread on a slow integrated GPU.
#define GUESS_WITH_LOOPS 2e4
#define GUESS_WITHOUT_LOOPS 10.0
#define TIME_PER_BYTE 0.25 // of a copy or fill across a narrow PCIe link
// A measurement costs a barrier and two timestamps, which is nothing beside this much work.
#define MEASURING_INTERVAL 1e7
// An estimate that is too high by less than this changes no batch.
#define HARMLESS_ERROR (SUBMISSION_TIME / 64)

// A guess is too poor to cut finer than this, and this many ticks fit on the timeline at once.
enum { MOST_GUESSED_SLICES = 48 };

// Fewer threads than this leave the GPU partly idle, so they take no less time.
static uint64_t filling_threads(const shoal_device *device) {
    return device->adapter.info.type == SHOAL_DEVICE_DISCRETE_GPU ? 1 << 16 : 1 << 13;
}

static uint8_t bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

// Any word of the launch block may bound a loop: it holds the arrays' lengths and the user's
// values.
Effort pacing_effort(Pace *pace, bool loops, uint64_t threads, const uint8_t *block,
                     uint32_t size) {
    Effort effort = {.pace = pace, .threads = threads, .loops = loops};
    uint8_t *bits = effort.magnitudes.bits;
    bits[0] = bit_length(threads);
    for (uint32_t i = 0; loops && i < size / sizeof(uint32_t); i++) {
        uint32_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        uint8_t *place = &bits[1 + i % (COUNT_OF(effort.magnitudes.bits) - 1)];
        *place = MAX(*place, bit_length(word));
    }
    return effort;
}

// A small trial run says little about the real one, so a measurement holds only for launches in
// which no number has doubled.
static bool is_known(const Effort *effort) {
    uint8_t grown = 0; // not a bool, so that the loop becomes a few vector instructions
    for (size_t i = 0; i < COUNT_OF(effort->magnitudes.bits); i++)
        grown |= effort->magnitudes.bits[i] > effort->pace->covered.bits[i];
    return !grown;
}

static double time_per_thread(const Effort *effort) {
    double measured = effort->pace->per_thread;
    if (is_known(effort))
        return measured;
    return MAX(measured, effort->loops ? GUESS_WITH_LOOPS : GUESS_WITHOUT_LOOPS);
}

uint64_t pacing_slice(const shoal_device *device, const Effort *launch) {
    uint64_t least = filling_threads(device);
    if (launch->threads <= least)
        return least;
    if (!is_known(launch))
        least = MAX(least, divide_up(launch->threads, MOST_GUESSED_SLICES));
    return MAX(least, (uint64_t)MIN(SUBMISSION_TIME / time_per_thread(launch), 0x1p62));
}

double pacing_time(const shoal_device *device, const Step *step) {
    const Effort *effort = &step->effort;
    switch (step->command.kind) {
    case COMMAND_DISPATCH:
        return time_per_thread(effort) * (double)MAX(effort->threads, filling_threads(device));
    case COMMAND_COPY:
        return TIME_PER_BYTE * (double)step->command.copy.size;
    case COMMAND_FILL:
        return TIME_PER_BYTE * (double)step->command.fill.size;
    default:
        return effort->replay_time;
    }
}

static void learn(shoal_device *device, Pace *pace, double nanoseconds) {
    double threads = (double)MAX(pace->sample.threads, filling_threads(device));
    double now = MAX(nanoseconds, 1) / threads, before = pace->per_thread;
    bool changed = now > 2 * before || !is_known(&pace->sample);
    // The slowest time stands until it gets in the way. What it covered is then forgotten with it.
    if (now < before / 4 && (before - now) * threads > HARMLESS_ERROR) {
        pace->per_thread = 0;
        pace->covered = (Magnitudes){0};
        changed = true;
    }
    pace->per_thread = MAX(pace->per_thread, now);
    for (size_t i = 0; i < COUNT_OF(pace->covered.bits); i++)
        pace->covered.bits[i] = MAX(pace->covered.bits[i], pace->sample.magnitudes.bits[i]);
    device->queue.pacing.revision += changed;
}

static bool has_timestamps(const shoal_device *device) {
    return device->adapter.info.features & SHOAL_FEATURE_TIMESTAMPS;
}

static void read_measurement(shoal_device *device, Deferred *deferred) {
    Pace *pace = OWNER(deferred, Pace, reading);
    pace->measuring = false;
    device->queue.pacing.read++;
    // The host's clock can only overstate the time, which is the safe way to err.
    double seconds = (double)(clock_nanoseconds() - pace->started) * 1e-9;
    if (device->queue.lost ||
        (has_timestamps(device) &&
         device->backend->elapsed(device->state, pace->slot, pace->slot + 1, &seconds)))
        return;
    learn(device, pace, seconds * 1e9);
}

static bool wants_measuring(const shoal_device *device, const Effort *effort) {
    const Pacing *pacing = &device->queue.pacing;
    return effort->opens && !effort->pace->measuring &&
           pacing->taken - pacing->read < PACING_SLOTS / 2 &&
           (effort->pace->unmeasured >= MEASURING_INTERVAL || !is_known(effort));
}

bool pacing_is_due(const shoal_device *device, const Step *step) {
    return device->queue.pacing.held + pacing_time(device, step) > SUBMISSION_TIME ||
           wants_measuring(device, &step->effort);
}

static shoal_status add_timestamp(shoal_device *device, uint32_t slot) {
    Step step = {{COMMAND_TIMESTAMP, .timestamp = slot}};
    return has_timestamps(device) ? queue_run(device, &step, 1, false) : SHOAL_OK;
}

shoal_status pacing_begin_step(shoal_device *device, const Step *step) {
    Pacing *pacing = &device->queue.pacing;
    const Effort *effort = &step->effort;
    double time = pacing_time(device, step);
    if (time > 0 && pacing->held > 0 && pacing->held + time > SUBMISSION_TIME)
        TRY(queue_submit(device));
    pacing->held += time;
    Pace *pace = effort->pace;
    if (!pace)
        return SHOAL_OK;
    pace->unmeasured += time;
    // A launch that failed half way, or that another thread's cut into, goes unmeasured.
    if (effort->opens)
        pacing->open = wants_measuring(device, effort) ? pace : NULL;
    if (pacing->open != pace)
        return SHOAL_OK;
    if (!effort->opens) {
        pace->sample.threads += effort->threads;
        return SHOAL_OK;
    }
    pace->sample = *effort;
    pace->slot = TIMER_SLOTS + pacing->taken * 2 % PACING_SLOTS;
    pace->started = clock_nanoseconds();
    queue_forget_hazards(&device->queue); // so that it does not start beside earlier work
    return add_timestamp(device, pace->slot);
}

shoal_status pacing_end_step(shoal_device *device, const Step *step) {
    Pacing *pacing = &device->queue.pacing;
    Pace *pace = step->effort.pace;
    if (!step->effort.closes || pacing->open != pace)
        return SHOAL_OK;
    TRY(add_timestamp(device, pace->slot + 1));
    if (pacing->open != pace) // that may have released the lock
        return SHOAL_OK;
    pacing->open = NULL;
    pacing->taken++;
    pace->measuring = true;
    pace->unmeasured = 0;
    queue_defer(device, &pace->reading, read_measurement);
    return SHOAL_OK;
}
