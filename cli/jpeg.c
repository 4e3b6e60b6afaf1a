#include "jpeg.h"

#include "progress.h"

#include <jerror.h>
#include <jpeglib.h>
#include <string.h>

bool is_jpeg(Bytes file) {
    return file.size >= 3 && memcmp(file.data, "\xff\xd8\xff", 3) == 0;
}

static void fail_reading(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    fail("%s is a JPEG file that cannot be read (%s); save it again", (char *)jpeg->client_data,
         message);
}

// After most warnings, such as that the file is cut short, the library would make up the pixels.
// The rest are about headers, which some cameras write carelessly.
static void fail_on_warning(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_in_header = !((j_decompress_ptr)jpeg)->input_scan_number;
    if (level < 0 && code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR &&
        !(code == JWRN_EXTRANEOUS_DATA && is_in_header))
        fail_reading(jpeg);
}

// A number in TIFF data, whose first byte gives the byte order. Past the end it reads zeros.
static uint64_t tiff_number(Bytes tiff, uint64_t offset, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; offset + size <= tiff.size && i < size; i++)
        number = number << 8 | (uint8_t)tiff.data[offset + (*tiff.data == 'M' ? i : size - 1 - i)];
    return number;
}

// Exif's orientation, from 1 to 8, where 1 is upright. It is a tag in the first TIFF directory.
static unsigned find_orientation(const struct jpeg_decompress_struct *jpeg) {
    static const char exif[6] = "Exif";
    enum { ORIENTATION_TAG = 0x112, ENTRY_SIZE = 12 };
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length < sizeof exif || memcmp(marker->data, exif, sizeof exif) != 0)
            continue;
        Bytes tiff = {(char *)marker->data + sizeof exif, marker->data_length - sizeof exif};
        uint64_t directory = tiff_number(tiff, 4, 4);
        for (uint64_t i = 0; i < tiff_number(tiff, directory, 2); i++) {
            uint64_t entry = directory + 2 + i * ENTRY_SIZE,
                     value = tiff_number(tiff, entry + 8, 2);
            if (tiff_number(tiff, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
                return value;
        }
    }
    return 1;
}

// A phone stores the pixels as its sensor lay, and leaves the turning to whatever shows them.
static Array turn_upright(Array stored, unsigned orientation) {
    static const struct {
        bool mirrors_x, mirrors_y, transposes;
    } turns[] = {[2] = {1, 0, 0}, [3] = {1, 1, 0}, [4] = {0, 1, 0}, [5] = {0, 0, 1},
                 [6] = {0, 1, 1}, [7] = {1, 1, 1}, [8] = {1, 0, 1}};
    if (orientation == 1)
        return stored;
    uint64_t height = stored.shape.extents[0], width = stored.shape.extents[1];
    uint64_t channels = stored.shape.extents[2];
    bool transposes = turns[orientation].transposes;
    Array upright = {stored.dtype, transposes ? SHAPE(width, height, channels) : stored.shape,
                     allocate(array_size(&stored), 1)};
    for (uint64_t y = 0; y < height; y++)
        for (uint64_t x = 0; x < width; x++) {
            uint64_t column = turns[orientation].mirrors_x ? width - 1 - x : x;
            uint64_t row = turns[orientation].mirrors_y ? height - 1 - y : y;
            uint64_t place = transposes ? column * height + row : row * width + column;
            memcpy(upright.data + place * channels, stored.data + (y * width + x) * channels,
                   channels);
        }
    return upright;
}

Array jpeg_decode(Bytes file, const char *path) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors),
                                          .client_data = (void *)path};
    errors.error_exit = fail_reading;
    errors.emit_message = fail_on_warning;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, (const unsigned char *)file.data, file.size);
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&jpeg, TRUE);
    unsigned orientation = find_orientation(&jpeg);
    if (jpeg.out_color_space != JCS_GRAYSCALE && jpeg.out_color_space != JCS_RGB)
        fail("%s is in printing colours (CMYK); save it as RGB", path);
    jpeg_start_decompress(&jpeg);

    size_t pitch = (size_t)jpeg.output_width * jpeg.output_components;
    Array image = {dtype_of(SHOAL_TYPE_U8),
                   SHAPE(jpeg.output_height, jpeg.output_width, jpeg.output_components),
                   allocate(jpeg.output_height, pitch)};
    while (jpeg.output_scanline < jpeg.output_height) {
        JSAMPROW row = (JSAMPROW)image.data + jpeg.output_scanline * pitch;
        jpeg_read_scanlines(&jpeg, &row, 1);
        progress_part(jpeg.output_scanline, jpeg.output_height);
    }
    jpeg_finish_decompress(&jpeg);
    jpeg_destroy_decompress(&jpeg);
    return turn_upright(image, orientation);
}
