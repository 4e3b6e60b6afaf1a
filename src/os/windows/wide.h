// Paths in UTF-16, which Windows' own calls take. The command uses this too.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <wchar.h>
#include <windows.h>

// The system's limit is 32,767 units, but longer paths than this need a manifest that a library
// cannot give.
enum { WIDE_PATH = 2048 };

typedef struct WidePath {
    wchar_t units[WIDE_PATH];
} WidePath;

// NULL, with the system's error set, if the path is not UTF-8 or is too long.
static inline const wchar_t *widen_path(WidePath *wide, const char *path) {
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->units, WIDE_PATH))
        return NULL;
    for (wchar_t *slash = wide->units; (slash = wcschr(slash, L'/'));)
        *slash = L'\\';
    return wide->units;
}

// Others may replace or remove the file while it is open.
static inline HANDLE open_shared(const char *path, DWORD access, DWORD disposition) {
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    WidePath wide;
    return widen_path(&wide, path)
               ? CreateFileW(wide.units, access, sharing, NULL, disposition, 0, NULL)
               : INVALID_HANDLE_VALUE;
}
