// The few POSIX calls that the tests make and MinGW lacks. On Windows, every test includes this.
#pragma once

#include <direct.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

__declspec(dllimport) int __stdcall SetEnvironmentVariableA(const char *name, const char *value);

// The C runtime keeps its own copy of the environment, in which no value can be empty.
static inline int setenv(const char *name, const char *value, int overwrite) {
    if (!overwrite && getenv(name))
        return 0;
    return _putenv_s(name, value) || !SetEnvironmentVariableA(name, value) ? -1 : 0;
}

static inline int unsetenv(const char *name) {
    return _putenv_s(name, "") || !SetEnvironmentVariableA(name, NULL) ? -1 : 0;
}

static inline char *mkdtemp(char *pattern) {
    return _mktemp(pattern) && _mkdir(pattern) == 0 ? pattern : NULL;
}

// For writing only. The text gathers in the stream's own buffer, which goes nowhere.
static inline FILE *fmemopen(void *text, size_t size, const char *mode) {
    FILE *stream = *mode == 'w' ? fopen("NUL", "wb") : NULL;
    memset(text, 0, size);
    return stream && setvbuf(stream, text, _IOFBF, size - 1) == 0 ? stream : NULL;
}

#define mkdir(path, mode) _mkdir(path)
#undef P_tmpdir
#define P_tmpdir getenv("TEMP")
