// Finds wgpu-native, which is a library of the system's or comes with pip's package wgpu.
#include "backend/webgpu/native/native.h"

#include "os/os.h"
#include "os/packages.h"

// Shoal's own Vulkan back end already reaches what wgpu's would on Windows and macOS.
#if defined(_WIN32)
#define LIBRARY(variety) "wgpu_native" variety ".dll"
#define SYSTEM_BACKEND WGPUInstanceBackend_DX12
#elif defined(__APPLE__)
#define LIBRARY(variety) "libwgpu_native" variety ".dylib"
#define SYSTEM_BACKEND WGPUInstanceBackend_Metal
#else
#define LIBRARY(variety) "libwgpu_native" variety ".so"
#define SYSTEM_BACKEND WGPUInstanceBackend_Vulkan
#endif

#define ADVICE "install wgpu-native 29, as `pip install 'wgpu==0.33.*'` does"

// A byte for each part. wgpu.h, unlike webgpu.h, changes with each major version.
enum { OLDEST_VERSION = 29 << 24 | 0 << 16 | 1 << 8, NEXT_MAJOR_VERSION = 30 << 24 };

WgpuFunctions wgpu;

typedef struct Search {
    void *library;
    uint32_t other_version; // of one that will not do
} Search;

static void try_library(Search *search, const char *name) {
    void *library = search->library ? NULL : library_open((const char *[]){name, NULL});
    LibraryFunction get_version = library ? library_function(library, "wgpuGetVersion") : NULL;
    if (!get_version)
        return;
    uint32_t version = ((uint32_t(*)(void))get_version)();
    if (version >= OLDEST_VERSION && version < NEXT_MAJOR_VERSION)
        search->library = library;
    else
        search->other_version = version;
}

static void find_library(Arena *arena, void *state) {
    Search *search = state;
    try_library(search, LIBRARY(""));
    FolderList sites = site_folders(arena);
    for (uint32_t i = 0; i < sites.count; i++)
        try_library(search,
                    arena_format(arena, "%s/wgpu/resources/" LIBRARY("-release"), sites.items[i]));
}

static shoal_status load_functions(WgpuFunctions *functions) {
    Search search = {0};
    TRY(arena_try_once(find_library, &search));
    uint32_t version = search.other_version;
    if (!search.library && version)
        return FAIL(SHOAL_ERROR_NO_DEVICE, "Shoal cannot use wgpu-native %u.%u.%u; " ADVICE,
                    version >> 24, version >> 16 & 255, version >> 8 & 255);
    if (!search.library)
        return FAIL(SHOAL_ERROR_NO_DEVICE, LIBRARY("") " is not installed; " ADVICE);
    unsigned missing = 0;
#define LOAD(result, name, ...) \
    missing += !(functions->name = \
                     (result(*)(__VA_ARGS__))library_function(search.library, "wgpu" #name));
    WGPU_FUNCTIONS(LOAD)
#undef LOAD
    return missing ? FAIL(SHOAL_ERROR_NO_DEVICE, "this wgpu-native lacks some functions; " ADVICE)
                   : SHOAL_OK;
}

// The instance is never released, since that unloads the drivers, and NVIDIA's will load only 30
// times.
shoal_status wgpu_load(WGPUInstance *instance) {
    static _Atomic(WGPUInstance) shared;
    if ((*instance = shared))
        return SHOAL_OK;
    WgpuFunctions functions;
    TRY(load_functions(&functions));
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                 .backends = SYSTEM_BACKEND};
    process_lock();
    if (!shared) {
        wgpu = functions;
        shared = wgpu.CreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    }
    process_unlock();
    *instance = shared;
    return SHOAL_OK;
}
