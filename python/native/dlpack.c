// DLPack's capsules.
#include "native.h"

#include "dlpack.h"

#include <stdlib.h>

typedef struct Managed {
    Tensor tensor;
    void *owner;
    void (*deleter)(struct Managed *self);
} Managed;

typedef struct Versioned {
    uint32_t major, minor;
    void *owner, *deleter;
    uint64_t flags;
    Tensor tensor;
} Versioned;

enum { FLAG_READ_ONLY = 1, FLAG_COPIED = 2 };
static const char PLAIN[] = "dltensor", VERSIONED[] = "dltensor_versioned";

bool tensor_is_contiguous(const Tensor *tensor) {
    int64_t expected = 1;
    for (int32_t axis = tensor->rank; tensor->strides && axis--; expected *= tensor->shape[axis])
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != expected)
            return false;
    return true;
}

static PyObject *tuple_of(const int64_t *numbers, int32_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number))
            Py_CLEAR(tuple);
    }
    return tuple;
}

// The strides are None for an array in C order. The capsule is left unconsumed, so the memory lasts
// as long as it does.
FUNCTION(dlpack_read) {
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O", &capsule))
        return NULL;
    const Tensor *tensor;
    bool writable = true;
    if (PyCapsule_IsValid(capsule, VERSIONED)) {
        const Versioned *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
        if (versioned->major != 1)
            return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", versioned->major);
        tensor = &versioned->tensor;
        writable = !(versioned->flags & (FLAG_READ_ONLY | FLAG_COPIED));
    } else if (!(tensor = PyCapsule_GetPointer(capsule, PLAIN))) {
        return NULL;
    }
    return Py_BuildValue(
        "K(iii)NNN", (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
        tensor->type_code, tensor->bits, tensor->lanes, tuple_of(tensor->shape, tensor->rank),
        tensor_is_contiguous(tensor) ? Py_NewRef(Py_None) : tuple_of(tensor->strides, tensor->rank),
        PyBool_FromLong(writable));
}

// A consumer may call this on any thread, and after the interpreter has ended.
static void delete_managed(Managed *managed) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)managed->owner);
        PyGILState_Release(state);
    }
    free(managed);
}

static void delete_unconsumed(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, PLAIN))
        delete_managed(PyCapsule_GetPointer(capsule, PLAIN));
}

// A CUDA array, which keeps `owner` alive. Its strides count items.
FUNCTION(dlpack_export) {
    Tensor tensor = {.device_type = DEVICE_CUDA, .lanes = 1};
    PyObject *owner, *shape, *strides;
    if (!PyArg_ParseTuple(arguments, "OO&ibbO!O!", &owner, to_device, &tensor.data,
                          &tensor.device_id, &tensor.type_code, &tensor.bits, &PyTuple_Type, &shape,
                          &PyTuple_Type, &strides))
        return NULL;
    tensor.rank = (int32_t)PyTuple_Size(shape);
    Managed *managed = malloc(sizeof *managed + 2 * sizeof(int64_t) * tensor.rank);
    if (!managed)
        return PyErr_NoMemory();
    tensor.shape = (int64_t *)(managed + 1);
    tensor.strides = tensor.shape + tensor.rank;
    for (int32_t axis = 0; axis < tensor.rank; axis++) {
        tensor.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        tensor.strides[axis] = PyLong_AsLongLong(PyTuple_GetItem(strides, axis));
    }
    *managed = (Managed){tensor, Py_NewRef(owner), delete_managed};
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(managed, PLAIN, delete_unconsumed);
    if (!capsule)
        delete_managed(managed);
    return capsule;
}

PyMethodDef dlpack_functions[] = {ENTRY(dlpack_read), ENTRY(dlpack_export), {0}};
