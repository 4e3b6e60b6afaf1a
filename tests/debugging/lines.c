#include "debugging/lines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **lines;
static size_t count, capacity;

static void keep_line(void *user, shoal_log_level level, const char *message) {
    (void)user;
    if (level != SHOAL_LOG_PRINT)
        return;
    if (count == capacity) {
        capacity = 2 * capacity + 64;
        char **larger = (char **)realloc((void *)lines, capacity * sizeof *lines);
        if (!larger)
            abort();
        lines = larger;
    }
    lines[count++] = strdup(message);
}

void lines_start(void) {
    assert_ok(shoal_set_log(NULL, keep_line, NULL));
    while (count)
        free(lines[--count]);
}

size_t line_count(void) {
    return count;
}

const char *line_at(size_t index) {
    assert_in_range(index + 1, 1, count);
    return lines[index];
}

static const char *after(size_t index, const char *mark) {
    const char *found = strstr(line_at(index), mark);
    assert_non_null(found);
    return found + strlen(mark);
}

const char *values_at(size_t index) {
    return after(index, "): ");
}

void assert_line(size_t index, const char *format, ...) {
    char wanted[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    assert_string_equal(after(index, ": "), wanted);
}

uint64_t dropped_count(void) {
    return strtoull(after(count - 1, "has room for, and "), NULL, 10);
}
