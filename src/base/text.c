#include "base/text.h"

#include <stdio.h>
#include <string.h>

Text text_new(Arena *arena) {
    return (Text){.arena = arena, .data = arena_alloc(arena, 32, 1), .capacity = 32};
}

static void reserve(Text *text, size_t more) {
    if (more < text->capacity - text->size)
        return;
    text->capacity = MAX(text->capacity * 2, text->size + more + 1);
    text->data = memcpy(arena_alloc(text->arena, text->capacity, 1), text->data, text->size);
}

void text_add_bytes(Text *text, const void *data, size_t size) {
    reserve(text, size);
    if (size)
        memcpy(text->data + text->size, data, size);
    text->size += size;
    text->data[text->size] = 0;
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_format_list(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t room = text->capacity - text->size;
    int size = vsnprintf(text->data + text->size, room, format, again);
    va_end(again);
    if (size < 0)
        arena_unwind(text->arena, FAIL_NO_MEMORY());
    if ((size_t)size >= room) {
        reserve(text, size);
        vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
    }
    text->size += size;
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}
