// Finds EGL's displays. No one way reaches every driver, so each is tried until one has a device.
#include "backend/opengl/internal.h"

#include <stdio.h>
#include <string.h>

// Describing a display takes a context. Keeping the first saves making it twice.
static shoal_status add_adapter(GlDriver *driver, EGLDisplay display, AdapterList *list) {
    if (display == EGL_NO_DISPLAY)
        return SHOAL_OK;
    GlDevice *device;
    shoal_status status = opengl_device_create(driver, display, &device);
    if (status == SHOAL_ERROR_OUT_OF_MEMORY)
        return status;
    if (status) {
        // A display that would not even start says less than one that failed later.
        if (!*list->problem || status != SHOAL_ERROR_NO_DEVICE)
            snprintf(list->problem, sizeof list->problem, "%s", shoal_error());
        return SHOAL_OK;
    }
    driver->displays[list->count] = display;
    list->adapters[list->count++] = device->adapter;
    if (driver->spare)
        opengl_device_close(device);
    else
        driver->spare = device;
    return SHOAL_OK;
}

static shoal_status add_platforms(GlDriver *driver, const char *extensions, AdapterList *list) {
    const EglFunctions *egl = &driver->egl;
    PFNEGLGETPLATFORMDISPLAYEXTPROC get_display =
        (PFNEGLGETPLATFORMDISPLAYEXTPROC)egl->GetProcAddress("eglGetPlatformDisplayEXT");
    PFNEGLQUERYDEVICESEXTPROC query_devices =
        (PFNEGLQUERYDEVICESEXTPROC)egl->GetProcAddress("eglQueryDevicesEXT");
    if (!get_display)
        return SHOAL_OK;

    // Listing devices is an extension apart from making a display on one.
    bool lists = strstr(extensions, "EGL_EXT_device_enumeration") ||
                 strstr(extensions, "EGL_EXT_device_base");
    EGLDeviceEXT found[MAX_ADAPTERS];
    EGLint count = 0;
    if (lists && query_devices && strstr(extensions, "EGL_EXT_platform_device") &&
        !query_devices(MAX_ADAPTERS, found, &count))
        count = 0;
    for (EGLint i = 0; i < count; i++)
        TRY(add_adapter(driver, get_display(EGL_PLATFORM_DEVICE_EXT, found[i], NULL), list));

    // Given no native display, the driver chooses the GPU. GBM's extension is KHR's or MESA's.
    if (!list->count && strstr(extensions, "EGL_MESA_platform_surfaceless"))
        TRY(add_adapter(driver, get_display(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL), list));
    if (!list->count && strstr(extensions, "_platform_gbm"))
        TRY(add_adapter(driver, get_display(EGL_PLATFORM_GBM_KHR, NULL, NULL), list));
    return SHOAL_OK;
}

shoal_status opengl_list_adapters(GlDriver *driver, AdapterList *list) {
    const char *extensions = driver->egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
    list->count = 0;
    if (extensions)
        TRY(add_platforms(driver, extensions, list));
    // Android, ANGLE and vendors' embedded drivers may have only this.
    if (!list->count)
        TRY(add_adapter(driver, driver->egl.GetDisplay(EGL_DEFAULT_DISPLAY), list));
    if (!list->count)
        return FAIL(SHOAL_ERROR_NO_DEVICE, "%s",
                    *list->problem ? list->problem
                                   : "EGL found no device; install " OPENGL_DRIVER_ADVICE);
    *list->problem = 0;
    return SHOAL_OK;
}
