// Shoal's declarations of the CUDA driver API and NVRTC, against the toolkit's.
#include <cuda.h>
#include <nvrtc.h>

#include "backend/cuda/api.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEXT(symbol) #symbol
#define EXPANDED(symbol) TEXT(symbol)
#define SAME_PLACE(Ours, ours, Theirs, theirs) \
    assert_int_equal(offsetof(Ours, ours), offsetof(Theirs, theirs)); \
    assert_int_equal(sizeof(((Ours *)0)->ours), sizeof(((Theirs *)0)->theirs))

static void constants_match(void **state) {
    (void)state;
#define CONSTANT(name, value) assert_int_equal(CU_##name, CUDA_##name);
#define RESULT(name, value) assert_int_equal(CUDA_ERROR_##name, CUDA_RESULT_##name);
    CUDA_CONSTANTS(CONSTANT)
    CUDA_RESULTS(RESULT)
    assert_int_equal(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
                     CUDA_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + 2);
    assert_int_equal(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, CUDA_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + 2);
    assert_int_equal(NVRTC_ERROR_OUT_OF_MEMORY, NVRTC_RESULT_OUT_OF_MEMORY);
    assert_int_equal(NVRTC_ERROR_INVALID_OPTION, NVRTC_RESULT_INVALID_OPTION);
    assert_int_equal(NVRTC_ERROR_COMPILATION, NVRTC_RESULT_COMPILATION);
}

static void structs_match(void **state) {
    (void)state;
    assert_int_equal(sizeof(CudaKernelNode), sizeof(CUDA_KERNEL_NODE_PARAMS));
    SAME_PLACE(CudaKernelNode, function, CUDA_KERNEL_NODE_PARAMS, func);
    SAME_PLACE(CudaKernelNode, grid[2], CUDA_KERNEL_NODE_PARAMS, gridDimZ);
    SAME_PLACE(CudaKernelNode, block[0], CUDA_KERNEL_NODE_PARAMS, blockDimX);
    SAME_PLACE(CudaKernelNode, shared_memory, CUDA_KERNEL_NODE_PARAMS, sharedMemBytes);
    SAME_PLACE(CudaKernelNode, parameters, CUDA_KERNEL_NODE_PARAMS, kernelParams);
    assert_int_equal(sizeof(CudaLaunchAttribute), sizeof(CUlaunchAttribute));
    SAME_PLACE(CudaLaunchAttribute, value[0], CUlaunchAttribute,
               value.programmaticStreamSerializationAllowed);
    assert_int_equal(sizeof(CudaLaunchConfig), sizeof(CUlaunchConfig));
    SAME_PLACE(CudaLaunchConfig, block[0], CUlaunchConfig, blockDimX);
    SAME_PLACE(CudaLaunchConfig, shared_memory, CUlaunchConfig, sharedMemBytes);
    SAME_PLACE(CudaLaunchConfig, attribute_count, CUlaunchConfig, numAttrs);
    assert_int_equal(sizeof(CudaEdge), sizeof(CUgraphEdgeData));
    SAME_PLACE(CudaEdge, from_port, CUgraphEdgeData, from_port);
    SAME_PLACE(CudaEdge, type, CUgraphEdgeData, type);
    assert_int_equal(sizeof(CudaCopyNode), sizeof(CUDA_MEMCPY3D));
    SAME_PLACE(CudaCopyNode, from.memory_type, CUDA_MEMCPY3D, srcMemoryType);
    SAME_PLACE(CudaCopyNode, from.address, CUDA_MEMCPY3D, srcDevice);
    SAME_PLACE(CudaCopyNode, to.memory_type, CUDA_MEMCPY3D, dstMemoryType);
    SAME_PLACE(CudaCopyNode, to.address, CUDA_MEMCPY3D, dstDevice);
    SAME_PLACE(CudaCopyNode, width, CUDA_MEMCPY3D, WidthInBytes);
    SAME_PLACE(CudaCopyNode, depth, CUDA_MEMCPY3D, Depth);
    assert_int_equal(sizeof(CudaFillNode), sizeof(CUDA_MEMSET_NODE_PARAMS));
    SAME_PLACE(CudaFillNode, address, CUDA_MEMSET_NODE_PARAMS, dst);
    SAME_PLACE(CudaFillNode, value, CUDA_MEMSET_NODE_PARAMS, value);
    SAME_PLACE(CudaFillNode, element_size, CUDA_MEMSET_NODE_PARAMS, elementSize);
    SAME_PLACE(CudaFillNode, width, CUDA_MEMSET_NODE_PARAMS, width);
}

#define CudaKernelNode CUDA_KERNEL_NODE_PARAMS
#define CudaLaunchConfig CUlaunchConfig
#define CudaEdge CUgraphEdgeData
#define CudaCopyNode CUDA_MEMCPY3D
#define CudaFillNode CUDA_MEMSET_NODE_PARAMS
#define SAME_TYPE(function, ...) \
    assert_true(__builtin_types_compatible_p(__typeof__(function), CudaResult(__VA_ARGS__)));

static void functions_match(void **state) {
    (void)state;
    // The header gives each function's symbol by a macro. Three differ between the toolkits that
    // Shoal supports, whose drivers all have the symbols that it uses.
#undef cuDeviceGetUuid
#define cuDeviceGetUuid cuDeviceGetUuid_v2
#undef cuGraphAddDependencies
#define cuGraphAddDependencies cuGraphAddDependencies_v2
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
    extern __typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif
#define DRIVER(name, suffix, ...) \
    assert_string_equal(EXPANDED(cu##name), "cu" #name #suffix); \
    SAME_TYPE(cu##name, __VA_ARGS__)
#define COMPILER(name, suffix, ...) SAME_TYPE(nvrtc##name, __VA_ARGS__)
    CUDA_FUNCTIONS(DRIVER)
    CUDA_OPTIONAL_FUNCTIONS(DRIVER)
    NVRTC_FUNCTIONS(COMPILER)
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_match),
                                       cmocka_unit_test(structs_match),
                                       cmocka_unit_test(functions_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
