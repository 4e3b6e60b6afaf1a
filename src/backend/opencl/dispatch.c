#include "backend/opencl/internal.h"

#include <inttypes.h>
#include <string.h>

static OpenclRange find_range(const Command *command) {
    const OpenclPipeline *pipeline = command->dispatch.pipeline;
    const uint32_t *local = pipeline->native ? command->dispatch.local_size : pipeline->local_size;
    OpenclRange range = {pipeline->kernel,
                         pipeline->native ? MAX(command->dispatch.dimensions, 1) : 3};
    for (uint32_t axis = 0; axis < 3; axis++) {
        range.local[axis] = *local ? MAX(local[axis], 1) : 0;
        range.global[axis] = pipeline->native
                                 ? command->dispatch.threads[axis]
                                 : (size_t)command->dispatch.groups[axis] * local[axis];
    }
    return range;
}

// What the arguments of one launch add up to.
typedef struct Passed {
    uint64_t workgroup_memory;
    // Sub-buffers last for one launch: NVIDIA's driver crashes on releasing
    // overlapping ones that outlived a use of their parent.
    cl_mem parts[MAX_SLOTS];
    uint32_t part_count;
} Passed;

static shoal_status find_buffer(const OpenclDevice *device, const Binding *binding, Passed *passed,
                                cl_mem *buffer) {
    *buffer = ((const OpenclMemory *)binding->memory->state)->buffer;
    if (!binding->offset)
        return SHOAL_OK;
    cl_buffer_region region = {binding->offset,
                               MIN(binding->size, binding->memory->size - binding->offset)};
    cl_int result;
    // PoCL 7 can abort on a sub-buffer that comes and goes while its parent is in use. On a CPU it
    // keeps no copy of host memory, so a second buffer on the same bytes does as well.
    if (device->adapter->described.unified && binding->memory->mapped)
        *buffer = device->cl.CreateBuffer(device->context, CL_MEM_USE_HOST_PTR, region.size,
                                          binding->memory->mapped + region.origin, &result);
    else
        *buffer =
            device->cl.CreateSubBuffer(*buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &result);
    if (!result)
        passed->parts[passed->part_count++] = *buffer;
    return opencl_check(result, "bind part of a buffer");
}

// Where the kernel only asks for an image's size, any type that its texture can give will do.
static shoal_type texel_of(const Command *command, const OpenclArgument *image) {
    const OpenclPipeline *pipeline = command->dispatch.pipeline;
    const Binding *bindings = command->dispatch.bindings;
    if (!image->texels_unused)
        return image->texel;
    for (uint32_t i = 0; i < pipeline->argument_count; i++) {
        const OpenclArgument *other = &pipeline->arguments[i];
        if (other->kind == SHOAL_PARAM_TEXTURE && !other->texels_unused &&
            bindings[other->place].memory == bindings[image->place].memory)
            return other->texel;
    }
    shoal_type stored = bindings[image->place].texture->type;
    return stored == SHOAL_TYPE_I32 || stored == SHOAL_TYPE_U32 ? stored : SHOAL_TYPE_F32;
}

static shoal_status set_argument(OpenclDevice *device, const Command *command, cl_kernel kernel,
                                 uint32_t index, Passed *passed) {
    const OpenclPipeline *pipeline = command->dispatch.pipeline;
    const OpenclArgument *argument = &pipeline->arguments[index];
    const uint8_t *block = command->dispatch.block;
    const Binding *bindings = command->dispatch.bindings;
    union {
        cl_mem memory;
        cl_sampler sampler;
    } handle;
    const void *value = &handle;
    size_t size = sizeof handle;
    uint32_t number;
    switch (argument->kind) {
    case SHOAL_PARAM_STORAGE:
        TRY(find_buffer(device, &bindings[argument->place], passed, &handle.memory));
        break;
    case SHOAL_PARAM_TEXTURE:
        TRY(opencl_image_load(device, &bindings[argument->place], texel_of(command, argument),
                              &handle.memory));
        break;
    case SHOAL_PARAM_SAMPLER:
        memcpy(&number, block + argument->place, sizeof number);
        TRY(opencl_sampler(device, number, &handle.sampler));
        break;
    case SHOAL_PARAM_LOCAL:
        memcpy(&number, block + argument->place, sizeof number);
        value = NULL;
        size = MAX(number, 1);
        passed->workgroup_memory += size;
        break;
    default:
        value = block + argument->place;
        size = argument->size;
    }
    return opencl_check(device->cl.SetKernelArg(kernel, index, size, value), "pass an argument");
}

