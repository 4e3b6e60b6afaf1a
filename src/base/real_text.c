#include "base/real_text.h"

#include "base/half.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// localeconv would say what it is, but threads cannot share that.
static const char *local_point(Arena *arena) {
    return arena_format(arena, "%#.0f", 0.0) + 1;
}

static const char *change_point(Arena *arena, const char *number, const char *from,
                                const char *to) {
    const char *found = strstr(number, from);
    if (!found)
        return number;
    return arena_format(arena, "%.*s%s%s", (int)(found - number), number, to, found + strlen(from));
}

const char *with_plain_point(Arena *arena, const char *number) {
    return change_point(arena, number, local_point(arena), ".");
}

const char *with_local_point(Arena *arena, const char *number) {
    return change_point(arena, number, ".", local_point(arena));
}

static double read_back(const char *number, uint32_t bits) {
    if (bits == 32)
        return strtof(number, NULL);
    return bits == 16 ? half_to_double(half_from_double(strtod(number, NULL)))
                      : strtod(number, NULL);
}

const char *exact_real_text(Arena *arena, double value, uint32_t bits) {
    if (!isfinite(value))
        return isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
    // The type holds any number of this many digits, and %g leaves out the zeros at the end.
    int digits = bits == 64 ? 15 : bits == 32 ? 6 : 3;
    if (fabs(value) < 1e9) // which reads better with no exponent
        digits = MAX(digits, snprintf(NULL, 0, "%.0f", fabs(value)));
    char number[48];
    do
        snprintf(number, sizeof number, "%.*g", digits, value);
    while (read_back(number, bits) != value && ++digits <= 17);
    size_t whole = strspn(number, "-0123456789");
    if (number[whole] && number[whole] != 'e')
        return with_plain_point(arena, arena_string(arena, number));
    return arena_format(arena, "%.*s.0%s", (int)whole, number, number + whole);
}
