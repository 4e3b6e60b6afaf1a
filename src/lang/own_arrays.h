// The little that Shoal can tell about the indices of OpenCL C and CUDA C++, from their text.
#pragma once

#include <stdbool.h>

// Whether each thread of a 1-D launch touches element `id` of that pointer parameter, and no other.
// True only of plain text: its one use of an id is `i = get_global_id(0)`, or CUDA's usual sum; `i`
// never changes; and the name appears only as `name[i]`, or as a parameter.
bool native_array_is_own(const char *text, const char *name);
// Whether the name appears only as `name[...] = ...`, or as a parameter.
bool native_array_is_never_read(const char *text, const char *name);
