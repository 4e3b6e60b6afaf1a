#include "os/windows/system.h"

#include "os/exit.h"

#include <stdlib.h>
#include <string.h>

static SRWLOCK process_mutex = SRWLOCK_INIT;

void process_lock(void) {
    AcquireSRWLockExclusive(&process_mutex);
}

void process_unlock(void) {
    ReleaseSRWLockExclusive(&process_mutex);
}

unsigned process_generation(void) {
    return 0;
}

void exit_register(void (*handler)(void)) {
    atexit(handler);
}

uint64_t clock_nanoseconds(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = now.QuadPart, rate = frequency.QuadPart;
    return ticks / rate * 1000000000 + ticks % rate * 1000000000 / rate;
}

bool system_may_have_gpu(void) {
    return true;
}

// Never from the working folder, where anyone might have left a library.
void *library_open(const char *const *names) {
    HMODULE library = NULL;
    for (WidePath wide; *names && !library; names++) {
        DWORD beside = strpbrk(*names, "/\\") ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0;
        if (widen_path(&wide, *names))
            library = LoadLibraryExW(wide.units, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside);
    }
    return library;
}

LibraryFunction library_function(void *library, const char *name) {
    return (LibraryFunction)GetProcAddress(library, name);
}
