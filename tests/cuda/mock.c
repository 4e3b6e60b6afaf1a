#include "cuda/mock.h"

#include <cuda.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

Mock mock = {13000, 90};

typedef struct CUgraphNode_st {
    struct CUgraphNode_st *next;
    enum { STEP, BIASED_STEP, OTHER_KERNEL, COPY, FILL } kind;
    uint32_t *to;
    const uint32_t *from;
    size_t count;
    uint32_t value;
} Work;

typedef struct CUgraph_st {
    Work *first;
    bool lacks_edge; // into its last node
} Graph;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Work *first_queued, *last_queued;
static _Atomic CUresult sticky;
static _Thread_local int depth; // of the stack of current contexts
static char context, step_function, biased_function, other_function;
static uint32_t constant_memory[16]; // every variable there starts at the first word

static CUresult enter(int function, const char *name, bool needs_context) {
    shim.complaints += needs_context && !depth;
    if (!shim_fails(function, name))
        return needs_context ? sticky : CUDA_SUCCESS;
    return shim.loses_device ? (sticky = CUDA_ERROR_ILLEGAL_ADDRESS) : CUDA_ERROR_OUT_OF_MEMORY;
}

#define MAY_FAIL(needs_context) \
    do { \
        CUresult result = enter(__COUNTER__, __func__, needs_context); \
        if (result) \
            return result; \
    } while (0)

static void *create(size_t size) {
    shim.objects++;
    return memset(malloc(size), 0xa5, size);
}

static CUresult destroy(void *object) {
    shim.objects--;
    shim.complaints += !depth || !object;
    free(object);
    return sticky;
}

static void run(const Work *work) {
    if (work->kind <= OTHER_KERNEL && mock.faults)
        sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
    if (sticky || work->kind == OTHER_KERNEL)
        return;
    if (work->kind == COPY)
        memcpy(work->to, work->from, work->count);
    uint32_t value = work->value + (work->kind == BIASED_STEP ? *constant_memory : 0);
    for (uint32_t i = 0; work->kind != COPY && i < work->count; i++)
        __atomic_store_n(&work->to[i], value + (work->kind <= BIASED_STEP ? work->from[i] + i : 0),
                         __ATOMIC_RELEASE);
}

static CUresult drain(void) {
    pthread_mutex_lock(&lock);
    for (Work *work; (work = first_queued); free(work)) {
        first_queued = work->next;
        run(work);
    }
    pthread_mutex_unlock(&lock);
    return sticky;
}

static CUresult enqueue(Work work) {
    work.next = NULL;
    Work *copy = memcpy(malloc(sizeof work), &work, sizeof work);
    pthread_mutex_lock(&lock);
    *(first_queued ? &last_queued->next : &first_queued) = copy;
    last_queued = copy;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static void take_signal(int number) {
}

// All that a driver has been known to do to its process.
static void change_the_process(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask); // as its threads would inherit it
    mock.started_with_signals_open = !sigismember(&mask, SIGTERM);
    signal(SIGRTMIN, take_signal);
    setenv("MOCK_ADDED", "1", true);
    unsetenv("MOCK_REMOVED");
    setlocale(LC_ALL, "C.UTF-8");
    fesetround(FE_TOWARDZERO);
}

// It outlasts the second for which Shoal holds other threads in a program's own exit handler.
static void shut_down_slowly(void) {
    int launches = shim_calls("cuLaunchKernel");
    usleep(1300000);
    _exit(shim_calls("cuLaunchKernel") != launches);
}

