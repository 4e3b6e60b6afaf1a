#include "core/launch/measure.h"

#include "core/launch/route.h"

#include <string.h>

// With no loop, fewer threads than this end too soon to be worth a look.
#define FEWEST_THREADS ((uint64_t)1 << 18)
// A value from here on is more likely a float or a seed than a count, so it says nothing of the
// work.
#define LARGEST_COUNT (1U << 24)

static uint64_t mix(uint64_t hash, uint64_t value) {
    return hash_bytes((uint64_t[]){hash, value}, sizeof(uint64_t[2]));
}

// Keeps that many of its highest bits that count.
static uint64_t round_down(uint64_t value, int bits) {
    int dropped = value ? MAX(64 - __builtin_clzll(value) - bits, 0) : 0;
    return value >> dropped << dropped;
}

static uint64_t hash_sizes(const Call *call, int bits) {
    uint64_t hash = 0;
    for (int d = 0; d < 3; d++)
        hash = mix(hash, round_down(call->threads[d], bits));
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        hash = mix(hash, round_down(call->bound.arguments[i].size, bits));
    return hash;
}

// Launches whose sizes are between the same powers of two share a tuning.
static uint64_t size_class_of(const Call *call) {
    return hash_sizes(call, 1);
}

// Launches are alike if their sizes are within about 3%, their arrays are in the same kind of
// place, and no value that could bound a loop has doubled.
static uint64_t likeness_of(const Call *call) {
    uint64_t hash = hash_sizes(call, 6);
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        hash = mix(hash, is_host_array(argument->kind));
        bool counts = argument->kind == SHOAL_ARG_VALUE && call->pipeline->lowered->has_loops;
        for (uint64_t at = 0; counts && at + sizeof(uint32_t) <= argument->size;) {
            uint32_t word;
            memcpy(&word, argument->host.data + at, sizeof word);
            hash = mix(hash, round_down(MIN(word, LARGEST_COUNT), 1));
            at += sizeof word;
        }
    }
    return hash;
}

// A stream waits for the bus, and the threads of an indirect launch are not known. The order of
// printed lines should not change from one launch to the next.
static bool can_be_tuned(const Call *call) {
    const Pipeline *pipeline = call->pipeline;
    uint64_t threads = call_thread_count(call);
    return threads >= (pipeline->lowered->has_loops ? 1 : FEWEST_THREADS) &&
           pipeline->variant.optimize && !call->kernel->context->options.untuned &&
           !call->stands_in && pipeline->device->adapter.info.features & SHOAL_FEATURE_TIMESTAMPS &&
           !call->indirect && !call->options->device_count &&
           pipeline->lowered->print_slot == NOWHERE && !route_any_streams(call);
}

Tuning *call_tuning(const Call *call) {
    return can_be_tuned(call) ? tuning_find(call->kernel, call->pipeline, size_class_of(call))
                              : NULL;
}

Turn call_take_turn(Job *job, Call *call, Tuning *tuning) {
    Turn turn = tuning ? tuning_take_turn(job, tuning, likeness_of(call)) : (Turn){call->pipeline};
    call->pipeline = turn.pipeline;
    return turn;
}

// As if each array that the kernel uses were read whole, written whole, or both.
static double bytes_of(const Call *call) {
    double bytes = 0;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Param *param = &call->kernel->signature->params[i];
        const Placement *placement = call_placement(call, i);
        bool both = may_write(param) && param->info.read && placement->reads_old;
        if (placement->slot != NOWHERE && route_first_sharer(call, i) == i)
            bytes += (double)call->bound.arguments[i].size * (1 + both);
    }
    return bytes;
}

double *call_profile(Job *job, const Call *call, double part) {
    const shoal_kernel *kernel = call->kernel;
    if (!kernel->context->profiling)
        return NULL;
    shoal_profile_entry *entry = profile_entry(job->arena, job->device, kernel->links.key,
                                               kernel->source.name, kernel->signature->info.entry);
    entry->launches++;
    entry->bytes += (uint64_t)(bytes_of(call) * part);
    return job->device->adapter.info.features & SHOAL_FEATURE_TIMESTAMPS ? &entry->seconds : NULL;
}
