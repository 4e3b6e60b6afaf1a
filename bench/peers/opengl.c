// OpenGL 4.3 compute shaders, with no window, through EGL.
#include "peer.h"

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdlib.h>
#include <string.h>

static const Task *task;
static GLuint buffers[MAX_ARRAYS], program;
static uint32_t groups[2];

static const char *open_on(EGLDeviceEXT device) {
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3,
                                     EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return NULL;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return NULL;
    return (const char *)glGetString(GL_RENDERER);
}

static const char *open_device(const char *variant, bool gpu) {
    (void)variant;
    PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    if (!query || !query(COUNT_OF(devices), devices, &count))
        return NULL;
    for (EGLint i = 0; i < count; i++) {
        const char *name = open_on(devices[i]);
        if (name && !(gpu && strstr(name, "llvmpipe")))
            return name;
    }
    return NULL;
}

static void check_errors(void) {
    GLenum error = glGetError();
    if (error)
        fail("OpenGL error 0x%x", error);
}

// Its cases have one pass and no values, so everything is bound once.
static void load(const Task *new_task) {
    task = new_task;
    const Pass *pass = task->passes;
    GLint limit, linked;
    glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, &limit);
    char *source = pass_fold(pass, task_source(task, pass, "comp"), "gl_GlobalInvocationID",
                             "gl_WorkGroupID", limit, groups);
    program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, (const char *[]){source});
    free(source);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[256];
        glGetProgramInfoLog(program, sizeof log, NULL, log);
        fail("%s", log);
    }
    glUseProgram(program);
    glGenBuffers((GLsizei)task->array_count, buffers);
    for (unsigned i = 0; i < pass->array_count; i++) {
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i, buffers[pass->arrays[i]]);
        glBufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)task->arrays[pass->arrays[i]].size, NULL,
                     GL_DYNAMIC_COPY);
    }
    check_errors();
}

static void write_array(unsigned index) {
    const Array *array = &task->arrays[index];
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffers[index]);
    glBufferSubData(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)array->size, array->data);
}

static void launch(unsigned repeats) {
    while (repeats--) {
        glDispatchCompute(groups[0], groups[1], 1);
        glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    }
}

static void wait_for_device(void) {
    glFinish();
}

static void read_array(unsigned index) {
    const Array *array = &task->arrays[index];
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glBindBuffer(GL_COPY_READ_BUFFER, buffers[index]);
    glGetBufferSubData(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)array->size, array->result);
}

static void unload(void) {
    check_errors();
    glDeleteBuffers((GLsizei)task->array_count, buffers);
    glDeleteProgram(program);
}

const Api opengl_api = {open_device,     load,       write_array, launch,
                        wait_for_device, read_array, unload};
