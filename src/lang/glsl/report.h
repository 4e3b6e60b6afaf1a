// glslang's log as a report that points into the user's text.
#pragma once

#include "lang/glsl/rewrite.h"

typedef struct GlslFile {
    Source source;
    Rewritten rewritten;
} GlslFile;

// Fails with the first error in `log`. The first file is the kernel's own.
_Noreturn void fail_with_log(Arena *arena, const GlslFile *files, uint32_t count, const char *log);

// A copy of `text` in which renamed words are as the user wrote them.
char *restore_names(Arena *arena, const char *text);
// Points at the name's first use in the source, if it has one there.
_Noreturn void fail_at_name(Arena *arena, const Source *source, const char *name,
                            const char *fault);
