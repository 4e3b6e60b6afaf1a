#include "image.h"

#include "files.h"
#include "jpeg.h"
#include "progress.h"

#include <math.h>
#include <png.h>
#include <string.h>

static void fail_reading(png_structp png, const char *message) {
    fail("%s is a damaged PNG file (%s); save it again", (char *)png_get_error_ptr(png), message);
}

static void fail_writing(png_structp png, const char *message) {
    fail("cannot write %s: %s", (char *)png_get_error_ptr(png), message);
}

// libpng warns about colour profiles and other chunks that do not matter here.
static void ignore_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void read_bytes(png_structp png, png_bytep data, size_t size) {
    Bytes *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it is cut short");
    memcpy(data, rest->data, size);
    *rest = (Bytes){rest->data + size, rest->size - size};
}

static png_infop create_info(png_structp png) {
    png_infop info = png_create_info_struct(png);
    if (!info)
        fail("out of host memory");
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return info;
}

static bool has_colour(const char *pixels, uint64_t count, size_t channels, size_t sample_size) {
    for (uint64_t i = 0; channels > 2 && i < count; i++, pixels += channels * sample_size)
        if (memcmp(pixels, pixels + sample_size, 2 * sample_size) != 0)
            return true;
    return false;
}

// Optimisers store a grey picture with few shades in this way.
static bool has_grey_palette(png_structp png, png_infop info) {
    png_colorp palette;
    int count;
    return png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE &&
           png_get_PLTE(png, info, &palette, &count) &&
           !has_colour((const char *)palette, count, sizeof *palette, 1);
}

// What a file says of its colours, orientation, scale and origin, and the mark of an animation.
// libpng hands these over as they are, when told to treat them as unknown.
static const char KEPT_CHUNKS[][5] = {"gAMA", "cHRM", "sRGB", "iCCP", "cICP", "eXIf",
                                      "pHYs", "tEXt", "zTXt", "iTXt", "acTL"};

static void keep_chunks(Picture *picture, png_structp png, png_infop info) {
    png_unknown_chunkp chunks;
    int count = png_get_unknown_chunks(png, info, &chunks);
    for (int i = 0; i < count; i++) {
        Chunk chunk = {format("%.4s", chunks[i].name),
                       {allocate(chunks[i].size, 1), chunks[i].size}};
        if (chunk.content.size)
            memcpy(chunk.content.data, chunks[i].data, chunk.content.size);
        if (!strcmp(chunk.name, "acTL"))
            picture->is_animated = true;
        else
            *APPEND(picture->chunks, picture->chunk_count) = chunk;
    }
}

bool is_picture(Bytes file) {
    return is_jpeg(file) || (file.size >= 8 && !png_sig_cmp((png_bytep)file.data, 0, 8));
}

static const Picture *read_png(Bytes rest, const char *path) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)path, fail_reading, ignore_warning);
    png_infop info = create_info(png);
    png_set_read_fn(png, &rest, read_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep)KEPT_CHUNKS,
                                COUNT_OF(KEPT_CHUNKS));
    png_read_info(png, info);
    uint64_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    enum { BEST_COMPRESSION = 1032 }; // of deflate
    if (multiply(height, png_get_rowbytes(png, info)) / BEST_COMPRESSION > rest.size)
        png_error(png, "it is too short for its width and height");
    bool grey = has_grey_palette(png, info);
    png_set_expand(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    size_t pitch = png_get_rowbytes(png, info);
    Array image = {dtype_of(png_get_bit_depth(png, info) == 16 ? SHOAL_TYPE_U16 : SHOAL_TYPE_U8),
                   SHAPE(height, width, png_get_channels(png, info)), allocate(height, pitch)};
    for (uint64_t row = 0; row < height * passes; row++) {
        png_read_row(png, (png_bytep)image.data + row % height * pitch, NULL);
        progress_part(row, height * passes);
    }
    png_read_end(png, info);
    Picture *picture = allocate(1, sizeof *picture);
    picture->path = path;
    picture->is_grey = !(png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR);
    keep_chunks(picture, png, info);
    png_destroy_read_struct(&png, &info, NULL);
    picture->pixels =
        grey ? image_convert(&image, SHOAL_TYPE_U8, image.shape.extents[2] - 2, path) : image;
    return picture;
}

