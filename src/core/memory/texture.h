// A texture is a buffer of tightly packed texels, and their shape.
#pragma once

#include "core/memory/buffer.h"

struct shoal_texture {
    shoal_buffer *buffer;
    TextureShape shape;
};

// `options` names a context. NULL data is zeros.
shoal_status texture_create(const void *data, const shoal_texture_options *options,
                            shoal_texture **result);
void texture_destroy(shoal_texture *texture);
// Writes `data` to a region, or reads the region into it.
shoal_status texture_transfer(shoal_texture *texture, shoal_region region, void *data, bool writing,
                              shoal_ticket *ticket);
shoal_status check_sampling(uint64_t flags);
