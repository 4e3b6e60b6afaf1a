// What each system gives os/file.c to read and write files with.
#pragma once

#include "os/os.h"

typedef intptr_t Stream;

// These return false on failure, and leave the cause for file_failure.
bool stream_open(const char *path, Stream *stream);
// Fails if the file exists. Only this user can read one that is `secret`.
bool stream_create(const char *path, bool secret, Stream *stream);
// `size` is how much there is room for, and becomes how much was read: 0 at the end.
bool stream_read(Stream stream, void *data, size_t *size);
// `size` is how much there is to write, and becomes how much was written.
bool stream_write(Stream stream, const void *data, size_t *size);
bool stream_close(Stream stream);
// Without `replace`, it fails if there is a file at `to`.
bool file_rename(const char *from, const char *to, bool replace);

// What os/file.c gives in return. Writes the parts and closes the stream, whatever happens.
bool stream_finish(Stream stream, const Bytes *parts, size_t count);

// `action` completes "cannot ... PATH".
shoal_status file_failure(const char *action, const char *path);
unsigned long process_id(void);
