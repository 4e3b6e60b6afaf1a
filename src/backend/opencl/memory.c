#include "backend/opencl/internal.h"
#include "os/driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static cl_mem buffer_of(const Memory *memory) {
    return ((const OpenclMemory *)memory->state)->buffer;
}

static bool is_unified(const OpenclDevice *device) {
    return device->adapter->described.unified;
}

// A call that blocks can be made to run queued kernels, as in Intel's driver for CPUs, and nothing
// can interrupt it then. So memory for a CPU is made without such calls. It needs no pinning.
static bool is_cpu(const OpenclDevice *device) {
    return device->adapter->described.info.type == SHOAL_DEVICE_CPU;
}

static bool uses_host_pages(const OpenclDevice *device, const Memory *memory) {
    return is_unified(device) || (is_cpu(device) && memory->kind == MEMORY_HOST);
}

static shoal_status use_host_pages(OpenclDevice *device, const Memory *memory, cl_mem *buffer) {
    if (!memory->mapped)
        return FAIL_NO_MEMORY();
    cl_int result;
    *buffer = device->cl.CreateBuffer(device->context, CL_MEM_USE_HOST_PTR, memory->size,
                                      memory->mapped, &result);
    return opencl_check(result, "use host memory");
}

static shoal_status create_pinned(OpenclDevice *device, Memory *memory, cl_mem *buffer) {
    cl_int result;
    CreateBufferNv create_nv = device->adapter->create_buffer_nv;
    *buffer = create_nv ? create_nv(device->context, CL_MEM_READ_WRITE,
                                    NV_LOCATION_HOST | NV_PINNED, memory->size, NULL, &result)
                        : device->cl.CreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR,
                                                  memory->size, NULL, &result);
    if (!result)
        memory->mapped = device->cl.EnqueueMapBuffer(device->side_queue, *buffer, true,
                                                     CL_MAP_READ | CL_MAP_WRITE, 0, memory->size, 0,
                                                     NULL, NULL, &result);
    return opencl_check(result, "pin host memory");
}

static shoal_status create_resident(OpenclDevice *device, const Memory *memory, cl_mem *buffer) {
    cl_int result;
    *buffer =
        device->cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, memory->size, NULL, &result);
    // GPUs' drivers put off allocating until the first use, which is too late to report a lack.
    if (!result && !is_cpu(device))
        result = device->cl.EnqueueMigrateMemObjects(
            device->side_queue, 1, buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    if (!result && !is_cpu(device))
        result = device->cl.Finish(device->side_queue);
    return opencl_check(result == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : result,
                        "allocate a buffer");
}

