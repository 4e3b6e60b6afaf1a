// A failure is a status, and a message kept for the calling thread.
#pragma once

#include "base/base.h"
#include "shoal.h"

#include <stdarg.h>

// The arguments may include the current message, so a caller can add context to it.
PRINTF_LIKE(1, 2) void error_set(const char *format, ...);
PRINTF_LIKE(1, 0) void error_set_list(const char *format, va_list arguments);

// A message names the cause and the cure, in lower case, with no full stop.
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))
#define FAIL_NULL(what) FAIL(SHOAL_ERROR_USAGE, "%s is NULL", what)
#define FAIL_NO_MEMORY() FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "out of host memory")

#define TRY(call) \
    do { \
        shoal_status tried = (call); \
        if (tried) \
            return tried; \
    } while (0)
