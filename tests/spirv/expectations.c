#include "spirv/expectations.h"

#include <stdlib.h>
#include <string.h>

Lines split_lines(Arena *arena, const char *text) {
    Lines lines = {0};
    while (*text) {
        size_t size = strcspn(text, "\n");
        PUSH(arena, lines, arena_copy(arena, text, size));
        text += size + (text[size] == '\n');
    }
    return lines;
}

// Whether the line holds the pattern, in which * stands for any characters.
static bool holds(Arena *arena, const char *line, const char *pattern) {
    for (pattern += strspn(pattern, " "); *pattern; pattern += *pattern == '*') {
        size_t size = strcspn(pattern, "*");
        line = strstr(line, arena_copy(arena, pattern, size));
        if (!line)
            return false;
        line += size;
        pattern += size;
    }
    return true;
}

static uint32_t count_lines(Arena *arena, Lines lines, const char *pattern) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < lines.count; i++)
        count += holds(arena, lines.items[i], pattern);
    return count;
}

const char *unmet_expectation(Arena *arena, const char *text, Lines expectations) {
    static const char never[] = "never: ", times[] = " times: ";
    Lines lines = split_lines(arena, text);
    uint32_t next = 0;
    for (uint32_t i = 0; i < expectations.count; i++) {
        const char *expected = expectations.items[i];
        char *rest = NULL;
        unsigned long count = strtoul(expected, &rest, 10);
        if (!strncmp(expected, never, strlen(never))) {
            if (count_lines(arena, lines, expected + strlen(never)))
                return expected;
        } else if (!strncmp(rest, times, strlen(times))) {
            if (count_lines(arena, lines, rest + strlen(times)) != count)
                return expected;
        } else {
            while (next < lines.count && !holds(arena, lines.items[next], expected))
                next++;
            if (next++ == lines.count)
                return expected;
        }
    }
    return NULL;
}
