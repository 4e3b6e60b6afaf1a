#include "os/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool fail_with(int error) {
    errno = error;
    return false;
}

// Puts `name` in place of what follows the last slash of `path`, or of all of it if it is absolute.
static bool replace_name(char *path, const char *name) {
    char *slash = strrchr(path, '/'), *start = slash && *name != '/' ? slash + 1 : path;
    size_t size = strlen(name) + 1;
    if (size > (size_t)(path + PATH_MAX - start))
        return fail_with(ENAMETOOLONG);
    memcpy(start, name, size);
    return true;
}

// realpath alone would not do, since the file at the end of the links may not exist yet.
static bool resolve(const char *path, char *target) {
    enum { MOST_LINKS = 40 };
    char last[PATH_MAX] = "", name[PATH_MAX];
    if (!replace_name(last, path))
        return false;
    ssize_t size;
    for (int links = 0; (size = readlink(last, name, sizeof name - 1)) > 0; links++) {
        name[size] = 0;
        if (links == MOST_LINKS)
            return fail_with(ELOOP);
        if (!replace_name(last, name))
            return false;
    }
    const char *slash = strrchr(last, '/');
    snprintf(name, sizeof name, "%s", slash ? slash + 1 : last);
    if (!*name)
        return fail_with(ENOENT);
    if (!replace_name(last, ".") || !realpath(last, target) || access(target, W_OK | X_OK))
        return false;
    size_t length = strlen(target);
    if (length + 2 > PATH_MAX)
        return fail_with(ENAMETOOLONG);
    if (length > 1)
        memcpy(target + length, "/", 2);
    return replace_name(target, name);
}

bool destination_find(Destination *destination, const char *path) {
    *destination->target = *destination->draft = 0;
    destination->exists = stat(path, &destination->facts) == 0;
    if (!destination->exists)
        return errno == ENOENT && resolve(path, destination->target);
    if (S_ISDIR(destination->facts.st_mode))
        return fail_with(EISDIR);
    return access(path, W_OK) == 0 &&
           (!S_ISREG(destination->facts.st_mode) || resolve(path, destination->target));
}

// Nobody else may open the draft of a private file, even before it has that file's permissions.
static int create_draft(Destination *destination) {
    static atomic_uint serial;
    char name[64], draft[PATH_MAX];
    int file;
    do {
        snprintf(name, sizeof name, ".shoal-%ld-%u", (long)getpid(), serial++);
        memcpy(draft, destination->target, sizeof draft);
        if (!replace_name(draft, name))
            return -1;
        file =
            open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, destination->exists ? 0600 : 0666);
    } while (file < 0 && errno == EEXIST);
    if (file >= 0)
        memcpy(destination->draft, draft, sizeof draft);
    return file;
}

int destination_open(Destination *destination, const char *path) {
    if (!*destination->target)
        return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    int file = create_draft(destination);
    if (file < 0 || !destination->exists)
        return file;
    const struct stat *facts = &destination->facts;
    mode_t mode = facts->st_mode & 0777;
    // Only root can keep another user's name on it. A different group gets what everyone else has.
    if (fchown(file, facts->st_uid, facts->st_gid) && fchown(file, (uid_t)-1, facts->st_gid))
        mode = (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3;
    fchmod(file, mode); // some file systems have no modes
    return file;
}

bool destination_commit(Destination *destination) {
    if (*destination->draft && rename(destination->draft, destination->target))
        return false;
    *destination->draft = 0;
    return true;
}

void destination_discard(const Destination *destination) {
    if (*destination->draft)
        unlink(destination->draft);
}
