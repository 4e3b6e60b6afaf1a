#define _CRT_RAND_S // NOLINT(bugprone-reserved-identifier)

#include "os/windows/system.h"

#include "base/text.h"
#include "os/destination.h"
#include "os/stream.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *narrow(Arena *arena, const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *result = arena_alloc(arena, size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, NULL, NULL);
    return result;
}

shoal_status file_failure(const char *action, const char *path) {
    wchar_t wide[256] = L"unknown error";
    char reason[3 * COUNT_OF(wide)];
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, GetLastError(),
                   0, wide, COUNT_OF(wide), NULL);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, reason, sizeof reason, NULL, NULL);
    return FAIL(SHOAL_ERROR_FILE, "cannot %s %s: %.*s", action, path, (int)strcspn(reason, ".\r\n"),
                reason);
}

unsigned long process_id(void) {
    return GetCurrentProcessId();
}

bool stream_open(const char *path, Stream *stream) {
    *stream = (Stream)open_shared(path, GENERIC_READ, OPEN_EXISTING);
    return (HANDLE)*stream != INVALID_HANDLE_VALUE;
}

// A new file inherits its folder's access list, which under a user's profile is private.
bool stream_create(const char *path, bool secret, Stream *stream) {
    (void)secret;
    *stream = (Stream)open_shared(path, GENERIC_WRITE, CREATE_NEW);
    return (HANDLE)*stream != INVALID_HANDLE_VALUE;
}

bool stream_read(Stream stream, void *data, size_t *size) {
    DWORD done = 0;
    bool succeeded = ReadFile((HANDLE)stream, data, (DWORD)MIN(*size, MIB(64)), &done, NULL);
    *size = done;
    return succeeded || GetLastError() == ERROR_BROKEN_PIPE;
}

bool stream_write(Stream stream, const void *data, size_t *size) {
    DWORD done = 0;
    bool succeeded = WriteFile((HANDLE)stream, data, (DWORD)MIN(*size, MIB(64)), &done, NULL);
    *size = done;
    return succeeded;
}

bool stream_close(Stream stream) {
    return CloseHandle((HANDLE)stream);
}

bool file_rename(const char *from, const char *to, bool replace) {
    WidePath wide_from, wide_to;
    return widen_path(&wide_from, from) && widen_path(&wide_to, to) &&
           MoveFileExW(wide_from.units, wide_to.units, replace ? MOVEFILE_REPLACE_EXISTING : 0);
}

shoal_status file_save(const char *path, Bytes bytes) {
    Destination destination;
    int file = destination_find(&destination, path) ? destination_open(&destination, path) : -1;
    FILE *stream = file < 0 ? NULL : _fdopen(file, "wb");
    bool written = stream && fwrite(bytes.data, 1, bytes.size, stream) == bytes.size;
    if (stream && fclose(stream) == 0 && written && destination_commit(&destination))
        return SHOAL_OK;
    shoal_status status = FAIL(SHOAL_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
    destination_discard(&destination);
    return status;
}

static bool exists_as(const char *path, DWORD folder) {
    WidePath wide;
    DWORD facts =
        widen_path(&wide, path) ? GetFileAttributesW(wide.units) : INVALID_FILE_ATTRIBUTES;
    return facts != INVALID_FILE_ATTRIBUTES && (facts & FILE_ATTRIBUTE_DIRECTORY) == folder;
}

bool file_exists(const char *path) {
    return exists_as(path, 0);
}

void file_remove(const char *path) {
    WidePath wide;
    if (widen_path(&wide, path))
        DeleteFileW(wide.units);
}

void file_touch(const char *path) {
    HANDLE file = open_shared(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
}

typedef struct Listing {
    HANDLE search;
    WIN32_FIND_DATAW found;
    FileList files;
} Listing;

static void list_all(Arena *arena, void *state) {
    const uint64_t ticks_a_second = 10000000, from_1601_to_1970 = 11644473600;
    Listing *listing = state;
    WIN32_FIND_DATAW *found = &listing->found;
    do {
        FILETIME time = found->ftLastWriteTime;
        uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
        FileEntry file = {narrow(arena, found->cFileName),
                          (uint64_t)found->nFileSizeHigh << 32 | found->nFileSizeLow,
                          ticks / ticks_a_second - from_1601_to_1970};
        if (!(found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
            PUSH(arena, listing->files, file);
    } while (FindNextFileW(listing->search, found));
}

FileList folder_list(Arena *arena, const char *path) {
    WidePath wide;
    Listing listing = {INVALID_HANDLE_VALUE};
    if (widen_path(&wide, arena_format(arena, "%s/*", path)))
        listing.search = FindFirstFileW(wide.units, &listing.found);
    if (listing.search == INVALID_HANDLE_VALUE)
        arena_unwind(arena, file_failure("list", path));
    shoal_status status = arena_try(arena, list_all, &listing);
    FindClose(listing.search);
    arena_check(arena, status);
    return listing.files;
}

// A new folder inherits its parent's access list, which under a user's profile is private.
bool folder_make_private(Arena *arena, const char *path) {
    WidePath wide;
    if (!widen_path(&wide, arena_format(arena, "%s/", path)))
        return false;
    for (wchar_t *slash = wide.units; (slash = wcschr(slash + 1, L'\\'));) {
        *slash = 0;
        CreateDirectoryW(wide.units, NULL);
        *slash = L'\\';
    }
    return exists_as(path, FILE_ATTRIBUTE_DIRECTORY);
}

// getenv would give the user's code page, and miss what another C runtime in the process has set.
const char *environment_get(Arena *arena, const char *name) {
    WidePath wide;
    DWORD size = widen_path(&wide, name) ? GetEnvironmentVariableW(wide.units, NULL, 0) : 0;
    if (!size)
        return NULL;
    wchar_t *value = NEW_ARRAY(arena, wchar_t, size);
    GetEnvironmentVariableW(wide.units, value, size);
    return narrow(arena, value);
}

const char *folder_for_caches(Arena *arena) {
    return environment_get(arena, "LOCALAPPDATA");
}

const char *folder_for_state(Arena *arena) {
    return environment_get(arena, "APPDATA");
}

bool system_random(void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        unsigned number;
        if (rand_s(&number))
            return false;
        ((uint8_t *)data)[i] = (uint8_t)number;
    }
    return true;
}
