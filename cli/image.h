// PNG files, and reading JPEG files. An image is an array of shape (height, width, channels), top
// row first. Samples are taken as they are stored, with no gamma conversion.
#pragma once

#include "array.h"

typedef struct Chunk {
    const char *name;
    Bytes content;
} Chunk;

typedef struct Picture {
    const char *path;
    Array pixels; // of u8 or u16 samples
    bool is_grey, is_animated;
    Chunk *chunks; // its colour space, orientation, scale and text
    size_t chunk_count;
} Picture;

typedef struct PictureStyle {
    const Picture *model; // whose chunks are written too, or NULL
    bool is_wide;         // 16 bits a sample
} PictureStyle;

// Whether it starts as a PNG or JPEG file does.
bool is_picture(Bytes file);
const Picture *image_load(const char *path);
bool image_is_wide(const Picture *picture);
// Real types get 0 to 1, and integers the sample itself. Grey becomes colour, and alpha comes and
// goes as needed; colour never becomes grey, and no sample loses a bit to an integer type.
Array image_convert(const Array *image, shoal_type type, uint64_t channels, const char *path);

// Fails unless the array can be saved. Its data is not looked at. Grey needs no third axis.
void image_check(const Array *array, const char *path);
// Bytes always get 8 bits a sample, and u16 gets 16. For other types, `prefer_wide` decides.
PictureStyle image_style(const Array *array, const Picture *model, bool prefer_wide);
// Fails if saving the array over the picture's file would lose something that the file holds.
void image_check_replacement(const Picture *old, const Array *array, PictureStyle style);
// Reals are clamped to 0 to 1.
void image_save(const Array *array, PictureStyle style, FILE *stream, const char *path);
