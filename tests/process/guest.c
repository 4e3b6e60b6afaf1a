// The guest's roles that concern unloading, caches and limits.
#include "process/guest.h"

#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void *library;
int role_number;
static const char *library_path;

void require(bool condition, const char *text) {
    if (condition)
        return;
    fprintf(stderr, "guest: not %s (%s)\n", text, library ? CALL(shoal_error)() : dlerror());
    _exit(1);
}

shoal_status run_new_kernel(void) {
    static atomic_uint serial;
    uint32_t y[3] = {0}, value = ++serial;
    char body[64];
    snprintf(body, sizeof body, "y[i] = i + %uu;", value);
    shoal_status status = CALL(shoal_map)(body, 3, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_INOUT(y, 3))));
    REQUIRE(status || y[2] == value + 2);
    return status;
}

void run_on_thread(void *(*run)(void *), size_t stack) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(!stack || !pthread_attr_setstacksize(&attributes, stack));
    REQUIRE(!pthread_create(&thread, &attributes, run, NULL) && !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
}

bool device_has(uint64_t features) {
    shoal_device *device;
    REQUIRE(!CALL(shoal_device_find)(NULL, &device));
    return (CALL(shoal_device_get_info)(device)->features & features) == features;
}

static void run_large(void) {
    enum { N = 1 << 19 };
    static uint32_t x[N], y[N];
    x[0] = 9;
    REQUIRE(!CALL(shoal_run)(REVERSE, N, SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(y, N))) &&
            y[N - 1] == 9);
}

// The last round leaves its context open, with its threads.
static void load_and_unload(void) {
    // The real one, where keep_loaded.c stands in for it.
    int (*unload)(void *) = __extension__(int (*)(void *)) dlsym(RTLD_NEXT, "dlclose");
    for (int round = 0; round < 3; round++) {
        REQUIRE((library = round ? dlopen(library_path, RTLD_NOW) : library));
        run_large();
        if (round < 2)
            CALL(shoal_context_destroy)(NULL);
        REQUIRE(unload(library) == 0);
    }
    usleep(30000);
}

static void run_glsl(void) {
    static const char source[] = "#version 430\nlayout(local_size_x = 1) in;\n"
                                 "buffer Y { uint y[]; }; void main() { y[0] = 8u; }";
    uint32_t y = 0;
    REQUIRE(!CALL(shoal_run)(source, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1))) && y == 8);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void delete_caches(void) {
    const char *caches = getenv("XDG_CACHE_HOME");
    REQUIRE(caches && strstr(caches, "shoal-test-"));
    nftw(caches, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// The second launch of the first kernel has a shape for which PoCL compiles it again.
static void lose_caches(void) {
    enum { LARGE = 100000 };
    static uint32_t x[LARGE] = {9}, y[LARGE];
    for (uint32_t count = 1; count <= LARGE; count *= LARGE) {
        REQUIRE(
            !CALL(shoal_run)(REVERSE, count, SHOAL_ARGS(SHOAL_IN(x, count), SHOAL_OUT(y, count))));
        REQUIRE(y[count - 1] == 9);
        delete_caches();
    }
    REQUIRE(!run_new_kernel());
}

// Its workgroup keeps role_number KiB of arrays across a barrier, which a CPU's driver puts on its
// stack.
static void use_large_arrays(void) {
    char source[1024];
    snprintf(source, sizeof source,
             WRITE(0, y, "array<u32>") MAIN("64", "var own: array<u32, %d>; own[y[i] + i] = i + 1;"
                                                  "workgroupBarrier(); y[i] = own[y[i] * 2 + i];"),
             role_number * 1024 / 64 / 4);
    uint32_t y[64] = {0};
    shoal_status status = CALL(shoal_run)(source, 64, SHOAL_ARGS(SHOAL_INOUT(y, 64)));
    // A GPU's compiler has a limit of its own, which has nothing to do with the stack.
    if (status)
        REQUIRE(strstr(CALL(shoal_error)(), "bytes for its own arrays"));
    else
        REQUIRE(y[63] == 64);
}

static void *compile_deep_nesting(void *unused) {
    enum { DEPTH = 100 };
    static char body[DEPTH * 8 + 32];
    char *end = stpcpy(body, "y[i] = ");
    for (int i = 0; i < DEPTH; i++)
        end = stpcpy(end, "(1+");
    end = stpcpy(end, "i");
    memset(end, ')', DEPTH);
    end[DEPTH] = ';';
    uint32_t y = 0;
    REQUIRE(!CALL(shoal_map)(body, 1, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_INOUT(&y, 1)))));
    REQUIRE(y == DEPTH);
    run_large();
    return unused;
}

static void use_small_stack(void) {
    run_on_thread(compile_deep_nesting, (size_t)role_number << 10);
}

// It has role_number MiB of address space left.
static void run_short_of_memory(void) {
    unsigned long pages = 0;
    char line[128];
    FILE *sizes = fopen("/proc/self/statm", "r");
    REQUIRE(sizes && fgets(line, sizeof line, sizes) && (pages = strtoul(line, NULL, 10)));
    fclose(sizes);
    rlim_t limit = pages * getpagesize() + ((rlim_t)role_number << 20);
    REQUIRE(!setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}));
    shoal_status status = run_new_kernel();
    const char *message = CALL(shoal_error)();
    REQUIRE(!status || strstr(message, "ulimit") || strstr(message, "memory") ||
            status == SHOAL_ERROR_NO_DEVICE);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } roles[] = {
        {"in-flight", leave_with_work_in_flight},
        {"leave-main", leave_main_during_compile},
        {"exit-thread", exit_from_thread_during_compile},
        {"exit-handlers", call_from_exit_handlers},
        {"fork", fork_during_compile},
        {"settings", keep_settings},
        {"divide", divide_by_zero},
        {"ignore-children", ignore_children},
        {"reap-children", reap_children},
        {"plug-in", load_and_unload},
        {"glsl", run_glsl},
        {"lose-caches", lose_caches},
        {"large-arrays", use_large_arrays},
        {"small-stack", use_small_stack},
        {"little-memory", run_short_of_memory},
    };
    alarm(240); // so that a hang fails
    REQUIRE(argc >= 3 && (library = dlopen(library_path = argv[1], RTLD_NOW)));
    role_number = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (strcmp(argv[2], roles[i].name) == 0) {
            roles[i].play();
            return 0;
        }
    }
    return 2;
}
