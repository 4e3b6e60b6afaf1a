// Images and samplers for OpenCL C. A texture is a buffer, so each launch copies it to an image,
// and back if the kernel writes it.
#include "backend/opencl/internal.h"

#include <string.h>

static shoal_status choose_channel_type(shoal_type stored, shoal_type texel,
                                        cl_channel_type *type) {
    static const struct {
        shoal_type stored, texel;
        cl_channel_type type;
    } formats[] = {
        {SHOAL_TYPE_U8, SHOAL_TYPE_F32, CL_UNORM_INT8},
        {SHOAL_TYPE_U8, SHOAL_TYPE_U32, CL_UNSIGNED_INT8},
        {SHOAL_TYPE_I8, SHOAL_TYPE_F32, CL_SNORM_INT8},
        {SHOAL_TYPE_I8, SHOAL_TYPE_I32, CL_SIGNED_INT8},
        {SHOAL_TYPE_U16, SHOAL_TYPE_F32, CL_UNORM_INT16},
        {SHOAL_TYPE_U16, SHOAL_TYPE_U32, CL_UNSIGNED_INT16},
        {SHOAL_TYPE_I16, SHOAL_TYPE_F32, CL_SNORM_INT16},
        {SHOAL_TYPE_I16, SHOAL_TYPE_I32, CL_SIGNED_INT16},
        {SHOAL_TYPE_F16, SHOAL_TYPE_F32, CL_HALF_FLOAT},
        {SHOAL_TYPE_F32, SHOAL_TYPE_F32, CL_FLOAT},
        {SHOAL_TYPE_I32, SHOAL_TYPE_I32, CL_SIGNED_INT32},
        {SHOAL_TYPE_U32, SHOAL_TYPE_U32, CL_UNSIGNED_INT32},
    };
    uint32_t matches = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].stored == stored && (!texel || formats[i].texel == texel)) {
            *type = formats[i].type;
            matches++;
        }
    }
    if (matches > 1)
        return FAIL(SHOAL_ERROR_ARGUMENT,
                    "cannot tell whether the kernel takes a texture of %s as floats or as "
                    "integers; call read_image or write_image on it in the kernel's own body",
                    shoal_type_name(stored));
    if (!matches)
        return FAIL(SHOAL_ERROR_ARGUMENT,
                    "the kernel takes texels of %s, which a texture of %s cannot give",
                    shoal_type_name(texel), shoal_type_name(stored));
    return SHOAL_OK;
}

static cl_image_desc describe_image(const TextureShape *shape) {
    static const cl_mem_object_type types[][2] = {
        {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY},
        {CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY},
        {CL_MEM_OBJECT_IMAGE3D}};
    return (cl_image_desc){.image_type = types[shape->dimensions - 1][shape->layered],
                           .image_width = shape->extent[0],
                           .image_height = shape->dimensions > 1 ? shape->extent[1] : 0,
                           .image_depth = shape->dimensions > 2 ? shape->extent[2] : 0,
                           .image_array_size =
                               shape->layered ? shape->extent[shape->dimensions] : 0};
}

static size_t texel_count(const TextureShape *shape) {
    return (size_t)shape->extent[0] * shape->extent[1] * shape->extent[2];
}

// The channels that a texture lacks read as zero, and alpha as one.
static cl_int fill_padded(OpenclDevice *device, OpenclImage *image) {
    uint32_t one = image->channel_type == CL_UNORM_INT8   ? UINT8_MAX
                   : image->channel_type == CL_SNORM_INT8 ? INT8_MAX
                   : image->channel_type == CL_HALF_FLOAT ? 0x3c00
                   : image->channel_type == CL_FLOAT      ? 0x3f800000
                                                          : 1;
    size_t scalar = shoal_type_size(image->shape.type);
    size_t size = 4 * scalar * texel_count(&image->shape);
    uint8_t texel[16] = {0};
    memcpy(texel + 3 * scalar, &one, scalar);
    cl_int result = CL_SUCCESS;
    if (!image->padded)
        image->padded =
            device->cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, &result);
    return result ? result
                  : device->cl.EnqueueFillBuffer(device->current, image->padded, texel, 4 * scalar,
                                                 0, size, 0, NULL, NULL);
}

static cl_int create_image(OpenclDevice *device, OpenclImage *image) {
    static const cl_channel_order orders[] = {CL_R, CL_RG, 0, CL_RGBA};
    cl_image_desc description = describe_image(&image->shape);
    cl_image_format format = {orders[image->shape.channels - 1], image->channel_type};
    cl_int result = CL_IMAGE_FORMAT_NOT_SUPPORTED;
    if (format.image_channel_order)
        image->image = device->cl.CreateImage(device->context, CL_MEM_READ_WRITE, &format,
                                              &description, NULL, &result);
    image->widened = result && image->shape.channels < 4; // drivers differ in the error
    format.image_channel_order = CL_RGBA;                 // which every device has
    if (image->widened)
        image->image = device->cl.CreateImage(device->context, CL_MEM_READ_WRITE, &format,
                                              &description, NULL, &result);
    return result;
}

