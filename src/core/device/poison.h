// The bytes of a device's memory whose content depends on a fault.
//
// They are known by address and not by block, so that a wrapped view shares its buffer's poison,
// and so that writing the parts of a buffer one by one makes all of it good.
#pragma once

#include "core/device/pool.h"

// One fault of one launch. It is freed with its last reference.
typedef struct Fault {
    uint32_t references;
    bool reported;
    const void *site; // only compared, to tell repeats of one fault
    char message[1024];
} Fault;

Fault *fault_retain(Fault *fault);
// It may be NULL.
void fault_release(Fault *fault);

// Bytes of a device. Addresses can be compared only within one space.
typedef struct Region {
    uint64_t space, start, end;
} Region;

Region region_of(const shoal_device *device, Span span, uint64_t size);

static inline bool regions_overlap(Region a, Region b) {
    return a.space == b.space && a.start < b.end && b.start < a.end;
}

typedef struct PoisonedRegion {
    Region region;
    Fault *fault;
} PoisonedRegion;

// Regions that do not overlap, in order. The free room is a gap that stays at the last edit, so
// that rewriting a texture row by row takes linear time.
typedef struct Poison {
    PoisonedRegion *items;
    size_t count, capacity, gap;
} Poison;

// The first poisoned part of `region`. Its fault is NULL if there is none.
PoisonedRegion poison_find(const Poison *poison, Region region);
// False if there is no memory to remember it.
bool poison_add(Poison *poison, Region region, Fault *fault);
// Where there is no memory to split a region, that region stays poisoned.
void poison_remove(Poison *poison, Region region);
void poison_free(Poison *poison);
