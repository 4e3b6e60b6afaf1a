// SHOAL_DEBUG: settings for people who work on Shoal, or who suspect it. See docs/extending.md.
// They are words, or KEY=VALUE, with commas between.
#pragma once

#include "base/arena.h"

// The variable as it was when first asked for; NULL if it was unset or empty. It never changes, so
// no cache in memory can mix code that was made under different settings.
const char *debug_settings(void);

// Whether `settings`, which may be NULL, holds KEY=VALUE; or the bare KEY, if `value` is NULL.
bool debug_has(const char *settings, const char *key, const char *value);
// The VALUE of the first KEY=VALUE, or NULL.
const char *debug_value(Arena *arena, const char *settings, const char *key);
