// What the command reads: kernels and arrays, from files or from standard input, whose path is "-".
#pragma once

#include "options.h"

// By its extension; or for standard input, by how that starts. FILE_PRINTED is numbers as text.
FileType input_type(const char *path);
// A .npy file, or text. Text has 64-bit numbers, in a row for each line.
Array input_array(const char *path, bool writable);
shoal_kernel *input_kernel(const Options *options);
