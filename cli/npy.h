// NumPy's .npy format, versions 1 to 3.
#pragma once

#include "array.h"

// Whether it starts as a .npy file does.
bool is_npy(Bytes file);
// Gives the array in C order and this machine's byte order; it points into `file` where it can.
// Returns NULL, or what is wrong with the file, to follow its name.
const char *npy_parse(Bytes file, Array *array);
// What precedes the array's data in a file.
Bytes npy_header(const Array *array);
