// Launches and sequences.
#include "arguments.h"

DEFINE_OWNER(sequence)

enum { MAX_DEVICES = 64 };

typedef struct Launch {
    shoal_launch_options options;
    shoal_device *devices[MAX_DEVICES];
    shoal_ticket ticket;
    int by_groups, timed, ticketed;
} Launch;

// LaunchOptions in _kernel.py, or None.
static bool read_options(Launch *launch, PyObject *given) {
    shoal_launch_options *options = &launch->options;
    *options = (shoal_launch_options){sizeof *options};
    launch->by_groups = launch->timed = launch->ticketed = false;
    if (given == Py_None)
        return true;
    PyObject *devices;
    int checked, lenient, races, optimized;
    if (!PyArg_ParseTuple(given, "p(III)IO!pppppp", &launch->by_groups, &options->local_size[0],
                          &options->local_size[1], &options->local_size[2], &options->shared_memory,
                          &PyTuple_Type, &devices, &checked, &lenient, &races, &optimized,
                          &launch->timed, &launch->ticketed))
        return false;
    options->checked = checked;
    options->lenient = lenient;
    options->races = races;
    options->asynchronous = launch->ticketed;
    options->unoptimized = !optimized;
    Py_ssize_t count = PyTuple_Size(devices);
    if (count > MAX_DEVICES)
        return raise_status(SHOAL_ERROR_LIMIT, "a launch spreads over at most 64 devices");
    for (Py_ssize_t i = 0; i < count; i++)
        if (!to_device(PyTuple_GetItem(devices, i), &launch->devices[i]))
            return false;
    options->device = count == 1 ? launch->devices[0] : NULL;
    options->devices = count > 1 ? launch->devices : NULL;
    options->device_count = count > 1 ? count : 0;
    return true;
}

static bool read_extent(PyObject *number, uint64_t *extent) {
    PyObject *whole = PyNumber_Index(number);
    *extent = whole ? PyLong_AsUnsignedLongLong(whole) : 0;
    Py_XDECREF(whole);
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    return raise_status(SHOAL_ERROR_USAGE, "threads and groups take a whole number, or a tuple of "
                                           "them, none negative");
}

// `extents` is a number, a tuple, a list, or None to infer them.
static bool read_extents(Launch *launch, PyObject *extents) {
    shoal_launch_options *options = &launch->options;
    uint64_t *counts = launch->by_groups ? options->groups : options->threads;
    options->dimensions = 1;
    if (extents == Py_None) {
        counts[0] = SHOAL_INFER_THREADS;
        return true;
    }
    if (!PyTuple_Check(extents) && !PyList_Check(extents))
        return read_extent(extents, counts);
    Py_ssize_t rank = PySequence_Size(extents);
    if (rank < 1 || rank > SHOAL_MAX_DIMENSIONS)
        return raise_status(SHOAL_ERROR_USAGE, "threads and groups take 1 to 8 numbers");
    options->dimensions = rank;
    bool read = true;
    for (Py_ssize_t i = 0; read && i < rank; i++) {
        PyObject *number = PySequence_GetItem(extents, i);
        read = number && read_extent(number, &counts[i]);
        Py_XDECREF(number);
    }
    return read;
}

// The time is written when the work ends, which may be after an interrupted call has returned.
static bool keep_timer(Call *call, double **seconds) {
    PyObject *timer = PyByteArray_FromStringAndSize((char[sizeof(double)]){0}, sizeof(double));
    bool kept = timer && !PyList_Append(call->kept, timer);
    *seconds = kept ? (double *)PyByteArray_AsString(timer) : NULL;
    Py_XDECREF(timer);
    return kept;
}

// Launches, and releases the call. Gives the time on the device or a ticket, if one was asked for.
static PyObject *run(shoal_kernel *kernel, Launch *launch, Call *call, PyObject *extents) {
    shoal_launch_options *options = &launch->options;
    options->ticket = launch->timed || launch->ticketed ? &launch->ticket : NULL;
    options->stream = call->stream;
    bool done =
        read_extents(launch, extents) &&
        (!launch->timed || keep_timer(call, &options->device_seconds)) &&
        lend(call->kept,
             CALL(shoal_launch_with(kernel, options, call->args, call->count, sizeof(shoal_arg))) &&
                 (!launch->timed || CALL(shoal_wait(options->ticket, SHOAL_FOREVER))));
    PyObject *result = NULL;
    if (done && launch->ticketed)
        result = describe_ticket(launch->ticket, call->view_count ? call->kept : Py_None);
    else if (done)
        result = launch->timed ? PyFloat_FromDouble(*options->device_seconds) : Py_NewRef(Py_None);
    if (!release(call, result))
        Py_CLEAR(result);
    return result;
}