const Picture *image_load(const char *path) {
    Bytes file = file_load(path, false);
    path = input_name(path);
    if (!is_picture(file))
        fail("%s is not a PNG or JPEG file, whatever its name; save it as one", path);
    if (!is_jpeg(file))
        return read_png(file, path);
    Picture *picture = allocate(1, sizeof *picture);
    *picture = (Picture){path, jpeg_decode(file, path)};
    picture->is_grey = picture->pixels.shape.extents[2] == 1;
    return picture;
}

bool image_is_wide(const Picture *picture) {
    return picture->pixels.dtype.type == SHOAL_TYPE_U16;
}

// A byte holds a 16-bit sample only where that is an 8-bit one, scaled up.
static void check_samples_fit(const Array *image, shoal_type type, const char *path) {
    bool is_byte = shoal_type_size(type) == 1;
    if (image->dtype.type != SHOAL_TYPE_U16 || (!is_byte && type != SHOAL_TYPE_I16))
        return;
    const uint16_t *samples = (const uint16_t *)image->data;
    for (uint64_t i = 0, count = shape_count(image->shape); i < count; i++)
        if (is_byte ? samples[i] % 257 : samples[i] > INT16_MAX)
            fail("%s has 16 bits a sample, which the kernel's %s cannot hold; take it as floats, "
                 "such as array<vec4f> or texture_2d<f32>, or save it with 8 bits",
                 path, is_byte ? "bytes" : "i16");
}

// What each sample becomes.
static const uint64_t *conversion_table(uint32_t white, shoal_type type) {
    uint64_t *table = allocate(white + 1, sizeof *table);
    for (uint32_t sample = 0; sample <= white; sample++) {
        double value = sample;
        if (type_letter(type) == 'f')
            value /= white;
        else if (shoal_type_size(type) == 1)
            value = round(value * 255 / white);
        scalar_write(type, &table[sample], value);
    }
    return table;
}

Array image_convert(const Array *image, shoal_type type, uint64_t channels, const char *path) {
    uint64_t height = image->shape.extents[0], width = image->shape.extents[1];
    uint64_t present = image->shape.extents[2], size = shoal_type_size(type);
    if (type == image->dtype.type && channels == present)
        return *image;
    if (channels <= 2 && has_colour(image->data, height * width, present, image->dtype.size))
        fail("%s is in colour, but the kernel has no room for it; save it as greyscale", path);
    check_samples_fit(image, type, path);
    bool wide = image->dtype.size == 2;
    uint32_t white = wide ? UINT16_MAX : UINT8_MAX;
    const uint64_t *table = conversion_table(white, type);
    // Each sample is stored as 8 bytes, of which the next overwrites the excess.
    Array result = {dtype_of(type), SHAPE(height, width, channels),
                    allocate(height * width * channels + 8, size)};
    char *out = result.data;
    for (uint64_t pixel = 0; pixel < height * width; pixel++) {
        for (uint64_t channel = 0; channel < channels; channel++, out += size) {
            bool is_alpha = channels % 2 == 0 && channel == channels - 1;
            uint64_t at = pixel * present + (is_alpha ? present - 1 : present > 2 ? channel : 0);
            uint32_t sample = wide ? ((uint16_t *)image->data)[at] : ((uint8_t *)image->data)[at];
            memcpy(out, &table[is_alpha && present % 2 ? white : sample], sizeof *table);
        }
    }
    return result;
}

static uint64_t channels_of(const Array *array) {
    return array->shape.rank == 3 ? array->shape.extents[2] : 1;
}

