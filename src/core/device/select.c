#include "core/device/select.h"

#include "core/device/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Best first. On NVIDIA's GPUs CUDA has half of Vulkan's latency and no limit on a binding; of the
// CPU devices, Shoal's own is the fastest, and then OpenCL's.
static const shoal_backend gpu_order[] = {SHOAL_BACKEND_CUDA,   SHOAL_BACKEND_VULKAN,
                                          SHOAL_BACKEND_OPENCL, SHOAL_BACKEND_OPENGL,
                                          SHOAL_BACKEND_WEBGPU, SHOAL_BACKEND_HOST};
#ifdef __EMSCRIPTEN__
// A browser's own CPU driver compiles and uses every core, while Shoal's interprets on one.
static const shoal_backend *const cpu_order = gpu_order;
#else
static const shoal_backend cpu_order[] = {SHOAL_BACKEND_HOST,   SHOAL_BACKEND_OPENCL,
                                          SHOAL_BACKEND_VULKAN, SHOAL_BACKEND_OPENGL,
                                          SHOAL_BACKEND_WEBGPU, SHOAL_BACKEND_CUDA};
#endif

static _Thread_local struct {
    shoal_device *device;
    uint64_t context_serial;
} current;

typedef struct Search {
    const Needs *needs;
    shoal_backend backend;
    long index; // or -1
    bool gpu_only, cpu_only;
    const char *name_part;
    bool second_chance; // for devices that would not open
} Search;

static int lower_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

// What follows `word` at the start of `text`, in any letter case; or NULL.
static const char *after_word(const char *text, const char *word) {
    for (; *word; word++, text++)
        if (lower_case(*text) != lower_case(*word))
            return NULL;
    return text;
}

static bool contains(const char *text, const char *part) {
    while (*text && !after_word(text, part))
        text++;
    return *text;
}

static void parse_name(Search *search, const char *name) {
    const char *rest;
    if ((rest = after_word(name, "gpu")) && !*rest)
        search->gpu_only = true;
    else if ((rest = after_word(name, "cpu")) && !*rest)
        search->cpu_only = true;
    else
        search->name_part = name;
    for (int backend = 1; backend <= LAST_BACKEND; backend++) {
        rest = after_word(name, shoal_backend_name(backend));
        bool indexed =
            rest && rest[0] == ':' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
        if (indexed || (rest && !*rest)) {
            search->backend = backend;
            search->index = indexed ? strtol(rest + 1, NULL, 10) : -1;
            search->name_part = NULL;
        }
    }
}

static bool matches(const Search *search, const shoal_device *device) {
    const shoal_device_info *info = &device->adapter.info;
    const DeviceList *unfit = search->needs->unfit;
    for (uint32_t i = 0; unfit && i < unfit->count; i++)
        if (unfit->devices[i] == device)
            return false;
    return (search->second_chance || device->open || !device->passed_over) &&
           (search->index < 0 || search->index == (long)info->index) &&
           !(info->type == SHOAL_DEVICE_CPU ? search->gpu_only : search->cpu_only) &&
           (!search->name_part || contains(info->name, search->name_part));
}

bool device_meets(const shoal_device *device, const Needs *needs, bool explain) {
    const shoal_device_info *info = &device->adapter.info;
    const shoal_device_query *query = &needs->query;
    uint64_t missing = query->features & ~info->features;
    if (missing || (query->no_cpu && info->type == SHOAL_DEVICE_CPU) || device->queue.lost) {
        const char *feature = shoal_feature_name(missing & -missing);
        if (explain && missing)
            error_set("%s lacks %s", device->label, feature ? feature : "an unknown feature");
        else if (explain)
            error_set("%s %s", device->label, device->queue.lost ? "was lost" : "is a CPU");
        return false;
    }
    const struct {
        uint64_t needed, limit;
        const char *what;
    } limits[] = {
        {query->memory, info->memory, "bytes of memory"},
        {query->max_binding, info->max_binding, "bytes in one array"},
        {query->max_workgroup_threads, info->max_workgroup_threads, "threads in a workgroup"},
        {query->max_workgroup_memory, info->max_workgroup_memory, "bytes of workgroup memory"},
        {needs->workgroup_size[0], info->max_workgroup_size[0], "threads in a workgroup's x"},
        {needs->workgroup_size[1], info->max_workgroup_size[1], "threads in a workgroup's y"},
        {needs->workgroup_size[2], info->max_workgroup_size[2], "threads in a workgroup's z"},
        {needs->bindings, info->max_bindings, "arrays in one kernel"},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].needed > limits[i].limit) {
            if (explain)
                error_set("%s allows %" PRIu64 " %s, and %" PRIu64 " are needed", device->label,
                          limits[i].limit, limits[i].what, limits[i].needed);
            return false;
        }
    return true;
}