// Unlike the other functions these two parse no tuple, since that would be a twentieth of a small
// call.
static PyObject *launch(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 5 || !PyDict_Check(arguments[2]))
        return PyErr_Format(PyExc_TypeError, "launch takes five arguments, the third a dict");
    shoal_kernel *kernel;
    PyObject *slots = arguments[1], *given = arguments[2], *extents = arguments[3];
    Launch launch;
    if (!to_pointer(arguments[0], &kernel) || !read_options(&launch, arguments[4]))
        return NULL;
    Call call;
    if (!gather(&call, slots, given))
        return none_if(release(&call, false));
    return run(kernel, &launch, &call, extents);
}

// Its slots only declare the arguments: their `adapt` gives a stand-in of the right type and shape.
// So it launches only if none was adapted, and if `precision` is None. Otherwise that is a pair of
// bools, strict and fast, and the result is the kernel's address and its capsule.
static PyObject *map(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 5 || !PyDict_Check(arguments[2]))
        return PyErr_Format(PyExc_TypeError, "map takes five arguments, the third a dict");
    PyObject *slots = arguments[1], *given = arguments[2], *extents = arguments[3];
    PyObject *precision = arguments[4];
    const char *body;
    int strict = false, fast = false;
    if (!PyArg_Parse(arguments[0], "s", &body) ||
        (precision != Py_None && !PyArg_ParseTuple(precision, "pp", &strict, &fast)))
        return NULL;
    shoal_kernel_options options = {sizeof options, .strict = strict, .fast = fast};
    shoal_kernel *kernel;
    Call call;
    if (!gather(&call, slots, given) ||
        !CALL(shoal_kernel_for_map(body, &options, call.args, call.count, sizeof(shoal_arg),
                                   &kernel)))
        return none_if(release(&call, false));
    PyObject *capsule = own_kernel(kernel);
    if (!capsule || call.adapted || precision != Py_None) {
        release(&call, false);
        return Py_BuildValue("NN", PyLong_FromVoidPtr(kernel), capsule);
    }
    Launch launch;
    read_options(&launch, Py_None);
    PyObject *result = run(kernel, &launch, &call, extents);
    Py_DECREF(capsule);
    return result;
}

// ---- Sequences ----

FUNCTION(sequence_create) {
    shoal_sequence_options options = {sizeof options};
    shoal_sequence *sequence;
    if (!PyArg_ParseTuple(arguments, "O&", to_device, &options.device) ||
        !CALL(shoal_sequence_create(&options, &sequence)))
        return NULL;
    return own_sequence(sequence);
}

FUNCTION(sequence_add) {
    shoal_sequence *sequence;
    shoal_kernel *kernel;
    const char *name;
    PyObject *slots, *given, *extents, *settings;
    Launch launch;
    if (!PyArg_ParseTuple(arguments, "O&zO&OO!OO", to_pointer, &sequence, &name, to_pointer,
                          &kernel, &slots, &PyDict_Type, &given, &extents, &settings) ||
        !read_options(&launch, settings))
        return NULL;
    Call call;
    bool done = gather(&call, slots, given) && read_extents(&launch, extents) &&
                CALL(shoal_sequence_add(sequence, name, kernel, &launch.options, call.args,
                                        call.count, sizeof(shoal_arg)));
    return none_if(release(&call, done));
}

FUNCTION(sequence_threads_from) {
    shoal_sequence *sequence;
    const char *pass, *pipe;
    return none_if(
        PyArg_ParseTuple(arguments, "O&zs", to_pointer, &sequence, &pass, &pipe) &&
        CALL(shoal_sequence_threads_from(sequence, pass, (shoal_arg[]){SHOAL_PIPE(pipe)})));
}

// A pipe's name, or a buffer's capsule, or None.
static bool read_pipe_or_buffer(PyObject *given, const char **name, shoal_buffer **buffer) {
    return PyCapsule_CheckExact(given) ? to_pointer(given, buffer) : PyArg_Parse(given, "z", name);
}

