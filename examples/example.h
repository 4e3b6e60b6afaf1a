// What the examples share.
#pragma once

#include <shoal.h>
#include <stdio.h>
#include <stdlib.h>

// The folder of the kernel files. CMake gives its full path; a build by hand runs from the root of
// the checkout.
#ifndef KERNELS
#define KERNELS "examples/"
#endif

static inline void check(shoal_status status) {
    if (status) {
        fprintf(stderr, "%s\n", shoal_error());
        exit(EXIT_FAILURE);
    }
}

// Prints a claim about the result, and whether it holds. Gives an exit status.
static inline int verdict(bool holds, const char *claim) {
    printf("%s: %s\n", holds ? "ok" : "WRONG", claim);
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
