// PNG files. An image is an array of shape (height, width, channels), top row first. Samples are
// taken as they are stored, with no gamma conversion.
#pragma once

#include "array.h"

// Gives u8 or u16 samples.
Array image_load(const char *path);
// Real types get 0 to 1, and integers the sample itself. Grey becomes colour, and alpha comes and
// goes as needed; colour never becomes grey.
Array image_convert(const Array *image, shoal_type type, uint64_t channels, const char *path);

// Fails unless the array can be saved. Its data is not looked at. Grey needs no third axis.
void image_check(const Array *array, const char *path);
// Reals are clamped to 0 to 1. A u16 array gives 16 bits a sample, and the rest 8.
void image_save(const Array *array, FILE *stream, const char *path);