// Copies between packed and padded texels, as a rectangle with a row for each.
static cl_int repack(OpenclDevice *device, const Binding *binding, bool pad) {
    const OpenclMemory *own = binding->memory->state;
    size_t scalar = shoal_type_size(binding->texture->type);
    const struct {
        cl_mem buffer;
        size_t origin[3], pitch;
    } sides[] = {{own->image.padded, {0}, 4 * scalar},
                 {own->buffer, {binding->offset}, binding->texture->channels * scalar}};
    const size_t region[] = {sides[1].pitch, texel_count(binding->texture), 1};
    return device->cl.EnqueueCopyBufferRect(
        device->current, sides[pad].buffer, sides[!pad].buffer, sides[pad].origin,
        sides[!pad].origin, region, sides[pad].pitch, 0, sides[!pad].pitch, 0, 0, NULL, NULL);
}

static cl_int transfer(OpenclDevice *device, const Binding *binding, bool load) {
    const OpenclMemory *own = binding->memory->state;
    const OpenclImage *image = &own->image;
    const uint32_t *extent = image->shape.extent;
    const size_t origin[3] = {0}, region[] = {extent[0], extent[1], extent[2]};
    cl_mem buffer = image->widened ? image->padded : own->buffer;
    size_t offset = image->widened ? 0 : binding->offset;
    return load ? device->cl.EnqueueCopyBufferToImage(device->current, buffer, image->image, offset,
                                                      origin, region, 0, NULL, NULL)
                : device->cl.EnqueueCopyImageToBuffer(device->current, image->image, buffer, origin,
                                                      region, offset, 0, NULL, NULL);
}

static bool same_shape(const TextureShape *a, const TextureShape *b) {
    return !memcmp(a->extent, b->extent, sizeof a->extent) && a->dimensions == b->dimensions &&
           a->layered == b->layered && a->type == b->type && a->channels == b->channels;
}

shoal_status opencl_image_load(OpenclDevice *device, const Binding *binding, shoal_type texel,
                               cl_mem *loaded) {
    OpenclImage *image = &((OpenclMemory *)binding->memory->state)->image;
    cl_channel_type type = 0;
    TRY(choose_channel_type(binding->texture->type, texel, &type));
    cl_int result = CL_SUCCESS;
    if (!image->image || type != image->channel_type ||
        !same_shape(&image->shape, binding->texture)) {
        opencl_image_destroy(device, image);
        *image = (OpenclImage){*binding->texture, type};
        result = create_image(device, image);
    }
    if (result == CL_INVALID_OPERATION)
        return FAIL(SHOAL_ERROR_UNSUPPORTED, "this OpenCL device has no image of that kind and "
                                             "size; use a smaller texture, or another device");
    if (!result && image->widened && !(result = fill_padded(device, image)))
        result = repack(device, binding, true);
    *loaded = image->image;
    return opencl_check(result ? result : transfer(device, binding, true), "make an image");
}

shoal_status opencl_image_store(OpenclDevice *device, const Binding *binding) {
    cl_int result = transfer(device, binding, false);
    if (!result && ((const OpenclMemory *)binding->memory->state)->image.widened)
        result = repack(device, binding, false);
    return opencl_check(result, "copy an image to its texture");
}

void opencl_image_destroy(OpenclDevice *device, OpenclImage *image) {
    if (image->image)
        device->cl.ReleaseMemObject(image->image);
    if (image->padded)
        device->cl.ReleaseMemObject(image->padded);
}

shoal_status opencl_sampler(OpenclDevice *device, uint32_t flags, cl_sampler *sampler) {
    cl_sampler *kept = &device->samplers[flags % SAMPLER_KINDS];
    cl_int result = CL_SUCCESS;
    if (!*kept) {
        cl_addressing_mode addressing = flags & SHOAL_SAMPLE_REPEAT   ? CL_ADDRESS_REPEAT
                                        : flags & SHOAL_SAMPLE_MIRROR ? CL_ADDRESS_MIRRORED_REPEAT
                                        : flags & SHOAL_SAMPLE_BORDER ? CL_ADDRESS_CLAMP
                                                                      : CL_ADDRESS_CLAMP_TO_EDGE;
        bool normalized =
            flags & (SHOAL_SAMPLE_NORMALIZED | SHOAL_SAMPLE_REPEAT | SHOAL_SAMPLE_MIRROR);
        *kept = device->cl.CreateSampler(
            device->context, normalized, addressing,
            flags & SHOAL_SAMPLE_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &result);
    }
    *sampler = *kept;
    return opencl_check(result, "make a sampler");
}
