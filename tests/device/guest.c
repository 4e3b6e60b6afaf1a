// A program that processes.c starts: LIBRARY ROLE DEVICE [CACHE]. It loads Shoal as a plug-in does.
#include "device/kernels.h"
#include "shoal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *library;

#define CALL(function) (__extension__(__typeof__(&(function))) dlsym(library, #function))

static void require(bool condition) {
    if (condition)
        return;
    fprintf(stderr, "guest: %s\n", library ? CALL(shoal_error)() : dlerror());
    _exit(1);
}

// It stands for an array on the stack of main, which is gone by the time that exit handlers run.
static uint32_t abandoned;

static void check_abandoned(void) {
    require(abandoned == 1);
}

static void start_work(void) {
    static shoal_buffer *buffer; // static, so that a leak checker sees it held
    require(atexit(check_abandoned) == 0);
    require(!CALL(shoal_buffer_create)(NULL, 4096, NULL, &buffer));
    for (int i = 0; i < 20; i++)
        require(!CALL(shoal_run)(CHURN, 1024, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_VALUE(1000))));
    shoal_ticket ticket;
    require(!CALL(shoal_buffer_read)(buffer, 0, &abandoned, sizeof abandoned, &ticket));
    abandoned = 1;
}

static void run_large(void) {
    enum { N = 1 << 19 };
    static uint32_t x[N], y[N];
    x[0] = 9;
    require(!CALL(shoal_run)(REVERSE, N, SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(y, N))) &&
            y[N - 1] == 9);
}

static void run_glsl(void) {
    static const char source[] = "#version 430\nlayout(local_size_x = 1) in;\n"
                                 "buffer Y { uint y[]; }; void main() { y[0] = 8u; }";
    uint32_t y = 0;
    require(!CALL(shoal_run)(source, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1))) && y == 8);
}

int main(int argc, char **argv) {
    require(argc >= 4 && (library = dlopen(argv[1], RTLD_NOW)));
    const char *role = argv[2];
    setenv("SHOAL_DEVICE", argv[3], 1);
    if (argc > 4)
        setenv("SHOAL_CACHE", argv[4], 1);
    if (strcmp(role, "exit") == 0) {
        start_work();
    } else if (strcmp(role, "plug-in") == 0) {
        // The real one, where keep_loaded.c stands in for it.
        int (*unload)(void *) = __extension__(int (*)(void *)) dlsym(RTLD_NEXT, "dlclose");
        for (int round = 0; round < 3; round++) {
            require((library = round ? dlopen(argv[1], RTLD_NOW) : library));
            run_large();
            CALL(shoal_context_destroy)(NULL);
            require(unload(library) == 0);
        }
    } else {
        run_glsl();
    }
    return 0;
}