CUresult cuInit(unsigned flags) {
    if (shim_hides("quick_exit"))
        atexit(shut_down_slowly);
    if (shim_hides("manners"))
        change_the_process();
    sticky = CUDA_SUCCESS;
    return shim_hides("driver") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

// NVRTC asks for the driver's cache.
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "illegal memory access" : "mock error";
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    MAY_FAIL(false);
    *version = mock.version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    MAY_FAIL(false);
    *count = !shim_hides("device");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    MAY_FAIL(false);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    static const int limits[] = {0, 1024, 1024, 1024, 64, INT32_MAX, 65535, 65535, 48 << 10};
    MAY_FAIL(false);
    *value =
        attribute <= CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK         ? limits[attribute]
        : attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 227 << 10
        : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? mock.architecture / 10
        : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
            ? mock.architecture % 10
            : attribute == CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED && !shim_hides("register");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    MAY_FAIL(false);
    snprintf(name, size, "Mock GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    MAY_FAIL(false);
    memset(uuid, 7, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *size, CUdevice device) {
    MAY_FAIL(false);
    *size = (size_t)1 << 32;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *retained, CUdevice device) {
    MAY_FAIL(false);
    shim.objects++;
    *retained = (CUcontext)&context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    shim.objects--;
    shim.complaints += depth != 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *current) {
    *current = depth ? (CUcontext)&context : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext pushed) {
    depth++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *popped) {
    shim.complaints += depth-- == 0;
    return CUDA_SUCCESS;
}

#define OBJECT(Type, make, unmake, ...) \
    CUresult make(Type *made, __VA_ARGS__) { /* NOLINT(bugprone-macro-parentheses) */ \
        MAY_FAIL(true); \
        *made = create(1); \
        return CUDA_SUCCESS; \
    } \
    CUresult unmake(Type object) { \
        drain(); \
        return destroy(object); \
    }
OBJECT(CUstream, cuStreamCreate, cuStreamDestroy, unsigned flags)
OBJECT(CUevent, cuEventCreate, cuEventDestroy, unsigned flags)

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    MAY_FAIL(true);
    bool is_binary = memcmp(image, "\177ELF", 4) == 0;
    // A GPU that NVRTC does not know must be given PTX.
    shim.complaints += is_binary && mock.architecture > 500;
    snprintf(mock.last_ptx, sizeof mock.last_ptx, "%s", is_binary ? "" : (const char *)image);
    *module = create(1);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    return destroy(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    MAY_FAIL(true);
    *function = (CUfunction)(strstr(name, "biased") ? &biased_function
                             : strstr(name, "step") ? &step_function
                                                    : &other_function);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
    MAY_FAIL(true);
    *address = (uintptr_t)constant_memory;
    *size = sizeof constant_memory;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    MAY_FAIL(true);
    *value = 128;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    MAY_FAIL(true);
    return value > 227 << 10 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    MAY_FAIL(true);
    *address = (uintptr_t)create(size);
    return CUDA_SUCCESS;
}

// What frees memory runs no queued work, so that a sanitizer sees a use that comes after.
CUresult cuMemFree(CUdeviceptr address) {
    return destroy((void *)(uintptr_t)address);
}

CUresult cuMemHostAlloc(void **host, size_t size, unsigned flags) {
    MAY_FAIL(true);
    *host = create(size);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *host) {
    return destroy(host);
}

CUresult cuMemHostRegister(void *host, size_t size, unsigned flags) {
    MAY_FAIL(true);
    shim.objects++;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *host) {
    return destroy(malloc(1));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags) {
    MAY_FAIL(true);
    *address = (uintptr_t)host;
    return CUDA_SUCCESS;
}

// Each address lies in an allocation that is its aligned 4 KiB, and the first of those is none.
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    MAY_FAIL(true);
    *(CUdeviceptr *)value = attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE ? 4096
                            : attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER
                                ? address
                                : address / 4096 * 4096;
    return address < 4096 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static Work kernel_work(CUfunction function, size_t threads, void **parameters) {
    if (function == (CUfunction)&other_function)
        return (Work){.kind = OTHER_KERNEL};
    return (Work){NULL,
                  function == (CUfunction)&step_function ? STEP : BIASED_STEP,
                  *(uint32_t **)parameters[1],
                  *(uint32_t **)parameters[0],
                  threads,
                  *(uint32_t *)parameters[2]};
}

static Work transfer_work(CUdeviceptr to, CUdeviceptr from, size_t count, uint32_t value) {
    return (Work){NULL, from ? COPY : FILL, (void *)(uintptr_t)to, (void *)(uintptr_t)from, count,
                  value};
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **parameters, void **extra) {
    MAY_FAIL(true);
    return enqueue(kernel_work(function, (size_t)grid_x * block_x, parameters));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra) {
    MAY_FAIL(true);
    // Only a kernel of Shoal's making waits for the one before it.
    shim.complaints += mock.architecture < 90 || function != (CUfunction)&other_function;
    return enqueue(kernel_work(function, 0, parameters));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    MAY_FAIL(true);
    return enqueue(transfer_work(to, from, size, 0));
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
    MAY_FAIL(true);
    return enqueue(transfer_work(to, 0, count, value));
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned flags) {
    MAY_FAIL(true);
    Work work = transfer_work(to, 0, 1, value);
    if (!mock_is_idle() || shim_hides("prompt_start"))
        return enqueue(work);
    run(&work);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
    shim.complaints += !depth;
    return drain();
}

bool mock_is_idle(void) {
    pthread_mutex_lock(&lock);
    bool idle = !first_queued;
    pthread_mutex_unlock(&lock);
    return idle;
}

CUresult cuStreamSynchronize(CUstream stream) {
    return cuStreamQuery(stream);
}

#define NO_EFFECT(name, ...) \
    CUresult name(__VA_ARGS__) { \
        MAY_FAIL(true); \
        return CUDA_SUCCESS; \
    }
NO_EFFECT(cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags)
NO_EFFECT(cuEventRecord, CUevent event, CUstream stream)
NO_EFFECT(cuEventSynchronize, CUevent event)

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    MAY_FAIL(true);
    *milliseconds = 1;
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    MAY_FAIL(true);
    *graph = memset(create(sizeof(Graph)), 0, sizeof(Graph));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
    for (Work *node; (node = graph->first); destroy(node))
        graph->first = node->next;
    return destroy(graph);
}

static CUresult add_node(CUgraphNode *node, Graph *graph, const CUgraphNode *after, size_t count,
                         Work work) {
    MAY_FAIL(true);
    // It must be one chain, though a node's edge may be added just after the node.
    Work **link = &graph->first;
    while (*link)
        link = &(*link)->next;
    shim.complaints += graph->lacks_edge || (count && link != &after[0]->next);
    graph->lacks_edge = !count && graph->first;
    *node = *link = memcpy(create(sizeof work), &work, sizeof work);
    return CUDA_SUCCESS;
}

static Work node_work(const CUDA_KERNEL_NODE_PARAMS *kernel) {
    return kernel_work(kernel->func, (size_t)kernel->gridDimX * kernel->blockDimX,
                       kernel->kernelParams);
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *kernel) {
    return add_node(node, graph, after, count, node_work(kernel));
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edge, size_t count) {
    MAY_FAIL(true);
    shim.complaints += mock.architecture < 90 || from[0]->next != to[0] ||
                       from[0]->kind > OTHER_KERNEL || to[0]->kind != OTHER_KERNEL;
    graph->lacks_edge = false;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext owner) {
    return add_node(node, graph, after, count,
                    transfer_work(copy->dstDevice, copy->srcDevice, copy->WidthInBytes, 0));
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext owner) {
    return add_node(node, graph, after, count,
                    transfer_work(fill->dst, 0, fill->width, fill->value));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph graph, unsigned long long flags) {
    MAY_FAIL(true);
    shim.complaints += graph->lacks_edge;
    *ready = memcpy(create(sizeof *graph), graph, sizeof *graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
    return destroy(ready);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec ready, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *kernel) {
    MAY_FAIL(true);
    Work changed = node_work(kernel);
    changed.next = node->next;
    *node = changed;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
    MAY_FAIL(true);
    for (const Work *node = ((Graph *)ready)->first; node; node = node->next)
        enqueue(*node);
    return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
