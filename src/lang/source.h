// A kernel's text, and what every front end does with it: includes and error reports.
#pragma once

#include "base/hash.h"
#include "base/text.h"

#define SOURCE_LIMIT MIB(16)

// A path that an include was looked for at. A file that appears there later matters too.
typedef struct Dependency {
    const char *path;
    Digest content; // zeros when there was no file
} Dependency;

typedef struct Source {
    const char *name; // the path, or a stand-in for messages
    const char *text; // UTF-8 with no BOM and no NUL but the last; lines end in \n
    size_t size;
    const char *const *macros; // NAME or NAME=VALUE
    uint32_t macro_count;
    const char *const *include_folders;
    uint32_t include_folder_count;
    LIST(Dependency) dependencies; // filled by source_include
} Source;

// Sets `text` and `size` from bytes as an editor saved them. Refuses UTF-16 and binary data.
void source_set_text(Arena *arena, Source *source, Bytes saved);

// Looks beside the file `includer`, then in the include folders. False when it is nowhere.
bool source_include(Arena *arena, Source *source, const char *name, const char *includer,
                    Source *included);

bool dependency_is_current(Arena *arena, const Dependency *dependency);

// The start of the next line, or the end of the text.
const char *next_line(const char *text);

// Lines and columns count from 1; a column counts characters.
void source_locate(const Source *source, size_t offset, uint32_t *line, uint32_t *column);

// Adds "FILE:LINE:COL: label: message", the line, and a caret under byte `offset`.
void source_report(Text *report, const Source *source, size_t offset, const char *label,
                   const char *message);

// Fails with SHOAL_ERROR_COMPILE and such a report.
PRINTF_LIKE(4, 5)
_Noreturn void source_fail(Arena *arena, const Source *source, size_t offset, const char *format,
                           ...);