// Lower is better.
static unsigned type_rank(const shoal_device *device, shoal_power power) {
    switch (device->adapter.info.type) {
    case SHOAL_DEVICE_DISCRETE_GPU:
        return power == SHOAL_POWER_LOW;
    case SHOAL_DEVICE_INTEGRATED_GPU:
        return power != SHOAL_POWER_LOW;
    case SHOAL_DEVICE_CPU:
        return 3;
    default:
        return 2;
    }
}

static unsigned rank(const shoal_device *device, shoal_power power) {
    const shoal_device_info *info = &device->adapter.info;
    const shoal_backend *order = info->type == SHOAL_DEVICE_CPU ? cpu_order : gpu_order;
    unsigned place = 0;
    while (order[place] != info->backend)
        place++;
    if (!(info->features & SHOAL_FEATURE_COMPUTE))
        place += LAST_BACKEND;
    return type_rank(device, power) * 2 * LAST_BACKEND + place;
}

static bool worth_loading(const Search *search, shoal_backend backend) {
    uint64_t features = search->needs->query.features;
    return (!search->backend || backend == search->backend) &&
           (!(features & SHOAL_FEATURE_OPENCL_C) || backend == SHOAL_BACKEND_OPENCL) &&
           (!(features & SHOAL_FEATURE_CUDA_CPP) || backend == SHOAL_BACKEND_CUDA) &&
           !(search->cpu_only && backend == SHOAL_BACKEND_CUDA);
}

static shoal_status fail_search(shoal_context *context, const Search *search, const char *name) {
    const shoal_device *nearest = NULL;
    DeviceList list = drivers_loaded(&context->drivers);
    for (uint32_t i = 0; i < list.count; i++) {
        const shoal_device *device = list.devices[i];
        if (worth_loading(search, device->adapter.info.backend) && matches(search, device) &&
            (!nearest || rank(device, SHOAL_POWER_FAST) < rank(nearest, SHOAL_POWER_FAST)))
            nearest = device;
    }
    if (nearest) {
        TRY(queue_check(nearest));
        device_meets(nearest, search->needs, true);
        return FAIL(search->needs->query.features & ~nearest->adapter.info.features
                        ? SHOAL_ERROR_UNSUPPORTED
                        : SHOAL_ERROR_NO_DEVICE,
                    "no device can do this: %s", shoal_error());
    }
    error_set("found no %s", search->gpu_only ? "GPU" : "device");
    if (name)
        error_set("%s for \"%.200s\"", shoal_error(), name);
    if (search->needs->query.features & (SHOAL_FEATURE_OPENCL_C | SHOAL_FEATURE_CUDA_CPP))
        error_set("%s that runs %s", shoal_error(),
                  search->needs->query.features & SHOAL_FEATURE_OPENCL_C ? "OpenCL C" : "CUDA C++");
    for (uint32_t i = 0; i < list.count; i++)
        error_set("%s\n  there is %s", shoal_error(), list.devices[i]->label);
    for (int backend = 1; backend <= LAST_BACKEND; backend++) {
        const Driver *driver = &context->drivers.by_backend[backend];
        if (driver->loaded && *driver->problem && worth_loading(search, backend))
            error_set("%s\n  %s: %s", shoal_error(), shoal_backend_name(backend), driver->problem);
    }
    return SHOAL_ERROR_NO_DEVICE;
}

