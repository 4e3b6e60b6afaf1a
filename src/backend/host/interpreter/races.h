// The race detector: what the translator tells it of a kernel, and its instructions.
#pragma once

#include "backend/host/interpreter/machine.h"

enum { SITE_BITS = 18 };

typedef enum SiteKind {
    // Bit 0 says that an access writes, and bit 1 that it is atomic.
    SITE_READ,
    SITE_WRITE,
    SITE_ATOMIC_READ,
    SITE_ATOMIC_WRITE,
    SITE_BARRIER,
    SITE_SUBGROUP_BARRIER,
    SITE_ARITHMETIC, // which may make a NaN
} SiteKind;

// A place in the kernel's source.
typedef struct Site {
    SiteKind kind;
    SourceLine line;
    // Of an access.
    const char *name;
    uint64_t first_element, stride; // in bytes from its base; the stride is 0 if it is no array
    // Of a barrier: which memory it orders.
    bool orders_workgroup, orders_buffers;
} Site;

typedef struct WatchPlan {
    const Site *sites; // the first is not used
    uint32_t site_count;
    const char *entry;
    const Lowered *lowered;
    uint64_t workgroup_size; // bytes
    // The kernel has fences or ordered atomics, with which threads can hand each other plain data.
    bool publishes;
} WatchPlan;

// An access, as the detector remembers it.
typedef struct Sighting {
    uint32_t group;                                  // counted through the dispatch
    uint32_t clock;                                  // of that workgroup
    uint32_t site : SITE_BITS, lane : 10, bytes : 4; // the last has a bit for each byte of a word
} Sighting;

// The latest accesses to four bytes that later ones could race with.
enum { SIGHTINGS = 4 };
typedef struct Shadow {
    Sighting sightings[SIGHTINGS];
} Shadow;

// The shadows of a run of memory. Bindings that overlap share one.
typedef struct ShadowMap {
    uintptr_t first_word, end_word;
    Shadow *shadows; // NULL for memory that the kernel cannot change
    bool owned;
} ShadowMap;

typedef struct Watcher {
    const WatchPlan *plan;
    const HostDispatch *dispatch;
    Findings *findings;
    ShadowMap maps[BASE_SLOTS + MAX_SLOTS];
    // Of the workgroup in hand. Its clock starts at 1, and ticks at each barrier and release.
    uint32_t group, clock;
    uint32_t workgroup_barrier, buffer_barrier, subgroup_barriers[MAX_LANES / HOST_SUBGROUP_SIZE];
    uint32_t acquired;  // when a thread last read an atomic
    uint32_t *released; // by workgroup: when a thread last wrote one
    bool *made_nan;     // by site
} Watcher;

// races.c
OpFunction run_watch_access, run_watch_barrier;

// nans.c
OpFunction run_mark_nans, run_watch_nans;

// findings.c
void report_race(Machine *machine, const Op *op, Sighting earlier, Sighting later);
void report_missed_barrier(Machine *machine, const Op *op, uint32_t arrived, uint32_t missing);
void report_nan(Machine *machine, const Op *op, uint32_t lane, const Site *origin);
