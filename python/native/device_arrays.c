// A Buffer, a PyTorch tensor or a CuPy array becomes an argument with no Python code run, where it
// is contiguous and asks for nothing to be done after the launch. Slot.adapt takes all the rest.
#include "arguments.h"
#include "dlpack.h"

// The items of Buffer._form.
enum { FORM_MEMORY, FORM_HANDLE, FORM_OFFSET, FORM_SIZE, FORM_ITEM, FORM_SHAPE };

#define LEGACY_STREAM ((void *)1)

// _cuda.READERS and _cuda.WRAPPED.
static PyObject *readers, *wrapped;

// An attribute by a name that is interned on first use.
#define ATTRIBUTE(object, name) attribute(object, &names.name, #name)
static struct {
    PyObject *_form, *shared_on, *requires_grad, *data, *ptr, *device_id, *shape, *_c_contiguous;
} names;

static PyObject *attribute(PyObject *object, PyObject **name, const char *text) {
    if (!object || (!*name && !(*name = PyUnicode_InternFromString(text))))
        return NULL;
    return PyObject_GetAttr(object, *name);
}

// These two release what they are given, which is NULL after an exception.
static bool is_same(PyObject *object, PyObject *other) {
    Py_XDECREF(object);
    return object == other;
}

static uint64_t number_from(PyObject *object) {
    uint64_t number = object ? PyLong_AsUnsignedLongLong(object) : 0;
    Py_XDECREF(object);
    return number;
}

// ---- Buffers ----

static bool take_form(Call *call, PyObject *form, shoal_arg *arg) {
    PyObject *shape = PyTuple_GetItem(form, FORM_SHAPE);
    shoal_array *array = &call->arrays[arg - call->args];
    *array = *array_of(PyTuple_GetItem(form, FORM_ITEM));
    array->rank = (uint32_t)(PyBytes_Size(shape) / sizeof(size_t));
    array->shape = (const size_t *)PyBytes_AsString(shape);
    *arg = SHOAL_DESCRIBED(SHOAL_RANGE(NULL, PyLong_AsSize_t(PyTuple_GetItem(form, FORM_OFFSET)),
                                       PyLong_AsSize_t(PyTuple_GetItem(form, FORM_SIZE))),
                           array);
    if (!to_pointer(PyTuple_GetItem(form, FORM_HANDLE), &arg->data))
        return false;
    if (arg->count == shoal_buffer_size(arg->data))
        arg->kind = SHOAL_ARG_BUFFER;
    return true;
}

bool take_buffer(Call *call, PyObject *buffer, bool if_private, shoal_arg *arg) {
    PyObject *form = ATTRIBUTE(buffer, _form);
    bool taken = form && form != Py_None &&
                 (!if_private ||
                  is_same(ATTRIBUTE(PyTuple_GetItem(form, FORM_MEMORY), shared_on), Py_None)) &&
                 take_form(call, form, arg);
    Py_XDECREF(form);
    return taken;
}

// ---- Other libraries' arrays ----

// The buffer on some memory, as a new reference. A few are remembered here, as a key for
// _cuda.WRAPPED takes longer to make than all the rest of an argument.
static PyObject *find_wrapped(int ordinal, uint64_t address, uint64_t size) {
    enum { BITS = 6 };
    static struct {
        int ordinal;
        uint64_t address, size;
        PyObject *handle;
    } recent[1 << BITS];
    size_t place = (address + size) * 0x9E3779B97F4A7C15U >> (64 - BITS);
    if (recent[place].address == address && recent[place].size == size &&
        recent[place].ordinal == ordinal)
        return Py_NewRef(recent[place].handle);
    PyObject *key =
        Py_BuildValue("iKK", ordinal, (unsigned long long)address, (unsigned long long)size);
    PyObject *handle = key ? PyObject_GetItem(wrapped, key) : NULL;
    Py_XDECREF(key);
    if (!handle)
        return NULL;
    // Destroying a buffer releases the GIL, so that comes last.
    PyObject *replaced = recent[place].handle;
    recent[place].ordinal = ordinal;
    recent[place].address = address;
    recent[place].size = size;
    recent[place].handle = Py_NewRef(handle);
    Py_XDECREF(replaced);
    return handle;
}

// The launch runs in the array's stream. One whose stream is not that of the others is not taken.
static bool take_memory(Call *call, uint64_t address, int ordinal, void *stream, shoal_arg *arg) {
    shoal_array *array = &call->arrays[arg - call->args];
    uint64_t size = array->item_size;
    for (uint32_t axis = 0; axis < array->rank; axis++)
        size *= array->shape[axis];
    PyObject *handle = size ? find_wrapped(ordinal, address, size) : NULL;
    *arg = SHOAL_DESCRIBED(SHOAL_BUFFER(NULL), array);
    bool taken = handle && to_pointer(handle, &arg->data) && !PyList_Append(call->kept, handle);
    Py_XDECREF(handle);
    if (!taken)
        return false;
    if (!call->stream) {
        call->stream = stream ? stream : LEGACY_STREAM;
        call->stream_device = shoal_buffer_device(arg->data);
    }
    return call->stream == (stream ? stream : LEGACY_STREAM);
}

// Room in the call for the shape of the argument's array.
static size_t *reserve_shape(Call *call, shoal_arg *arg, Py_ssize_t rank) {
    if (rank < 0 || (size_t)rank > MAX_EXTENTS - call->extent_count)
        return NULL;
    size_t *shape = &call->extents[call->extent_count];
    call->extent_count += rank;
    call->arrays[arg - call->args].rank = (uint32_t)rank;
    call->arrays[arg - call->args].shape = shape;
    return shape;
}

