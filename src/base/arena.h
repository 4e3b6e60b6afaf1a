// Memory that is freed all at once, for compilers and passes.
//
// Code that takes an Arena runs inside arena_try. It checks no allocation and returns no status:
// running out of memory, or arena_fail, unwinds to arena_try. It must therefore hold nothing but
// arena memory across a call that can fail, and never unwind through a C++ frame.
#pragma once

#include "base/error.h"

#include <setjmp.h>

typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
    size_t total;
    jmp_buf *handler;
    struct Arena *joined;
    shoal_status status;
} Arena; // zero is an empty arena

// Runs `work`, in the default floating-point modes, so that constants and converted values are the
// same for every caller. Calls may nest.
shoal_status arena_try(Arena *arena, void (*work)(Arena *arena, void *state), void *state);
// Runs `work` with an arena of its own.
shoal_status arena_try_once(void (*work)(Arena *arena, void *state), void *state);
// Makes a failure in `arena` unwind to where one in `running` would, for as long as that runs.
void arena_join(Arena *arena, Arena *running);
PRINTF_LIKE(3, 4)
_Noreturn void arena_fail(Arena *arena, shoal_status status, const char *format, ...);
// Unwinds with the message already set.
_Noreturn void arena_unwind(Arena *arena, shoal_status status);
void arena_free(Arena *arena);

static inline void arena_check(Arena *arena, shoal_status status) {
    if (status)
        arena_unwind(arena, status);
}

// Zeroed, and aligned to 8 bytes.
void *arena_alloc(Arena *arena, size_t count, size_t size);
// Followed by a NUL, so that it copies strings too.
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_string(Arena *arena, const char *string);
PRINTF_LIKE(2, 3) char *arena_format(Arena *arena, const char *format, ...);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

// A growing array; zero is an empty one. The value pushed must not itself push to the list.
#define LIST(Type) \
    struct { \
        Type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        uint32_t count, capacity; \
    }
#define PUSH(arena, list, ...) \
    do { \
        if ((list).count == (list).capacity) \
            (list).items = \
                arena_grow(arena, (list).items, &(list).capacity, sizeof *(list).items); \
        (list).items[(list).count] = (__VA_ARGS__); \
        (list).count++; \
    } while (0)
void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size);
