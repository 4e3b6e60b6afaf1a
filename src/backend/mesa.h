#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Whether Mesa's CPU driver of this version needs spirv/passes/llvmpipe.c. `driver` holds
// "Mesa 22.3.6" or the like; one that does not is taken to be old.
static inline bool is_old_mesa(const char *driver) {
    const char *version = strstr(driver, "Mesa ");
    return !version || strtoul(version + strlen("Mesa "), NULL, 10) < 25;
}
