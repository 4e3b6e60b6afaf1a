// Saves RGBA bytes, top row first, in the current folder.
#pragma once

#include "example.h"

#include <png.h>

static inline void save_picture(const char *path, const void *pixels, int width, int height) {
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL)) {
        fprintf(stderr, "%s: %s\n", path, image.message);
        exit(EXIT_FAILURE);
    }
    printf("wrote %s\n", path);
}
