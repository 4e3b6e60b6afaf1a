#include "spirv/expectations.h"

#include "os/os.h"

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

bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

Lines split_words(Arena *arena, const char *text) {
    char *copy = arena_string(arena, text ? text : "");
    for (char *space = strchr(copy, ' '); space; space = strchr(space, ' '))
        *space = '\n';
    return split_lines(arena, copy);
}

static void read_file_of_cases(Arena *arena, const char *path, CaseList *cases) {
    Lines lines = split_lines(arena, file_read(arena, path, MIB(1)).data);
    Case *current = NULL;
    bool expecting = false;
    for (uint32_t i = 0; i < lines.count; i++) {
        char *line = lines.items[i];
        if (starts_with(line, "== ")) {
            PUSH(arena, *cases,
                 (Case){arena_format(arena, "%s:%u: %s", path, i + 1, line + 3),
                        arena_copy(arena, line + 3, strcspn(line + 3, ":")),
                        .kernel = text_new(arena)});
            current = &cases->items[cases->count - 1];
            expecting = false;
        } else if (!current || !*line) {
            continue;
        } else if (expecting) {
            PUSH(arena, current->expectations, line);
        } else if (starts_with(line, "with: ")) {
            current->settings = split_words(arena, line + strlen("with: "));
        } else if (starts_with(line, "after: ")) {
            current->after = line + strlen("after: ");
        } else if (!strcmp(line, "--")) {
            expecting = true;
        } else {
            text_format(&current->kernel, "%s\n", line);
        }
    }
}

CaseList read_cases(Arena *arena, const char *folder) {
    CaseList cases = {0};
    FileList files = folder_list(arena, folder);
    for (uint32_t i = 0; i < files.count; i++)
        read_file_of_cases(arena, arena_format(arena, "%s/%s", folder, files.items[i].name),
                           &cases);
    return cases;
}
