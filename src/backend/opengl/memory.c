// Each Memory is one buffer, whose name is its handle.
//
// Without buffer storage nothing can stay mapped, so host memory is a mirror: a plain array, from
// which each command uploads what it reads, and to which it downloads what it has written.
#include "backend/opengl/internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    LASTING_MAP = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT
};

void opengl_bind(const GlDevice *device, GLenum target, const Memory *memory) {
    device->gl.BindBuffer(target, (GLuint)memory->handle);
}

static bool is_mirrored(const GlDevice *device, const Memory *memory) {
    return memory->kind == MEMORY_HOST && !device->has_buffer_storage;
}

void opengl_upload(const GlDevice *device, const Binding *range) {
    if (!is_mirrored(device, range->memory))
        return;
    opengl_bind(device, GL_COPY_WRITE_BUFFER, range->memory);
    device->gl.BufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)range->offset, (GLsizeiptr)range->size,
                             range->memory->mapped + range->offset);
}

// A failure to map leaves an error for the batch's check.
void opengl_download(GlDevice *device, const Binding *range) {
    if (!is_mirrored(device, range->memory))
        return;
    opengl_barrier(device);
    opengl_bind(device, GL_COPY_READ_BUFFER, range->memory);
    const void *data = device->gl.MapBufferRange(GL_COPY_READ_BUFFER, (GLintptr)range->offset,
                                                 (GLsizeiptr)range->size, GL_MAP_READ_BIT);
    if (data) {
        memcpy(range->memory->mapped + range->offset, data, range->size);
        device->gl.UnmapBuffer(GL_COPY_READ_BUFFER);
    }
}

static shoal_status destroy(GlDevice *device, void *state) {
    Memory *memory = state;
    GLuint buffer = (GLuint)memory->handle;
    device->gl.DeleteBuffers(1, &buffer);
    if (is_mirrored(device, memory))
        free(memory->mapped);
    return SHOAL_OK;
}

static shoal_status allocate(GlDevice *device, Memory *memory) {
    const GlFunctions *gl = &device->gl;
    bool host = memory->kind == MEMORY_HOST;
    GLsizeiptr size = (GLsizeiptr)memory->size;
    opengl_bind(device, GL_COPY_WRITE_BUFFER, memory);
    if (device->has_buffer_storage)
        gl->BufferStorage(GL_COPY_WRITE_BUFFER, size, NULL,
                          GL_DYNAMIC_STORAGE_BIT |
                              (host ? LASTING_MAP | GL_CLIENT_STORAGE_BIT : 0));
    else
        gl->BufferData(GL_COPY_WRITE_BUFFER, size, NULL, host ? GL_STREAM_READ : GL_DYNAMIC_COPY);
    TRY(opengl_check(gl, "allocate a buffer"));
    // A driver may put off allocating until the first use, when it is too late to refuse.
    if (!host)
        gl->BufferSubData(GL_COPY_WRITE_BUFFER, 0, 1, "");
    else if (device->has_buffer_storage)
        memory->mapped = gl->MapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, LASTING_MAP);
    else
        memory->mapped = malloc(memory->size);
    TRY(opengl_check(gl, "allocate a buffer"));
    return host && !memory->mapped ? FAIL_NO_MEMORY() : SHOAL_OK;
}

static shoal_status create(GlDevice *device, void *state) {
    Memory *memory = state;
    GLuint buffer = 0;
    device->gl.GenBuffers(1, &buffer);
    memory->handle = buffer;
    memory->mapped = NULL;
    shoal_status status = allocate(device, memory);
    if (status)
        destroy(device, memory);
    return status;
}

shoal_status opengl_memory_create(void *state, Memory *memory) {
    return opengl_call(state, create, memory);
}

void opengl_memory_destroy(void *state, Memory *memory) {
    opengl_dispose(state, destroy, memory, sizeof *memory);
}
