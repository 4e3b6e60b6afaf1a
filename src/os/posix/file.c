#include "os/os.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static shoal_status file_failure(const char *action, const char *path) {
    return FAIL(SHOAL_ERROR_FILE, "cannot %s %s: %s", action, path, strerror(errno));
}

typedef struct Reading {
    const char *path;
    int file;
    size_t limit;
    Text content;
} Reading;

// Reads to the end instead of trusting a size, so that pipes work.
static void read_all(Arena *arena, void *state) {
    Reading *reading = state;
    reading->content = text_new(arena);
    for (;;) {
        char piece[16384];
        ssize_t size = read(reading->file, piece, sizeof piece);
        if (size == 0)
            return;
        if (size < 0 && errno != EINTR)
            arena_unwind(arena, file_failure("read", reading->path));
        if (size > 0)
            text_add_bytes(&reading->content, piece, size);
        if (reading->content.size > reading->limit)
            arena_fail(arena, SHOAL_ERROR_LIMIT, "%s is larger than the limit of %zu bytes",
                       reading->path, reading->limit);
    }
}

Bytes file_read(Arena *arena, const char *path, size_t limit) {
    Reading reading = {.path = path, .file = open(path, O_RDONLY | O_CLOEXEC), .limit = limit};
    if (reading.file < 0)
        arena_unwind(arena, file_failure("read", path));
    shoal_status status = arena_try(arena, read_all, &reading);
    close(reading.file);
    arena_check(arena, status);
    return (Bytes){reading.content.data, reading.content.size};
}

bool file_exists(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode);
}

static bool write_all(int file, Bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = write(file, (const char *)bytes.data + done, bytes.size - done);
        if (size < 0 && errno != EINTR)
            return false;
        done += MAX(size, 0);
    }
    return true;
}

shoal_status file_replace(const char *path, const Bytes *parts, size_t count) {
    static atomic_uint serial;
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%s.%ld-%u-%" PRIx32 ".part", path, (long)getpid(),
             atomic_fetch_add(&serial, 1), (uint32_t)clock_nanoseconds());
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return file_failure("write", path);
    bool written = true;
    for (size_t i = 0; i < count && written; i++)
        written = write_all(file, parts[i]);
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return SHOAL_OK;
    shoal_status status = file_failure("write", path);
    unlink(draft);
    return status;
}

void file_remove(const char *path) {
    unlink(path);
}

void file_touch(const char *path) {
    utimensat(AT_FDCWD, path, NULL, 0);
}

typedef struct Listing {
    DIR *folder;
    FileList files;
} Listing;

static void list_all(Arena *arena, void *state) {
    Listing *listing = state;
    for (struct dirent *entry; (entry = readdir(listing->folder));) {
        struct stat facts;
        if (fstatat(dirfd(listing->folder), entry->d_name, &facts, 0) || !S_ISREG(facts.st_mode))
            continue;
        FileEntry file = {arena_string(arena, entry->d_name), facts.st_size, facts.st_mtime};
        PUSH(arena, listing->files, file);
    }
}

FileList folder_list(Arena *arena, const char *path) {
    Listing listing = {.folder = opendir(path)};
    if (!listing.folder)
        arena_unwind(arena, file_failure("list", path));
    shoal_status status = arena_try(arena, list_all, &listing);
    closedir(listing.folder);
    arena_check(arena, status);
    return listing.files;
}

bool folder_make_private(Arena *arena, const char *path) {
    struct stat facts;
    if (stat(path, &facts)) {
        char *parent = arena_format(arena, "%s/", path);
        for (char *slash = parent; (slash = strchr(slash + 1, '/'));) {
            *slash = 0;
            mkdir(parent, 0700);
            *slash = '/';
        }
        if (stat(path, &facts))
            return false;
    }
    return S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

const char *folder_for_caches(Arena *arena) {
    const char *chosen = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (chosen && chosen[0] == '/')
        return chosen;
    if (!home || !*home)
        return NULL;
#ifdef __APPLE__
    return arena_format(arena, "%s/Library/Caches", home);
#else
    return arena_format(arena, "%s/.cache", home);
#endif
}
