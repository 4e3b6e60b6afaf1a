#include "os/packages.h"

#include "os/os.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// Each path ends with a NUL. They are only added to, so a reader needs no lock.
static char paths[16384];
static atomic_size_t used;

shoal_status package_folders_add(const char *folder) {
    size_t size = strlen(folder) + 1, at = 0;
    process_lock();
    while (at < used && strcmp(paths + at, folder) != 0)
        at += strlen(paths + at) + 1;
    bool fits = at < used || size <= sizeof paths - at;
    if (at == used && fits) {
        memcpy(paths + at, folder, size);
        used += size;
    }
    process_unlock();
    return fits ? SHOAL_OK
                : FAIL(SHOAL_ERROR_LIMIT, "the package folders' paths pass %zu bytes; add fewer",
                       sizeof paths);
}

FolderList site_folders(Arena *arena) {
    enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 20 };
    FolderList folders = {0};
    for (size_t at = 0; at < used; at += strlen(paths + at) + 1)
        PUSH(arena, folders, paths + at);
    const char *const prefixes[] = {environment_get(arena, "VIRTUAL_ENV"),
                                    environment_get(arena, "CONDA_PREFIX")};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!prefixes[i] || !*prefixes[i])
            continue;
        PUSH(arena, folders, arena_format(arena, "%s/Lib/site-packages", prefixes[i]));
        for (int minor = OLDEST_PYTHON; minor <= NEWEST_PYTHON; minor++)
            PUSH(arena, folders,
                 arena_format(arena, "%s/lib/python3.%d/site-packages", prefixes[i], minor));
    }
    return folders;
}
