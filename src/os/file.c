// Whole files, on any system.
#include "os/stream.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

// A name that is cut short at this size is one that the system refuses anyway.
enum { MAX_DRAFT_NAME = 8192 };

typedef struct Reading {
    const char *path;
    size_t limit;
    Stream stream;
    Text content;
} Reading;

// Reads to the end instead of trusting a size, so that pipes work.
static void read_all(Arena *arena, void *state) {
    Reading *reading = state;
    reading->content = text_new(arena);
    for (;;) {
        char piece[16384];
        size_t size = sizeof piece;
        if (!stream_read(reading->stream, piece, &size))
            arena_unwind(arena, file_failure("read", reading->path));
        if (!size)
            return;
        text_add_bytes(&reading->content, piece, size);
        if (reading->content.size > reading->limit)
            arena_fail(arena, SHOAL_ERROR_LIMIT, "%s is larger than the limit of %zu bytes",
                       reading->path, reading->limit);
    }
}

Bytes file_read(Arena *arena, const char *path, size_t limit) {
    Reading reading = {path, limit};
    if (!stream_open(path, &reading.stream))
        arena_unwind(arena, file_failure("read", path));
    shoal_status status = arena_try(arena, read_all, &reading);
    stream_close(reading.stream);
    arena_check(arena, status);
    return (Bytes){reading.content.data, reading.content.size};
}

static bool write_all(Stream stream, Bytes bytes) {
    for (size_t done = 0, size; done < bytes.size; done += size) {
        size = bytes.size - done;
        if (!stream_write(stream, (const char *)bytes.data + done, &size))
            return false;
    }
    return true;
}

bool stream_finish(Stream stream, const Bytes *parts, size_t count) {
    bool written = true;
    for (size_t i = 0; i < count && written; i++)
        written = write_all(stream, parts[i]);
    return stream_close(stream) && written;
}

static shoal_status write_by_draft(const char *path, const Bytes *parts, size_t count,
                                   bool secret) {
    static atomic_uint serial;
    char draft[MAX_DRAFT_NAME];
    snprintf(draft, sizeof draft, "%s.%lu-%u-%" PRIx32 ".part", path, process_id(),
             atomic_fetch_add(&serial, 1), (uint32_t)clock_nanoseconds());
    Stream stream;
    if (!stream_create(draft, secret, &stream))
        return file_failure("write", path);
    if (stream_finish(stream, parts, count) && file_rename(draft, path, !secret))
        return SHOAL_OK;
    shoal_status status = file_failure("write", path);
    file_remove(draft);
    return status;
}

shoal_status file_replace(const char *path, const Bytes *parts, size_t count) {
    return write_by_draft(path, parts, count, false);
}

shoal_status file_create_private(const char *path, Bytes bytes) {
    return write_by_draft(path, &bytes, 1, true);
}
