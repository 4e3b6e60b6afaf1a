#include "lang/glsl/non_ascii.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { MARK = 0x7f };

static const char hex_digits[] = "0123456789abcdefABCDEF";

static void add_byte(Text *out, uint8_t byte) {
    if (byte < MARK)
        text_add_bytes(out, &byte, 1);
    else
        text_format(out, "%c%02x", MARK, byte);
}

const char *hide_non_ascii(Arena *arena, const char *text) {
    Text out = text_new(arena);
    while (*text)
        add_byte(&out, (uint8_t)*text++);
    return out.data;
}

static uint8_t read_byte(const char *digits, size_t count, int base) {
    char copy[4] = "";
    memcpy(copy, digits, count);
    return (uint8_t)strtoul(copy, NULL, base);
}

const char *hide_non_ascii_in_literal(Arena *arena, const char *literal) {
    Text out = text_new(arena);
    for (const char *at = hide_non_ascii(arena, literal); *at;) {
        size_t size = at[0] == '\\' && at[1] ? 2 : 1;
        uint8_t byte = 0;
        if (size == 2 && at[1] == 'x' && strspn(at + 2, hex_digits) >= 2)
            byte = read_byte(at + 2, 2, 16);
        else if (size == 2 && strspn(at + 1, "01234567") >= 3)
            byte = read_byte(at + 1, 3, 8);
        if (byte >= MARK)
            add_byte(&out, byte);
        else
            text_add_bytes(&out, at, size);
        at += byte >= MARK ? strlen("\\xff") : size;
    }
    return out.data;
}

void restore_non_ascii(char *text) {
    char *out = text;
    for (; *text; text++) {
        bool marked = *text == MARK && strspn(text + 1, hex_digits) >= 2;
        *out++ = (char)(marked ? read_byte(text + 1, 2, 16) : *text);
        text += marked ? 2 : 0;
    }
    *out = 0;
}