// Gives NULL where nothing matches.
static shoal_status find_best(shoal_context *context, const Search *search, shoal_device **device) {
    const Needs *needs = search->needs;
    const shoal_device_query *query = &needs->query;
    bool expect_cpu = search->cpu_only || !context->drivers.may_have_gpu;
    shoal_device *equals[MAX_ADAPTERS];
    uint32_t count = 0;
    for (int i = 0; i < LAST_BACKEND; i++) {
        shoal_backend backend = (expect_cpu ? cpu_order : gpu_order)[i];
        if (!worth_loading(search, backend) || (query->backend && backend != query->backend))
            continue;
        Driver *driver;
        TRY(drivers_load(context, backend, &driver));
        for (uint32_t j = 0; j < driver->device_count; j++) {
            shoal_device *found = &driver->devices[j];
            if (!matches(search, found) || !device_meets(found, needs, false))
                continue;
            if (count && rank(found, query->power) < rank(equals[0], query->power))
                count = 0;
            if (!count || rank(found, query->power) == rank(equals[0], query->power))
                equals[count++] = found;
        }
        // CUDA lists one vendor's GPUs; any other back end that has a GPU has shown them all.
        unsigned enough = expect_cpu ? 3 : backend == SHOAL_BACKEND_CUDA ? 0 : 1;
        if (count && type_rank(equals[0], query->power) <= enough)
            break;
    }
    *device = count ? equals[(query->turn ? query->turn : context->node_rank) % count] : NULL;
    return SHOAL_OK;
}

// A listed device may be full, or held by another process.
static bool opens(shoal_device *device) {
    if (device->open || !device_open(device))
        return true;
    device->passed_over = true;
    context_log(device->context, SHOAL_LOG_WARNING, "%s would not open: %s", device->label,
                shoal_error());
    return false;
}

shoal_status select_device(shoal_context *context, const Needs *needs, shoal_device **device) {
    const shoal_device_query *query = &needs->query;
    const char *name = query->name || query->backend ? query->name : context->options.device;
    Search search = {.needs = needs, .backend = query->backend, .index = -1};
    if (name && *name)
        parse_name(&search, name);
    search.gpu_only |= query->no_cpu || context->options.no_cpu;

    // Whether one device by name will open changes nothing, so that is left to its first use.
    bool has_choice = search.index < 0 && !drivers_check_process();
    shoal_device *best;
    do
        TRY(find_best(context, &search, &best));
    while (best && has_choice && !opens(best));
    // Where none opens, using the best one tries it again, and gives the driver's reason.
    search.second_chance = true;
    if (!best)
        TRY(find_best(context, &search, &best));
    if (!best)
        return fail_search(context, &search, name);
    *device = best;
    return SHOAL_OK;
}

void set_thread_device(shoal_device *device) {
    current.device = device;
    current.context_serial = device ? device->context->serial : 0;
}

shoal_device *thread_device(const shoal_context *context) {
    return current.context_serial == context->serial ? current.device : NULL;
}

shoal_status default_device(shoal_context *context, shoal_device **device) {
    if (!*device)
        *device = thread_device(context);
    if (*device)
        return SHOAL_OK;
    Needs compute = {.query.features = SHOAL_FEATURE_COMPUTE}, anything = {0};
    shoal_status status = select_device(context, &compute, device);
    return status == SHOAL_ERROR_UNSUPPORTED ? select_device(context, &anything, device) : status;
}

static int compare_devices(const void *left, const void *right) {
    const shoal_device *a = *(shoal_device *const *)left, *b = *(shoal_device *const *)right;
    int order = (int)rank(a, SHOAL_POWER_FAST) - (int)rank(b, SHOAL_POWER_FAST);
    return order ? order : (int)a->adapter.info.index - (int)b->adapter.info.index;
}

shoal_status list_devices(shoal_context *context, DeviceList *list) {
    for (int i = 0; i < LAST_BACKEND; i++) {
        Driver *driver;
        TRY(drivers_load(context, gpu_order[i], &driver));
    }
    *list = drivers_loaded(&context->drivers);
    qsort(list->devices, list->count, sizeof *list->devices, compare_devices);
    return SHOAL_OK;
}
