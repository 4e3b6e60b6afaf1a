// A number or an array becomes an argument with no Python code run. All else goes to its
// slot's `adapt`. Arrays are only described here: the library decides whether they fit.
#include "arguments.h"

_Static_assert(sizeof(Py_ssize_t) == sizeof(size_t) && sizeof(size_t) == sizeof(ptrdiff_t),
               "a view's shape and strides are passed on as they are");

// ---- Items ----

// An item is the description of a dtype. It is a list, whose first member holds a shoal_array and
// whose others are all that this points into.
static void *allocate_in(PyObject *item, size_t size) {
    PyObject *memory = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size);
    bool kept = memory && !PyList_Append(item, memory);
    Py_XDECREF(memory);
    return kept ? PyByteArray_AsString(memory) : NULL;
}

const shoal_array *array_of(PyObject *item) {
    return (const shoal_array *)PyByteArray_AsString(PyList_GetItem(item, 0));
}

static bool read_shape(PyObject *item, PyObject *extents, shoal_array *array) {
    array->rank = (uint32_t)PyTuple_Size(extents);
    size_t *shape = allocate_in(item, array->rank * sizeof *shape);
    for (uint32_t i = 0; shape && i < array->rank; i++)
        shape[i] = PyLong_AsSize_t(PyTuple_GetItem(extents, i));
    array->shape = shape;
    return !PyErr_Occurred();
}

// Reads a Field of _describe.py.
static bool read_field(PyObject *item, PyObject *field, shoal_array *array) {
    PyObject *shape, *fields;
    *array = (shoal_array){0};
    if (!PyArg_ParseTuple(field, "snO!inIO!", &array->name, &array->offset, &PyTuple_Type, &shape,
                          &array->type, &array->item_size, &array->flags, &PyTuple_Type, &fields) ||
        !read_shape(item, shape, array))
        return false;
    array->field_count = PyTuple_Size(fields);
    shoal_array *inner = allocate_in(item, array->field_count * sizeof *inner);
    array->fields = inner;
    for (size_t i = 0; inner && i < array->field_count; i++)
        if (!read_field(item, PyTuple_GetItem(fields, (Py_ssize_t)i), &inner[i]))
            return false;
    return inner != NULL;
}

FUNCTION(item_create) {
    PyObject *field;
    if (!PyArg_ParseTuple(arguments, "O!", &PyTuple_Type, &field))
        return NULL;
    PyObject *item = PyList_New(0);
    shoal_array *array = item ? allocate_in(item, sizeof *array) : NULL;
    if (!array || PyList_Append(item, field) || !read_field(item, field, array))
        Py_CLEAR(item);
    return item;
}

PyMethodDef argument_functions[] = {ENTRY(item_create), {0}};

// ---- Arguments ----

// NumPy's view of some fields, records[["a", "b"]], has gaps where the other fields lie. Only the
// array that it was taken from shows that.
static bool is_view_of_other_records(PyObject *value, PyObject *dtype) {
    PyObject *base = PyObject_GetAttrString(value, "base");
    PyObject *whole = base && base != Py_None ? PyObject_GetAttrString(base, "dtype") : NULL;
    PyObject *names = whole ? PyObject_GetAttrString(whole, "names") : NULL;
    bool differs = names && names != Py_None && PyObject_RichCompareBool(whole, dtype, Py_NE);
    PyErr_Clear(); // a base that is no array has no dtype
    Py_XDECREF(names);
    Py_XDECREF(whole);
    Py_XDECREF(base);
    return differs;
}

bool describe_items(Call *call, PyObject *slot, PyObject *value, const shoal_arg *arg) {
    shoal_array *array = &call->arrays[arg - call->args];
    PyObject *items = PyTuple_GetItem(slot, SLOT_ITEMS);
    static PyObject *name;
    if (!name && !(name = PyUnicode_InternFromString("dtype")))
        return false;
    PyObject *dtype = PyObject_GetAttr(value, name);
    PyObject *item = dtype ? PyObject_GetItem(items, dtype) : NULL;
    if (item)
        *array = *array_of(item);
    if (item && array->field_count && is_view_of_other_records(value, dtype))
        array->flags |= SHOAL_ARRAY_SHARED_GAPS;
    bool kept = item && (!array->field_count || !PyList_Append(call->kept, item));
    Py_XDECREF(item);
    Py_XDECREF(dtype);
    return kept;
}

// `arg` has its kind already.
static bool take_array(Call *call, PyObject *slot, PyObject *value, shoal_arg *arg) {
    shoal_array *array = &call->arrays[arg - call->args];
    Py_buffer *view = &call->views[call->view_count];
    if (!describe_items(call, slot, value, arg) || PyObject_GetBuffer(value, view, PyBUF_STRIDES))
        return false;
    call->view_count++;
    array->rank = view->ndim;
    array->shape = (const size_t *)view->shape;
    array->strides = (const ptrdiff_t *)view->strides;
    *arg = SHOAL_DESCRIBED(shoal_make_arg(arg->kind, SHOAL_TYPE_ANY, view->buf, 0, 0), array);
    if (view->readonly && arg->kind == SHOAL_ARG_INOUT)
        arg->kind = SHOAL_ARG_IN;
    return true;
}