FUNCTION(sequence_repeat) {
    shoal_sequence *sequence;
    shoal_repeat_options options = {sizeof options};
    PyObject *swaps, *until;
    if (!PyArg_ParseTuple(arguments, "O&zzKO!O", to_pointer, &sequence, &options.first,
                          &options.last, &options.times, &PyTuple_Type, &swaps, &until) ||
        !read_pipe_or_buffer(until, &options.until, &options.until_buffer))
        return NULL;
    options.swap_count = PyTuple_Size(swaps);
    const char **names = PyMem_Calloc(options.swap_count, sizeof *names);
    shoal_buffer **buffers = PyMem_Calloc(options.swap_count, sizeof(shoal_buffer *));
    bool done = (names && buffers) || PyErr_NoMemory();
    for (size_t i = 0; done && i < options.swap_count; i++)
        done = read_pipe_or_buffer(PyTuple_GetItem(swaps, (Py_ssize_t)i), &names[i], &buffers[i]);
    options.swaps = names;
    options.swap_buffers = buffers;
    done = done && CALL(shoal_sequence_repeat(sequence, &options));
    PyMem_Free(names);
    PyMem_Free(buffers);
    return none_if(done);
}

// Orders the device after the stream of the call's arrays, or that stream after the device.
static bool order_stream(const Call *call, shoal_status (*order)(shoal_device *, void *)) {
    return !call->stream || CALL(order(call->stream_device, call->stream));
}

FUNCTION(sequence_run) {
    shoal_sequence *sequence;
    PyObject *slots, *given;
    int timed, ticketed;
    unsigned long long runs;
    if (!PyArg_ParseTuple(arguments, "O&OO!pKp", to_pointer, &sequence, &slots, &PyDict_Type,
                          &given, &timed, &runs, &ticketed))
        return NULL;
    Call call;
    shoal_ticket ticket = {0};
    shoal_replay_options options = {sizeof options, ticketed ? &ticket : NULL, timed, .runs = runs};
    bool done = gather(&call, slots, given) && order_stream(&call, shoal_device_after_stream) &&
                lend(call.kept, CALL(shoal_sequence_run(sequence, &options, call.args, call.count,
                                                        sizeof(shoal_arg)))) &&
                order_stream(&call, shoal_device_before_stream);
    done = release(&call, done);
    return done && ticketed ? describe_ticket(ticket, Py_None) : none_if(done);
}

// A capsule that does not own the buffer, and its size.
FUNCTION(sequence_buffer) {
    shoal_sequence *sequence;
    const char *pipe;
    shoal_buffer *buffer;
    if (!PyArg_ParseTuple(arguments, "O&s", to_pointer, &sequence, &pipe) ||
        !CALL(shoal_sequence_buffer(sequence, pipe, &buffer)))
        return NULL;
    return Py_BuildValue("NK", PyCapsule_New(buffer, NULL, NULL),
                         (unsigned long long)shoal_buffer_size(buffer));
}

FUNCTION(sequence_seconds) {
    shoal_sequence *sequence;
    const char *pass;
    double seconds;
    if (!PyArg_ParseTuple(arguments, "O&s", to_pointer, &sequence, &pass) ||
        !CALL(shoal_sequence_seconds(sequence, pass, &seconds)))
        return NULL;
    return PyFloat_FromDouble(seconds);
}

FUNCTION(sequence_rounds) {
    shoal_sequence *sequence;
    const char *pass;
    uint64_t rounds;
    if (!PyArg_ParseTuple(arguments, "O&z", to_pointer, &sequence, &pass) ||
        !CALL(shoal_sequence_rounds(sequence, pass, &rounds)))
        return NULL;
    return PyLong_FromUnsignedLongLong(rounds);
}

PyMethodDef launch_functions[] = {{"launch", (PyCFunction)(void (*)(void))launch, METH_FASTCALL},
                                  {"map", (PyCFunction)(void (*)(void))map, METH_FASTCALL},
                                  ENTRY(sequence_create),
                                  ENTRY(sequence_add),
                                  ENTRY(sequence_threads_from),
                                  ENTRY(sequence_repeat),
                                  ENTRY(sequence_run),
                                  ENTRY(sequence_buffer),
                                  ENTRY(sequence_seconds),
                                  ENTRY(sequence_rounds),
                                  {0}};
