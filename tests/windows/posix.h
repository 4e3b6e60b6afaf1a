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

static struct {
    FILE *file;
    char *text;
    size_t size;
} memory_stream __attribute__((unused));

// For writing only, one at a time. The text goes to a file, and is read back as that is closed.
static inline FILE *fmemopen(void *text, size_t size, const char *mode) {
    memory_stream.text = text;
    memory_stream.size = size;
    return memory_stream.file = *mode == 'w' ? tmpfile() : NULL;
}

static inline int close_stream(FILE *file) {
    if (file == memory_stream.file) {
        rewind(file);
        memory_stream.text[fread(memory_stream.text, 1, memory_stream.size - 1, file)] = 0;
        memory_stream.file = NULL;
    }
    return fclose(file);
}

#define fclose close_stream
#define mkdir(path, mode) _mkdir(path)
#undef P_tmpdir
#define P_tmpdir getenv("TEMP")
