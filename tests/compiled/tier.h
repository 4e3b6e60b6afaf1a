// Opens the default context on one tier of the CPU device, and listens to its log.
#pragma once

#include "device/harness.h"

typedef struct Tier {
    const char *name;             // as SHOAL_HOST_TIER takes it
    const char *compiler, *lanes; // NULL for the machine's own
} Tier;

// Each compiler with each width of vector. The first is the machine's own choice.
enum { COMPILED_TIERS = 6 };
extern const Tier interpreter_tier, compiled_tiers[COMPILED_TIERS];

typedef struct TierLog {
    unsigned compiled, cached, refused; // kernels
    char refusal[1024];
} TierLog;

extern TierLog tier_log;

// Closes the default context first, and clears the log.
shoal_device *open_tier(Tier tier);
// Whether SHOAL_TEST_SEEDS asks for a long run. If so, it sets these.
bool is_long_run(uint64_t *first, uint64_t *count);