// Takes back the view of a read-only array that the kernel writes, which `adapt` will refuse.
static bool drop_if_unwritable(Call *call, PyObject *slot) {
    Py_buffer *view = &call->views[call->view_count - 1];
    if (!view->readonly || PyTuple_GetItem(slot, SLOT_WRITTEN) != Py_True)
        return false;
    PyBuffer_Release(view);
    call->view_count--;
    return true;
}

static bool take_adapted(Call *call, PyObject *slot, PyObject *value, shoal_arg *arg) {
    call->adapted = true;
    PyObject *adapted =
        PyObject_CallFunctionObjArgs(PyTuple_GetItem(slot, SLOT_ADAPT), value, NULL);
    bool kept = adapted && !PyList_Append(call->kept, adapted);
    Py_XDECREF(adapted);
    PyObject *data, *finisher;
    *arg = (shoal_arg){0};
    if (!kept || !PyArg_ParseTuple(adapted, "iOiKKO", &arg->kind, &data, &arg->type, &arg->count,
                                   &arg->element_size, &finisher))
        return false;
    if (finisher != Py_None && ((!call->finishers && !(call->finishers = PyList_New(0))) ||
                                PyList_Append(call->finishers, finisher)))
        return false;
    if (arg->kind == SHOAL_ARG_BUFFER)
        return take_buffer(call, data, false, arg);
    if (PyCapsule_CheckExact(data))
        return to_pointer(data, &arg->data);
    if (PyLong_Check(data))
        return PyArg_Parse(data, "K", &arg->value.u);
    if (PyBytes_CheckExact(data))
        return (arg->data = PyBytes_AsString(data)) != NULL;
    return take_array(call, slot, data, arg);
}

static bool is_numpy_array(PyObject *value) {
    static PyObject *ndarray;
    if (!ndarray) {
        PyObject *numpy = PyImport_ImportModule("numpy");
        ndarray = numpy ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
        Py_XDECREF(numpy);
        PyErr_Clear(); // `adapt` takes arrays too
    }
    return (PyObject *)Py_TYPE(value) == ndarray;
}

static bool take_object(Call *call, PyObject *slot, PyObject *value, shoal_arg *arg) {
    if (!is_numpy_array(value))
        return take_device_array(call, slot, value, arg) ||
               (!PyErr_Occurred() && take_adapted(call, slot, value, arg));
    arg->kind = PyLong_AsLong(PyTuple_GetItem(slot, SLOT_KIND));
    if (!arg->kind)
        return take_adapted(call, slot, value, arg);
    if (!take_array(call, slot, value, arg))
        return false;
    return !drop_if_unwritable(call, slot) || take_adapted(call, slot, value, arg);
}

static bool take(Call *call, PyObject *slots, PyObject *key, PyObject *value) {
    if (call->count == MAX_ARGS)
        return raise_status(SHOAL_ERROR_LIMIT, "a call takes at most 128 arguments");
    PyObject *slot = PyObject_GetItem(slots, key);
    if (!slot)
        return false;
    shoal_arg *arg = &call->args[call->count++];
    int overflow = 1;
    long long whole = PyLong_CheckExact(value) ? PyLong_AsLongLongAndOverflow(value, &overflow) : 0;
    bool taken = true;
    if (!overflow)
        *arg = shoal_signed_arg(SHOAL_ARG_VALUE, whole);
    else if (PyFloat_CheckExact(value))
        *arg = shoal_real_arg(SHOAL_ARG_VALUE, PyFloat_AsDouble(value));
    else
        taken = take_object(call, slot, value, arg);
    Py_DECREF(slot);
    return taken && (!PyUnicode_Check(key) || (arg->name = PyUnicode_AsUTF8AndSize(key, NULL)));
}

bool gather(Call *call, PyObject *slots, PyObject *given) {
    call->count = call->view_count = call->extent_count = 0;
    call->adapted = false;
    call->stream = call->cupy_stream = NULL;
    call->finishers = NULL;
    if (!(call->kept = PyList_New(1)) || PyList_SetItem(call->kept, 0, Py_NewRef(given)))
        return false;
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(given, &at, &key, &value);)
        if (!take(call, slots, key, value))
            return false;
    return true;
}

bool release(Call *call, bool succeeded) {
    while (call->view_count)
        PyBuffer_Release(&call->views[--call->view_count]);
    for (Py_ssize_t i = 0; succeeded && call->finishers && i < PyList_Size(call->finishers); i++) {
        PyObject *result = PyObject_CallNoArgs(PyList_GetItem(call->finishers, i));
        succeeded = result;
        Py_XDECREF(result);
    }
    Py_XDECREF(call->finishers);
    Py_XDECREF(call->kept);
    return succeeded;
}
