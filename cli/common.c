#include "common.h"

#include "progress.h"
#include "system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void report(const char *pattern, va_list arguments) {
    progress_end();
    fputs("shoal: ", stderr);
    vfprintf(stderr, pattern, arguments);
    fputc('\n', stderr);
}

void fail(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    report(pattern, arguments);
    va_end(arguments);
    exit(EXIT_FAULT);
}

void fail_usage(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    report(pattern, arguments);
    va_end(arguments);
    fputs("Try 'shoal --help'.\n", stderr);
    exit(EXIT_USAGE);
}

void check(shoal_status status) {
    if (status == SHOAL_ERROR_COMPILE) {
        // Editors look for FILE:LINE:COL at the start of a line.
        progress_end();
        fprintf(stderr, "%s\n", shoal_error());
        exit(EXIT_FAULT);
    }
    if (status)
        fail("%s", shoal_error());
}

typedef struct Allocation {
    struct Allocation *previous;
    max_align_t data[];
} Allocation;

static Allocation *newest;

void *allocate(uint64_t count, uint64_t size) {
    uint64_t total = multiply(count, size);
    Allocation *block =
        total < PTRDIFF_MAX - sizeof *block ? calloc(1, sizeof *block + total) : NULL;
    if (!block)
        fail("out of host memory for %" PRIu64 " items of %" PRIu64 " bytes", count, size);
    block->previous = newest;
    newest = block;
    prefer_huge_pages((char *)block->data, total);
    return block->data;
}

void release_all(void) {
    while (newest) {
        Allocation *block = newest;
        newest = block->previous;
        free(block);
    }
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    size_t size = vsnprintf(NULL, 0, pattern, arguments) + 1;
    va_end(arguments);
    char *text = allocate(size, 1);
    va_start(arguments, pattern);
    vsnprintf(text, size, pattern, arguments);
    va_end(arguments);
    return text;
}

const char *features_text(uint64_t features) {
    const char *text = "";
    for (uint64_t flag = 1; flag; flag <<= 1)
        if (features & flag && shoal_feature_name(flag))
            text = format("%s%s%s", text, *text ? ", " : "", shoal_feature_name(flag));
    return text;
}

// The capacity is the next power of two.
void *grow(void *items, size_t count, size_t size) {
    if (count & (count - 1))
        return items;
    void *larger = allocate(count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

uint64_t multiply(uint64_t a, uint64_t b) {
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

uint64_t add(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}
