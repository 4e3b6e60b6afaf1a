#include "backend/opencl/internal.h"

#include <stdlib.h>

shoal_status opencl_fail(cl_int result, const char *action) {
    switch (result) {
    case CL_OUT_OF_HOST_MEMORY:
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "OpenCL could not %s: out of host memory", action);
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
    case CL_MAP_FAILURE:
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "OpenCL could not %s: out of device memory; destroy buffers that are no longer "
                    "needed",
                    action);
    case CL_OUT_OF_RESOURCES:
        return FAIL(
            SHOAL_ERROR_DRIVER,
            "OpenCL could not %s: out of resources; use a smaller workgroup or less memory, "
            "and check that no earlier kernel left its arrays",
            action);
    case CL_INVALID_BUILD_OPTIONS:
        return FAIL(SHOAL_ERROR_USAGE,
                    "OpenCL could not %s: the driver does not know one of the build options; "
                    "correct them",
                    action);
    case CL_INVALID_IMAGE_SIZE:
        return FAIL(SHOAL_ERROR_LIMIT,
                    "OpenCL could not %s: the texture is larger than the device's images; split it",
                    action);
    default:
        return FAIL(SHOAL_ERROR_DRIVER,
                    "OpenCL could not %s: the driver gave error %d; update it, or choose another "
                    "device",
                    action, (int)result);
    }
}

static shoal_status load_functions(OpenclFunctions *cl) {
    static const char *const names[] = {"libOpenCL.so.1", "OpenCL.dll",
                                        "/System/Library/Frameworks/OpenCL.framework/OpenCL",
                                        "libOpenCL.so", NULL};
    void *library = library_open(names);
    if (!library)
        return FAIL(SHOAL_ERROR_NO_DEVICE, "the OpenCL loader is not installed; install it "
                                           "(ocl-icd-libopencl1) and " OPENCL_DRIVER_ADVICE);
    unsigned missing = 0;
#define LOAD(name) \
    missing += !(cl->name = (__typeof__(cl->name))library_function(library, "cl" #name));
    OPENCL_FUNCTIONS(LOAD)
#undef LOAD
    return missing ? FAIL(SHOAL_ERROR_NO_DEVICE, "the OpenCL loader is older than 1.2; update it")
                   : SHOAL_OK;
}

static shoal_status open_driver(void **opened, AdapterList *list) {
    OpenclDriver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return FAIL_NO_MEMORY();
    shoal_status status = load_functions(&driver->cl);
    if (!status)
        status = opencl_list_adapters(driver, list);
    if (status)
        free(driver);
    else
        *opened = driver;
    return status;
}

const Backend opencl_backend = {
    .open = open_driver,
    .close = free,
    .device_open = opencl_device_open,
    .device_close = opencl_device_close,
    .native = opencl_native,
    .memory_create = opencl_memory_create,
    .memory_wrap = opencl_memory_create,
    .memory_destroy = opencl_memory_destroy,
    .inspect = opencl_inspect,
    .translate = opencl_translate,
    .pipeline_create = opencl_pipeline_create,
    .pipeline_destroy = opencl_pipeline_destroy,
    .pipeline_threads = opencl_pipeline_threads,
    .execute = opencl_execute,
    .submit = opencl_submit,
    .completed = opencl_completed,
    .wait = opencl_wait,
    .elapsed = opencl_elapsed,
};
