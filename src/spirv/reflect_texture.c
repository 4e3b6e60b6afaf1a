#include "spirv/reflect_texture.h"

#include "spirv/type_layout.h"

// The operands of OpTypeImage.
enum { IMAGE_SCALAR, IMAGE_DIM, IMAGE_DEPTH, IMAGE_ARRAYED, IMAGE_SAMPLES, IMAGE_FORMAT = 6 };

typedef struct Format {
    uint8_t type, channels;
} Format;

#define FORMATS(suffix, type) \
    [SpvImageFormatR##suffix] = {type, 1}, [SpvImageFormatRg##suffix] = {type, 2}, \
    [SpvImageFormatRgba##suffix] = {type, 4}

static const Format formats[] = {
    FORMATS(32f, SHOAL_TYPE_F32),     FORMATS(16f, SHOAL_TYPE_F16),  FORMATS(8, SHOAL_TYPE_U8),
    FORMATS(8Snorm, SHOAL_TYPE_I8),   FORMATS(32i, SHOAL_TYPE_I32),  FORMATS(8i, SHOAL_TYPE_I8),
    FORMATS(32ui, SHOAL_TYPE_U32),    FORMATS(8ui, SHOAL_TYPE_U8),   FORMATS(16, SHOAL_TYPE_U16),
    FORMATS(16Snorm, SHOAL_TYPE_I16), FORMATS(16ui, SHOAL_TYPE_U16), FORMATS(16i, SHOAL_TYPE_I16),
};

static const char *unsupported_kind(const Inst *image, Format format) {
    SpvDim dim = literal(image, IMAGE_DIM);
    if (dim == SpvDimCube)
        return "a cube map; use a 2-D array of six layers";
    if (dim == SpvDimSubpassData)
        return "an input attachment; use a 2-D texture";
    if (literal(image, IMAGE_DEPTH) == 1)
        return "a depth or shadow texture; use a texture of one f32 channel";
    if (literal(image, IMAGE_SAMPLES))
        return "multisampled; use a 2-D array with a layer for each sample";
    if ((literal(image, IMAGE_FORMAT) != SpvImageFormatUnknown && !format.channels) ||
        literal(operand(image, IMAGE_SCALAR), 0) != 32)
        return "in a format that Shoal lacks; use channels of 8, 16 or 32 bits";
    return NULL;
}

void reflect_texture(Arena *arena, const Inst *image, Param *param) {
    uint32_t declared = literal(image, IMAGE_FORMAT);
    Format format = declared < COUNT_OF(formats) ? formats[declared] : (Format){0};
    SpvDim dim = literal(image, IMAGE_DIM);
    shoal_param *info = &param->info;
    info->layout = layout_vector(arena, scalar_type_of(operand(image, IMAGE_SCALAR)), 4);
    info->dimensions = dim == SpvDim3D ? 3 : dim == SpvDim1D || dim == SpvDimBuffer ? 1 : 2;
    info->layered = literal(image, IMAGE_ARRAYED) || dim == SpvDimCube;
    info->format_type = format.type;
    info->format_channels = format.channels;
    param->unsupported = unsupported_kind(image, format);
}
