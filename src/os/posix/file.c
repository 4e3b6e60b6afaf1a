#include "os/stream.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

shoal_status file_failure(const char *action, const char *path) {
    return FAIL(SHOAL_ERROR_FILE, "cannot %s %s: %s", action, path, strerror(errno));
}

unsigned long process_id(void) {
    return (unsigned long)getpid();
}

bool stream_open(const char *path, Stream *stream) {
    *stream = open(path, O_RDONLY | O_CLOEXEC);
    return *stream >= 0;
}

bool stream_create(const char *path, Stream *stream) {
    *stream = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return *stream >= 0;
}

bool stream_read(Stream stream, void *data, size_t *size) {
    ssize_t done;
    do
        done = read((int)stream, data, *size);
    while (done < 0 && errno == EINTR);
    *size = MAX(done, 0);
    return done >= 0;
}

bool stream_write(Stream stream, const void *data, size_t *size) {
    ssize_t done = write((int)stream, data, MIN(*size, MIB(1024))); // macOS refuses 2 GiB
    *size = MAX(done, 0);
    return done >= 0 || errno == EINTR;
}

bool stream_close(Stream stream) {
    return close((int)stream) == 0;
}

bool file_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool file_exists(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode);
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
