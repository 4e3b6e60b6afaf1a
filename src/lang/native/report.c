// Turns a driver's build log into Shoal's own form of error.
//
// Clang-based compilers write "FILE:LINE:COL: error: text", which PoCL turns into
// "error: FILE:LINE:COL: text". NVRTC writes "FILE(LINE): error: text", the line and a caret.
#include "lang/native/native.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ERRORS = 10 };

typedef struct Complaint {
    const char *file, *message;
    unsigned long line, column; // the column counts bytes from 1; 0 if unknown
} Complaint;

static const char *skip_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

// Reads ":LINE:COL" or "(LINE)", and gives what follows; or NULL.
static const char *read_position(const char *at, Complaint *complaint) {
    char *end, open = *at;
    if ((open != ':' && open != '(') || at[1] < '1' || at[1] > '9')
        return NULL;
    complaint->line = strtoul(at + 1, &end, 10);
    if (open == '(')
        return end[0] == ')' && end[1] == ':' ? end + 1 : NULL;
    complaint->column = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
    return complaint->column ? end : NULL;
}

static bool read_complaint(Arena *arena, const char *log, Complaint *complaint) {
    const char *line = arena_copy(arena, log, strcspn(log, "\n"));
    const char *file = skip_prefix(line, "error: "), *at = file, *rest = NULL;
    *complaint = (Complaint){0};
    while (*at && !(rest = read_position(at, complaint)))
        at++;
    if (!rest || !(rest = strstr(rest, ": ")))
        return false;
    if (file == line) {
        const char *label = skip_prefix(skip_prefix(rest + 2, "fatal "), "catastrophic ");
        if (strncmp(label, "error", 5) != 0 || !(rest = strstr(label, ": ")))
            return false;
    }
    complaint->file = arena_copy(arena, file, at - file);
    complaint->message = rest + 2;
    if (!complaint->column) { // NVRTC indents the line and the caret by two
        const char *caret = next_line(next_line(log));
        size_t indent = strspn(caret, " \t");
        complaint->column = caret[indent] == '^' && indent >= 2 ? indent - 1 : 1;
    }
    return true;
}

// The line of `expanded` that the complaint is about, or NULL. NVIDIA's OpenCL ignores #line, so
// its complaint is given the user's file and line here.
static const char *find_line(Arena *arena, const char *expanded, Complaint *complaint) {
    bool physical = strcmp(complaint->file, "<kernel>") == 0;
    const char *file = "";
    unsigned long count = 1, number = 1; // of the line in hand: in `expanded`, and in `file`
    for (const char *line = expanded; *line; line = next_line(line), count++, number++) {
        if (skip_prefix(line, "#line ") != line) {
            char *end;
            number = strtoul(line + strlen("#line "), &end, 10) - 1;
            const char *name = skip_prefix(end, " \"");
            if (name != end)
                file = arena_copy(arena, name, strcspn(name, "\"\n"));
        } else if (physical ? count == complaint->line
                            : number == complaint->line && !strcmp(file, complaint->file)) {
            complaint->file = *file ? file : complaint->file;
            complaint->line = MAX(number, 1);
            return line;
        }
    }
    return NULL;
}

static void add_complaint(Text *report, const char *expanded, Complaint *complaint) {
    const char *line = find_line(report->arena, expanded, complaint);
    if (!line || complaint->line > SOURCE_LIMIT) {
        text_format(report, "%s:%lu:%lu: error: %s", complaint->file, complaint->line,
                    complaint->column, complaint->message);
        return;
    }
    // That line alone, after as many empty ones as give it its number.
    size_t start = complaint->line - 1, size = strcspn(line, "\n");
    char *text = arena_alloc(report->arena, start + size + 1, 1);
    memset(text, '\n', start);
    memcpy(text + start, line, size);
    source_report(report, &(Source){complaint->file, text, start + size},
                  start + MIN(complaint->column - 1, size), "error", complaint->message);
}

void native_fail(Arena *arena, const char *name, const char *expanded, const char *log) {
    Text report = text_new(arena);
    uint32_t count = 0;
    for (const char *line = log; *line && count < MAX_ERRORS; line = next_line(line)) {
        Complaint complaint;
        if (!read_complaint(arena, line, &complaint))
            continue;
        text_add(&report, count++ ? "\n" : "");
        add_complaint(&report, expanded, &complaint);
    }
    if (count)
        arena_fail(arena, SHOAL_ERROR_COMPILE, "%s", report.data);
    size_t size = strlen(log);
    while (size && log[size - 1] == '\n')
        size--;
    arena_fail(arena, SHOAL_ERROR_COMPILE, "%s: error: the driver cannot build it: %.*s", name,
               (int)size, log);
}
