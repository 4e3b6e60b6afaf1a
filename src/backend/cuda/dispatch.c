#include "backend/cuda/internal.h"

#include <inttypes.h>
#include <string.h>

enum { GOOD_BLOCK = 256, MAX_BLOCK_DEPTH = 64 };

// The largest divisor up to `most`, and whole warps if one is.
static uint32_t choose_extent(uint64_t threads, uint32_t most) {
    uint32_t step = threads % WARP_THREADS == 0 && most >= WARP_THREADS ? WARP_THREADS : 1;
    uint32_t extent = (uint32_t)MIN(threads, most) / step * step;
    while (threads % extent)
        extent -= step;
    return extent;
}

static shoal_status shape_native(const Command *command, CudaKernelNode *node) {
    const CudaPipeline *pipeline = command->dispatch.pipeline;
    const uint32_t *given = command->dispatch.local_size;
    uint32_t room = MIN(GOOD_BLOCK, pipeline->max_threads);
    uint64_t block_threads = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t threads = MAX(command->dispatch.threads[axis], 1);
        uint32_t extent =
            *given ? MAX(given[axis], 1)
                   : choose_extent(threads, axis < 2 ? room : MIN(room, MAX_BLOCK_DEPTH));
        uint64_t most = axis ? UINT16_MAX : INT32_MAX;
        if (threads / extent > most)
            return FAIL(SHOAL_ERROR_LIMIT,
                        "the launch has %" PRIu64 " blocks in %c, past CUDA's %" PRIu64
                        ", and CUDA C++ launches are never split; use larger blocks, or fewer",
                        threads / extent, "xyz"[axis], most);
        node->block[axis] = extent;
        node->grid[axis] = (unsigned)(threads / extent);
        room /= extent;
        block_threads = multiply_saturating(block_threads, extent);
    }
    if (block_threads > (uint64_t)pipeline->max_threads || node->block[2] > MAX_BLOCK_DEPTH)
        return FAIL(SHOAL_ERROR_LIMIT,
                    "this kernel's blocks may have %d threads, and %d in z, not %u x %u x %u; use "
                    "smaller ones",
                    pipeline->max_threads, MAX_BLOCK_DEPTH, node->block[0], node->block[1],
                    node->block[2]);
    return SHOAL_OK;
}

shoal_status cuda_allow_shared_memory(const CudaDevice *device, CudaPipeline *pipeline,
                                      uint32_t size) {
    if (size <= pipeline->shared_memory)
        return SHOAL_OK;
    CudaResult result = device->cu.FuncSetAttribute(
        pipeline->function, CUDA_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        (int)MIN(size, INT32_MAX));
    if (result == CUDA_RESULT_INVALID_VALUE)
        return FAIL(
            SHOAL_ERROR_LIMIT,
            "the GPU cannot give this kernel %u bytes of dynamic shared memory; ask for less",
            size);
    TRY(cuda_check(&device->cu, result, "set aside shared memory"));
    pipeline->shared_memory = size;
    return SHOAL_OK;
}

shoal_status cuda_prepare_launch(const CudaDevice *device, const Command *command,
                                 CudaLaunch *launch) {
    CudaPipeline *pipeline = command->dispatch.pipeline;
    for (uint32_t i = 0; i < pipeline->argument_count; i++) {
        const CudaArgument *argument = &pipeline->arguments[i];
        if (argument->value) {
            launch->parameters[i] = (char *)command->dispatch.block + argument->place;
        } else {
            launch->addresses[i] = cuda_slot_address(command, argument->place);
            launch->parameters[i] = &launch->addresses[i];
        }
    }
    CudaKernelNode *node = &launch->node;
    *node = (CudaKernelNode){pipeline->function, .parameters = launch->parameters};
    if (*pipeline->local_size) {
        memcpy(node->grid, command->dispatch.groups, sizeof node->grid);
        memcpy(node->block, pipeline->local_size, sizeof node->block);
        node->shared_memory = pipeline->shared_memory;
        return SHOAL_OK;
    }
    node->shared_memory = command->dispatch.shared_memory;
    TRY(shape_native(command, node));
    return cuda_allow_shared_memory(device, pipeline, node->shared_memory);
}
