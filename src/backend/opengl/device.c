// A device is a context with no window, current on its worker.
#include "backend/opengl/internal.h"

#include <stdlib.h>
#include <string.h>

typedef struct Profile {
    bool embedded;
    EGLint major, minor;
} Profile;

// Some embedded drivers make a context current only on a surface, for which one pixel will do.
static bool needs_surface(const GlDevice *device) {
    const char *extensions = device->egl->QueryString(device->display, EGL_EXTENSIONS);
    return !extensions || !strstr(extensions, "EGL_KHR_surfaceless_context");
}

static EGLContext try_profile(GlDevice *device, const Profile *profile, bool robust) {
    const EglFunctions *egl = device->egl;
    const EGLint wanted[] = {EGL_SURFACE_TYPE, needs_surface(device) ? EGL_PBUFFER_BIT : 0,
                             EGL_RENDERABLE_TYPE,
                             profile->embedded ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT, EGL_NONE};
    EGLConfig config;
    EGLint count;
    if (!egl->BindAPI(profile->embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API) ||
        !egl->ChooseConfig(device->display, wanted, &config, 1, &count) || !count)
        return EGL_NO_CONTEXT;
    EGLint strategy = profile->embedded ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT
                                        : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION,
                                 profile->major,
                                 EGL_CONTEXT_MINOR_VERSION,
                                 profile->minor,
                                 robust ? strategy : EGL_NONE,
                                 EGL_LOSE_CONTEXT_ON_RESET,
                                 EGL_NONE};
    EGLContext context = egl->CreateContext(device->display, config, EGL_NO_CONTEXT, attributes);
    if (context && needs_surface(device))
        device->surface = egl->CreatePbufferSurface(
            device->display, config, (const EGLint[]){EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE});
    return context;
}

// A driver may give a newer version than the one asked for. Only a robust
// context tells when the device is reset, but not every driver has them.
static shoal_status create_context(GlDevice *device, void *unused) {
    (void)unused;
    static const Profile profiles[] = {{false, 4, 3}, {true, 3, 1}, {false, 3, 3}, {true, 3, 0}};
    const EglFunctions *egl = device->egl;
    if (!egl->Initialize(device->display, NULL, NULL))
        return FAIL(SHOAL_ERROR_NO_DEVICE,
                    "EGL could not open a device (error %#x); install " OPENGL_DRIVER_ADVICE,
                    egl->GetError());
    for (size_t i = 0; i < 2 * COUNT_OF(profiles) && !device->context; i++) {
        device->context = try_profile(device, &profiles[i / 2], i % 2 == 0);
        device->dialect.embedded = profiles[i / 2].embedded;
    }
    if (!device->context ||
        !egl->MakeCurrent(device->display, device->surface, device->surface, device->context))
        return FAIL(
            SHOAL_ERROR_DRIVER,
            "the driver has no windowless OpenGL 3.3 or OpenGL ES 3.0 (error %#x); update it",
            egl->GetError());
    opengl_load_functions(egl, device->dialect.embedded, &device->gl);
    // Before EGL 1.5, a driver may give only its extensions' functions by name.
    if (!device->gl.GetString || !device->gl.GetInteger64v)
        return FAIL(SHOAL_ERROR_DRIVER,
                    "the driver lacks EGL_KHR_get_all_proc_addresses; update it");
    opengl_describe(device);
    if (!device->dialect.compute)
        opengl_prepare_stage(device);
    return opengl_check(&device->gl, "start");
}

// Whatever objects are left go with the context.
static shoal_status destroy_context(GlDevice *device, void *unused) {
    (void)unused;
    const EglFunctions *egl = device->egl;
    if (device->context) {
        egl->MakeCurrent(device->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        egl->DestroyContext(device->display, device->context);
    }
    if (device->surface)
        egl->DestroySurface(device->display, device->surface);
    egl->ReleaseThread();
    device->worker.closing = true;
    return SHOAL_OK;
}

shoal_status opengl_device_create(const GlDriver *driver, EGLDisplay display, GlDevice **created) {
    GlDevice *device = calloc(1, sizeof *device);
    if (!device)
        return FAIL_NO_MEMORY();
    device->egl = &driver->egl;
    device->display = display;
    shoal_status status = opengl_worker_start(device);
    if (status)
        free(device);
    else if ((status = opengl_call(device, create_context, NULL)))
        opengl_device_close(device);
    else
        *created = device;
    return status;
}

shoal_status opengl_device_open(void *state, uint32_t index, void **opened) {
    GlDriver *driver = state;
    GlDevice *device = index ? NULL : driver->spare;
    if (device)
        driver->spare = NULL;
    else
        TRY(opengl_device_create(driver, driver->displays[index], &device));
    *opened = device;
    return SHOAL_OK;
}

void opengl_device_close(void *state) {
    GlDevice *device = state;
    opengl_call(device, destroy_context, NULL);
    opengl_worker_join(device);
    for (size_t i = 0; i < COUNT_OF(device->batches); i++)
        free(device->batches[i].data);
    free(device);
}

void opengl_native(void *state, shoal_native_device *native) {
    const GlDevice *device = state;
    native->instance = device->display;
    native->device = device->context;
}
