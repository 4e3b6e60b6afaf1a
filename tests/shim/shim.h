// A shim stands between Shoal and a real driver's library, under that library's name, so that a
// test can hide what the driver offers and make its calls fail.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

enum { SHIM_MAX_FUNCTIONS = 64 };

typedef struct Shim {
    const char *hidden; // names of extensions and features, with a space after each

    // Each function that can fail has an index.
    const char *names[SHIM_MAX_FUNCTIONS];
    atomic_int calls[SHIM_MAX_FUNCTIONS];
    int failing_function, failing_call; // calls count from 1, so 0 fails none
    bool loses_device;                  // instead of running out of memory once
    atomic_bool failed;

    atomic_int objects;    // that Shoal has made and not destroyed
    atomic_int complaints; // of misuse
} Shim;

extern Shim shim;

bool shim_hides(const char *name);
// Counts a call, and says whether it is the one to fail.
bool shim_fails(int function, const char *name);
int shim_calls(const char *name);
