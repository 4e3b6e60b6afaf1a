#include "base/arena.h"

#include "base/float_modes.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define ARENA_LIMIT ((size_t)2000 << 20)

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    uint64_t data[];
} ArenaChunk;

static shoal_status run_to_handler(Arena *arena, void (*work)(Arena *arena, void *state),
                                   void *state) {
    jmp_buf handler;
    jmp_buf *outer = arena->handler;
    arena->handler = &handler;
    if (setjmp(handler)) {
        arena->handler = outer;
        return arena->status;
    }
    work(arena, state);
    arena->handler = outer;
    return SHOAL_OK;
}

shoal_status arena_try(Arena *arena, void (*work)(Arena *arena, void *state), void *state) {
    FloatModes modes;
    float_modes_reset(&modes);
    shoal_status status = run_to_handler(arena, work, state);
    float_modes_restore(&modes);
    return status;
}

shoal_status arena_try_once(void (*work)(Arena *arena, void *state), void *state) {
    // A launch fits in this, and so calls no allocator.
    uint64_t room[256] = {0};
    Arena arena = {.next = (char *)room, .end = (char *)room + sizeof room};
    shoal_status status = arena_try(&arena, work, state);
    arena_free(&arena);
    return status;
}

void arena_join(Arena *arena, Arena *running) {
    arena->joined = running;
}

void arena_unwind(Arena *arena, shoal_status status) {
    while (!arena->handler)
        arena = arena->joined;
    arena->status = status;
    longjmp(*arena->handler, 1);
}

void arena_fail(Arena *arena, shoal_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(format, arguments);
    va_end(arguments);
    arena_unwind(arena, status);
}

void arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *arena = (Arena){0};
}

static void add_chunk(Arena *arena, uint64_t needed) {
    if (!range_fits(arena->total, needed, ARENA_LIMIT))
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "the kernel needs more than 2 GB to compile; make it smaller");
    size_t size = MAX(round_up(needed, 8), MIN(MAX(arena->total, KIB(4)), KIB(64)));
    ArenaChunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk)
        arena_unwind(arena, FAIL_NO_MEMORY());
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->total += size;
    arena->next = (char *)chunk->data;
    arena->end = arena->next + size;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    uint64_t needed = multiply_saturating(count, size);
    if (!arena->next || needed > (size_t)(arena->end - arena->next))
        add_chunk(arena, needed);
    void *memory = arena->next;
    arena->next += (needed + 7) & ~(uint64_t)7;
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, MAX(size, size + 1), 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *string) {
    return arena_copy(arena, string, strlen(string));
}

char *arena_format(Arena *arena, const char *format, ...) {
    Text text = text_new(arena);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    uint32_t grown = *capacity ? *capacity * 2 : 4;
    void *larger = arena_alloc(arena, grown, item_size);
    if (items)
        memcpy(larger, items, *capacity * item_size);
    *capacity = grown;
    return larger;
}
