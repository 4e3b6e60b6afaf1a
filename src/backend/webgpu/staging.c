// Buffers that the host and the device take turns with. A batch writes its uploads into some while
// they are mapped, and has its downloads copied into others. All are mapped again as it completes,
// and then used for another, since making a buffer costs more than a small launch.
#include "backend/webgpu/internal.h"

#include <stdlib.h>

#define SMALLEST_STAGING KIB(256)
#define LARGEST_STAGING MIB(4)
// Past this much, a copy waits for earlier ones. It holds the core's rings of chunks with ease.
#define MOST_STAGING MIB(128)

static void destroy(Staging *staging) {
    gpu_buffer_release(staging->buffer, true);
    free(staging);
}

void webgpu_trim_staging(WebgpuDevice *device, size_t keep) {
    while (device->spare_size > keep) {
        Staging *staging = device->spare;
        device->spare = staging->next;
        device->spare_size -= staging->size;
        destroy(staging);
    }
}

static Staging *take_spare(WebgpuDevice *device, GpuUsage usage, size_t size) {
    mutex_lock(&device->lock);
    Staging **link = &device->spare;
    while (*link && ((*link)->usage != usage || (*link)->size != size))
        link = &(*link)->next;
    Staging *staging = *link;
    if (staging) {
        *link = staging->next;
        device->spare_size -= size;
    }
    mutex_unlock(&device->lock);
    return staging;
}

static Staging *create(WebgpuDevice *device, GpuUsage usage, size_t size) {
    Staging *staging = calloc(1, sizeof *staging);
    if (!staging || !(staging->buffer = gpu_buffer_create(device->gpu, size, usage))) {
        free(staging);
        return NULL;
    }
    staging->usage = usage;
    staging->size = size;
    return staging;
}

// Finds room in the open batch's staging. It is `size` bytes from the offset that is given back.
static shoal_status find_room(WebgpuDevice *device, GpuUsage usage, size_t size, Staging **found,
                              size_t *offset) {
    Staging *staging = device->open ? device->open->staging : NULL;
    while (staging && (staging->usage != usage || staging->size - staging->used < size))
        staging = staging->next;
    if (!staging) {
        if (device->staged >= MOST_STAGING)
            TRY(webgpu_drain(device, MOST_STAGING / 2));
        TRY(webgpu_open_batch(device));
        size_t capacity = SMALLEST_STAGING;
        while (capacity < size)
            capacity *= 2;
        staging = take_spare(device, usage, capacity);
        if (!staging && !(staging = create(device, usage, capacity)))
            return webgpu_out_of_memory(capacity);
        staging->used = 0;
        staging->next = device->open->staging;
        device->open->staging = staging;
        device->staged += capacity;
    }
    *found = staging;
    *offset = staging->used;
    staging->used += round_up(size, 8);
    return SHOAL_OK;
}

shoal_status webgpu_upload(WebgpuDevice *device, GpuBuffer *to, uint64_t offset, const void *data,
                           uint64_t size) {
    for (uint64_t done = 0; done < size; done += LARGEST_STAGING) {
        size_t part = (size_t)MIN(size - done, LARGEST_STAGING), at;
        Staging *staging;
        TRY(find_room(device, GPU_FOR_UPLOADS, part, &staging, &at));
        gpu_buffer_write(staging->buffer, at, (const uint8_t *)data + done, part, &device->copier);
        gpu_copy(device->gpu, to, offset + done, staging->buffer, at, part);
    }
    return SHOAL_OK;
}

shoal_status webgpu_download(WebgpuDevice *device, void *to, GpuBuffer *from, uint64_t offset,
                             uint64_t size) {
    for (uint64_t done = 0, part; done < size; done += part) {
        size_t skew = (offset + done) % 4, at;
        part = MIN(size - done, LARGEST_STAGING - skew);
        size_t in_words = (size_t)round_up(skew + part, 4);
        Staging *staging;
        TRY(find_room(device, GPU_FOR_DOWNLOADS, in_words, &staging, &at));
        Download *download = malloc(sizeof *download);
        if (!download)
            return FAIL_NO_MEMORY();
        *download = (Download){NULL, staging, at + skew, (size_t)part, (uint8_t *)to + done};
        Batch *batch = device->open;
        *(batch->last_download ? &batch->last_download->next : &batch->first_download) = download;
        batch->last_download = download;
        gpu_copy(device->gpu, staging->buffer, at, from, offset + done - skew, in_words);
    }
    return SHOAL_OK;
}

void webgpu_retire_batch(WebgpuDevice *device, Batch *batch, bool deliver) {
    for (Download *download = batch->first_download, *next; download; download = next) {
        next = download->next;
        if (deliver)
            gpu_buffer_read(download->from->buffer, download->offset, download->to, download->size,
                            &device->copier);
        free(download);
    }
    for (Staging *staging = batch->staging, *next; staging; staging = next) {
        next = staging->next;
        if (deliver && staging->usage == GPU_FOR_DOWNLOADS)
            gpu_buffer_unmap(staging->buffer);
        device->staged -= staging->size;
        device->spare_size += staging->size;
        staging->next = device->spare;
        device->spare = staging;
    }
    webgpu_trim_staging(device, MOST_STAGING);
    free(batch);
}
