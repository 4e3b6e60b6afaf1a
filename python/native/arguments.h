// Makes a call's shoal_args from Python's objects.
#pragma once

#include "native.h"

enum { MAX_ARGS = 128, MAX_EXTENTS = 256 };

// The items of FastSlot in _arguments.py.
enum { SLOT_ADAPT, SLOT_ITEMS, SLOT_KIND, SLOT_WRITTEN };

typedef struct Call {
    shoal_arg args[MAX_ARGS];
    shoal_array arrays[MAX_ARGS]; // the description of each argument that has one
    Py_buffer views[MAX_ARGS];
    size_t extents[MAX_EXTENTS]; // the shapes of other libraries' arrays
    size_t count, view_count, extent_count;
    PyObject *kept;      // a list of all that the arguments point into
    PyObject *finishers; // a list of what to call after the work, or NULL
    bool adapted;        // some argument came from its slot's `adapt`
    // The CUDA stream, and its GPU, in which the work must take its place; or NULL.
    void *stream;
    shoal_device *stream_device;
    void *cupy_stream; // NULL until CuPy has been asked
} Call;

// `given` is a dict of values by name or by position, with the positions first and in order, which
// the caller keeps unchanged. `slots` maps those keys to their slots. Release the call even if this
// fails.
bool gather(Call *call, PyObject *slots, PyObject *given);
// After success it runs the finishers.
bool release(Call *call, bool succeeded);

// The description in what item_create gave.
const shoal_array *array_of(PyObject *item);
// Starts the argument's description from the dtype of `value`.
bool describe_items(Call *call, PyObject *slot, PyObject *value, const shoal_arg *arg);

// device_arrays.c. False, with no exception set, for a value that they leave to `adapt`.
bool take_device_array(Call *call, PyObject *slot, PyObject *value, shoal_arg *arg);
// With `if_private`, only if no other library shares its memory.
bool take_buffer(Call *call, PyObject *buffer, bool if_private, shoal_arg *arg);
