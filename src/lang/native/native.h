// OpenCL C and CUDA C++, which their own back ends compile. Shoal needs only their signatures.
#pragma once

#include "lang/source.h"
#include "spirv/reflect.h"

// One text that needs no file or option: macros are defined and includes are written in, with #line
// directives that keep the user's file names and line numbers.
Bytes native_expand(Arena *arena, Source *source);

// Reads what Backend.inspect wrote, and picks an entry point as find_entry does. `symbol` receives
// the name that the driver knows it by. Fills all of `info` but `language`, `name` and `features`.
Signature *native_signature(Arena *arena, Bytes description, const char *entry, bool first,
                            const char **symbol);
