#include "os/os.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t process_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static unsigned generation;

static void enter_child(void) {
    generation++;
    process_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void prepare(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

void process_lock(void) {
    pthread_once(&prepared, prepare);
    pthread_mutex_lock(&process_mutex);
}

void process_unlock(void) {
    pthread_mutex_unlock(&process_mutex);
}

unsigned process_generation(void) {
    pthread_once(&prepared, prepare);
    return generation;
}

uint64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

const char *environment_get(Arena *arena, const char *name) {
    const char *value = getenv(name);
    return value ? arena_string(arena, value) : NULL;
}

bool system_may_have_gpu(void) {
#if defined(__linux__) && defined(__x86_64__) && !defined(__ANDROID__)
    static const char *const nodes[] = {"/dev/dri", "/dev/nvidiactl", "/proc/driver/nvidia",
                                        "/dev/kfd", "/dev/dxg"};
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        if (access(nodes[i], F_OK) == 0)
            return true;
    return false;
#else
    return true; // embedded GPUs have device files of every name
#endif
}

void *library_open(const char *const *names) {
    void *library = NULL;
    for (; *names && !library; names++)
        library = dlopen(*names, RTLD_LAZY | RTLD_LOCAL);
    return library;
}

LibraryFunction library_function(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    LibraryFunction function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}
