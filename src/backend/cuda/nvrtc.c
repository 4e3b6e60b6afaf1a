// Finds NVRTC, which comes with the toolkit or from pip, not with the driver.
#include "backend/cuda/internal.h"

#include "os/packages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define LIBRARY "nvrtc64_%d0_0.dll"
#define BUILTINS "nvrtc-builtins64_%d%d.dll"
#define SEARCH_PATH "PATH"
#define SEPARATOR ";"
#else
#define LIBRARY "libnvrtc.so.%d"
#define BUILTINS "libnvrtc-builtins.so.%d.%d"
#define SEARCH_PATH "LD_LIBRARY_PATH"
#define SEPARATOR ":"
#endif

enum { MAX_MINOR = 15 };

// Where pip's packages keep it for CUDA 13 and for CUDA 12, on Linux and on Windows. PyTorch for
// Windows brings its own.
static void add_wheels(Arena *arena, Words *folders, const char *site) {
    static const char *const within[] = {"nvidia/cu13/lib", "nvidia/cu13/bin/x86_64",
                                         "nvidia/cuda_nvrtc/lib", "nvidia/cuda_nvrtc/bin",
                                         "torch/lib"};
    for (size_t i = 0; i < COUNT_OF(within); i++)
        PUSH(arena, *folders, arena_format(arena, "%s/%s", site, within[i]));
}

static Words list_wheels(Arena *arena) {
    Words folders = {0};
    FolderList sites = site_folders(arena);
    for (uint32_t i = 0; i < sites.count; i++)
        add_wheels(arena, &folders, sites.items[i]);
    return folders;
}

static Words list_folders(Arena *arena) {
    static const char *const within[] = {"lib64", "lib", "bin", "bin/x64"};
    const char *const roots[] = {
        environment_get(arena, "CUDA_HOME"), environment_get(arena, "CUDA_PATH"),
        environment_get(arena, "CONDA_PREFIX"), "/usr/local/cuda", "/opt/cuda"};
    Words folders = {0};
    for (const char *path = environment_get(arena, SEARCH_PATH); path && *path;
         path += strspn(path, SEPARATOR)) {
        size_t size = strcspn(path, SEPARATOR);
        PUSH(arena, folders, arena_copy(arena, path, size));
        path += size;
    }
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        for (size_t j = 0; roots[i] && *roots[i] && j < COUNT_OF(within); j++)
            PUSH(arena, folders, arena_format(arena, "%s/%s", roots[i], within[j]));
    PUSH(arena, folders, "/usr/lib/x86_64-linux-gnu");
    return folders;
}

// NVRTC loads a second library as it compiles, whose name holds the whole version.
static bool find_in(Arena *arena, Nvrtc *nvrtc, const Words *folders, int major) {
    for (uint32_t i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i];
        if (strlen(folder) >= sizeof nvrtc->folder ||
            !file_exists(arena_format(arena, "%s/" LIBRARY, folder, major)))
            continue;
        for (int minor = MAX_MINOR; minor >= 0; minor--) {
            if (file_exists(arena_format(arena, "%s/" BUILTINS, folder, major, minor))) {
                snprintf(nvrtc->folder, sizeof nvrtc->folder, "%s", folder);
                nvrtc->major = major;
                nvrtc->minor = minor;
                return true;
            }
        }
    }
    return false;
}

static void *open_library(Arena *arena, const Nvrtc *nvrtc, const char *name) {
    const char *path = *nvrtc->folder ? arena_format(arena, "%s/%s", nvrtc->folder, name) : name;
    return library_open((const char *[]){path, NULL});
}

static bool load_functions(void *library, NvrtcFunctions *call) {
    unsigned missing = 0;
#define LOAD(name, suffix, ...) \
    missing += !(call->name = (CudaResult(*)(__VA_ARGS__))library_function(library, "nvrt" \
                                                                                    "c" #name));
    NVRTC_FUNCTIONS(LOAD)
#undef LOAD
    return !missing;
}

// One that the process has loaded, or that only the system's loader knows of.
static bool find_by_loading(Arena *arena, Nvrtc *nvrtc, int major) {
    void *library = open_library(arena, nvrtc, arena_format(arena, LIBRARY, major));
    nvrtc->loaded = library && load_functions(library, &nvrtc->call) &&
                    !nvrtc->call.Version(&nvrtc->major, &nvrtc->minor);
    return nvrtc->loaded;
}

typedef struct Search {
    Nvrtc *nvrtc;
    int newest;
} Search;

static void search_folders(Arena *arena, void *state) {
    const Search *search = state;
    Words folders = list_folders(arena), wheels = list_wheels(arena);
    for (int major = search->newest; major >= OLDEST_CUDA; major--)
        if (find_in(arena, search->nvrtc, &folders, major) ||
            find_in(arena, search->nvrtc, &wheels, major))
            return;
    for (int major = search->newest; major >= OLDEST_CUDA; major--)
        if (find_by_loading(arena, search->nvrtc, major))
            return;
}

shoal_status nvrtc_find(Nvrtc *nvrtc, int newest) {
    Arena arena = {0};
    shoal_status status = arena_try(&arena, search_folders, &(Search){nvrtc, newest});
    arena_free(&arena);
    return status;
}

static void load(Arena *arena, void *state) {
    Nvrtc *nvrtc = state;
    // NVRTC asks for this one by name alone, which the loader knows once it is loaded.
    open_library(arena, nvrtc, arena_format(arena, BUILTINS, nvrtc->major, nvrtc->minor));
    void *library = open_library(arena, nvrtc, arena_format(arena, LIBRARY, nvrtc->major));
    if (!library || !load_functions(library, &nvrtc->call))
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "NVRTC, the compiler, would not load from '%s'; install it again, or set "
                   "CUDA_HOME to a CUDA toolkit",
                   nvrtc->folder);
    nvrtc->loaded = true;
}

void nvrtc_load(Arena *arena, Nvrtc *nvrtc) {
    mutex_lock(&nvrtc->lock);
    shoal_status status = nvrtc->loaded ? SHOAL_OK : arena_try(arena, load, nvrtc);
    mutex_unlock(&nvrtc->lock);
    arena_check(arena, status);
}
