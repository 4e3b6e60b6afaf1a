#include "core/memory/texture.h"

#include "core/memory/transfer.h"

#include <stdlib.h>
#include <string.h>

static uint64_t texel_size(const TextureShape *shape) {
    return shoal_type_size(shape->type) * shape->channels;
}

static uint64_t volume(const uint32_t extent[3], uint64_t texel) {
    return multiply_saturating(multiply_saturating(texel * extent[0], extent[1]), extent[2]);
}

static shoal_status read_shape(const shoal_texture_options *options, TextureShape *shape) {
    *shape = (TextureShape){
        .extent = {options->width, MAX(options->height, 1), MAX(options->depth, 1)},
        .dimensions = 1 + (options->height != 0) + (options->depth != 0),
        .layered = options->layers != 0,
        .type = options->type ? options->type : SHOAL_TYPE_F32,
        .channels = options->channels ? options->channels : 4,
        .sampling = options->sampling,
    };
    if (!options->width || (options->depth && (!options->height || options->layers)))
        return FAIL(SHOAL_ERROR_USAGE, "a texture needs a width, a 3-D one a height too, and only "
                                       "1-D and 2-D ones have layers");
    if (shape->layered)
        shape->extent[shape->dimensions] = options->layers;
    shoal_type type = shape->type;
    bool known = type > SHOAL_TYPE_BOOL && type <= SHOAL_TYPE_F64 && shoal_type_size(type) <= 4;
    if (!known || shape->channels > 4)
        return FAIL(
            SHOAL_ERROR_USAGE,
            "a texture has 1 to 4 channels of u8, i8, u16, i16, u32, i32, f16 or f32, not %u of %s",
            shape->channels, shoal_type_name(type));
    if (volume(shape->extent, shape->channels) > INT32_MAX)
        return FAIL(SHOAL_ERROR_LIMIT, "a texture holds fewer than 2^31 numbers; use a buffer");
    return check_sampling(shape->sampling);
}

shoal_status check_sampling(uint64_t flags) {
    uint64_t wrap = flags & ~(uint64_t)(SHOAL_SAMPLE_LINEAR | SHOAL_SAMPLE_NORMALIZED);
    if (wrap > SHOAL_SAMPLE_BORDER || wrap & (wrap - 1))
        return FAIL(SHOAL_ERROR_USAGE, "sampling takes SHOAL_SAMPLE_LINEAR and one way to wrap");
    return SHOAL_OK;
}

shoal_status texture_create(const void *data, const shoal_texture_options *options,
                            shoal_texture **result) {
    TextureShape shape;
    TRY(read_shape(options, &shape));
    shoal_texture *texture = malloc(sizeof *texture);
    if (!texture)
        return FAIL_NO_MEMORY();
    texture->shape = shape;
    shoal_buffer_options home = {.context = options->context, .device = options->device};
    shoal_status status =
        buffer_create((HostArray){(uint8_t *)data, volume(shape.extent, texel_size(&shape))}, home,
                      &texture->buffer);
    if (status)
        free(texture);
    else
        *result = texture;
    return status;
}

void texture_destroy(shoal_texture *texture) {
    buffer_release(texture->buffer);
    free(texture);
}

// A region as runs of bytes that are contiguous on both sides.
typedef struct Rows {
    shoal_buffer *buffer;
    uint8_t *data;
    shoal_ticket *ticket;
    uint64_t offset, size;
    uint64_t count[2], pitch[2], host_pitch[2];
    bool writing;
} Rows;

static shoal_status find_rows(const TextureShape *shape, shoal_region region, Rows *rows) {
    uint64_t step[3] = {texel_size(shape)};
    for (int d = 0; d < 3; d++) {
        if (!range_fits(region.origin[d], MAX(region.extent[d], 1), shape->extent[d]))
            return FAIL(SHOAL_ERROR_USAGE, "the region leaves the texture, which has %u in %c",
                        shape->extent[d], "xyz"[d]);
        if (!region.extent[d])
            region.extent[d] = shape->extent[d] - region.origin[d];
        if (d)
            step[d] = step[d - 1] * shape->extent[d - 1];
        rows->offset += region.origin[d] * step[d];
    }
    uint64_t run = rows->size = region.extent[0] * step[0];
    for (int d = 0; d < 2; d++) {
        uint64_t pitch = d ? region.slice_pitch : region.row_pitch;
        if (pitch && (pitch < run || multiply_saturating(pitch, region.extent[d + 1]) > INT64_MAX))
            return FAIL(SHOAL_ERROR_USAGE, "the region's %s pitch does not fit its extent",
                        d ? "slice" : "row");
        rows->count[d] = region.extent[d + 1];
        rows->pitch[d] = step[d + 1];
        rows->host_pitch[d] = pitch ? pitch : run;
        run = rows->host_pitch[d] * rows->count[d];
    }
    for (int d = 0; d < 2 && rows->pitch[d] == rows->size && rows->host_pitch[d] == rows->size;
         d++) {
        rows->size *= rows->count[d];
        rows->count[d] = 1;
    }
    return SHOAL_OK;
}

// The rows share one block of staging, which the last of them frees.
static void move_rows(Job *job, void *state) {
    const Rows *rows = state;
    uint32_t count = rows->count[0] * rows->count[1];
    Span texels = {rows->buffer->block, rows->offset};
    MemoryKind kind = rows->writing ? MEMORY_HOST : pool_readback_kind(job->device);
    Span staging = {job_borrow(job, kind, rows->size * count)};
    Readback *readbacks = NEW_ARRAY(job->arena, Readback, count);
    bool contiguous = rows->pitch[0] == rows->size;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t y = i % rows->count[0], z = i / rows->count[0];
        HostArray row = {rows->data + y * rows->host_pitch[0] + z * rows->host_pitch[1],
                         rows->size};
        Span near = span_after(staging, i * rows->size);
        Span far = span_after(texels, y * rows->pitch[0] + z * rows->pitch[1]);
        if (rows->writing) {
            transfer_await_array(job, row);
            transfer_now(job, row, near, TO_STAGING);
        }
        if (!contiguous || !y)
            job_copy(job, rows->writing ? far : near, rows->writing ? near : far,
                     rows->size * (contiguous ? rows->count[0] : 1));
        readbacks[i] = (Readback){row, near, .staged = i + 1 == count};
    }
    if (!rows->writing)
        (rows->ticket ? transfer_collect_later : transfer_collect)(job, readbacks, count);
    job_settle(job, rows->ticket);
}

shoal_status texture_transfer(shoal_texture *texture, shoal_region region, void *data, bool writing,
                              shoal_ticket *ticket) {
    Rows rows = {texture->buffer, data, ticket, .writing = writing};
    TRY(find_rows(&texture->shape, region, &rows));
    if (rows.count[0] * rows.count[1] > 1)
        return buffer_run_job(rows.buffer, move_rows, &rows);
    return (writing ? buffer_write : buffer_read)(rows.buffer, rows.offset,
                                                  (HostArray){data, rows.size}, ticket);
}
