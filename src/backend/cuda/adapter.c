// What each GPU can do.
#include "backend/arithmetic.h"
#include "backend/cuda/internal.h"
#include "backend/matrix_units.h"
#include "backend/vendors.h"

#include <stdio.h>
#include <string.h>

// Asks about one device, and keeps the first failure.
typedef struct Query {
    const CudaFunctions *cu;
    int id;
    CudaResult result;
} Query;

static int ask(Query *query, unsigned attribute) {
    int value = 0;
    if (!query->result)
        query->result = query->cu->DeviceGetAttribute(&value, attribute, query->id);
    return value;
}

static uint64_t feature_flags(int architecture) {
    uint64_t flags = SHOAL_FEATURE_TIMESTAMPS | SHOAL_FEATURE_F64 | SHOAL_FEATURE_I64 |
                     SHOAL_FEATURE_F16 | SHOAL_FEATURE_I16 | SHOAL_FEATURE_I8 |
                     SHOAL_FEATURE_STORAGE_16 | SHOAL_FEATURE_STORAGE_8 | SHOAL_FEATURE_ATOMIC_I64 |
                     SHOAL_FEATURE_ATOMIC_F32 | SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX;
    if (architecture >= 60)
        flags |= SHOAL_FEATURE_ATOMIC_F64;
    if (architecture >= 70)
        flags |= SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE |
                 SHOAL_FEATURE_SUBGROUP_CLUSTERS | SHOAL_FEATURE_SUBGROUP_QUADS;
    return flags;
}

static CudaResult describe(const CudaFunctions *cu, int ordinal, CudaAdapter *own,
                           Adapter *adapter) {
    Query query = {cu};
    query.result = cu->DeviceGet(&query.id, ordinal);
    *own = (CudaAdapter){.id = query.id};
    own->architecture = 10 * ask(&query, CUDA_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    own->architecture += ask(&query, CUDA_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    own->registers_host = ask(&query, CUDA_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED);
    *adapter = (Adapter){.info = {.vendor_id = VENDOR_NVIDIA,
                                  .features = feature_flags(own->architecture),
                                  .max_bindings = MAX_SLOTS,
                                  .subgroup_size = WARP_THREADS},
                         .max_inline_block = KIB(2), // a launch carries 4 KiB, with its pointers
                         .arithmetic = cuda_arithmetic(),
                         .binding_alignment = 16,
                         .max_uniform_binding = INT32_MAX,
                         .binds_host = true};
    shoal_device_info *info = &adapter->info;
    info->type = ask(&query, CUDA_DEVICE_ATTRIBUTE_INTEGRATED) ? SHOAL_DEVICE_INTEGRATED_GPU
                                                               : SHOAL_DEVICE_DISCRETE_GPU;
    adapter->arithmetic.integer_dots = own->architecture >= 61;
    MatrixUnits units = cuda_matrix_units(own->architecture);
    info->matrix_shape_count = units.count;
    memcpy(info->matrix_shapes, units.shapes, units.count * sizeof *units.shapes);
    adapter->watchdog = ask(&query, CUDA_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
    info->max_workgroup_threads = ask(&query, CUDA_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    info->max_workgroup_memory = own->shared_memory =
        ask(&query, CUDA_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    for (uint32_t axis = 0; axis < 3; axis++) {
        info->max_workgroup_size[axis] = ask(&query, CUDA_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
        info->max_groups[axis] = ask(&query, CUDA_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    }
    size_t memory = 0;
    CudaResult result = query.result;
    if (!result)
        result = cu->DeviceGetName(info->name, sizeof info->name - 1, query.id);
    if (!result)
        result = cu->DeviceGetUuid((struct CUuuid_st *)adapter->uuid, query.id);
    if (!result)
        result = cu->DeviceTotalMem(&memory, query.id);
    info->memory = info->max_buffer = info->max_binding = memory;
    return result;
}

// The compiler's version is part of the driver's, which cached binaries are keyed on.
static void add_compiler(const Nvrtc *nvrtc, int version, shoal_device_info *info) {
    int size = snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", version / 1000,
                        version % 1000 / 10);
    if (!nvrtc->major)
        return;
    snprintf(info->driver + size, sizeof info->driver - size, ", NVRTC %d.%d", nvrtc->major,
             nvrtc->minor);
    info->features |= SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_CUDA_CPP;
}

shoal_status cuda_list_adapters(CudaDriver *driver, AdapterList *list) {
    const CudaFunctions *cu = &driver->cu;
    int count = 0, version = 0;
    TRY(cuda_check(cu, cu->DriverGetVersion(&version), "tell its version"));
    TRY(cuda_check(cu, cu->DeviceGetCount(&count), "list its devices"));
    if (count <= 0)
        return FAIL(SHOAL_ERROR_NO_DEVICE, "CUDA found no GPU; check CUDA_VISIBLE_DEVICES");
    list->count = MIN(count, MAX_ADAPTERS);
    int newest = version / 1000;
    for (uint32_t i = 0; i < list->count; i++) {
        TRY(cuda_check(cu, describe(cu, (int)i, &driver->adapters[i], &list->adapters[i]),
                       "describe a device"));
        if (driver->adapters[i].architecture < 75) // which later versions dropped
            newest = MIN(newest, 12);
    }
    TRY(nvrtc_find(&driver->nvrtc, newest));
    for (uint32_t i = 0; i < list->count; i++)
        add_compiler(&driver->nvrtc, version, &list->adapters[i].info);
    if (!driver->nvrtc.major)
        snprintf(
            list->problem, sizeof list->problem,
            "NVRTC %d, the compiler, is not installed, so CUDA can run no kernel; install that "
            "version of the CUDA toolkit, or Shoal's wheel with the extra [%s], or set "
            "CUDA_HOME to where it is",
            newest, newest == 12 ? "cuda12" : "cuda");
    return SHOAL_OK;
}
