// A pipeline's code is its Plan and then its shaders. Its binary is each pass's program binary,
// behind a BinaryHeader.
#include "backend/opengl/internal.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LOG = KIB(64), MAX_NAME = 32, MAX_VARYINGS = MAX_INTERLEAVED_WORDS / 4 };

typedef struct BinaryHeader {
    GLenum format;
    GLsizei size;
} BinaryHeader;

typedef struct Compilation {
    Arena *arena;
    GlDevice *device;
    const Program *program;
    Bytes *binary;
    GlPipeline *pipeline;
} Compilation;

// Without compute shaders, each array that is read becomes a texture.
static void check_inputs(Arena *arena, const GlDevice *device, const Program *program) {
    uint32_t inputs = 0;
    for (uint32_t i = 0; i < program->lowered->slot_count; i++)
        inputs += program->lowered->slots[i] != SLOT_WRITABLE;
    if (inputs > device->max_inputs)
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "%s reads %u arrays and textures and the device allows %u; merge some",
                   program->name, inputs, device->max_inputs);
}

void opengl_translate(Arena *arena, void *state, Program *program) {
    const GlDevice *device = state;
    memcpy(program->local_size, program->lowered->physical_size, sizeof program->local_size);
    Plan plan;
    if (!device) {
        Dialect desktop = {.version = 450, .compute = true};
        program->code = opengl_write_shaders(arena, &desktop, program, true, &plan);
        return;
    }
    if (!device->dialect.compute)
        check_inputs(arena, device, program);
    Bytes shaders = opengl_write_shaders(arena, &device->dialect, program, false, &plan);
    Text code = text_new(arena);
    text_add_bytes(&code, &plan, sizeof plan);
    text_add_bytes(&code, shaders.data, shaders.size + 1);
    program->code = (Bytes){code.data, code.size};
    program->readable_code = shaders;
}

static bool is_linked(const GlFunctions *gl, GLuint program) {
    GLint linked = false;
    gl->GetProgramiv(program, GL_LINK_STATUS, &linked);
    return linked;
}

static bool load_binary(const Compilation *compilation) {
    const GlFunctions *gl = &compilation->device->gl;
    const uint8_t *data = compilation->binary->data;
    size_t at = 0, size = compilation->binary->size;
    for (uint32_t i = 0; i < compilation->pipeline->plan.pass_count; i++) {
        BinaryHeader header;
        if (!range_fits(at, sizeof header, size))
            return false;
        memcpy(&header, data + at, sizeof header);
        at += sizeof header;
        if (!range_fits(at, (uint64_t)header.size, size))
            return false;
        GLuint program = compilation->pipeline->programs[i].name;
        gl->ProgramBinary(program, header.format, data + at, header.size);
        at += (size_t)header.size;
        if (gl->GetError() || !is_linked(gl, program))
            return false;
    }
    return true;
}

static void save_binary(Arena *arena, void *state) {
    const Compilation *compilation = state;
    const GlFunctions *gl = &compilation->device->gl;
    Text binary = text_new(arena);
    for (uint32_t i = 0; i < compilation->pipeline->plan.pass_count; i++) {
        GLuint program = compilation->pipeline->programs[i].name;
        GLint size = 0;
        gl->GetProgramiv(program, GL_PROGRAM_BINARY_LENGTH, &size);
        void *data = arena_alloc(arena, (size_t)size, 1);
        BinaryHeader header = {0};
        gl->GetProgramBinary(program, size, &header.size, &header.format, data);
        if (gl->GetError() || !header.size) // going without a binary is no failure
            return;
        text_add_bytes(&binary, &header, sizeof header);
        text_add_bytes(&binary, data, (size_t)header.size);
    }
    *compilation->binary = (Bytes){binary.data, binary.size};
}

static shoal_status refusal(const Compilation *compilation, const char *log) {
    TRY(opengl_check(&compilation->device->gl, "compile a kernel"));
    // Warnings may come first, and would crowd the error out of the message.
    const char *error = strstr(log, "error");
    while (error && error > log && error[-1] != '\n')
        error--;
    return FAIL(SHOAL_ERROR_DRIVER,
                "%s: the OpenGL driver refused the GLSL written for it; choose another device\n%s",
                compilation->program->name, error ? error : log);
}

static shoal_status attach_shader(const Compilation *compilation, GLuint program, GLenum stage,
                                  const char *source) {
    const GlFunctions *gl = &compilation->device->gl;
    GLuint shader = gl->CreateShader(stage);
    gl->ShaderSource(shader, 1, &source, NULL);
    gl->CompileShader(shader);
    GLint compiled = false;
    gl->GetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    char log[MAX_LOG] = "";
    gl->GetShaderInfoLog(shader, sizeof log, NULL, log);
    gl->AttachShader(program, shader);
    gl->DeleteShader(shader); // it lasts as long as the program
    return compiled ? SHOAL_OK : refusal(compilation, log);
}

