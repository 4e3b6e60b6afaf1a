// The module itself, errors and waiting.
#include "native.h"

#include <stdio.h>
#include <string.h>

_Thread_local PyThreadState *released;

static PyObject *error_classes;        // by status
static _Thread_local bool interrupted; // in the last call
// What interrupted calls have borrowed. It is never freed, since the work may outlive the
// interpreter.
static PyObject *abandoned;

bool raise_status(shoal_status status, const char *message) {
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    if (text)
        PyErr_SetObject(PyTuple_GetItem(error_classes, status), text);
    Py_XDECREF(text);
    return false;
}

// The library may hold a lock while it logs, so the interpreter is told only once the call is over.
static _Thread_local char warning[1024];

static void keep_message(void *Py_UNUSED(user), shoal_log_level level, const char *message) {
    if (level == SHOAL_LOG_PRINT || level == SHOAL_LOG_INFO)
        keep_line(level, message);
    if (level == SHOAL_LOG_WARNING && !*warning)
        snprintf(warning, sizeof warning, "%s", message);
}

// False if warnings are errors.
static bool give_warning(void) {
    char text[sizeof warning];
    memcpy(text, warning, sizeof text);
    *warning = 0;
    return !PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", text);
}

bool resume(shoal_status status) {
    PyEval_RestoreThread(released);
    released = NULL;
    show_prints();
    interrupted = PyErr_Occurred();
    if (interrupted || status)
        *warning = 0;
    return !interrupted &&
           (status ? raise_status(status, shoal_error()) : !*warning || give_warning());
}

PyObject *none_if(bool succeeded) {
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

int to_pointer(PyObject *capsule, void *pointer) {
    return (*(void **)pointer = PyCapsule_GetPointer(capsule, NULL)) != NULL;
}

int to_device(PyObject *address, void *device) {
    return (*(void **)device = PyLong_AsVoidPtr(address)) || !PyErr_Occurred();
}

int to_strings(PyObject *tuple, void *result) {
    Strings *strings = result;
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0 || !(strings->owner = PyBytes_FromStringAndSize(NULL, count * sizeof(char *))))
        return false;
    strings->items = (const char **)PyBytes_AsString(strings->owner);
    strings->count = count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &strings->items[i]))
            return false;
    return true;
}

// The library asks this while it waits, on the thread that called it.
static bool is_interrupted(void *Py_UNUSED(user)) {
    PyThreadState *state = released;
    if (!state)
        return false;
    released = NULL;
    PyEval_RestoreThread(state);
    show_prints();
    bool raised = PyErr_Occurred() || PyErr_CheckSignals();
    released = PyEval_SaveThread();
    return raised;
}

bool lend(PyObject *borrowed, bool succeeded) {
    if (!succeeded && interrupted) {
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        if (PyList_Append(abandoned, borrowed))
            Py_INCREF(borrowed);
        PyErr_Restore(type, value, traceback);
    }
    return succeeded;
}

FUNCTION(finish) {
    shoal_device *device;
    double seconds;
    Py_ssize_t earlier = PyList_Size(abandoned);
    return none_if(PyArg_ParseTuple(arguments, "O&d", to_device, &device, &seconds) &&
                   CALL(shoal_finish(device, seconds)) &&
                   (device || earlier != PyList_Size(abandoned) ||
                    !PyList_SetSlice(abandoned, 0, earlier, NULL)));
}

// The third argument is what the work borrows. It is kept for good if the wait is interrupted.
FUNCTION(ticket_wait) {
    shoal_ticket ticket;
    PyObject *borrowed;
    double seconds;
    return none_if(PyArg_ParseTuple(arguments, "O&KOd", to_device, &ticket.device, &ticket.tick,
                                    &borrowed, &seconds) &&
                   lend(borrowed, CALL(shoal_wait(&ticket, seconds))));
}

PyObject *describe_ticket(shoal_ticket ticket, PyObject *borrowed) {
    return Py_BuildValue("NKO", PyLong_FromVoidPtr(ticket.device), (unsigned long long)ticket.tick,
                         borrowed);
}

FUNCTION(cancel) {
    shoal_device *device;
    return none_if(PyArg_ParseTuple(arguments, "O&", to_device, &device) &&
                   CALL(shoal_cancel(device)));
}

static PyMethodDef wait_functions[] = {ENTRY(finish), ENTRY(ticket_wait), ENTRY(cancel), {0}};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "shoal._native", NULL, -1};
    PyMethodDef *tables[] = {wait_functions,         device_functions, kernel_functions,
                             memory_functions,       launch_functions, argument_functions,
                             device_array_functions, dlpack_functions, print_functions,
                             operation_functions,    profile_functions};
    PyObject *errors = PyImport_ImportModule("shoal._errors");
    error_classes = errors ? PyObject_GetAttrString(errors, "BY_STATUS") : NULL;
    Py_XDECREF(errors);
    abandoned = error_classes ? PyList_New(0) : NULL;
    bool ready = abandoned && CALL(shoal_set_interrupt(NULL, is_interrupted, NULL)) &&
                 CALL(shoal_set_log(NULL, keep_message, NULL));
    PyObject *module = ready ? PyModule_Create(&definition) : NULL;
    for (size_t i = 0; module && i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i]))
            Py_CLEAR(module);
    if (module && PyModule_AddStringConstant(module, "version", shoal_version()))
        Py_CLEAR(module);
    return module;
}
