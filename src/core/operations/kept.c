#include "core/operations/kept.h"

bool kept_claim(shoal_device *device) {
    return !atomic_exchange(&device->kept.claimed, true);
}

void kept_unclaim(shoal_device *device) {
    device->kept.claimed = false;
}

shoal_status kept_obtain(shoal_device *device, uint32_t index, uint64_t size,
                         shoal_buffer **buffer) {
    shoal_buffer **kept = &device->kept.buffers[index];
    if (!*kept || (*kept)->size < size) {
        buffer_release(*kept);
        *kept = NULL;
        device->kept.release = kept_release;
        shoal_buffer_options options = {.context = device->context, .device = device};
        TRY(buffer_create((HostArray){.size = size}, options, kept));
    }
    *buffer = buffer_retain(*kept);
    return SHOAL_OK;
}

void kept_release(shoal_device *device) {
    if (!kept_claim(device))
        return;
    for (size_t i = 0; i < COUNT_OF(device->kept.buffers); i++) {
        buffer_release(device->kept.buffers[i]);
        device->kept.buffers[i] = NULL;
    }
    kept_unclaim(device);
}
