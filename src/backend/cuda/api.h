// The parts of CUDA's driver API and of NVRTC that Shoal uses, so that building it needs no
// toolkit. They are lists, which a test compares with the toolkit's headers.
#pragma once

#include <stddef.h>

typedef unsigned CudaResult;
typedef unsigned long long CudaAddress;
typedef struct CUctx_st *CudaContext;
typedef struct CUevent_st *CudaEvent;
typedef struct CUfunc_st *CudaFunction;
typedef struct CUgraph_st *CudaGraph;
typedef struct CUgraphExec_st *CudaGraphExec;
typedef struct CUgraphNode_st *CudaNode;
typedef struct CUmod_st *CudaModule;
typedef struct CUstream_st *CudaStream;
typedef struct _nvrtcProgram *NvrtcProgram;

typedef struct CudaKernelNode {
    CudaFunction function;
    unsigned grid[3], block[3], shared_memory;
    void **parameters, **extra;
    void *kernel;
    CudaContext context;
} CudaKernelNode;

typedef struct CudaCopySide {
    size_t x, y, z, level;
    unsigned memory_type;
    void *host;
    CudaAddress address;
    void *array, *reserved;
    size_t pitch, height;
} CudaCopySide;

typedef struct CudaCopyNode {
    CudaCopySide from, to;
    size_t width, height, depth;
} CudaCopyNode;

typedef struct CudaFillNode {
    CudaAddress address;
    size_t pitch;
    unsigned value, element_size;
    size_t width, height;
} CudaFillNode;

// The union that holds an attribute's value has 64 bytes.
typedef struct CudaLaunchAttribute {
    unsigned id;
    _Alignas(8) int value[16];
} CudaLaunchAttribute;

typedef struct CudaLaunchConfig {
    unsigned grid[3], block[3], shared_memory;
    CudaStream stream;
    CudaLaunchAttribute *attributes;
    unsigned attribute_count;
} CudaLaunchConfig;

typedef struct CudaEdge {
    unsigned char from_port, to_port, type, reserved[5];
} CudaEdge;

