// The devices of every platform, and what each can do.
#include "backend/arithmetic.h"
#include "backend/opencl/internal.h"
#include "backend/watchdog.h"
#include "emit/emit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POCL "Portable Computing Language"

enum { MAX_PLATFORMS = 16, KERNEL_EXEC_TIMEOUT_NV = 0x4005 };

// Asks about one device, and keeps the first failure.
typedef struct Query {
    const OpenclFunctions *cl;
    cl_device_id id;
    cl_int result;
} Query;

static size_t ask(Query *query, cl_device_info what, void *answer, size_t size) {
    size_t needed = 0;
    if (!query->result)
        query->result = query->cl->GetDeviceInfo(query->id, what, size, answer, &needed);
    return needed;
}

// Of either width: Shoal runs only on little-endian hosts.
static uint64_t ask_number(Query *query, cl_device_info what) {
    uint64_t number = 0;
    ask(query, what, &number, sizeof number);
    return number;
}

static const char *ask_string(Arena *arena, Query *query, cl_device_info what) {
    size_t size = ask(query, what, NULL, 0);
    char *string = arena_alloc(arena, size + 1, 1);
    ask(query, what, string, size);
    return string;
}

static uint64_t feature_flags(const char *extensions) {
    // The emitter makes f16 and float atomics out of other types.
    uint64_t flags = SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_OPENCL_C | SHOAL_FEATURE_TIMESTAMPS |
                     SHOAL_FEATURE_I64 | SHOAL_FEATURE_I16 | SHOAL_FEATURE_I8 | SHOAL_FEATURE_F16 |
                     SHOAL_FEATURE_STORAGE_16 | SHOAL_FEATURE_STORAGE_8 | SHOAL_FEATURE_ATOMIC_F32 |
                     SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX;
    if (strstr(extensions, "cl_khr_fp64"))
        flags |= SHOAL_FEATURE_F64;
    if (strstr(extensions, "cl_khr_int64_base_atomics"))
        flags |=
            SHOAL_FEATURE_ATOMIC_I64 | (flags & SHOAL_FEATURE_F64 ? SHOAL_FEATURE_ATOMIC_F64 : 0);
    return flags;
}

static shoal_device_type device_type(Query *query) {
    uint64_t type = ask_number(query, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_CPU)
        return SHOAL_DEVICE_CPU;
    if (!(type & CL_DEVICE_TYPE_GPU))
        return SHOAL_DEVICE_OTHER;
    return ask_number(query, CL_DEVICE_HOST_UNIFIED_MEMORY) ? SHOAL_DEVICE_INTEGRATED_GPU
                                                            : SHOAL_DEVICE_DISCRETE_GPU;
}

