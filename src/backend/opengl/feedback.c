// Runs a vertex kernel by transform feedback, on a device without compute shaders.
//
// Its inputs are copied into textures of words, and its outputs are captured in a buffer of their
// own and then copied into place. One array may therefore be both, and no byte of an output is
// touched but those of the threads that ran.
#include "backend/opengl/internal.h"

#include <string.h>

typedef struct Draw {
    const Plan *plan;
    const Binding *bindings;
    uint32_t block[MAX_INLINE_BLOCK / 4];
    uint64_t first_thread, threads, vertices;
    uint32_t shifts[MAX_SLOTS]; // of each output
    uint32_t serial;            // of its record in the fault log
} Draw;

// Nothing is rasterized, but a draw still needs a vertex array and a complete framebuffer.
void opengl_prepare_stage(const GlDevice *device) {
    const GlFunctions *gl = &device->gl;
    GLuint array, framebuffer, pixel;
    gl->GenVertexArrays(1, &array);
    gl->BindVertexArray(array);
    gl->GenRenderbuffers(1, &pixel);
    gl->BindRenderbuffer(GL_RENDERBUFFER, pixel);
    gl->RenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1, 1);
    gl->GenFramebuffers(1, &framebuffer);
    gl->BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    gl->FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixel);
    gl->Enable(GL_RASTERIZER_DISCARD);
}

static void make_texture(GlDevice *device, uint32_t unit, uint32_t rows) {
    const GlFunctions *gl = &device->gl;
    if (!device->stage.rows[unit]) {
        GLuint texture;
        gl->GenTextures(1, &texture);
        gl->BindTexture(GL_TEXTURE_2D, texture);
        gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    }
    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    gl->TexImage2D(GL_TEXTURE_2D, 0, GL_R32UI, (GLsizei)device->dialect.texture_width,
                   (GLsizei)rows, 0, GL_RED_INTEGER, GL_UNSIGNED_INT, NULL);
    device->stage.rows[unit] = rows;
}

static void copy_rows(const GlDevice *device, uint64_t offset, uint32_t first_row, uint32_t width,
                      uint32_t rows) {
    if (width && rows)
        device->gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, (GLint)first_row, (GLsizei)width,
                                 (GLsizei)rows, GL_RED_INTEGER, GL_UNSIGNED_INT,
                                 (const void *)(uintptr_t)offset);
}

static void load_input(GlDevice *device, uint32_t unit, const Binding *input) {
    uint32_t width = device->dialect.texture_width, words = (uint32_t)(input->size / 4);
    uint32_t full_rows = words / width, rest = words % width;
    device->gl.ActiveTexture(GL_TEXTURE0 + unit);
    if (device->stage.rows[unit] < divide_up(words, width))
        make_texture(device, unit, (uint32_t)divide_up(words, width));
    opengl_bind(device, GL_PIXEL_UNPACK_BUFFER, input->memory);
    copy_rows(device, input->offset, 0, width, full_rows);
    copy_rows(device, input->offset + (uint64_t)(words - rest) * 4, full_rows, rest, 1);
}

static uint64_t captured_size(const Draw *draw, const Output *output) {
    return draw->vertices * output->words * 4;
}

// Reading the records makes the host wait, but only a kernel that indexes or loops has any.
static void deliver_fault(const GlDevice *device, const Draw *draw, const Binding *slot) {
    const GlFunctions *gl = &device->gl;
    const VertexFault *records = gl->MapBufferRange(
        GL_COPY_READ_BUFFER, 0, (GLsizeiptr)(draw->vertices * sizeof *records), GL_MAP_READ_BIT);
    if (!records)
        return;
    FaultRecord first = {0};
    for (uint64_t i = 0; i < draw->vertices && !first.site; i++)
        first = records[i].record;
    gl->UnmapBuffer(GL_COPY_READ_BUFFER);
    first.serial = draw->serial;
    uint64_t offset = slot->offset + draw->serial % FAULT_RECORDS * sizeof first;
    if (first.site)
        gl->BufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)offset, sizeof first, &first);
}

