// The built-in operations.
#include "arguments.h"

#include <string.h>

typedef struct Request {
    const char *name;
    const char *text; // the operator or condition
    double low, high;
    unsigned long long seed;
    shoal_product product;
    shoal_operation_options options;
    shoal_type type; // the answers of "input"
    uint64_t count;
} Request;

static int to_sequence(PyObject *capsule, void *sequence) {
    return capsule == Py_None || to_pointer(capsule, sequence);
}

// Request in _operands.py.
static bool read_request(Request *request, PyObject *given) {
    shoal_operation_options *options = &request->options;
    int exclusive, descending, normal;
    shoal_product *product = &request->product;
    *request = (Request){.options.size = sizeof *options};
    if (!PyArg_ParseTuple(given, "szzKKKpppddK(KKKK(KKK)(KKK))O&O&z", &request->name,
                          &request->text, &options->expression, &options->count,
                          &options->axis_length, &options->axis_stride, &exclusive, &descending,
                          &normal, &request->low, &request->high, &request->seed, &product->m,
                          &product->n, &product->k, &product->batches, &product->a.batch,
                          &product->a.row, &product->a.column, &product->b.batch, &product->b.row,
                          &product->b.column, to_device, &options->device, to_sequence,
                          &options->sequence, &options->name))
        return false;
    options->exclusive = exclusive;
    options->descending = descending;
    options->normal = normal;
    return true;
}

static shoal_status call_operation(Request *request, SHOAL_ARG_LIST) {
    const shoal_operation_options *options = &request->options;
    if (strcmp(request->name, "reduce") == 0)
        return shoal_reduce(request->text, options, args, arg_count, arg_stride);
    if (strcmp(request->name, "scan") == 0)
        return shoal_scan(request->text, options, args, arg_count, arg_stride);
    if (strcmp(request->name, "sort") == 0)
        return shoal_sort(options, args, arg_count, arg_stride);
    if (strcmp(request->name, "argsort") == 0)
        return shoal_argsort(options, args, arg_count, arg_stride);
    if (strcmp(request->name, "select") == 0)
        return shoal_select(request->text, options, args, arg_count, arg_stride);
    if (strcmp(request->name, "histogram") == 0)
        return shoal_histogram(request->low, request->high, options, args, arg_count, arg_stride);
    if (strcmp(request->name, "random") == 0)
        return shoal_random(request->seed, options, args, arg_count, arg_stride);
    if (strcmp(request->name, "matmul") == 0)
        return shoal_matmul(&request->product, options, args, arg_count, arg_stride);
    return shoal_operation_input(options, args, arg_count, arg_stride, &request->type,
                                 &request->count);
}

// The operation takes its turn in the stream of any other library's arrays.
static shoal_status call_in_stream(Request *request, const Call *call) {
    shoal_status status = SHOAL_OK;
    if (call->stream)
        status = shoal_device_after_stream(call->stream_device, call->stream);
    if (!status)
        status = call_operation(request, call->args, call->count, sizeof(shoal_arg));
    if (!status && call->stream)
        status = shoal_device_before_stream(call->stream_device, call->stream);
    return status;
}

// Gives the type and the count that the request "input" asks for.
FUNCTION(operate) {
    PyObject *settings, *slots, *given;
    Request request;
    if (!PyArg_ParseTuple(arguments, "O!OO!", &PyTuple_Type, &settings, &slots, &PyDict_Type,
                          &given) ||
        !read_request(&request, settings))
        return NULL;
    Call call;
    bool done =
        gather(&call, slots, given) && lend(call.kept, CALL(call_in_stream(&request, &call)));
    return release(&call, done)
               ? Py_BuildValue("iK", request.type, (unsigned long long)request.count)
               : NULL;
}

PyMethodDef operation_functions[] = {ENTRY(operate), {0}};
