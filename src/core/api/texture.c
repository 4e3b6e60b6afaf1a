// Textures.
#include "core/memory/texture.h"
#include "core/api/api.h"

shoal_status shoal_texture_create(const void *data, const shoal_texture_options *given,
                                  shoal_texture **texture) {
    shoal_texture_options options;
    TRY(context_report(NULL, READ_OPTIONS(&options, given)));
    if (!texture)
        return context_report(options.context, FAIL_NULL("the result"));
    *texture = NULL;
    shoal_status status = context_resolve(&options.context, options.device);
    if (!status)
        status = texture_create(data, &options, texture);
    return context_report(options.context, status);
}

void shoal_texture_destroy(shoal_texture *texture) {
    if (texture)
        texture_destroy(texture);
}

static shoal_status transfer(shoal_texture *texture, const shoal_region *given, void *data,
                             bool writing, shoal_ticket *ticket) {
    if (!texture || !data)
        return context_report(NULL, FAIL_NULL(texture ? "the data" : "the texture"));
    shoal_region region;
    shoal_status status = READ_OPTIONS(&region, given);
    if (!status)
        status = texture_transfer(texture, region, data, writing, ticket);
    return context_report(texture->buffer->context, status);
}

shoal_status shoal_texture_write(shoal_texture *texture, const shoal_region *region,
                                 const void *data, shoal_ticket *ticket) {
    return transfer(texture, region, (void *)data, true, ticket);
}

shoal_status shoal_texture_read(shoal_texture *texture, const shoal_region *region, void *data,
                                shoal_ticket *ticket) {
    return transfer(texture, region, data, false, ticket);
}
