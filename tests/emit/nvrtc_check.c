// With SHOAL_TEST_NVRTC set to NVRTC's library, which needs no GPU, a device test ends by compiling
// the CUDA C++ of each kernel that it used. The linker sends the test's calls through here.
#include "shoal.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Text {
    struct Text *next;
    char code[];
} Text;

static Text *texts;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool compiles(void *nvrtc, const char *code) {
    int (*create)(void **, const char *, const char *, int, const void *, const void *) =
        dlsym(nvrtc, "nvrtcCreateProgram");
    int (*compile)(void *, int, const char *const *) = dlsym(nvrtc, "nvrtcCompileProgram");
    int (*log_size)(void *, size_t *) = dlsym(nvrtc, "nvrtcGetProgramLogSize");
    int (*get_log)(void *, char *) = dlsym(nvrtc, "nvrtcGetProgramLog");
    int (*destroy)(void **) = dlsym(nvrtc, "nvrtcDestroyProgram");
    void *program = NULL;
    size_t size = 1;
    bool failed = create(&program, code, "kernel.cu", 0, NULL, NULL) || compile(program, 0, NULL);
    if (failed && !log_size(program, &size)) {
        char *log = calloc(size, 1);
        if (log && !get_log(program, log))
            fprintf(stderr, "NVRTC refused this kernel:\n%s\n%s\n", code, log);
        free(log);
    }
    destroy(&program);
    return !failed;
}

static void compile_all(void) {
    void *nvrtc = dlopen(getenv("SHOAL_TEST_NVRTC"), RTLD_NOW);
    unsigned total = 0, built = 0;
    if (!nvrtc)
        fprintf(stderr, "%s\n", dlerror());
    for (const Text *text = texts; text; text = text->next, total++)
        built += nvrtc && compiles(nvrtc, text->code);
    fprintf(stderr, "NVRTC compiled %u of %u kernels\n", built, total);
    if (built != total)
        _Exit(1);
}

static void collect(shoal_kernel *kernel) {
    const void *code = NULL;
    size_t size = 0;
    shoal_language language = shoal_kernel_get_info(kernel)->language;
    // A kernel that waits for a constant has no code yet.
    if (language == SHOAL_LANGUAGE_CUDA || language == SHOAL_LANGUAGE_OPENCL ||
        shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_CUDA, &code, &size))
        return;
    pthread_mutex_lock(&lock);
    if (!texts)
        atexit(compile_all);
    Text **link = &texts;
    while (*link && strcmp((*link)->code, code) != 0)
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof(Text) + size + 1)))
        memcpy((*link)->code, code, size);
    pthread_mutex_unlock(&lock);
}

void __real_shoal_kernel_destroy(shoal_kernel *kernel);
shoal_status __real_shoal_run(const char *source, uint64_t threads, SHOAL_ARG_LIST);

void __wrap_shoal_kernel_destroy(shoal_kernel *kernel) {
    if (kernel && getenv("SHOAL_TEST_NVRTC"))
        collect(kernel);
    __real_shoal_kernel_destroy(kernel);
}

shoal_status __wrap_shoal_run(const char *source, uint64_t threads, SHOAL_ARG_LIST) {
    shoal_status status = __real_shoal_run(source, threads, args, arg_count, arg_stride);
    shoal_kernel *kernel = NULL;
    if (!status && getenv("SHOAL_TEST_NVRTC") && !shoal_kernel_create(source, NULL, &kernel))
        __wrap_shoal_kernel_destroy(kernel);
    return status;
}