static void name_varyings(const GlFunctions *gl, GLuint program, const CapturePass *pass) {
    char names[MAX_VARYINGS][MAX_NAME];
    const char *varyings[MAX_VARYINGS];
    for (uint32_t i = 0; i < pass->varying_count; i++) {
        snprintf(names[i], sizeof names[i], CAPTURE_NAME, i);
        varyings[i] = names[i];
    }
    gl->TransformFeedbackVaryings(program, (GLsizei)pass->varying_count, varyings,
                                  pass->output_count > 1 ? GL_SEPARATE_ATTRIBS
                                                         : GL_INTERLEAVED_ATTRIBS);
}

static shoal_status link_pass(const Compilation *compilation, uint32_t pass, const char *source) {
    const GlDevice *device = compilation->device;
    const GlFunctions *gl = &device->gl;
    GLuint program = compilation->pipeline->programs[pass].name;
    bool compute = device->dialect.compute;
    TRY(attach_shader(compilation, program, compute ? GL_COMPUTE_SHADER : GL_VERTEX_SHADER,
                      source));
    if (!compute && device->dialect.embedded)
        TRY(attach_shader(compilation, program, GL_FRAGMENT_SHADER,
                          "#version 300 es\nvoid main() {}\n"));
    if (!compute)
        name_varyings(gl, program, &compilation->pipeline->plan.passes[pass]);
    if (device->has_binaries)
        gl->ProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    gl->LinkProgram(program);
    if (is_linked(gl, program))
        return opengl_check(gl, "compile a kernel");
    char log[MAX_LOG] = "";
    gl->GetProgramInfoLog(program, sizeof log, NULL, log);
    return refusal(compilation, log);
}

// Inputs take the texture units in order.
static void assign_units(const GlFunctions *gl, const Plan *plan, GLuint program) {
    gl->UseProgram(program);
    GLint unit = 0;
    for (uint32_t slot = 0; slot < plan->slot_count; slot++) {
        char name[MAX_NAME];
        snprintf(name, sizeof name, SLOT_NAME, slot);
        if (plan->slots[slot] != SLOT_WRITABLE)
            gl->Uniform1i(gl->GetUniformLocation(program, name), unit++);
    }
}

// llvmpipe makes a program's machine code at its first dispatch, where the compile would count
// towards the launch's time. It skips a dispatch of no workgroups only if that is a direct one.
static void warm_up(GlDevice *device, GLuint program) {
    const GlFunctions *gl = &device->gl;
    const GLuint groups[3] = {0};
    GLuint buffer = 0;
    gl->GenBuffers(1, &buffer);
    gl->BindBuffer(GL_DISPATCH_INDIRECT_BUFFER, buffer);
    gl->BufferData(GL_DISPATCH_INDIRECT_BUFFER, sizeof groups, groups, GL_STATIC_DRAW);
    gl->UseProgram(program);
    gl->DispatchComputeIndirect(0);
    gl->DeleteBuffers(1, &buffer);
}

static shoal_status create(GlDevice *device, void *state) {
    Compilation *compilation = state;
    const GlFunctions *gl = &device->gl;
    GlPipeline *pipeline = compilation->pipeline;
    const Plan *plan = &pipeline->plan;
    for (uint32_t i = 0; i < plan->pass_count; i++)
        pipeline->programs[i].name = gl->CreateProgram();
    if (!device->has_binaries || !load_binary(compilation)) {
        const char *source = (const char *)compilation->program->code.data + sizeof *plan;
        for (uint32_t i = 0; i < plan->pass_count; i++, source += strlen(source) + 1)
            TRY(link_pass(compilation, i, source));
        if (device->has_binaries)
            TRY(arena_try(compilation->arena, save_binary, compilation));
    }
    for (uint32_t i = 0; i < plan->pass_count; i++) {
        GlProgram *program = &pipeline->programs[i];
        if (device->has_labels)
            gl->ObjectLabel(GL_PROGRAM, program->name, -1, compilation->program->symbol);
        program->launch_block = gl->GetUniformLocation(program->name, LAUNCH_BLOCK_NAME);
        if (!device->dialect.compute)
            assign_units(gl, plan, program->name);
        else if (device->adapter.info.type == SHOAL_DEVICE_CPU)
            warm_up(device, program->name);
    }
    return opengl_check(gl, "compile a kernel");
}

void *opengl_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary) {
    Plan plan;
    memcpy(&plan, program->code.data, sizeof plan);
    GlPipeline *pipeline = calloc(1, sizeof *pipeline + plan.pass_count * sizeof(GlProgram));
    if (!pipeline)
        arena_unwind(arena, FAIL_NO_MEMORY());
    pipeline->plan = plan;
    Compilation compilation = {arena, state, program, binary, pipeline};
    shoal_status status = opengl_call(state, create, &compilation);
    if (status) {
        opengl_pipeline_destroy(state, pipeline);
        arena_unwind(arena, status);
    }
    return pipeline;
}

static shoal_status destroy(GlDevice *device, void *state) {
    GlPipeline *pipeline = *(void **)state;
    for (uint32_t i = 0; i < pipeline->plan.pass_count; i++)
        device->gl.DeleteProgram(pipeline->programs[i].name);
    free(pipeline);
    return SHOAL_OK;
}

void opengl_pipeline_destroy(void *state, void *pipeline) {
    opengl_dispose(state, destroy, (void *)&pipeline, sizeof pipeline);
}
