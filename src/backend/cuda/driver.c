#include "backend/cuda/internal.h"

#include <stdlib.h>

static const char *describe_result(const CudaFunctions *cu, CudaResult result) {
    const char *text = NULL;
    return cu->GetErrorString(result, &text) || !text ? "unknown error" : text;
}

shoal_status cuda_lost(const CudaFunctions *cu, CudaResult result) {
    return FAIL(SHOAL_ERROR_DEVICE_LOST,
                "CUDA stopped with error %u (%s), and cannot go on in this process; check the "
                "indices and the running time of the kernels",
                result, describe_result(cu, result));
}

// After these, every call in the context fails.
static bool is_fatal(CudaResult result) {
    return result == CUDA_RESULT_DEINITIALIZED || result == CUDA_RESULT_ECC_UNCORRECTABLE ||
           result == CUDA_RESULT_ILLEGAL_ADDRESS || result == CUDA_RESULT_LAUNCH_TIMEOUT ||
           result == CUDA_RESULT_CONTEXT_IS_DESTROYED || result == CUDA_RESULT_ASSERT ||
           (result >= CUDA_RESULT_HARDWARE_STACK_ERROR && result <= CUDA_RESULT_LAUNCH_FAILED);
}

shoal_status cuda_fail(const CudaFunctions *cu, CudaResult result, const char *action) {
    if (is_fatal(result))
        return cuda_lost(cu, result);
    if (result == CUDA_RESULT_OUT_OF_MEMORY)
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "CUDA could not %s: out of memory; destroy buffers that are no longer needed",
                    action);
    return FAIL(SHOAL_ERROR_DRIVER,
                "CUDA could not %s: the driver gave error %u (%s); update it, or choose another "
                "device",
                action, result, describe_result(cu, result));
}

static shoal_status load_functions(CudaFunctions *cu) {
    static const char *const names[] = {"libcuda.so.1", "nvcuda.dll", NULL};
    void *library = library_open(names);
    if (!library)
        return FAIL(SHOAL_ERROR_NO_DEVICE,
                    "NVIDIA's driver is not installed; install it if there is an NVIDIA GPU");
#define LOAD(name, suffix, ...) \
    cu->name = (CudaResult(*)(__VA_ARGS__))library_function(library, "cu" #name #suffix);
#define COUNT_IF_MISSING(name, ...) missing += !cu->name;
    unsigned missing = 0;
    CUDA_FUNCTIONS(LOAD)
    CUDA_OPTIONAL_FUNCTIONS(LOAD)
    CUDA_FUNCTIONS(COUNT_IF_MISSING)
#undef LOAD
#undef COUNT_IF_MISSING
    return missing ? FAIL(SHOAL_ERROR_NO_DEVICE, "NVIDIA's driver is older than CUDA %d; update it",
                          OLDEST_CUDA)
                   : SHOAL_OK;
}

static void close_driver(void *state) {
    CudaDriver *driver = state;
    mutex_destroy(&driver->nvrtc.lock);
    free(driver);
}

static shoal_status open_driver(void **opened, AdapterList *list) {
    CudaFunctions cu;
    TRY(load_functions(&cu));
    CudaResult result = cu.Init(0);
    if (result)
        return FAIL(SHOAL_ERROR_NO_DEVICE,
                    "CUDA would not start, with error %u (%s); check nvidia-smi and "
                    "CUDA_VISIBLE_DEVICES",
                    result, describe_result(&cu, result));
    CudaDriver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return FAIL_NO_MEMORY();
    driver->cu = cu;
    mutex_init(&driver->nvrtc.lock);
    shoal_status status = cuda_list_adapters(driver, list);
    if (status)
        close_driver(driver);
    else
        *opened = driver;
    return status;
}

const Backend cuda_backend = {
    .open = open_driver,
    .close = close_driver,
    .device_open = cuda_device_open,
    .device_close = cuda_device_close,
    .holds_commands = cuda_holds_commands,
    .native = cuda_native,
    .memory_create = cuda_memory_create,
    .memory_wrap = cuda_memory_wrap,
    .memory_destroy = cuda_memory_destroy,
    .inspect = cuda_inspect,
    .translate = cuda_translate,
    .pipeline_create = cuda_pipeline_create,
    .pipeline_destroy = cuda_pipeline_destroy,
    .execute = cuda_execute,
    .submit = cuda_submit,
    .completed = cuda_completed,
    .wait = cuda_wait,
    .elapsed = cuda_elapsed,
    .record = cuda_record,
    .record_update = cuda_record_update,
    .recording_destroy = cuda_recording_destroy,
    .order_stream = cuda_order_stream,
};
