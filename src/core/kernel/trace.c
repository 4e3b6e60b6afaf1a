#include "core/kernel/trace.h"

#include "lang/detect.h"
#include "os/os.h"
#include "spirv/passes/pass.h"
#include "spirv/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// A program of several shaders has a NUL after each.
static Text join_texts(Arena *arena, Bytes code) {
    Text text = text_new(arena);
    text_add_bytes(&text, code.data, code.size);
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i])
            text.data[i] = '\n';
    return text;
}

static const char *readable(Arena *arena, Bytes code) {
    if (!is_spirv(code))
        return join_texts(arena, code).data;
    Text text = text_new(arena);
    print_module(&text, module_read(arena, code), NULL);
    return text.data;
}

// Returns the file's path.
static const char *save(Arena *arena, const char *folder, Digest key, Bytes code) {
    bool binary = is_spirv(code);
    const char *path =
        arena_format(arena, "%s/%016" PRIx64 ".%s", folder, key.low, binary ? "spv" : "txt");
    if (!binary)
        code.data = join_texts(arena, code).data;
    arena_check(arena, file_replace(path, &code, 1));
    return path;
}

void trace_program(Arena *arena, const Program *program, const char *device, Digest key) {
    const char *settings = debug_settings();
    if (!settings)
        return;
    // A native kernel has not been through lower, which would have done this.
    check_debug_settings(arena, settings, lowering_passes);
    const char *folder = debug_value(arena, settings, "save");
    bool prints = debug_has(settings, "code", NULL);
    if (!prints && !folder)
        return;
    Bytes code = program->readable_code.data ? program->readable_code : program->code;
    const char *saved = folder ? save(arena, folder, key, code) : NULL;
    fprintf(stderr, "==== %s of %s, as given to %s%s%s\n%s", program->signature->info.entry,
            program->name, device, saved ? ", is in " : "", saved ? saved : "",
            prints ? readable(arena, code) : "");
}
