// Buffers, textures and host arrays. The Python side sees that an array has the size that is
// needed.
#include "native.h"

DEFINE_OWNER(buffer)
DEFINE_OWNER(texture)

static bool release(Py_buffer *view, PyObject *arguments, bool succeeded) {
    PyBuffer_Release(view);
    return lend(arguments, succeeded);
}

FUNCTION(buffer_create) {
    shoal_buffer_options options = {sizeof options};
    Py_buffer data;
    unsigned long long size;
    int constant;
    if (!PyArg_ParseTuple(arguments, "z*KO&ipp", &data, &size, to_device, &options.device,
                          &options.type, &options.usage, &constant))
        return NULL;
    options.constant = constant;
    shoal_buffer *buffer;
    return release(&data, arguments, CALL(shoal_buffer_create(data.buf, size, &options, &buffer)))
               ? own_buffer(buffer)
               : NULL;
}

FUNCTION(buffer_allocate) {
    shoal_buffer_options options = {sizeof options};
    unsigned long long size;
    shoal_buffer *buffer;
    if (!PyArg_ParseTuple(arguments, "KO&", &size, to_device, &options.device) ||
        !CALL(shoal_buffer_allocate(size, &options, &buffer)))
        return NULL;
    return own_buffer(buffer);
}

FUNCTION(buffer_wrap) {
    shoal_buffer_options options = {sizeof options};
    unsigned long long address, size;
    shoal_buffer *buffer;
    if (!PyArg_ParseTuple(arguments, "KKO&", &address, &size, to_device, &options.device) ||
        !CALL(shoal_buffer_wrap(address, size, &options, &buffer)))
        return NULL;
    return own_buffer(buffer);
}

FUNCTION(buffer_device) {
    shoal_buffer *buffer;
    if (!PyArg_ParseTuple(arguments, "O&", to_pointer, &buffer))
        return NULL;
    return PyLong_FromVoidPtr(shoal_buffer_device(buffer));
}

FUNCTION(buffer_address) {
    shoal_buffer *buffer;
    uint64_t handle, offset;
    if (!PyArg_ParseTuple(arguments, "O&", to_pointer, &buffer) ||
        !CALL(shoal_buffer_get_native(buffer, &handle, &offset)))
        return NULL;
    return PyLong_FromUnsignedLongLong(handle + offset);
}

FUNCTION(buffer_write) {
    shoal_buffer *buffer;
    unsigned long long offset;
    Py_buffer data;
    return none_if(PyArg_ParseTuple(arguments, "O&Ky*", to_pointer, &buffer, &offset, &data) &&
                   release(&data, arguments,
                           CALL(shoal_buffer_write(buffer, offset, data.buf, data.len, NULL))));
}

FUNCTION(buffer_read) {
    shoal_buffer *buffer;
    unsigned long long offset;
    Py_buffer data;
    return none_if(PyArg_ParseTuple(arguments, "O&Kw*", to_pointer, &buffer, &offset, &data) &&
                   release(&data, arguments,
                           CALL(shoal_buffer_read(buffer, offset, data.buf, data.len, NULL))));
}

FUNCTION(buffer_fill) {
    shoal_buffer *buffer;
    unsigned long long offset, size;
    unsigned pattern;
    return none_if(
        PyArg_ParseTuple(arguments, "O&KIK", to_pointer, &buffer, &offset, &pattern, &size) &&
        CALL(shoal_buffer_fill(buffer, offset, pattern, size, NULL)));
}

FUNCTION(buffer_copy) {
    shoal_buffer *to, *from;
    unsigned long long to_offset, from_offset, size;
    return none_if(PyArg_ParseTuple(arguments, "O&KO&KK", to_pointer, &to, &to_offset, to_pointer,
                                    &from, &from_offset, &size) &&
                   CALL(shoal_buffer_copy(to, to_offset, from, from_offset, size, NULL)));
}

static void free_host_array(PyObject *capsule) {
    shoal_device *device = PyCapsule_GetContext(capsule);
    void *array = PyCapsule_GetPointer(capsule, NULL);
    WITHOUT_GIL(shoal_host_free(device, array));
}

// The capsule that owns the memory, and its address.
FUNCTION(host_alloc) {
    shoal_device *device;
    unsigned long long size;
    void *array;
    if (!PyArg_ParseTuple(arguments, "O&K", to_device, &device, &size) ||
        !CALL(shoal_host_alloc(device, size, &array)))
        return NULL;
    PyObject *capsule = PyCapsule_New(array, NULL, free_host_array);
    if (!capsule) {
        shoal_host_free(device, array);
        return NULL;
    }
    PyCapsule_SetContext(capsule, device);
    return Py_BuildValue("NN", capsule, PyLong_FromVoidPtr(array));
}

FUNCTION(texture_create) {
    shoal_texture_options options = {sizeof options};
    Py_buffer data;
    shoal_texture *texture;
    if (!PyArg_ParseTuple(arguments, "z*O&(III)IiII", &data, to_device, &options.device,
                          &options.width, &options.height, &options.depth, &options.layers,
                          &options.type, &options.channels, &options.sampling) ||
        !release(&data, arguments, CALL(shoal_texture_create(data.buf, &options, &texture))))
        return NULL;
    return own_texture(texture);
}

FUNCTION(texture_write) {
    shoal_texture *texture;
    shoal_region region = {sizeof region};
    uint32_t *origin = region.origin, *extent = region.extent;
    Py_buffer data;
    return none_if(
        PyArg_ParseTuple(arguments, "O&(III)(III)y*", to_pointer, &texture, origin, origin + 1,
                         origin + 2, extent, extent + 1, extent + 2, &data) &&
        release(&data, arguments, CALL(shoal_texture_write(texture, &region, data.buf, NULL))));
}

FUNCTION(texture_read) {
    shoal_texture *texture;
    Py_buffer data;
    return none_if(
        PyArg_ParseTuple(arguments, "O&w*", to_pointer, &texture, &data) &&
        release(&data, arguments, CALL(shoal_texture_read(texture, NULL, data.buf, NULL))));
}

PyMethodDef memory_functions[] = {ENTRY(buffer_create),  ENTRY(buffer_allocate),
                                  ENTRY(buffer_wrap),    ENTRY(buffer_device),
                                  ENTRY(buffer_address), ENTRY(buffer_write),
                                  ENTRY(buffer_read),    ENTRY(buffer_fill),
                                  ENTRY(buffer_copy),    ENTRY(host_alloc),
                                  ENTRY(texture_create), ENTRY(texture_write),
                                  ENTRY(texture_read),   {0}};
