// Plain OpenCL calls on one in-order queue.
#include "peer.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

enum { LOCAL_SIZE = 256 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static const Task *task;
static cl_mem buffers[MAX_ARRAYS];
static cl_kernel kernels[MAX_PASSES];

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS)
        fail("OpenCL error %d from %s", status, what);
}

static const char *open_device(const char *variant, bool gpu) {
    (void)variant;
    static char name[256];
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(COUNT_OF(platforms), platforms, &count);
    for (cl_uint i = 0; i < count && i < COUNT_OF(platforms) && !device; i++)
        if (clGetDeviceIDs(platforms[i], gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, 1, &device,
                           NULL))
            device = NULL;
    if (!device)
        return NULL;
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return name;
}

static cl_kernel prepare(const Pass *pass) {
    cl_int status;
    char *source = task_source(task, pass, "cl");
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &status);
    check(status, "clCreateProgramWithSource");
    free(source);
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, pass->kernel, &status);
    check(status, "clCreateKernel");
    CHECK(clReleaseProgram(program));

    cl_uint count;
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    for (cl_uint i = 0; i < pass->array_count; i++)
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[pass->arrays[i]]));
    if (count > pass->array_count)
        CHECK(clSetKernelArg(kernel, count - 1, sizeof(cl_uint), pass->threads));
    return kernel;
}

static void load(const Task *new_task) {
    task = new_task;
    for (unsigned i = 0; i < task->array_count; i++) {
        cl_int status;
        buffers[i] = clCreateBuffer(context, 0, task->arrays[i].size, NULL, &status);
        check(status, "clCreateBuffer");
    }
    for (unsigned p = 0; p < task->pass_count; p++)
        kernels[p] = prepare(&task->passes[p]);
}

static void write_array(unsigned index) {
    const Array *array = &task->arrays[index];
    CHECK(clEnqueueWriteBuffer(queue, buffers[index], CL_FALSE, 0, array->size, array->data, 0,
                               NULL, NULL));
}

static void launch(unsigned repeats) {
    for (unsigned i = 0; i < repeats * task->pass_count; i++) {
        unsigned p = i % task->pass_count;
        size_t local = LOCAL_SIZE, global = groups_of(task->passes[p].threads[0], local) * local;
        CHECK(clEnqueueNDRangeKernel(queue, kernels[p], 1, NULL, &global, &local, 0, NULL, NULL));
    }
}

static void wait_for_device(void) {
    CHECK(clFinish(queue));
}

static void read_array(unsigned index) {
    const Array *array = &task->arrays[index];
    CHECK(clEnqueueReadBuffer(queue, buffers[index], CL_TRUE, 0, array->size, array->result, 0,
                              NULL, NULL));
}

static void unload(void) {
    for (unsigned p = 0; p < task->pass_count; p++)
        CHECK(clReleaseKernel(kernels[p]));
    for (unsigned i = 0; i < task->array_count; i++)
        CHECK(clReleaseMemObject(buffers[i]));
}

const Api opencl_api = {open_device,     load,       write_array, launch,
                        wait_for_device, read_array, unload};