static void describe_limits(Query *query, Adapter *adapter) {
    shoal_device_info *info = &adapter->info;
    info->memory = ask_number(query, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer = info->max_binding = ask_number(query, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->max_workgroup_threads = (uint32_t)ask_number(query, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    info->max_workgroup_memory = (uint32_t)ask_number(query, CL_DEVICE_LOCAL_MEM_SIZE);
    size_t sizes[16] = {0};
    ask(query, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes, sizeof sizes);
    for (uint32_t axis = 0; axis < 3; axis++) {
        info->max_workgroup_size[axis] = (uint32_t)sizes[axis];
        // OpenCL states no limit, but GPUs have theirs.
        info->max_groups[axis] = axis && info->type != SHOAL_DEVICE_CPU ? UINT16_MAX : INT32_MAX;
    }
    // Pointers and the launch block share the space for arguments.
    uint64_t arguments = ask_number(query, CL_DEVICE_MAX_PARAMETER_SIZE);
    adapter->max_inline_block = (uint32_t)MIN(arguments / 2, KIB(2));
    info->max_bindings = (uint32_t)MIN(arguments / 2 / sizeof(uint64_t), MAX_SLOTS);
    adapter->max_uniform_binding = (uint32_t)MIN(info->max_binding, INT32_MAX);
    uint64_t alignment = ask_number(query, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    adapter->binding_alignment = (uint32_t)MAX(alignment, 16);
}

// The extension lets a device round toward zero, and go without denormals and fmas.
static Halves halves_of_gpu(Query *query, const char *extensions, uint64_t nvidia_generation) {
    const uint64_t needed = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM | CL_FP_FMA;
    if (nvidia_generation)
        return nvidia_halves(nvidia_generation);
    bool suits = strstr(extensions, "cl_khr_fp16") &&
                 (ask_number(query, CL_DEVICE_HALF_FP_CONFIG) & needed) == needed;
    return suits ? HALVES_OPENCL : HALVES_IN_F32;
}

static void describe(Arena *arena, Query *query, const char *platform, OpenclAdapter *adapter) {
    Adapter *described = &adapter->described;
    shoal_device_info *info = &described->info;
    const char *extensions = ask_string(arena, query, CL_DEVICE_EXTENSIONS);
    snprintf(info->name, sizeof info->name, "%s", ask_string(arena, query, CL_DEVICE_NAME));
    const char *version = ask_string(arena, query, CL_DRIVER_VERSION);
    snprintf(info->driver, sizeof info->driver, "%.128s %.120s", platform, version);
    info->type = device_type(query);
    info->vendor_id = (uint32_t)ask_number(query, CL_DEVICE_VENDOR_ID);
    info->features = feature_flags(extensions);
    describe_limits(query, described);

    bool cpu = info->type == SHOAL_DEVICE_CPU;
    if (cpu)
        described->cpu_lanes = (uint32_t)ask_number(query, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    else if (strstr(extensions, "cl_khr_device_uuid"))
        ask(query, CL_DEVICE_UUID_KHR, described->uuid, sizeof described->uuid);
    // A subgroup is the lanes of a vector, and the emitter uses those only on a CPU.
    if (described->cpu_lanes) {
        info->features |= SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE |
                          SHOAL_FEATURE_SUBGROUP_CLUSTERS | SHOAL_FEATURE_SUBGROUP_QUADS;
        info->subgroup_size = OPENCL_SUBGROUP_SIZE;
    }
    if (strstr(extensions, "cl_nv_create_buffer"))
        adapter->create_buffer_nv =
            (CreateBufferNv)query->cl->GetExtensionFunctionAddressForPlatform(adapter->platform,
                                                                              "clCreateBufferNV");
    adapter->cores = (uint32_t)ask_number(query, CL_DEVICE_MAX_COMPUTE_UNITS);
    if (strstr(extensions, "cl_nv_device_attribute_query"))
        adapter->nvidia_generation = ask_number(query, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    adapter->halves =
        cpu ? HALVES_IN_F32 : halves_of_gpu(query, extensions, adapter->nvidia_generation);
    adapter->pocl = strcmp(platform, POCL) == 0;
    adapter->repeats_groups = cpu && adapter->pocl && strtoul(version, NULL, 10) >= 7;
    uint64_t floats = ask_number(query, CL_DEVICE_SINGLE_FP_CONFIG);
    described->arithmetic =
        opencl_arithmetic(cpu, floats & CL_FP_FMA, floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    // On a CPU, the products are better left for the emitter to put in vectors.
    described->arithmetic.integer_dots =
        adapter->halves == HALVES_PTX || (!cpu && strstr(extensions, "cl_khr_integer_dot_product"));

    // OpenCL promises nothing of memory that host and device share without mapping it each time.
    // These two drivers are known to keep one copy.
    described->unified = described->wraps_host = cpu && adapter->pocl;
    described->binds_host = described->unified || adapter->create_buffer_nv;
    // With these two, a marker for each batch costs more than starting each command at once.
    described->holds_commands = !described->binds_host || (!cpu && system_uses_wddm());
    described->watchdog = adapter->nvidia_generation
                              ? ask_number(query, KERNEL_EXEC_TIMEOUT_NV)
                              : info->type != SHOAL_DEVICE_OTHER && assume_watchdog(info);
    described->whole_allocations = true;
}

// Why Shoal cannot use a device, or NULL.
static const char *find_lack(Arena *arena, Query *query) {
    const char *version = ask_string(arena, query, CL_DEVICE_VERSION);
    if (strncmp(version, "OpenCL 1.2", strlen("OpenCL 1.2")) < 0)
        return "OpenCL 1.2";
    if (!ask_number(query, CL_DEVICE_AVAILABLE) || !ask_number(query, CL_DEVICE_COMPILER_AVAILABLE))
        return "a working compiler";
    if (!ask_number(query, CL_DEVICE_ENDIAN_LITTLE))
        return "the host's byte order";
    if (strcmp(ask_string(arena, query, CL_DEVICE_PROFILE), "FULL_PROFILE") != 0 &&
        !strstr(ask_string(arena, query, CL_DEVICE_EXTENSIONS), "cles_khr_int64"))
        return "64-bit integers";
    return NULL;
}

typedef struct Listing {
    OpenclDriver *driver;
    AdapterList *list;
} Listing;

// A platform or device that fails is left out, so that it does not hide the others.
static void list_platform(Arena *arena, Listing *listing, cl_platform_id platform) {
    const OpenclFunctions *cl = &listing->driver->cl;
    AdapterList *list = listing->list;
    cl_device_id ids[MAX_ADAPTERS];
    cl_uint count = 0;
    char name[256] = "";
    cl_int result = cl->GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
#ifdef __linux__
    if (!strcmp(name, POCL) && !file_exists("/sys/devices/system/cpu/online")) { // it would abort
        snprintf(list->problem, sizeof list->problem, "PoCL cannot start without /sys; mount it");
        return;
    }
#endif
    if (!result)
        result = cl->GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_ADAPTERS, ids, &count);
    for (cl_uint i = 0; i < MIN(count, MAX_ADAPTERS) && list->count < MAX_ADAPTERS; i++) {
        Query query = {cl, ids[i]};
        OpenclAdapter adapter = {platform, ids[i], .pocl_cache = listing->driver->pocl_cache};
        const char *lack = find_lack(arena, &query);
        describe(arena, &query, name, &adapter);
        if (query.result) {
            result = query.result;
        } else if (lack) {
            snprintf(list->problem, sizeof list->problem, "%s lacks %s; update its driver",
                     adapter.described.info.name, lack);
        } else {
            listing->driver->adapters[list->count] = adapter;
            list->adapters[list->count++] = adapter.described;
        }
    }
    if (result && result != CL_DEVICE_NOT_FOUND)
        snprintf(list->problem, sizeof list->problem,
                 "the OpenCL platform '%s' could not list its devices, with error %d; update it",
                 name, (int)result);
}

static void list_platforms(Arena *arena, void *state) {
    Listing *listing = state;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    // Khronos's loader cuts this list short in place, so a child process would find one driver.
    char *drivers = getenv("OCL_ICD_FILENAMES");
    const char *whole = drivers ? arena_string(arena, drivers) : NULL;
    cl_int result = listing->driver->cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (whole && strcmp(drivers, whole) != 0)
        memcpy(drivers, whole, strlen(whole) + 1);
    if (result == CL_PLATFORM_NOT_FOUND_KHR)
        return;
    arena_check(arena, opencl_check(result, "list its platforms"));
    for (cl_uint i = 0; i < MIN(count, MAX_PLATFORMS); i++)
        list_platform(arena, listing, platforms[i]);
}

shoal_status opencl_list_adapters(OpenclDriver *driver, AdapterList *list) {
    list->count = 0;
    *list->problem = 0;
    pocl_find_cache(driver->pocl_cache, sizeof driver->pocl_cache);
    TRY(arena_try_once(list_platforms, &(Listing){driver, list}));
    if (list->count)
        return SHOAL_OK;
    return FAIL(SHOAL_ERROR_NO_DEVICE, "%s",
                *list->problem ? list->problem
                               : "OpenCL found no device; install " OPENCL_DRIVER_ADVICE);
}
