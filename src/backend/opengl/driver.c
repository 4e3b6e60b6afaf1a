#include "backend/opengl/internal.h"

#include <stdlib.h>

enum { MAX_ERROR_FLAGS = 16 };

shoal_status opengl_fail(GLenum error, const char *action) {
    switch (error) {
    case GL_OUT_OF_MEMORY:
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "OpenGL could not %s: out of device memory; destroy unused buffers", action);
    case GL_CONTEXT_LOST:
        return FAIL(SHOAL_ERROR_DEVICE_LOST,
                    "OpenGL could not %s: the device was reset, perhaps because a kernel ran too "
                    "long; give each launch less work",
                    action);
    default:
        return FAIL(SHOAL_ERROR_DRIVER,
                    "OpenGL could not %s: the driver gave error %#x; update it, or choose another "
                    "device",
                    action, error);
    }
}

shoal_status opengl_check(const GlFunctions *gl, const char *action) {
    GLenum first = gl->GetError();
    // A lost context may report itself for ever.
    for (int i = 0; first && i < MAX_ERROR_FLAGS && gl->GetError(); i++)
        continue;
    return first ? opengl_fail(first, action) : SHOAL_OK;
}

void opengl_load_functions(const EglFunctions *egl, bool embedded, GlFunctions *gl) {
#define LOAD(name, NAME) gl->name = (PFNGL##NAME##PROC)egl->GetProcAddress("gl" #name);
#define LOAD_EXT(name, NAME) gl->name = (PFNGL##NAME##PROC)egl->GetProcAddress("gl" #name "EXT");
    GL_FUNCTIONS(LOAD)
    if (embedded) {
        LOAD_EXT(BufferStorage, BUFFERSTORAGE)
        LOAD_EXT(GetQueryObjectui64v, GETQUERYOBJECTUI64V)
        LOAD_EXT(QueryCounter, QUERYCOUNTER)
    }
#undef LOAD
#undef LOAD_EXT
}

// A display is the whole process's, and may be the application's too, so none is ever terminated.
static void close_driver(void *state) {
    GlDriver *driver = state;
    if (driver->spare)
        opengl_device_close(driver->spare);
    free(driver);
}

static shoal_status open_driver(void **opened, AdapterList *list) {
    static const char *const names[] = {"libEGL.so.1", "libEGL.dll", "libEGL.dylib", "libEGL.so",
                                        NULL};
    void *library = library_open(names);
    EglFunctions egl;
    bool complete = library;
#define LOAD(name, NAME) \
    complete = complete && (egl.name = (PFNEGL##NAME##PROC)library_function(library, "eg" \
                                                                                     "l" #name));
    EGL_FUNCTIONS(LOAD)
#undef LOAD
    if (!complete)
        return FAIL(SHOAL_ERROR_NO_DEVICE,
                    "EGL is not installed; install it (libegl1) and " OPENGL_DRIVER_ADVICE);
    GlDriver *driver = malloc(sizeof *driver);
    if (!driver)
        return FAIL_NO_MEMORY();
    *driver = (GlDriver){egl};
    shoal_status status = opengl_list_adapters(driver, list);
    if (status)
        close_driver(driver);
    else
        *opened = driver;
    return status;
}

const Backend opengl_backend = {
    .open = open_driver,
    .close = close_driver,
    .device_open = opengl_device_open,
    .device_close = opengl_device_close,
    .native = opengl_native,
    .memory_create = opengl_memory_create,
    .memory_destroy = opengl_memory_destroy,
    .translate = opengl_translate,
    .pipeline_create = opengl_pipeline_create,
    .pipeline_destroy = opengl_pipeline_destroy,
    .execute = opengl_execute,
    .submit = opengl_submit,
    .completed = opengl_completed,
    .wait = opengl_wait,
    .elapsed = opengl_elapsed,
};
