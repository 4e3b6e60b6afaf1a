#include "native.h"

DEFINE_CAPSULE(kernel, enclose_kernel)

PyObject *own_kernel(shoal_kernel *kernel) {
    note_printing(kernel);
    return enclose_kernel(kernel);
}

static int to_language(PyObject *name, void *result) {
    for (shoal_language language = 0; language <= SHOAL_LANGUAGE_SPIRV; language++) {
        *(shoal_language *)result = language;
        if (PyUnicode_Check(name) &&
            !PyUnicode_CompareWithASCIIString(name, shoal_language_name(language)))
            return true;
    }
    PyErr_Format(PyExc_ValueError,
                 "the language is wgsl, glsl, vertex, opencl, cuda or spirv, not %R", name);
    return false;
}

// From code (bytes), a path (str) or the builder's parts (a tuple).
static bool create(PyObject *source, shoal_kernel_options *options, shoal_kernel **kernel) {
    if (PyBytes_Check(source)) {
        const char *code = PyBytes_AsString(source);
        size_t size = PyBytes_Size(source);
        return CALL(shoal_kernel_from_bytes(code, size, options, kernel));
    }
    if (PyUnicode_Check(source)) {
        const char *path;
        return PyArg_Parse(source, "s", &path) &&
               CALL(shoal_kernel_from_file(path, options, kernel));
    }
    shoal_kernel_parts parts = {sizeof parts, options->language};
    return PyArg_ParseTuple(source, "ssssss(III)", &parts.params, &parts.structs, &parts.constants,
                            &parts.shared, &parts.helpers, &parts.body, &parts.local_size[0],
                            &parts.local_size[1], &parts.local_size[2]) &&
           CALL(shoal_kernel_build(&parts, options, kernel));
}

// The options of a kernel, and what they point to.
typedef struct KernelOptions {
    shoal_kernel_options options;
    Strings macros, folders;
    shoal_arg *constants;
} KernelOptions;

// Each is a name, a shoal_type, and the eight bytes of a number of that type.
static bool read_constants(PyObject *tuple, KernelOptions *read) {
    Py_ssize_t count = PyTuple_Size(tuple);
    read->options.constants = read->constants = PyMem_Calloc(count + 1, sizeof(shoal_arg));
    read->options.constant_count = count;
    if (!read->constants) {
        PyErr_NoMemory();
        return false;
    }
    bool good = true;
    for (Py_ssize_t i = 0; good && i < count; i++) {
        shoal_arg *arg = &read->constants[i];
        *arg = SHOAL_VALUE(0);
        good = PyArg_ParseTuple(PyTuple_GetItem(tuple, i), "siK", &arg->name, &arg->type,
                                &arg->value.u);
    }
    return good;
}

// From a KernelOptions of _kernel.py. Start `read` as zeros, and free it whatever this returns.
static bool read_options(PyObject *tuple, KernelOptions *read) {
    shoal_kernel_options *options = &read->options;
    PyObject *constants;
    int first_entry, strict, fast, checked, lenient;
    if (!PyArg_ParseTuple(tuple, "O&zzO&O&zO!ppppp", to_language, &options->language,
                          &options->entry, &options->name, to_strings, &read->macros, to_strings,
                          &read->folders, &options->build_options, &PyTuple_Type, &constants,
                          &first_entry, &strict, &fast, &checked, &lenient))
        return false;
    options->macros = read->macros.items;
    options->macro_count = read->macros.count;
    options->include_folders = read->folders.items;
    options->include_folder_count = read->folders.count;
    options->first_entry = first_entry;
    options->strict = strict;
    options->fast = fast;
    options->checked = checked;
    options->lenient = lenient;
    return read_constants(constants, read);
}

static void free_options(KernelOptions *read) {
    Py_XDECREF(read->macros.owner);
    Py_XDECREF(read->folders.owner);
    PyMem_Free(read->constants);
}

FUNCTION(kernel_create) {
    PyObject *source, *options;
    KernelOptions read = {0};
    shoal_kernel *kernel;
    bool made = PyArg_ParseTuple(arguments, "OO!", &source, &PyTuple_Type, &options) &&
                read_options(options, &read) && create(source, &read.options, &kernel);
    free_options(&read);
    return made ? own_kernel(kernel) : NULL;
}

// A tuple of what `describe` gives for each item.
static PyObject *describe_each(PyObject *(*describe)(const void *), const void *items, size_t count,
                               size_t size) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *item = describe((const char *)items + i * size);
        if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item))
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe_layout(const shoal_layout *layout);

