// Makes a call's shoal_args from Python's objects.
#pragma once

#include "native.h"

enum { MAX_ARGS = 128 };

typedef struct Call {
    shoal_arg args[MAX_ARGS];
    shoal_array arrays[MAX_ARGS]; // the description of each view
    Py_buffer views[MAX_ARGS];
    size_t count, view_count;
    PyObject *kept;      // a list of all that the arguments point into
    PyObject *finishers; // a list of what to call after the work, or NULL
} Call;

// `given` is a dict of values by name or by position, with the positions first and in order, which
// the caller keeps unchanged. `slots` maps those keys to their slots. Release the call even if this
// fails.
bool gather(Call *call, PyObject *slots, PyObject *given);
// After success it runs the finishers.
bool release(Call *call, bool succeeded);
