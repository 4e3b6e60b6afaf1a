#include "compiled/tier.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Tier interpreter_tier = {"interpreter"};
const Tier compiled_tiers[COMPILED_TIERS] = {{"compiled"},
                                             {"compiled", "clang"},
                                             {"compiled", "gcc", "8"},
                                             {"compiled", "clang", "4"},
                                             {"compiled", "gcc", "4"},
                                             {"compiled", "clang", "8"}};

TierLog tier_log;

static void listen(void *user, shoal_log_level level, const char *message) {
    (void)user, (void)level;
    tier_log.compiled += strstr(message, "is now machine code") != NULL;
    tier_log.cached += strstr(message, "machine code from the cache") != NULL;
    if (strstr(message, "stays interpreted")) {
        tier_log.refused++;
        snprintf(tier_log.refusal, sizeof tier_log.refusal, "%s", message);
    }
}

static void set_variable(const char *name, const char *value) {
    assert_int_equal(value ? setenv(name, value, true) : unsetenv(name), 0);
}

shoal_device *open_tier(Tier tier) {
    shoal_context_destroy(NULL);
    set_variable("SHOAL_HOST_TIER", tier.name);
    set_variable("SHOAL_CC", tier.compiler);
    set_variable("SHOAL_HOST_LANES", tier.lanes);
    tier_log = (TierLog){0};
    shoal_device *device = NULL;
    assert_ok(shoal_set_log(NULL, listen, NULL));
    assert_ok(shoal_device_find(&(shoal_device_query){.name = "host"}, &device));
    return device;
}

bool is_long_run(uint64_t *first, uint64_t *count) {
    const char *seeds = getenv("SHOAL_TEST_SEEDS");
    char *rest = NULL;
    if (!seeds)
        return false;
    *first = strtoull(seeds, &rest, 10);
    *count = *rest ? strtoull(rest + 1, NULL, 10) : 1;
    return true;
}