// CU_name in cuda.h, and CUDA_name here.
#define CUDA_CONSTANTS(X) \
    X(DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
    X(DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2) \
    X(DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
    X(DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17) \
    X(DEVICE_ATTRIBUTE_INTEGRATED, 18) \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 99) \
    X(EVENT_DISABLE_TIMING, 2) \
    X(FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
    X(FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
    X(GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1) \
    X(GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1) \
    X(LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    X(MEMHOSTALLOC_DEVICEMAP, 2) \
    X(MEMHOSTREGISTER_DEVICEMAP, 2) \
    X(MEMORYTYPE_UNIFIED, 4) \
    X(POINTER_ATTRIBUTE_DEVICE_POINTER, 3) \
    X(POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
    X(POINTER_ATTRIBUTE_RANGE_SIZE, 12) \
    X(STREAM_NON_BLOCKING, 1)

// CUDA_ERROR_name in cuda.h, and CUDA_RESULT_name here.
#define CUDA_RESULTS(X) \
    X(INVALID_VALUE, 1) \
    X(OUT_OF_MEMORY, 2) \
    X(DEINITIALIZED, 4) \
    X(ECC_UNCORRECTABLE, 214) \
    X(UNSUPPORTED_PTX_VERSION, 222) \
    X(NOT_READY, 600) \
    X(ILLEGAL_ADDRESS, 700) \
    X(LAUNCH_TIMEOUT, 702) \
    X(CONTEXT_IS_DESTROYED, 709) \
    X(ASSERT, 710) \
    X(HARDWARE_STACK_ERROR, 714) \
    X(LAUNCH_FAILED, 719)

enum {
#define CONSTANT(name, value) CUDA_##name = (value),
#define RESULT(name, value) CUDA_RESULT_##name = (value),
    CUDA_CONSTANTS(CONSTANT) CUDA_RESULTS(RESULT)
#undef CONSTANT
#undef RESULT
};

// A function's name after "cu", the suffix of its symbol, and its parameters.
// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(CtxGetCurrent, , CudaContext *) \
    X(CtxPopCurrent, _v2, CudaContext *) \
    X(CtxPushCurrent, _v2, CudaContext) \
    X(DeviceGet, , int *, int) \
    X(DeviceGetAttribute, , int *, unsigned, int) \
    X(DeviceGetCount, , int *) \
    X(DeviceGetName, , char *, int, int) \
    X(DeviceGetUuid, _v2, struct CUuuid_st *, int) \
    X(DevicePrimaryCtxRelease, _v2, int) \
    X(DevicePrimaryCtxRetain, , CudaContext *, int) \
    X(DeviceTotalMem, _v2, size_t *, int) \
    X(DriverGetVersion, , int *) \
    X(EventCreate, , CudaEvent *, unsigned) \
    X(EventDestroy, _v2, CudaEvent) \
    X(EventElapsedTime, , float *, CudaEvent, CudaEvent) \
    X(EventRecord, , CudaEvent, CudaStream) \
    X(EventSynchronize, , CudaEvent) \
    X(FuncGetAttribute, , int *, unsigned, CudaFunction) \
    X(FuncSetAttribute, , CudaFunction, unsigned, int) \
    X(GetErrorString, , CudaResult, const char **) \
    X(GraphAddKernelNode, _v2, CudaNode *, CudaGraph, const CudaNode *, size_t, \
      const CudaKernelNode *) \
    X(GraphAddMemcpyNode, , CudaNode *, CudaGraph, const CudaNode *, size_t, \
      const CudaCopyNode *, CudaContext) \
    X(GraphAddMemsetNode, , CudaNode *, CudaGraph, const CudaNode *, size_t, \
      const CudaFillNode *, CudaContext) \
    X(GraphCreate, , CudaGraph *, unsigned) \
    X(GraphDestroy, , CudaGraph) \
    X(GraphExecDestroy, , CudaGraphExec) \
    X(GraphExecKernelNodeSetParams, _v2, CudaGraphExec, CudaNode, const CudaKernelNode *) \
    X(GraphInstantiateWithFlags, , CudaGraphExec *, CudaGraph, unsigned long long) \
    X(GraphLaunch, , CudaGraphExec, CudaStream) \
    X(Init, , unsigned) \
    X(LaunchKernel, , CudaFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
      unsigned, CudaStream, void **, void **) \
    X(MemAlloc, _v2, CudaAddress *, size_t) \
    X(MemcpyAsync, , CudaAddress, CudaAddress, size_t, CudaStream) \
    X(MemFree, _v2, CudaAddress) \
    X(MemFreeHost, , void *) \
    X(MemHostAlloc, , void **, size_t, unsigned) \
    X(MemHostGetDevicePointer, _v2, CudaAddress *, void *, unsigned) \
    X(MemHostRegister, _v2, void *, size_t, unsigned) \
    X(MemHostUnregister, , void *) \
    X(MemsetD32Async, , CudaAddress, unsigned, size_t, CudaStream) \
    X(ModuleGetFunction, , CudaFunction *, CudaModule, const char *) \
    X(ModuleLoadData, , CudaModule *, const void *) \
    X(ModuleUnload, , CudaModule) \
    X(PointerGetAttribute, , void *, unsigned, CudaAddress) \
    X(StreamCreate, , CudaStream *, unsigned) \
    X(StreamDestroy, _v2, CudaStream) \
    X(StreamQuery, , CudaStream) \
    X(StreamSynchronize, , CudaStream) \
    X(StreamWaitEvent, , CudaStream, CudaEvent, unsigned) \
    X(StreamWriteValue32, _v2, CudaStream, CudaAddress, unsigned, unsigned)

// Shoal can start without these.
#define CUDA_OPTIONAL_FUNCTIONS(X) \
    X(GraphAddDependencies, _v2, CudaGraph, const CudaNode *, const CudaNode *, const CudaEdge *, \
      size_t) \
    X(LaunchKernelEx, , const CudaLaunchConfig *, CudaFunction, void **, void **) \
    X(ModuleGetGlobal, _v2, CudaAddress *, size_t *, CudaModule, const char *)

// Likewise, after "nvrtc".
#define NVRTC_FUNCTIONS(X) \
    X(CompileProgram, , NvrtcProgram, int, const char *const *) \
    X(CreateProgram, , NvrtcProgram *, const char *, const char *, int, const char *const *, \
      const char *const *) \
    X(DestroyProgram, , NvrtcProgram *) \
    X(GetCUBIN, , NvrtcProgram, char *) \
    X(GetCUBINSize, , NvrtcProgram, size_t *) \
    X(GetNumSupportedArchs, , int *) \
    X(GetProgramLog, , NvrtcProgram, char *) \
    X(GetProgramLogSize, , NvrtcProgram, size_t *) \
    X(GetPTX, , NvrtcProgram, char *) \
    X(GetPTXSize, , NvrtcProgram, size_t *) \
    X(GetSupportedArchs, , int *) \
    X(Version, , int *, int *)
// clang-format on

// NVRTC_ERROR_name in nvrtc.h.
enum {
    NVRTC_RESULT_OUT_OF_MEMORY = 1,
    NVRTC_RESULT_INVALID_OPTION = 5,
    NVRTC_RESULT_COMPILATION = 6
};

struct CUuuid_st;

#define DECLARE(name, suffix, ...) CudaResult (*(name))(__VA_ARGS__);
typedef struct CudaFunctions {
    CUDA_FUNCTIONS(DECLARE)
    CUDA_OPTIONAL_FUNCTIONS(DECLARE)
} CudaFunctions;
typedef struct NvrtcFunctions {
    NVRTC_FUNCTIONS(DECLARE)
} NvrtcFunctions;
#undef DECLARE