// A texture has one image, so a second view of it would destroy the first.
static shoal_status check_images(const Command *command) {
    const OpenclPipeline *pipeline = command->dispatch.pipeline;
    const OpenclArgument *end = pipeline->arguments + pipeline->argument_count;
    const Binding *bindings = command->dispatch.bindings;
    for (const OpenclArgument *a = pipeline->arguments; a < end; a++)
        for (const OpenclArgument *b = a + 1; a->kind == SHOAL_PARAM_TEXTURE && b < end; b++)
            if (b->kind == SHOAL_PARAM_TEXTURE && texel_of(command, a) != texel_of(command, b) &&
                bindings[a->place].memory == bindings[b->place].memory)
                return FAIL(SHOAL_ERROR_UNSUPPORTED, "OpenCL C cannot take one texture as texels "
                                                     "of two types in a launch; pass a copy");
    return SHOAL_OK;
}

cl_int opencl_enqueue_kernel(const OpenclDevice *device, const OpenclRange *range,
                             cl_event *event) {
    return device->cl.EnqueueNDRangeKernel(device->current, range->kernel, range->dimensions, NULL,
                                           range->global, *range->local ? range->local : NULL, 0,
                                           NULL, event);
}

static shoal_status launch(OpenclDevice *device, const Command *command, Passed *passed) {
    const OpenclPipeline *pipeline = command->dispatch.pipeline;
    OpenclRange range = find_range(command);
    TRY(check_images(command));
    if (device->adapter->pocl)
        TRY(pocl_plan_launch(device, command->dispatch.pipeline, &range));
    for (uint32_t i = 0; i < pipeline->argument_count; i++)
        TRY(set_argument(device, command, range.kernel, i, passed));
    uint64_t memory = pipeline->workgroup_memory + passed->workgroup_memory;
    uint32_t limit = device->adapter->described.info.max_workgroup_memory;
    if (memory > limit)
        return FAIL(SHOAL_ERROR_LIMIT,
                    "the launch needs %" PRIu64
                    " bytes of local memory, and the device has %u; ask "
                    "for less",
                    memory, limit);

    cl_int result;
    if (device->adapter->pocl)
        TRY(pocl_enqueue_kernel(device, command->dispatch.pipeline, &range, &result));
    else
        result = opencl_enqueue_kernel(device, &range, NULL);
    if (result == CL_INVALID_WORK_GROUP_SIZE || result == CL_INVALID_WORK_ITEM_SIZE)
        return FAIL(SHOAL_ERROR_LIMIT,
                    "the device cannot run this kernel in workgroups of %zu x %zu x %zu; use "
                    "smaller ones",
                    range.local[0], range.local[1], range.local[2]);
    if (result == CL_INVALID_GLOBAL_WORK_SIZE)
        return FAIL(SHOAL_ERROR_LIMIT, "the launch has more threads than the device can take, and "
                                       "OpenCL C launches are never split; use fewer");
    TRY(opencl_check(result, "launch the kernel"));
    for (uint32_t i = 0; i < pipeline->argument_count; i++) {
        const OpenclArgument *argument = &pipeline->arguments[i];
        if (argument->kind == SHOAL_PARAM_TEXTURE && argument->written)
            TRY(opencl_image_store(device, &command->dispatch.bindings[argument->place]));
    }
    return SHOAL_OK;
}

shoal_status opencl_dispatch(OpenclDevice *device, const Command *command) {
    Passed passed;
    passed.workgroup_memory = passed.part_count = 0;
    shoal_status status = launch(device, command, &passed);
    while (passed.part_count) // a queued kernel keeps them
        device->cl.ReleaseMemObject(passed.parts[--passed.part_count]);
    return status;
}
