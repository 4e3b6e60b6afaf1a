// Errors in GLSL, as reports that point into the user's text.
#pragma once

#include "lang/glsl/tokens.h"

// Fails with the first error in glslang's log. Unless `fault` is NULL, it replaces glslang's words.
_Noreturn void fail_with_log(Arena *arena, const GlslFiles *files, const char *log,
                             const char *fault);
// The message is the token, in quotes, and then the fault.
_Noreturn void fail_at_token(Arena *arena, const GlslFiles *files, GlslToken token,
                             const char *fault);
// For text that does not compile: if it requires an extension that Shoal cannot run, that is the
// error to report, since no other repair would help.
void refuse_required_extensions(Arena *arena, const GlslFiles *files, GlslTokens tokens);
// Points at the name's first use in the source, if it has one there.
_Noreturn void fail_at_name(Arena *arena, const Source *source, const char *name,
                            const char *fault);

// Where in the source the first token of that line of the rewritten text is.
size_t offset_of_line(const GlslFile *file, size_t line);
// A copy of `text` in which renamed words are as the user wrote them.
char *restore_names(Arena *arena, const char *text);