static void deliver(const GlDevice *device, const Draw *draw, uint32_t index, uint64_t from) {
    const Output *output = &draw->plan->outputs[index];
    const Binding *binding = &draw->bindings[output->slot];
    opengl_bind(device, GL_COPY_WRITE_BUFFER, binding->memory);
    if (!output->thread_size) {
        deliver_fault(device, draw, binding);
        return;
    }
    uint64_t unshifted = draw->first_thread * output->thread_size / output->element_size;
    uint64_t to = (uint64_t)(uint32_t)(unshifted + draw->shifts[index]) * output->element_size;
    if (to < binding->size)
        device->gl.CopyBufferSubData(
            GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)from,
            (GLintptr)(binding->offset + to),
            (GLsizeiptr)MIN(draw->threads * output->thread_size, binding->size - to));
}

static void reserve_capture(GlDevice *device, uint64_t size) {
    Stage *stage = &device->stage;
    if (!stage->captured)
        device->gl.GenBuffers(1, &stage->captured);
    device->gl.BindBuffer(GL_COPY_READ_BUFFER, stage->captured);
    if (stage->captured_size < size) {
        device->gl.BufferData(GL_COPY_READ_BUFFER, (GLsizeiptr)size, NULL, GL_DYNAMIC_COPY);
        stage->captured_size = size;
    }
}

static void draw_pass(GlDevice *device, const Draw *draw, const CapturePass *pass) {
    const GlFunctions *gl = &device->gl;
    const Output *outputs = &draw->plan->outputs[pass->first_output];
    uint64_t starts[MAX_SEPARATE_CAPTURES + 1] = {0};
    for (uint32_t i = 0; i < pass->output_count; i++)
        starts[i + 1] = starts[i] + captured_size(draw, &outputs[i]);
    reserve_capture(device, starts[pass->output_count]);
    for (uint32_t i = 0; i < pass->output_count; i++)
        gl->BindBufferRange(GL_TRANSFORM_FEEDBACK_BUFFER, i, device->stage.captured,
                            (GLintptr)starts[i], (GLsizeiptr)(starts[i + 1] - starts[i]));
    gl->BeginTransformFeedback(GL_POINTS);
    gl->DrawArrays(GL_POINTS, 0, (GLsizei)(draw->vertices * pass->pieces));
    gl->EndTransformFeedback();
    for (uint32_t i = 0; i < pass->output_count; i++)
        deliver(device, draw, pass->first_output + i, starts[i]);
}

// Takes a word out of the shader's sight.
static uint32_t take_word(Draw *draw, uint32_t position) {
    if (position == NOWHERE)
        return 0;
    uint32_t word = draw->block[position / 4];
    draw->block[position / 4] = 0;
    return word;
}

void opengl_draw(GlDevice *device, const Command *command) {
    const GlPipeline *pipeline = command->dispatch.pipeline;
    const Plan *plan = &pipeline->plan;
    Draw draw = {plan, command->dispatch.bindings};
    memcpy(draw.block, command->dispatch.block, plan->block_size);
    if (plan->base_group != NOWHERE)
        draw.first_thread = (uint64_t)draw.block[plan->base_group / 4] * plan->local_size;
    draw.threads = plan->span != NOWHERE ? draw.block[plan->span / 4]
                                         : command->dispatch.groups[0] * plan->local_size;
    draw.vertices = divide_up(draw.threads, plan->threads_per_vertex);
    for (uint32_t i = 0; i < plan->output_count; i++)
        draw.shifts[i] = take_word(&draw, plan->outputs[i].shift);
    // A vertex has one record of its own, and this is a serial number that picks the first.
    draw.serial = take_word(&draw, plan->fault_tag);
    if (plan->fault_tag != NOWHERE)
        draw.block[plan->fault_tag / 4] = FAULT_RECORDS;

    for (uint32_t slot = 0, unit = 0; slot < plan->slot_count; slot++) {
        if (plan->slots[slot] != SLOT_WRITABLE)
            load_input(device, unit++, &draw.bindings[slot]);
    }
    for (uint32_t i = 0; i < plan->pass_count; i++) {
        opengl_use_program(device, pipeline, i, draw.block);
        draw_pass(device, &draw, &plan->passes[i]);
    }
}
