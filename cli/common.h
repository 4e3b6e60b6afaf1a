// Failure and memory for a short-lived process: a failure ends it, and memory lasts until then.
#pragma once

#include "shoal.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifdef __MINGW32__
#define PRINTF_LIKE __attribute__((format(gnu_printf, 1, 2)))
#else
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
#endif

typedef struct Bytes {
    char *data;
    size_t size;
} Bytes;

enum { EXIT_FAULT = 1, EXIT_USAGE = 2 };

// A fault of the kernel, the data or the device.
PRINTF_LIKE _Noreturn void fail(const char *pattern, ...);
PRINTF_LIKE _Noreturn void fail_usage(const char *pattern, ...);
// Fails with the library's message.
void check(shoal_status status);

// Zeroed.
void *allocate(uint64_t count, uint64_t size);
// Frees all that `allocate` has given.
void release_all(void);
PRINTF_LIKE char *format(const char *pattern, ...);

// The names of SHOAL_FEATURE_ flags, with commas between.
const char *features_text(uint64_t features);

// Makes room for one more item in an array that began as NULL, and gives that item.
#define APPEND(items, count) ((items) = grow(items, count, sizeof *(items)), &(items)[(count)++])
void *grow(void *items, size_t count, size_t size);

// These stick at UINT64_MAX, which no file or allocation can reach.
uint64_t multiply(uint64_t a, uint64_t b);
uint64_t add(uint64_t a, uint64_t b);
