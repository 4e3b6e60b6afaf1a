// Backend.translate for a driver that compiles a dialect of C.
#pragma once

#include "backend/backend.h"
#include "emit/emit.h"

#include <string.h>

// `options` describes the device. `if_strict` goes ahead of native source that is to be compiled
// strictly, which also gives that its own place in the cache.
static inline void translate_to_c(Arena *arena, Program *program, EmitOptions options,
                                  const char *if_strict) {
    const Variant *variant = program->variant;
    if (!program->module) {
        const char *code = arena_format(arena, "%s%s", variant->strict ? if_strict : "",
                                        (const char *)program->source.data);
        program->code = (Bytes){code, strlen(code)};
        return;
    }
    options.symbol = program->symbol;
    options.aliased = variant->aliased;
    options.optimize = variant->optimize;
    Emitted emitted = emit_c(program->module, program->lowered, &options);
    program->code = emitted.text;
    program->shared_memory = emitted.shared_memory;
    memcpy(program->local_size, emitted.local_size, sizeof emitted.local_size);
}
