// What kernels print. The library logs it on any thread, with a device's lock held, where waiting
// for the GIL could deadlock. So it is kept here until a thread next returns to the interpreter.
#include "native.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct Line {
    struct Line *next;
    char text[];
} Line;

static _Atomic(Line *) newest;
static bool kernels_print;

void keep_print(const char *message) {
    size_t size = strlen(message) + 1;
    Line *line = malloc(sizeof *line + size);
    if (!line)
        return;
    memcpy(line->text, message, size);
    line->next = newest;
    while (!atomic_compare_exchange_weak(&newest, &line->next, line))
        continue;
}

static Line *take_oldest_first(void) {
    Line *oldest = NULL;
    for (Line *line = atomic_exchange(&newest, NULL), *next; line; line = next) {
        next = line->next;
        line->next = oldest;
        oldest = line;
    }
    return oldest;
}

static void write_line(const char *line) {
    PyObject *out = PySys_GetObject("stdout");
    if (!out || out == Py_None)
        return;
    Py_INCREF(out);
    PyObject *text = PyUnicode_FromFormat("%s\n", line);
    if (text)
        PyFile_WriteObject(text, out, Py_PRINT_RAW);
    Py_XDECREF(text);
    Py_DECREF(out);
}

void show_prints(void) {
    if (!atomic_load_explicit(&newest, memory_order_relaxed))
        return;
    // Ctrl-C may have ended an endless kernel, whose last lines are the ones that matter.
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (Line *line = take_oldest_first(), *next; line; line = next) {
        next = line->next;
        if (!PyErr_Occurred())
            write_line(line->text);
        free(line);
    }
    if (type)
        PyErr_Restore(type, value, traceback);
}

shoal_kernel *note_printing(shoal_kernel *kernel) {
    kernels_print |= (shoal_kernel_get_info(kernel)->features & SHOAL_FEATURE_PRINT) != 0;
    return kernel;
}

FUNCTION(any_kernel_prints) {
    (void)arguments;
    return PyBool_FromLong(kernels_print);
}

PyMethodDef print_functions[] = {ENTRY(any_kernel_prints), {0}};
