// What the files for Windows share.
#pragma once

#include "os/os.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

// UTF-16, which Windows' own calls take. 32,767 units is its limit, but longer paths than this need
// a manifest that a library cannot give.
typedef struct WidePath {
    wchar_t units[2048];
} WidePath;

// NULL, with the system's error set, if the path is not UTF-8 or is too long.
const wchar_t *widen_path(WidePath *wide, const char *path);