static PyObject *describe_member(const void *item) {
    const shoal_member *member = item;
    return Py_BuildValue("sKN", member->name, (unsigned long long)member->offset,
                         describe_layout(member->layout));
}

static PyObject *describe_layout(const shoal_layout *layout) {
    static const char *const kinds[] = {"scalar", "vector", "matrix", "array", "struct", "opaque"};
    if (!layout)
        Py_RETURN_NONE;
    size_t members = layout->kind == SHOAL_LAYOUT_STRUCT ? layout->count : 0;
    return Py_BuildValue(
        "sisKKKNN", kinds[layout->kind], layout->type, layout->name,
        (unsigned long long)layout->size, (unsigned long long)layout->count,
        (unsigned long long)layout->stride, describe_layout(layout->element),
        describe_each(describe_member, layout->members, members, sizeof(shoal_member)));
}

static PyObject *describe_param(const void *item) {
    static const char *const kinds[] = {"storage",   "uniform", "value",   "constant",
                                        "attribute", "texture", "sampler", "local"};
    const shoal_param *param = *(const shoal_param *const *)item;
    bool maybe_written = param->maybe_written;
    for (const shoal_param *view = param->next_view; view && view != param; view = view->next_view)
        maybe_written |= view->written;
    return Py_BuildValue(
        "ssiiNNNNNINNNIi", param->name, kinds[param->kind], param->group, param->binding,
        PyBool_FromLong(param->used), PyBool_FromLong(param->read), PyBool_FromLong(param->written),
        PyBool_FromLong(maybe_written), PyBool_FromLong(param->optional), param->dimensions,
        PyBool_FromLong(param->layered), describe_layout(param->layout),
        PyBool_FromLong(param->next_view != NULL), param->format_channels, param->format_type);
}

static PyObject *describe_name(const void *item) {
    return PyUnicode_FromString(*(const char *const *)item);
}

FUNCTION(kernel_info) {
    shoal_kernel *kernel;
    if (!PyArg_ParseTuple(arguments, "O&", to_pointer, &kernel))
        return NULL;
    const shoal_kernel_info *info = shoal_kernel_get_info(kernel);
    return Py_BuildValue(
        "ssN(III)NN", shoal_language_name(info->language), info->entry,
        describe_each(describe_name, info->entries, info->entry_count, sizeof *info->entries),
        info->local_size[0], info->local_size[1], info->local_size[2],
        feature_names(info->features),
        describe_each(describe_param, info->params, info->param_count, sizeof *info->params));
}

// The parameter, and the member's layout if the name is of a member.
FUNCTION(kernel_find) {
    shoal_kernel *kernel;
    const char *name;
    const shoal_param *param;
    const shoal_layout *layout;
    if (!PyArg_ParseTuple(arguments, "O&s", to_pointer, &kernel, &name) ||
        !CALL(shoal_kernel_find_param(kernel, name, &param, &layout)))
        return NULL;
    return Py_BuildValue("NN", describe_param(&param),
                         describe_layout(layout == param->layout ? NULL : layout));
}

FUNCTION(kernel_code) {
    shoal_kernel *kernel;
    shoal_language language;
    int optimized;
    const void *code;
    size_t size;
    if (!PyArg_ParseTuple(arguments, "O&O&p", to_pointer, &kernel, to_language, &language,
                          &optimized) ||
        !CALL(optimized ? shoal_kernel_get_optimized_code(kernel, language, &code, &size)
                        : shoal_kernel_get_code(kernel, language, &code, &size)))
        return NULL;
    return PyBytes_FromStringAndSize(code, (Py_ssize_t)size);
}

FUNCTION(kernel_ir) {
    shoal_kernel *kernel;
    int optimized;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "O&p", to_pointer, &kernel, &optimized) ||
        !CALL(shoal_kernel_get_ir(kernel, optimized, &text)))
        return NULL;
    return PyBytes_FromString(text);
}

FUNCTION(kernel_explain) {
    shoal_kernel *kernel;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "O&", to_pointer, &kernel) ||
        !CALL(shoal_kernel_explain(kernel, &text)))
        return NULL;
    return PyUnicode_FromString(text);
}

FUNCTION(kernel_save) {
    shoal_kernel *kernel;
    const char *path;
    return none_if(PyArg_ParseTuple(arguments, "O&s", to_pointer, &kernel, &path) &&
                   CALL(shoal_kernel_save(kernel, path)));
}

PyMethodDef kernel_functions[] = {
    ENTRY(kernel_create), ENTRY(kernel_info),    ENTRY(kernel_find), ENTRY(kernel_code),
    ENTRY(kernel_ir),     ENTRY(kernel_explain), ENTRY(kernel_save), {0}};
