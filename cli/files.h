// Reading whole files, and writing a set of them so that either all appear or none does.
#pragma once

#include "common.h"

#include <stdio.h>

// One byte past the library's limit for a kernel is enough for it to refuse the file.
#define KERNEL_READ_LIMIT (((size_t)256 << 20) + 1)

// Whether it is "-", which stands for standard input or output.
bool is_standard_stream(const char *path);
// For messages.
const char *input_name(const char *path);

// Only `writable` bytes may be changed; the file never is. Standard input is read only once, and
// each call gives the same bytes.
Bytes file_load(const char *path, bool writable);
// Stops reading once it has `limit` bytes or more.
Bytes file_load_start(const char *path, size_t limit);

// Keeps an output from replacing the kernel's source.
void refuse_same_file(const char *output, const char *source);

typedef struct Output Output;

// Fails now, before any work is spent, if the path cannot be written or is already an output.
// "-" is standard output.
Output *output_plan(const char *path);
// A stream to a draft beside the path, or straight to a pipe or device.
FILE *output_open(Output *output);
void output_write(Output *output, const void *data, size_t size);
void output_close(Output *output);
// Puts the drafts in their places. If the process ends first, they are removed.
void outputs_commit(void);
