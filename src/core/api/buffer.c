// Buffers, and host arrays that need no staging.
#include "core/memory/buffer.h"
#include "core/api/api.h"
#include "core/device/select.h"
#include "core/memory/pinned.h"

static shoal_status begin_creation(shoal_buffer_options *options, const shoal_buffer_options *given,
                                   shoal_buffer **buffer) {
    *options = (shoal_buffer_options){0};
    if (!buffer)
        return FAIL_NULL("the result");
    *buffer = NULL;
    TRY(READ_OPTIONS(options, given));
    return context_resolve(&options->context, options->device);
}

shoal_status shoal_buffer_create(const void *data, uint64_t size, const shoal_buffer_options *given,
                                 shoal_buffer **buffer) {
    shoal_buffer_options options;
    shoal_status status = begin_creation(&options, given, buffer);
    if (!status)
        status = buffer_create((HostArray){(uint8_t *)data, size}, options, buffer);
    return context_report(options.context, status);
}

shoal_status shoal_buffer_allocate(uint64_t size, const shoal_buffer_options *given,
                                   shoal_buffer **buffer) {
    shoal_buffer_options options;
    shoal_status status = begin_creation(&options, given, buffer);
    if (!status)
        status = buffer_allocate(size, options, buffer);
    return context_report(options.context, status);
}

shoal_status shoal_buffer_wrap(uint64_t handle, uint64_t size, const shoal_buffer_options *given,
                               shoal_buffer **buffer) {
    shoal_buffer_options options;
    shoal_status status = begin_creation(&options, given, buffer);
    if (!status && (!options.device || !handle || !size || size > INT64_MAX))
        status = FAIL(SHOAL_ERROR_USAGE, "wrapping needs a device, a handle and its size");
    if (!status)
        status = buffer_wrap(handle, size, options, buffer);
    return context_report(options.context, status);
}

void shoal_buffer_destroy(shoal_buffer *buffer) {
    buffer_release(buffer);
}

uint64_t shoal_buffer_size(const shoal_buffer *buffer) {
    return buffer ? buffer->size : 0;
}

shoal_device *shoal_buffer_device(const shoal_buffer *buffer) {
    return buffer ? buffer->device : NULL;
}

static shoal_status report(const shoal_buffer *buffer, shoal_status status) {
    return context_report(buffer ? buffer->context : NULL, status);
}

static shoal_status check_data(const void *data, uint64_t size) {
    return size && !data ? FAIL_NULL("the data") : SHOAL_OK;
}

static shoal_status check_writable(const shoal_buffer *buffer, uint64_t offset, uint64_t size) {
    TRY(buffer_check_range(buffer, offset, size));
    if (buffer->constant)
        return FAIL(SHOAL_ERROR_USAGE, "the buffer is constant; create it without `constant`");
    return SHOAL_OK;
}

shoal_status shoal_buffer_write(shoal_buffer *buffer, uint64_t offset, const void *data,
                                uint64_t size, shoal_ticket *ticket) {
    TRY(report(buffer, check_writable(buffer, offset, size)));
    TRY(report(buffer, check_data(data, size)));
    return report(buffer, buffer_write(buffer, offset, (HostArray){(uint8_t *)data, size}, ticket));
}

shoal_status shoal_buffer_read(shoal_buffer *buffer, uint64_t offset, void *data, uint64_t size,
                               shoal_ticket *ticket) {
    TRY(report(buffer, buffer_check_range(buffer, offset, size)));
    TRY(report(buffer, check_data(data, size)));
    return report(buffer, buffer_read(buffer, offset, (HostArray){data, size}, ticket));
}

shoal_status shoal_buffer_fill(shoal_buffer *buffer, uint64_t offset, uint32_t pattern,
                               uint64_t size, shoal_ticket *ticket) {
    TRY(report(buffer, check_writable(buffer, offset, size)));
    return report(buffer, buffer_fill(buffer, offset, pattern, size, ticket));
}

shoal_status shoal_buffer_copy(shoal_buffer *to, uint64_t to_offset, shoal_buffer *from,
                               uint64_t from_offset, uint64_t size, shoal_ticket *ticket) {
    TRY(report(to, check_writable(to, to_offset, size)));
    TRY(report(to, buffer_check_range(from, from_offset, size)));
    return report(to, buffer_copy(to, to_offset, from, from_offset, size, ticket));
}

shoal_status shoal_buffer_get_native(shoal_buffer *buffer, uint64_t *handle, uint64_t *offset) {
    if (!buffer || !handle || !offset)
        return report(buffer, FAIL_NULL(buffer ? "the result" : "the buffer"));
    TRY(report(buffer, buffer_export(buffer)));
    *handle = buffer->block->memory->handle;
    *offset = buffer->block->offset;
    return SHOAL_OK;
}

shoal_status shoal_host_alloc(shoal_device *device, uint64_t size, void **array) {
    shoal_context *context = NULL;
    TRY(context_resolve(&context, device));
    if (!array)
        return context_report(context, FAIL_NULL("the result"));
    *array = NULL;
    TRY(context_report(context, default_device(context, &device)));
    return context_report(context, pinned_alloc(device, size, array));
}

void shoal_host_free(shoal_device *device, void *array) {
    shoal_context *context = NULL;
    if (!array || context_resolve(&context, device))
        return;
    // The default device may be another by now.
    DeviceList list = drivers_loaded(&context->drivers);
    for (uint32_t i = 0; i < list.count; i++)
        if (!device || device == list.devices[i])
            pinned_free(list.devices[i], array);
}
