#include "os/stream.h"

#include "base/text.h"
#include "os/destination.h"
#include "os/posix/system.h"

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

bool stream_create(const char *path, bool secret, Stream *stream) {
    *stream = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret ? 0600 : 0666);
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

// A pipe without a reader, or the limit on a file's size, raises a signal that ends the process. So
// those two are blocked for the write, and taken if it raised them.
bool stream_write(Stream stream, const void *data, size_t *size) {
    static const int endings[] = {SIGPIPE, SIGXFSZ};
    sigset_t signals, mask, earlier, pending;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&signals, endings[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &mask);
    sigpending(&earlier);
    ssize_t done = write((int)stream, data, MIN(*size, MIB(1024))); // macOS refuses 2 GiB
    int error = errno, taken;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        sigemptyset(&signals);
        sigaddset(&signals, endings[i]);
        if (sigismember(&pending, endings[i]) && !sigismember(&earlier, endings[i]))
            sigwait(&signals, &taken);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = error;
    *size = MAX(done, 0);
    return done >= 0 || errno == EINTR;
}

bool stream_close(Stream stream) {
    return close((int)stream) == 0;
}

bool file_rename(const char *from, const char *to, bool replace) {
    return replace ? rename(from, to) == 0 : link(from, to) == 0 && unlink(from) == 0;
}

static shoal_status save_to(Destination *destination, const char *path, Bytes bytes) {
    int file = destination_find(destination, path) ? destination_open(destination, path) : -1;
    if (file >= 0 && stream_finish(file, &bytes, 1) && destination_commit(destination))
        return SHOAL_OK;
    shoal_status status = file_failure("write", path);
    destination_discard(destination);
    return status;
}

shoal_status file_save(const char *path, Bytes bytes) {
    Destination *destination = malloc(sizeof *destination);
    shoal_status status = destination ? save_to(destination, path, bytes) : FAIL_NO_MEMORY();
    free(destination);
    return status;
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

static const char *folder_in_home(Arena *arena, const char *variable, const char *usual) {
    const char *chosen = getenv(variable), *home = getenv("HOME");
    if (chosen && chosen[0] == '/')
        return chosen;
    return home && *home ? arena_format(arena, "%s/%s", home, usual) : NULL;
}

#ifdef __APPLE__
#define CACHE_FOLDER "Library/Caches"
#define STATE_FOLDER "Library/Application Support"
#else
#define CACHE_FOLDER ".cache"
#define STATE_FOLDER ".local/state"
#endif

const char *folder_for_caches(Arena *arena) {
    return folder_in_home(arena, "XDG_CACHE_HOME", CACHE_FOLDER);
}

const char *folder_for_state(Arena *arena) {
    return folder_in_home(arena, "XDG_STATE_HOME", STATE_FOLDER);
}

bool system_random(void *data, size_t size) {
    Stream stream;
    size_t got = size;
    if (!stream_open("/dev/urandom", &stream))
        return false;
    bool filled = stream_read(stream, data, &got) && got == size;
    return stream_close(stream) && filled;
}
