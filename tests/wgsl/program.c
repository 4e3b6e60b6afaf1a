#include "wgsl/program.h"

#include <string.h>

static void add_constructor(Text *text, const char *name, const char *scalar, int size,
                            bool constant) {
    const char *type = size > 1 ? arena_format(text->arena, "vec%d<%s>", size, scalar) : scalar;
    const char *bits = size > 1 ? arena_format(text->arena, "vec%du", size) : "u32";
    text_format(text, "%s %s%.0d", constant ? "alias" : "fn", name, size > 1 ? size : 0);
    if (constant) {
        text_format(text, " = %s;\n", type);
        return;
    }
    for (int i = 0; i < size; i++)
        text_format(text, "%s%c: %s", i ? ", " : "(", 'a' + i, scalar);
    text_format(text, ") -> %s { return bitcast<%s>(bitcast<%s>(%s(%.*s)) + zero); }\n", type, type,
                bits, type, size * 2 - 1, "a,b,c,d");
}

Text complete_program(Arena *arena, const char *program, bool constant) {
    static const char call[] = "expect(";
    Text text = text_new(arena);
    for (unsigned line = 1; *program; line += *program++ == '\n') {
        text_add_bytes(&text, program, 1);
        if (text.size >= strlen(call) && strcmp(text.data + text.size - strlen(call), call) == 0)
            text_format(&text, "%u, ", line);
    }
    text_format(
        &text,
        "\n@group(3) @binding(0) var<storage, read_write> lines: array<atomic<u32>>;\n"
        "@group(3) @binding(1) var<uniform> zero: u32;\n"
        "fn expect(line: u32, ok: bool) { atomicOr(&lines[line], select(%du, %du, ok)); }\n",
        LINE_FAILED, LINE_PASSED);
    for (int size = 1; size <= 4; size++) {
        add_constructor(&text, "int", "i32", size, constant);
        add_constructor(&text, "uint", "u32", size, constant);
        add_constructor(&text, "real", "f32", size, constant);
    }
    return text;
}
