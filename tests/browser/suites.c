// Runs the suite that the first argument names. A second is a pattern for the names of its tests.
#include <emscripten.h>
#include <string.h>

#define SUITE(name) int name(int argc, char **argv);
#include "suites.h"
#undef SUITE

// Once main has waited, some versions of Emscripten do not tell the page that it has returned.
int main(int argc, char **argv) {
#define SUITE(name) \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
        emscripten_force_exit(name(argc - 1, argv + 1));
#include "suites.h"
    return 2;
}