void image_check(const Array *array, const char *path) {
    if (array->dtype.type == SHOAL_TYPE_ANY)
        fail("%s cannot hold structs; write a .npy file", path);
    if (array->shape.rank < 2 || array->shape.rank > 3 || channels_of(array) > 4 ||
        !shape_count(array->shape))
        fail("%s needs a height, a width and 1 to 4 channels, but the array's shape is %s; give "
             "--size NAME=HEIGHT,WIDTH",
             path, shape_text(array->shape));
}

PictureStyle image_style(const Array *array, const Picture *model, bool prefer_wide) {
    return (PictureStyle){model, array->dtype.type == SHOAL_TYPE_U16 ||
                                     (prefer_wide && array->dtype.size > 1)};
}

static bool is_translucent(const Array *image) {
    uint64_t channels = channels_of(image), size = image->dtype.size;
    for (uint64_t i = channels - 1; channels % 2 == 0 && i < shape_count(image->shape);
         i += channels)
        if (memcmp(image->data + i * size, "\xff\xff", size) != 0)
            return true;
    return false;
}

void image_check_replacement(const Picture *old, const Array *array, PictureStyle style) {
    const char *lost = NULL;
    if (image_is_wide(old) && (!style.is_wide || array->dtype.type == SHOAL_TYPE_F16))
        lost = "16 bits a sample";
    else if (channels_of(array) % 2 && is_translucent(&old->pixels))
        lost = "transparency";
    else if (old->is_animated)
        lost = "several frames";
    if (lost)
        fail("%s has %s, which the result would lose; write that to another file", old->path, lost);
}

static void convert_row(uint8_t *row, bool wide, const Dtype *dtype, const char *from,
                        uint64_t count, const char *path) {
    bool real = type_letter(dtype->type) == 'f' || dtype->type == SHOAL_TYPE_BOOL;
    double white = wide ? UINT16_MAX : UINT8_MAX;
    for (uint64_t i = 0; i < count; i++) {
        double value = scalar_read(dtype->type, from + i * dtype->size);
        if (real)
            value = value >= 1 ? white : value > 0 ? value * white : 0;
        else if (value < 0 || value > white)
            fail("%s cannot hold %.0f, which is outside 0 to %.0f; write a .npy file", path, value,
                 white);
        if (wide)
            ((uint16_t *)row)[i] = (uint16_t)lrint(value);
        else
            row[i] = (uint8_t)lrint(value);
    }
}

// A colour profile is either for grey pictures or for coloured ones.
static void write_chunks(png_structp png, const Picture *model, bool is_grey) {
    for (size_t i = 0; model && i < model->chunk_count; i++) {
        const Chunk *chunk = &model->chunks[i];
        if (is_grey == model->is_grey || strcmp(chunk->name, "iCCP") != 0)
            png_write_chunk(png, (png_const_bytep)chunk->name, (png_const_bytep)chunk->content.data,
                            chunk->content.size);
    }
}

void image_save(const Array *array, PictureStyle style, FILE *stream, const char *path) {
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    uint64_t height = array->shape.extents[0], width = array->shape.extents[1];
    uint64_t samples = width * channels_of(array);
    shoal_type type = array->dtype.type;
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)path, fail_writing, ignore_warning);
    png_infop info = create_info(png);
    png_init_io(png, stream);
    // The defaults take several times as long, for a file a little smaller.
    png_set_compression_level(png, 2);
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_IHDR(png, info, width, height, style.is_wide ? 16 : 8, colours[channels_of(array) - 1],
                 PNG_INTERLACE_NONE, 0, 0);
    png_write_info(png, info);
    write_chunks(png, style.model, channels_of(array) <= 2);
    png_set_swap(png);
    bool ready = type == SHOAL_TYPE_U8 || type == SHOAL_TYPE_I8 || type == SHOAL_TYPE_U16;
    uint8_t *converted = allocate(samples, 2);
    for (uint64_t y = 0; y < height; y++) {
        const char *row = array->data + y * samples * array->dtype.size;
        if (!ready)
            convert_row(converted, style.is_wide, &array->dtype, row, samples, path);
        png_write_row(png, ready ? (png_const_bytep)row : converted);
        progress_part(y, height);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}
