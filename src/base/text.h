// A growing string, or run of bytes, in an arena. It always ends with a NUL.
#pragma once

#include "base/arena.h"

typedef struct Text {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Text;

Text text_new(Arena *arena);
void text_add_bytes(Text *text, const void *data, size_t size);
void text_add(Text *text, const char *string);
PRINTF_LIKE(2, 3) void text_format(Text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_format_list(Text *text, const char *format, va_list arguments);
