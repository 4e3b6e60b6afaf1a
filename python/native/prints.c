// What kernels print, and the library's notes. It logs them on any thread, with a device's lock
// held, where waiting for the GIL could deadlock. So they are kept here until a thread next returns
// to the interpreter.
#include "native.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct Line {
    struct Line *next;
    shoal_log_level level;
    char text[];
} Line;

static _Atomic(Line *) newest;
static bool kernels_print;

void keep_line(shoal_log_level level, const char *message) {
    size_t size = strlen(message) + 1;
    Line *line = malloc(sizeof *line + size);
    if (!line)
        return;
    memcpy(line->text, message, size);
    line->level = level;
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

// If nothing has imported `logging`, nothing is listening.
static void log_line(const char *line) {
    PyObject *logging = PyDict_GetItemString(PyImport_GetModuleDict(), "logging");
    PyObject *logger = logging ? PyObject_CallMethod(logging, "getLogger", "s", "shoal") : NULL;
    if (logger)
        Py_XDECREF(PyObject_CallMethod(logger, "info", "N", PyUnicode_FromFormat("%s", line)));
    Py_XDECREF(logger);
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
            (line->level == SHOAL_LOG_PRINT ? write_line : log_line)(line->text);
        free(line);
    }
    if (type)
        PyErr_Restore(type, value, traceback);
}

void note_printing(const shoal_kernel *kernel) {
    kernels_print |= (shoal_kernel_get_info(kernel)->features & SHOAL_FEATURE_PRINT) != 0;
}

FUNCTION(any_kernel_prints) {
    (void)arguments;
    return PyBool_FromLong(kernels_print);
}

PyMethodDef print_functions[] = {ENTRY(any_kernel_prints), {0}};
