// Profiles, and the state of tuning.
#include "native.h"

#include <string.h>

FUNCTION(profile_start) {
    (void)arguments;
    return none_if(CALL(shoal_profile_start(NULL)));
}

// A file's name need not be UTF-8.
static PyObject *text_of(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

// Gives the table, and the entries in the order of ProfileEntry's fields.
FUNCTION(profile_stop) {
    (void)arguments;
    shoal_profile *profile = NULL;
    bool stopped = CALL(shoal_profile_stop(NULL, &profile));
    PyObject *entries = stopped ? PyList_New((Py_ssize_t)profile->count) : NULL;
    for (size_t i = 0; entries && i < profile->count; i++) {
        const shoal_profile_entry *entry = profile->entries[i];
        PyObject *fields =
            Py_BuildValue("NNNKdK", text_of(entry->name), text_of(entry->entry),
                          PyLong_FromVoidPtr(entry->device), (unsigned long long)entry->launches,
                          entry->seconds, (unsigned long long)entry->bytes);
        if (!fields || PyList_SetItem(entries, (Py_ssize_t)i, fields))
            Py_CLEAR(entries);
    }
    PyObject *result = entries ? Py_BuildValue("NN", text_of(profile->text), entries) : NULL;
    shoal_profile_destroy(profile);
    return result;
}

FUNCTION(kernel_is_tuning) {
    shoal_kernel *kernel;
    bool tuning;
    if (!PyArg_ParseTuple(arguments, "O&", to_pointer, &kernel))
        return NULL;
    WITHOUT_GIL(tuning = shoal_kernel_is_tuning(kernel));
    return PyBool_FromLong(tuning);
}

PyMethodDef profile_functions[] = {
    ENTRY(profile_start), ENTRY(profile_stop), ENTRY(kernel_is_tuning), {0}};