static shoal_status adopt_buffer(OpenclDevice *device, Memory *memory, cl_mem *buffer) {
    cl_mem given = (cl_mem)(uintptr_t)memory->handle;
    cl_context context = NULL;
    size_t size = 0;
    const OpenclFunctions *cl = &device->cl;
    if (cl->GetMemObjectInfo(given, CL_MEM_CONTEXT, sizeof context, &context, NULL) ||
        cl->GetMemObjectInfo(given, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        context != device->context)
        return FAIL(SHOAL_ERROR_USAGE, "the handle is no cl_mem of this device; create it in the "
                                       "cl_context that shoal_device_get_native gives");
    if (size < memory->size)
        return FAIL(SHOAL_ERROR_USAGE,
                    "the cl_mem holds %zu bytes, so %" PRIu64 " cannot be wrapped", size,
                    memory->size);
    cl_mem parent = NULL;
    size_t offset = 0;
    if (!cl->GetMemObjectInfo(given, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL) &&
        !cl->GetMemObjectInfo(given, CL_MEM_OFFSET, sizeof offset, &offset, NULL)) {
        memory->parent = (uintptr_t)parent;
        memory->parent_offset = offset;
    }
    TRY(opencl_check(cl->RetainMemObject(given), "keep a buffer"));
    *buffer = given;
    return SHOAL_OK;
}

static bool is_own(const Memory *memory) {
    return memory->kind == MEMORY_DEVICE || memory->kind == MEMORY_HOST;
}

static shoal_status find_buffer(OpenclDevice *device, Memory *memory, cl_mem *buffer) {
    if (memory->kind == MEMORY_USER_DEVICE)
        return adopt_buffer(device, memory, buffer);
    bool in_pages = uses_host_pages(device, memory);
    if (is_own(memory))
        memory->mapped = in_pages ? pages_allocate(memory->size, false) : NULL;
    if (in_pages)
        return use_host_pages(device, memory, buffer);
    return memory->kind == MEMORY_HOST ? create_pinned(device, memory, buffer)
                                       : create_resident(device, memory, buffer);
}

shoal_status opencl_memory_create(void *state, Memory *memory) {
    OpenclMemory *own = memory->state = calloc(1, sizeof *own);
    if (!own)
        return FAIL_NO_MEMORY();
    shoal_status status = find_buffer(state, memory, &own->buffer);
    if (status)
        opencl_memory_destroy(state, memory);
    else
        memory->handle = (uintptr_t)own->buffer;
    return status;
}

void opencl_memory_destroy(void *state, Memory *memory) {
    OpenclDevice *device = state;
    OpenclMemory *own = memory->state;
    opencl_image_destroy(device, &own->image);
    if (memory->mapped && !uses_host_pages(device, memory)) {
        device->cl.EnqueueUnmapMemObject(device->queue, own->buffer, memory->mapped, 0, NULL, NULL);
        device->cl.Flush(device->queue);
    }
    if (own->buffer)
        device->cl.ReleaseMemObject(own->buffer);
    if (is_own(memory) && uses_host_pages(device, memory))
        pages_free(memory->mapped, memory->size);
    free(own);
    memory->state = NULL;
}

// Pinned memory is named by its address: its buffer is mapped, and so closed to commands.
static bool is_pinned(const OpenclDevice *device, const Memory *memory) {
    return memory->kind == MEMORY_HOST && !is_unified(device);
}

shoal_status opencl_copy(OpenclDevice *device, const Command *command) {
    const OpenclFunctions *cl = &device->cl;
    const Memory *to = command->copy.to, *from = command->copy.from;
    size_t to_offset = command->copy.to_offset, from_offset = command->copy.from_offset;
    size_t size = command->copy.size;
    cl_int result;
    if (is_pinned(device, from) && is_pinned(device, to)) {
        result = cl->Finish(device->current);
        memcpy(to->mapped + to_offset, from->mapped + from_offset, size);
    } else if (is_pinned(device, from)) {
        result = cl->EnqueueWriteBuffer(device->current, buffer_of(to), false, to_offset, size,
                                        from->mapped + from_offset, 0, NULL, NULL);
    } else if (is_pinned(device, to)) {
        result = cl->EnqueueReadBuffer(device->current, buffer_of(from), false, from_offset, size,
                                       to->mapped + to_offset, 0, NULL, NULL);
    } else {
        result = cl->EnqueueCopyBuffer(device->current, buffer_of(from), buffer_of(to), from_offset,
                                       to_offset, size, 0, NULL, NULL);
    }
    return opencl_check(result, "copy data");
}

shoal_status opencl_fill(OpenclDevice *device, const Command *command) {
    const Memory *memory = command->fill.memory;
    const uint32_t *pattern = &command->fill.pattern;
    cl_int result;
    if (is_pinned(device, memory) && !device->adapter->described.binds_host) {
        result = device->cl.Finish(device->current);
        for (uint64_t done = 0; done < command->fill.size; done += sizeof *pattern)
            memcpy(memory->mapped + command->fill.offset + done, pattern, sizeof *pattern);
    } else {
        result = device->cl.EnqueueFillBuffer(device->current, buffer_of(memory), pattern,
                                              sizeof *pattern, command->fill.offset,
                                              command->fill.size, 0, NULL, NULL);
    }
    return opencl_check(result, "fill a buffer");
}
