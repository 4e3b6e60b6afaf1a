#include "os/windows/system.h"

#include <locale.h>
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

// MinGW's C runtime has no strtod_l, so the number is respelled with the locale's decimal point.
static double parse_number(const char *text, char **end, bool single) {
    size_t length = strspn(text, "0123456789abcdefABCDEFxXpP+-.");
    char small[64], *copy = length < sizeof small ? small : malloc(length + 1), *stop = copy;
    double value = 0;
    if (copy) {
        for (size_t i = 0; i < length; i++)
            copy[i] = text[i] == '.' ? localeconv()->decimal_point[0] : text[i];
        copy[length] = 0;
        value = single ? strtof(copy, &stop) : strtod(copy, &stop);
    }
    if (end)
        *end = (char *)text + (stop - copy);
    if (copy != small)
        free(copy);
    return value;
}

double number_parse_double(const char *text, char **end) {
    return parse_number(text, end, false);
}

float number_parse_float(const char *text, char **end) {
    return (float)parse_number(text, end, true);
}
