#include "os/destination.h"

#include "os/windows/wide.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static bool fail_with(int error) {
    errno = error;
    return false;
}

static bool fail_as_windows_did(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
        return fail_with(ENOENT);
    case ERROR_FILE_EXISTS:
        return fail_with(EEXIST);
    case ERROR_DISK_FULL:
        return fail_with(ENOSPC);
    case ERROR_SHARING_VIOLATION:
        return fail_with(EBUSY);
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE:
        return fail_with(ENAMETOOLONG);
    default:
        return fail_with(EACCES);
    }
}

// `length` is what the call that filled `wide` returned.
static bool set_target(Destination *destination, const WidePath *wide, DWORD length) {
    if (length >= WIDE_PATH)
        return fail_with(ENAMETOOLONG);
    return (length && WideCharToMultiByte(CP_UTF8, 0, wide->units, -1, destination->target,
                                          sizeof destination->target, NULL, NULL)) ||
           fail_as_windows_did();
}

// Goes by the name alone, since opening a pipe would use up its connection.
static bool find_by_name(Destination *destination, const wchar_t *path) {
    WidePath full;
    wchar_t *name = NULL;
    if (!set_target(destination, &full, GetFullPathNameW(path, WIDE_PATH, full.units, &name)))
        return false;
    // Pipes are in this folder, and so is what a name such as NUL stands for.
    if (!strncmp(destination->target, "\\\\.\\", 4)) {
        *destination->target = 0;
        return true;
    }
    if (name)
        *name = 0;
    return GetFileAttributesW(full.units) != INVALID_FILE_ATTRIBUTES || fail_as_windows_did();
}

bool destination_find(Destination *destination, const char *path) {
    *destination->target = *destination->draft = 0;
    destination->exists = false;
    WidePath wide;
    if (!widen_path(&wide, path))
        return fail_as_windows_did();
    if (!find_by_name(destination, wide.units))
        return false;
    DWORD facts = *destination->target ? GetFileAttributesW(wide.units) : INVALID_FILE_ATTRIBUTES;
    if (facts == INVALID_FILE_ATTRIBUTES)
        return true;
    if (facts & FILE_ATTRIBUTE_DIRECTORY)
        return fail_with(EISDIR);
    HANDLE file = open_shared(path, GENERIC_WRITE, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return fail_as_windows_did();
    destination->exists = true;
    bool found =
        set_target(destination, &wide, GetFinalPathNameByHandleW(file, wide.units, WIDE_PATH, 0));
    CloseHandle(file);
    return found;
}

static int open_to_write(const char *path, DWORD disposition) {
    HANDLE file = open_shared(path, GENERIC_WRITE, disposition);
    if (file != INVALID_HANDLE_VALUE)
        return _open_osfhandle((intptr_t)file, _O_WRONLY | _O_BINARY | _O_NOINHERIT);
    fail_as_windows_did();
    return -1;
}

int destination_open(Destination *destination, const char *path) {
    static atomic_uint serial;
    const char *target = destination->target;
    if (!*target)
        return open_to_write(path, OPEN_EXISTING);
    char draft[DESTINATION_PATH];
    int file;
    do {
        snprintf(draft, sizeof draft, "%.*s\\.shoal-%lu-%u", (int)(strrchr(target, '\\') - target),
                 target, GetCurrentProcessId(), serial++);
        file = open_to_write(draft, CREATE_NEW);
    } while (file < 0 && errno == EEXIST);
    if (file >= 0)
        memcpy(destination->draft, draft, sizeof draft);
    return file;
}

// ReplaceFile keeps the old file's access list. If it fails, even after it has removed that file,
// the move still puts the draft in its place.
bool destination_commit(Destination *destination) {
    WidePath draft, target;
    if (!*destination->draft)
        return true;
    if (!widen_path(&draft, destination->draft) || !widen_path(&target, destination->target))
        return fail_as_windows_did();
    bool replaced =
        destination->exists && ReplaceFileW(target.units, draft.units, NULL, 0, NULL, NULL);
    if (!replaced && !MoveFileExW(draft.units, target.units, MOVEFILE_REPLACE_EXISTING))
        return fail_as_windows_did();
    *destination->draft = 0;
    return true;
}

void destination_discard(const Destination *destination) {
    WidePath draft;
    if (*destination->draft && widen_path(&draft, destination->draft))
        DeleteFileW(draft.units);
}