static shoal_type type_of_tensor(const Tensor *tensor) {
    static const shoal_type types[][4] = {
        [CODE_INT] = {SHOAL_TYPE_I8, SHOAL_TYPE_I16, SHOAL_TYPE_I32, SHOAL_TYPE_I64},
        [CODE_UINT] = {SHOAL_TYPE_U8, SHOAL_TYPE_U16, SHOAL_TYPE_U32, SHOAL_TYPE_U64},
        [CODE_FLOAT] = {SHOAL_TYPE_ANY, SHOAL_TYPE_F16, SHOAL_TYPE_F32, SHOAL_TYPE_F64},
        [CODE_BOOL] = {SHOAL_TYPE_BOOL}};
    for (int i = 0; i < 4 && tensor->type_code <= CODE_BOOL && tensor->lanes == 1; i++)
        if (tensor->bits == 8 << i)
            return types[tensor->type_code][i];
    return SHOAL_TYPE_ANY;
}

static bool take_tensor(Call *call, const ExchangeApi *api, PyObject *slot, PyObject *value,
                        shoal_arg *arg) {
    // PyTorch must be told when a tensor that needs a gradient changes.
    if (api->major != 1 || !api->view ||
        (PyTuple_GetItem(slot, SLOT_WRITTEN) == Py_True &&
         !is_same(ATTRIBUTE(value, requires_grad), Py_False)))
        return false;
    Tensor tensor;
    void *stream;
    if (api->view(value, &tensor) || tensor.device_type != DEVICE_CUDA ||
        !tensor_is_contiguous(&tensor))
        return false;
    shoal_type type = type_of_tensor(&tensor);
    call->arrays[arg - call->args] = (shoal_array){type, .item_size = tensor.bits / 8};
    size_t *shape = type ? reserve_shape(call, arg, tensor.rank) : NULL;
    for (int32_t axis = 0; shape && axis < tensor.rank; axis++)
        shape[axis] = (size_t)tensor.shape[axis];
    return shape && !api->current_stream(DEVICE_CUDA, tensor.device_id, &stream) &&
           take_memory(call, (uintptr_t)tensor.data + tensor.byte_offset, tensor.device_id, stream,
                       arg);
}

static bool read_cupy_shape(Call *call, PyObject *value, shoal_arg *arg) {
    PyObject *extents = ATTRIBUTE(value, shape);
    Py_ssize_t rank = extents ? PyTuple_Size(extents) : -1;
    size_t *shape = reserve_shape(call, arg, rank);
    for (Py_ssize_t axis = 0; shape && axis < rank; axis++)
        shape[axis] = PyLong_AsSize_t(PyTuple_GetItem(extents, axis));
    Py_XDECREF(extents);
    return shape;
}

// CuPy is asked only once in a call. The library refuses arrays that are on different GPUs.
static bool find_cupy_stream(Call *call, PyObject *current_stream, int ordinal) {
    if (call->cupy_stream)
        return true;
    PyObject *stream = PyObject_CallFunction(current_stream, "i", ordinal);
    void *handle = (void *)(uintptr_t)number_from(ATTRIBUTE(stream, ptr));
    Py_XDECREF(stream);
    if (PyErr_Occurred())
        return false;
    call->cupy_stream = handle ? handle : LEGACY_STREAM;
    return true;
}

// CuPy's attributes take a fraction of the time of its DLPack capsule.
static bool take_cupy_array(Call *call, PyObject *current_stream, PyObject *slot, PyObject *value,
                            shoal_arg *arg) {
    if (!is_same(ATTRIBUTE(value, _c_contiguous), Py_True) ||
        !describe_items(call, slot, value, arg) || !read_cupy_shape(call, value, arg))
        return false;
    PyObject *data = ATTRIBUTE(value, data);
    uint64_t address = number_from(ATTRIBUTE(data, ptr));
    int ordinal = PyErr_Occurred() ? 0 : (int)number_from(ATTRIBUTE(data, device_id));
    Py_XDECREF(data);
    return !PyErr_Occurred() && find_cupy_stream(call, current_stream, ordinal) &&
           take_memory(call, address, ordinal, call->cupy_stream, arg);
}

bool take_device_array(Call *call, PyObject *slot, PyObject *value, shoal_arg *arg) {
    PyObject *reader = readers ? PyDict_GetItem(readers, (PyObject *)Py_TYPE(value)) : NULL;
    if (!reader)
        return false;
    bool taken;
    if (reader == Py_None) {
        taken = take_buffer(call, value, true, arg);
    } else if (PyCapsule_CheckExact(reader)) {
        const ExchangeApi *api = PyCapsule_GetPointer(reader, "dlpack_exchange_api");
        taken = api && take_tensor(call, api, slot, value, arg);
    } else {
        taken = take_cupy_array(call, reader, slot, value, arg);
    }
    // Whatever is wrong with the array, `adapt` will find it again and say it better.
    if (!taken && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    return taken;
}

FUNCTION(set_device_arrays) {
    PyObject *new_readers, *new_wrapped;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyDict_Type, &new_readers, &new_wrapped))
        return NULL;
    readers = Py_NewRef(new_readers);
    wrapped = Py_NewRef(new_wrapped);
    Py_RETURN_NONE;
}

PyMethodDef device_array_functions[] = {ENTRY(set_device_arrays), {0}};
