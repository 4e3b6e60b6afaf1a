// The shim for EGL. OpenGL reports its failures through glGetError, so that is where they are made.
#include "shim/shim.h"

#define EGL_EGL_PROTOTYPES 0
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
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

// With PLAYED_RENDERER set, the device has that name, 256 MiB of its own and 8 GiB that it shares.
static const GLubyte *get_string(GLenum name) {
    const char *played = getenv("PLAYED_RENDERER");
    return played && (name == GL_RENDERER || name == GL_VENDOR)
               ? (const GLubyte *)played
               : ((PFNGLGETSTRINGPROC)real("glGetString"))(name);
}

static const GLubyte *get_listed_string(GLenum name, GLuint index) {
    return getenv("PLAYED_RENDERER") && !shim_hides("GL_NVX_gpu_memory_info") && !index
               ? (const GLubyte *)"GL_NVX_gpu_memory_info"
               : ((PFNGLGETSTRINGIPROC)real("glGetStringi"))(name, index);
}

static void get_integer(GLenum name, GLint64 *value) {
    enum { DEDICATED_KIB = 0x9047, TOTAL_KIB = 0x9048 };
    if (name == DEDICATED_KIB || name == TOTAL_KIB)
        *value = (256 + (name == TOTAL_KIB ? 8192 : 0)) << 10;
    else
        ((PFNGLGETINTEGER64VPROC)real("glGetInteger64v"))(name, value);
}

static EGLDisplay real_display(EGLenum platform, void *native) {
    return ((PFNEGLGETPLATFORMDISPLAYEXTPROC)real("eglGetPlatformDisplayEXT"))(platform, native,
                                                                               NULL);
}

// It stands in for those that would need a GPU or a window system.
static EGLDisplay surfaceless_display(void) {
    return real_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
}

static EGLDisplay get_platform_display(EGLenum platform, void *native, const EGLint *attributes) {
    (void)attributes;
    return platform == EGL_PLATFORM_GBM_KHR ? surfaceless_display()
                                            : real_display(platform, native);
}

Function eglGetProcAddress(const char *name) {
    static const struct {
        const char *name;
        Function function;
    } own[] = {{"glGetError", (Function)get_error},
               {"glMapBufferRange", (Function)map_buffer_range},
               {"glShaderSource", (Function)shader_source},
               {"glProgramBinary", (Function)program_binary},
               {"glGetGraphicsResetStatus", (Function)get_reset_status},
               {"glGetString", (Function)get_string},
               {"glGetStringi", (Function)get_listed_string},
               {"glGetInteger64v", (Function)get_integer},
               {"eglGetPlatformDisplayEXT", (Function)get_platform_display}};
    if (shim_hides(name))
        return NULL;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (!strcmp(name, own[i].name))
            return own[i].function;
    return real(name);
}

// Each way to a display that is hidden leaves the next.
const char *eglQueryString(EGLDisplay display, EGLint name) {
    if (display && name == EGL_EXTENSIONS && shim_hides("EGL_KHR_surfaceless_context"))
        return "";
    if (display || !shim_hides("EGL_EXT_platform_device"))
        return EGL(QueryString)(display, name);
    return !shim_hides("EGL_MESA_platform_surfaceless") ? "EGL_MESA_platform_surfaceless"
           : !shim_hides("EGL_KHR_platform_gbm")        ? "EGL_KHR_platform_gbm"
                                                        : NULL;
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
    if (context && !draw && shim_hides("EGL_KHR_surfaceless_context"))
        return EGL_FALSE;
    return !(context && shim_fails(MAKE_CURRENT, "eglMakeCurrent")) &&
           EGL(MakeCurrent)(display, draw, read, context);
}

EGLDisplay eglGetDisplay(EGLNativeDisplayType native) {
    (void)native;
    return shim_hides("default_display") ? EGL_NO_DISPLAY : surfaceless_display();
}

EGLSurface eglCreatePbufferSurface(EGLDisplay display, EGLConfig config, const EGLint *attributes) {
    EGLSurface surface = EGL(CreatePbufferSurface)(display, config, attributes);
    shim.objects += surface != EGL_NO_SURFACE;
    return surface;
}

EGLBoolean eglDestroySurface(EGLDisplay display, EGLSurface surface) {
    shim.objects--;
    return EGL(DestroySurface)(display, surface);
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
