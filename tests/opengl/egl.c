// The shim for EGL. OpenGL reports its failures through glGetError, so that is where they are made.
#include "shim/shim.h"

#define EGL_EGL_PROTOTYPES 0
#include <EGL/egl.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { INITIALIZE, CHOOSE_CONFIG, CREATE_CONTEXT, MAKE_CURRENT, GET_ERROR, MAP_BUFFER_RANGE };

typedef __eglMustCastToProperFunctionPointerType Function;

static Function real(const char *name) {
    PFNEGLGETPROCADDRESSPROC find;
    *(void **)&find = dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), "eglGetProcAddress");
    return find(name);
}
#define EGL(name) ((__typeof__(&egl##name))real("egl" #name))

static _Thread_local GLenum injected_error;

static GLenum get_error(void) {
    GLenum error = ((PFNGLGETERRORPROC)real("glGetError"))();
    if (error) {
        fprintf(stderr, "OpenGL error %#x\n", error);
        shim.complaints++;
    }
    if (shim_fails(GET_ERROR, "glGetError") || injected_error)
        error = GL_OUT_OF_MEMORY;
    injected_error = GL_NO_ERROR;
    return shim.failed && shim.loses_device ? GL_CONTEXT_LOST : error;
}

static void *map_buffer_range(GLenum target, GLintptr offset, GLsizeiptr size, GLbitfield access) {
    if (!shim_fails(MAP_BUFFER_RANGE, "glMapBufferRange"))
        return ((PFNGLMAPBUFFERRANGEPROC)real("glMapBufferRange"))(target, offset, size, access);
    injected_error = GL_OUT_OF_MEMORY;
    return NULL;
}

// Hiding the compiler shows whether a binary was used, and what a refusal looks like.
static void shader_source(GLuint shader, GLsizei count, const GLchar *const *source,
                          const GLint *lengths) {
    const GLchar *refused = "#error the compiler is hidden\n";
    ((PFNGLSHADERSOURCEPROC)real("glShaderSource"))(
        shader, count, shim_hides("compiler") ? &refused : source, lengths);
}

static void program_binary(GLuint program, GLenum format, const void *binary, GLsizei size) {
    ((PFNGLPROGRAMBINARYPROC)real("glProgramBinary"))(program, format, binary,
                                                      shim_hides("binaries") ? size / 2 : size);
}

// After a hang, Mesa signals the fences and gives no error.
static GLenum get_reset_status(void) {
    return shim_hides("reset")
               ? GL_GUILTY_CONTEXT_RESET
               : ((PFNGLGETGRAPHICSRESETSTATUSPROC)real("glGetGraphicsResetStatus"))();
}

Function eglGetProcAddress(const char *name) {
    return !strcmp(name, "glGetError")                 ? (Function)get_error
           : !strcmp(name, "glMapBufferRange")         ? (Function)map_buffer_range
           : !strcmp(name, "glShaderSource")           ? (Function)shader_source
           : !strcmp(name, "glProgramBinary")          ? (Function)program_binary
           : !strcmp(name, "glGetGraphicsResetStatus") ? (Function)get_reset_status
                                                       : real(name);
}

const char *eglQueryString(EGLDisplay display, EGLint name) {
    if (!display && shim_hides("EGL_EXT_platform_device"))
        return shim_hides("EGL_MESA_platform_surfaceless") ? "" : "EGL_MESA_platform_surfaceless";
    return EGL(QueryString)(display, name);
}

EGLBoolean eglInitialize(EGLDisplay display, EGLint *major, EGLint *minor) {
    return !shim_fails(INITIALIZE, "eglInitialize") && EGL(Initialize)(display, major, minor);
}

EGLBoolean eglChooseConfig(EGLDisplay display, const EGLint *attributes, EGLConfig *configs,
                           EGLint capacity, EGLint *count) {
    return !shim_fails(CHOOSE_CONFIG, "eglChooseConfig") &&
           EGL(ChooseConfig)(display, attributes, configs, capacity, count);
}

EGLContext eglCreateContext(EGLDisplay display, EGLConfig config, EGLContext shared,
                            const EGLint *attributes) {
    if (shim_fails(CREATE_CONTEXT, "eglCreateContext") || shim_hides("contexts"))
        return EGL_NO_CONTEXT;
    EGLContext context = EGL(CreateContext)(display, config, shared, attributes);
    shim.objects += context != EGL_NO_CONTEXT;
    return context;
}

EGLBoolean eglDestroyContext(EGLDisplay display, EGLContext context) {
    shim.objects--;
    return EGL(DestroyContext)(display, context);
}

EGLBoolean eglMakeCurrent(EGLDisplay display, EGLSurface draw, EGLSurface read,
                          EGLContext context) {
    return !(context && shim_fails(MAKE_CURRENT, "eglMakeCurrent")) &&
           EGL(MakeCurrent)(display, draw, read, context);
}

EGLContext eglGetCurrentContext(void) {
    return EGL(GetCurrentContext)();
}

EGLBoolean eglBindAPI(EGLenum api) {
    return EGL(BindAPI)(api);
}

EGLint eglGetError(void) {
    return EGL(GetError)();
}

EGLBoolean eglReleaseThread(void) {
    return EGL(ReleaseThread)();
}
