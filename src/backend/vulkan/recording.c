// A recording is a secondary command buffer, which any number of batches may hold at once.
#include "backend/vulkan/internal.h"

#include <stdlib.h>

static shoal_status encode_all(VulkanDevice *device, Encoder *encoder, const Command *commands,
                               size_t count) {
    TRY(vulkan_encoder_begin(device, encoder, true));
    for (size_t i = 0; i < count; i++) {
        if (vulkan_needs_warm_up(&commands[i]))
            TRY(vulkan_warm_up(device, &commands[i]));
        TRY(vulkan_encode(device, encoder, &commands[i]));
    }
    return vulkan_check(device->vk.EndCommandBuffer(encoder->commands), "record a sequence");
}

shoal_status vulkan_record(void *state, const Command *commands, size_t count, void **recording) {
    Encoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder)
        return FAIL_NO_MEMORY();
    shoal_status status = encode_all(state, encoder, commands, count);
    if (status)
        vulkan_recording_destroy(state, encoder);
    else
        *recording = encoder;
    return status;
}

void vulkan_recording_destroy(void *state, void *recording) {
    vulkan_drain_if_failed(state);
    vulkan_encoder_destroy(state, recording);
    free(recording);
}
