// Reading JPEG files.
#pragma once

#include "array.h"

bool is_jpeg(Bytes file);
// The upright picture, of the shape (height, width, 1 or 3). Fails on any damage.
Array jpeg_decode(Bytes file, const char *path);
