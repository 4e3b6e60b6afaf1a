#include "native.h"

PyObject *feature_names(uint64_t features) {
    PyObject *names = PyFrozenSet_New(NULL);
    for (uint64_t flag = 1; names && flag; flag <<= 1) {
        if (!(features & flag) || !shoal_feature_name(flag))
            continue;
        PyObject *name = PyUnicode_FromString(shoal_feature_name(flag));
        if (!name || PySet_Add(names, name))
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

FUNCTION(devices) {
    (void)arguments;
    enum { MOST = 256 };
    shoal_device *found[MOST];
    size_t count;
    if (!CALL(shoal_devices(NULL, found, MOST, &count)))
        return NULL;
    PyObject *list = PyList_New(count < MOST ? (Py_ssize_t)count : MOST);
    for (Py_ssize_t i = 0; list && i < PyList_Size(list); i++) {
        PyObject *address = PyLong_FromVoidPtr(found[i]);
        if (!address || PyList_SetItem(list, i, address))
            Py_CLEAR(list);
    }
    return list;
}

FUNCTION(device_find) {
    shoal_device_query query = {sizeof query};
    shoal_device *device;
    if (!PyArg_ParseTuple(arguments, "zp", &query.name, &query.power) ||
        !CALL(shoal_device_find(&query, &device)))
        return NULL;
    return PyLong_FromVoidPtr(device);
}

static PyObject *matrix_shapes(const shoal_device_info *info) {
    PyObject *list = PyList_New(info->matrix_shape_count);
    for (uint32_t i = 0; list && i < info->matrix_shape_count; i++) {
        const shoal_matrix_shape *shape = &info->matrix_shapes[i];
        PyObject *item = Py_BuildValue("IIIss", shape->m, shape->n, shape->k,
                                       shoal_type_name(shape->operand_type),
                                       shoal_type_name(shape->result_type));
        if (!item || PyList_SetItem(list, i, item))
            Py_CLEAR(list);
    }
    return list;
}

// In the order of Device's fields.
FUNCTION(device_info) {
    static const char *const types[] = {"other", "discrete GPU", "integrated GPU", "CPU"};
    shoal_device *device;
    if (!PyArg_ParseTuple(arguments, "O&", to_device, &device))
        return NULL;
    const shoal_device_info *info = shoal_device_get_info(device);
    return Py_BuildValue("ssIssIINKKIIIN", info->name, shoal_backend_name(info->backend),
                         info->index, types[info->type], info->driver, info->vendor_id,
                         info->device_id, feature_names(info->features),
                         (unsigned long long)info->memory, (unsigned long long)info->max_binding,
                         info->max_workgroup_threads, info->max_workgroup_memory,
                         info->subgroup_size, matrix_shapes(info));
}

FUNCTION(device_use) {
    shoal_device *device;
    return none_if(PyArg_ParseTuple(arguments, "O&", to_device, &device) &&
                   CALL(shoal_device_use(device)));
}

FUNCTION(device_set_memory) {
    shoal_device *device;
    shoal_memory_policy policy = {sizeof policy};
    int thrifty;
    if (!PyArg_ParseTuple(arguments, "O&Kp", to_device, &device, &policy.budget, &thrifty))
        return NULL;
    policy.thrifty = thrifty;
    return none_if(CALL(shoal_device_set_memory(device, &policy)));
}

FUNCTION(device_get_memory) {
    shoal_device *device;
    shoal_memory_use use = {sizeof use};
    if (!PyArg_ParseTuple(arguments, "O&", to_device, &device) ||
        !CALL(shoal_device_get_memory(device, &use)))
        return NULL;
    return Py_BuildValue("KKK", (unsigned long long)use.used, (unsigned long long)use.held,
                         (unsigned long long)use.pinned);
}

FUNCTION(device_stream) {
    shoal_device *device;
    shoal_native_device native = {sizeof native};
    if (!PyArg_ParseTuple(arguments, "O&", to_device, &device) ||
        !CALL(shoal_device_get_native(device, &native)))
        return NULL;
    return PyLong_FromVoidPtr(native.queue);
}

FUNCTION(device_order) {
    shoal_device *device;
    void *stream;
    int after;
    return none_if(
        PyArg_ParseTuple(arguments, "O&O&p", to_device, &device, to_device, &stream, &after) &&
        CALL((after ? shoal_device_after_stream : shoal_device_before_stream)(device, stream)));
}

FUNCTION(trim) {
    (void)arguments;
    return none_if(CALL(shoal_trim(NULL)));
}

FUNCTION(add_package_folder) {
    PyObject *path;
    if (!PyArg_ParseTuple(arguments, "O&", PyUnicode_FSConverter, &path))
        return NULL;
    bool added = CALL(shoal_add_package_folder(PyBytes_AsString(path)));
    Py_DECREF(path);
    return none_if(added);
}

PyMethodDef device_functions[] = {ENTRY(devices),
                                  ENTRY(device_find),
                                  ENTRY(device_info),
                                  ENTRY(device_use),
                                  ENTRY(device_set_memory),
                                  ENTRY(device_get_memory),
                                  ENTRY(device_stream),
                                  ENTRY(device_order),
                                  ENTRY(trim),
                                  ENTRY(add_package_folder),
                                  {0}};
