// shoal._native: the C API with Python's types. All that need not be fast is left to Python.
//
// A device is its address, as an int. Other objects are capsules, which destroy them.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "shoal.h"

// Makes a call without the GIL. Gives false, with an exception set, if it failed.
#define CALL(call) (released = PyEval_SaveThread(), resume(call))
extern _Thread_local PyThreadState *released;
bool resume(shoal_status status);
// Always gives false.
bool raise_status(shoal_status status, const char *message);
PyObject *none_if(bool succeeded);

// For "O&".
int to_pointer(PyObject *capsule, void *pointer);
int to_device(PyObject *address, void *device);

// Passes on the result of a CALL. If a signal handler ended it, the work goes on, so `borrowed` is
// kept until all work has been waited for.
bool lend(PyObject *borrowed, bool succeeded);
// What a Ticket of _ticket.py is made from. `borrowed` is None if the work borrows nothing.
PyObject *describe_ticket(shoal_ticket ticket, PyObject *borrowed);

// prints.c. Only the first may be called without the GIL. The second writes the lines kept so far
// to sys.stdout or to the logger, which may raise an exception.
void keep_line(shoal_log_level level, const char *message);
void show_prints(void);
// Remembers whether a kernel that is about to be used prints.
void note_printing(const shoal_kernel *kernel);

// A capsule that destroys the kernel.
PyObject *own_kernel(shoal_kernel *kernel);

// The names of SHOAL_FEATURE_ flags, as a frozenset.
PyObject *feature_names(uint64_t features);
// A tuple of str as C strings, which last as long as it and `owner` do.
typedef struct Strings {
    const char **items;
    size_t count;
    PyObject *owner;
} Strings;
// For "O&". Start `owner` as NULL, and release it afterwards.
int to_strings(PyObject *tuple, void *result);

extern PyMethodDef device_functions[], kernel_functions[], memory_functions[], launch_functions[],
    argument_functions[], device_array_functions[], dlpack_functions[], print_functions[],
    operation_functions[], profile_functions[];

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments)
#define ENTRY(name) \
    { #name, name, METH_VARARGS }

// For a call that gives no status. Destroying an object waits for its device's lock.
#define WITHOUT_GIL(call) \
    do { \
        PyThreadState *state = PyEval_SaveThread(); \
        call; \
        PyEval_RestoreThread(state); \
    } while (0)

// Defines a function that gives a capsule that destroys a shoal_TYPE.
#define DEFINE_OWNER(type) DEFINE_CAPSULE(type, own_##type)
#define DEFINE_CAPSULE(type, function) \
    static void destroy_##type(PyObject *capsule) { \
        shoal_##type *object = PyCapsule_GetPointer(capsule, NULL); \
        WITHOUT_GIL(shoal_##type##_destroy(object)); \
    } \
    static PyObject *function(shoal_##type *object) { \
        PyObject *capsule = PyCapsule_New(object, NULL, destroy_##type); \
        if (!capsule) \
            shoal_##type##_destroy(object); \
        return capsule; \
    }
