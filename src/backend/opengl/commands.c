// Each command as OpenGL calls. OpenGL orders everything itself but what compute shaders write.
#include "backend/opengl/internal.h"

#include <string.h>

enum { FILL_SEED_WORDS = 1024 };

void opengl_barrier(GlDevice *device) {
    if (device->needs_barrier)
        device->gl.MemoryBarrier(
            GL_SHADER_STORAGE_BARRIER_BIT | GL_UNIFORM_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT |
            GL_COMMAND_BARRIER_BIT |
            (device->has_buffer_storage ? GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT : 0));
    device->needs_barrier = false;
}

void opengl_use_program(const GlDevice *device, const GlPipeline *pipeline, uint32_t pass,
                        const void *block) {
    const GlProgram *program = &pipeline->programs[pass];
    device->gl.UseProgram(program->name);
    if (program->launch_block >= 0)
        device->gl.Uniform4uiv(program->launch_block,
                               (GLsizei)divide_up(pipeline->plan.block_size, 16), block);
}

static bool is_same_range(const Binding *a, const Binding *b) {
    return a->memory == b->memory && a->offset == b->offset && a->size == b->size;
}

// A device has one log, and nothing else uses an image, so it stays bound.
static void bind_log_image(GlDevice *device, const Memory *log) {
    const GlFunctions *gl = &device->gl;
    if (device->log_image)
        return;
    gl->GenTextures(1, &device->log_image);
    gl->BindTexture(GL_TEXTURE_BUFFER, device->log_image);
    gl->TexBuffer(GL_TEXTURE_BUFFER, GL_R32UI, (GLuint)log->handle);
    gl->BindImageTexture(0, device->log_image, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
}

static void dispatch(GlDevice *device, const Command *command) {
    const GlPipeline *pipeline = command->dispatch.pipeline;
    const Command *previous = device->last_dispatch;
    bool same_pipeline = previous && previous->dispatch.pipeline == pipeline;
    device->last_dispatch = command;
    uint32_t count = command->dispatch.binding_count;
    if (pipeline->plan.log_is_image)
        bind_log_image(device, command->dispatch.bindings[--count].memory);
    GLuint uniforms = 0, buffers = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Binding *binding = &command->dispatch.bindings[i];
        bool uniform = pipeline->plan.slots[i] == SLOT_UNIFORM;
        GLuint index = uniform ? uniforms++ : buffers++;
        if (!same_pipeline || !is_same_range(binding, &previous->dispatch.bindings[i]))
            device->gl.BindBufferRange(uniform ? GL_UNIFORM_BUFFER : GL_SHADER_STORAGE_BUFFER,
                                       index, (GLuint)binding->memory->handle,
                                       (GLintptr)binding->offset, (GLsizeiptr)binding->size);
    }
    if (!same_pipeline ||
        memcmp(command->dispatch.block, previous->dispatch.block, pipeline->plan.block_size) != 0)
        opengl_use_program(device, pipeline, 0, command->dispatch.block);
    const uint32_t *groups = command->dispatch.groups;
    if (command->dispatch.indirect) {
        opengl_bind(device, GL_DISPATCH_INDIRECT_BUFFER, command->dispatch.indirect);
        device->gl.DispatchComputeIndirect((GLintptr)command->dispatch.indirect_offset);
    } else {
        device->gl.DispatchCompute(groups[0], groups[1], groups[2]);
    }
    device->needs_barrier = true;
}

static void run_kernel(GlDevice *device, const Command *command) {
    const Binding *bindings = command->dispatch.bindings;
    for (uint32_t i = 0; i < command->dispatch.binding_count; i++)
        opengl_upload(device, &bindings[i]);
    if (device->dialect.compute)
        dispatch(device, command);
    else
        opengl_draw(device, command);
    for (uint32_t i = 0; i < command->dispatch.binding_count; i++) {
        if (bindings[i].written)
            opengl_download(device, &bindings[i]);
    }
}

static void copy(GlDevice *device, const Binding *to, const Binding *from) {
    opengl_upload(device, from);
    opengl_bind(device, GL_COPY_READ_BUFFER, from->memory);
    opengl_bind(device, GL_COPY_WRITE_BUFFER, to->memory);
    device->gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)from->offset,
                                 (GLintptr)to->offset, (GLsizeiptr)to->size);
    opengl_download(device, to);
}

static void fill_by_doubling(const GlDevice *device, const Binding *range, uint32_t pattern) {
    uint32_t seed[FILL_SEED_WORDS];
    for (size_t i = 0; i < COUNT_OF(seed); i++)
        seed[i] = pattern;
    GLintptr start = (GLintptr)range->offset;
    GLsizeiptr size = (GLsizeiptr)range->size, filled = (GLsizeiptr)MIN(range->size, sizeof seed);
    device->gl.BufferSubData(GL_COPY_WRITE_BUFFER, start, filled, seed);
    for (; filled < size; filled += MIN(filled, size - filled))
        device->gl.CopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER, start,
                                     start + filled, MIN(filled, size - filled));
}

static void fill(GlDevice *device, const Binding *range, uint32_t pattern) {
    opengl_bind(device, GL_COPY_WRITE_BUFFER, range->memory);
    if (device->has_buffer_clear)
        device->gl.ClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, (GLintptr)range->offset,
                                      (GLsizeiptr)range->size, GL_RED_INTEGER, GL_UNSIGNED_INT,
                                      &pattern);
    else
        fill_by_doubling(device, range, pattern);
    opengl_download(device, range);
}

void opengl_run(GlDevice *device, const Command *command) {
    if (command->barrier)
        opengl_barrier(device);
    switch (command->kind) {
    case COMMAND_DISPATCH:
        run_kernel(device, command);
        break;
    case COMMAND_COPY:
        copy(device, &(Binding){command->copy.to, command->copy.to_offset, command->copy.size},
             &(Binding){command->copy.from, command->copy.from_offset, command->copy.size});
        break;
    case COMMAND_FILL:
        fill(device, &(Binding){command->fill.memory, command->fill.offset, command->fill.size},
             command->fill.pattern);
        break;
    case COMMAND_TIMESTAMP:
        if (!device->timestamps[0])
            device->gl.GenQueries(TIMESTAMP_SLOTS, device->timestamps);
        device->gl.QueryCounter(device->timestamps[command->timestamp], GL_TIMESTAMP);
        break;
    case COMMAND_REPLAY: // there are no recordings
        break;
    }
}
