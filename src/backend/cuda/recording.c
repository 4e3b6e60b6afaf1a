// A recording is a graph that is one chain, which the driver replays fastest. It is built node by
// node, since capturing a stream would fail if another thread synchronised the device meanwhile.
#include "backend/cuda/internal.h"

#include <stdlib.h>

#define ACTION "record a sequence"

// `last` is the end of the chain, or NULL; it becomes the new node.
static CudaResult add_copy(const CudaDevice *device, CudaGraph graph, CudaNode *last,
                           CudaAddress from, CudaAddress to, size_t size) {
    CudaCopyNode copy = {{.memory_type = CUDA_MEMORYTYPE_UNIFIED, .address = from},
                         {.memory_type = CUDA_MEMORYTYPE_UNIFIED, .address = to},
                         size,
                         1,
                         1};
    CudaNode previous = *last;
    return device->cu.GraphAddMemcpyNode(last, graph, previous ? &previous : NULL, previous != NULL,
                                         &copy, device->context);
}

static shoal_status add_constants(const CudaDevice *device, CudaGraph graph, CudaNode *last,
                                  const Command *command) {
    const CudaPipeline *pipeline = command->dispatch.pipeline;
    CudaResult result = 0;
    for (uint32_t i = 0; i < pipeline->constant_count && !result; i++) {
        const CudaConstant *constant = &pipeline->constants[i];
        result = add_copy(device, graph, last, cuda_slot_address(command, constant->slot),
                          constant->address, constant->size);
    }
    return cuda_check(&device->cu, result, ACTION);
}

static const CudaEdge overlapping_edge = {CUDA_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                          .type = CUDA_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};

// Such an edge may join only two kernels.
static bool may_overlap(const CudaFunctions *cu, const Command *first, const Command *dispatch) {
    const CudaPipeline *pipeline = dispatch->dispatch.pipeline;
    return first->kind == COMMAND_DISPATCH && pipeline->waits_itself && cu->GraphAddDependencies;
}

static shoal_status add_node(const CudaDevice *device, CudaRecording *recording, size_t index,
                             const Command *command) {
    const CudaFunctions *cu = &device->cu;
    CudaNode *node = &recording->nodes[index], last = index ? node[-1] : NULL;
    if (command->kind == COMMAND_DISPATCH)
        TRY(add_constants(device, recording->graph, &last, command));
    const CudaNode *previous = last ? &last : NULL;
    CudaResult result;
    if (command->kind == COMMAND_DISPATCH) {
        CudaLaunch launch;
        TRY(cuda_prepare_launch(device, command, &launch));
        bool overlaps = index && may_overlap(cu, command - 1, command);
        result = cu->GraphAddKernelNode(node, recording->graph, overlaps ? NULL : previous,
                                        last && !overlaps, &launch.node);
        if (overlaps && !result)
            result =
                cu->GraphAddDependencies(recording->graph, previous, node, &overlapping_edge, 1);
    } else if (command->kind == COMMAND_COPY) {
        result = add_copy(device, recording->graph, &last,
                          command->copy.from->handle + command->copy.from_offset,
                          command->copy.to->handle + command->copy.to_offset, command->copy.size);
        *node = last;
    } else {
        CudaFillNode fill = {.address = command->fill.memory->handle + command->fill.offset,
                             .value = command->fill.pattern,
                             .element_size = 4,
                             .width = command->fill.size / 4,
                             .height = 1};
        result = cu->GraphAddMemsetNode(node, recording->graph, previous, last != NULL, &fill,
                                        device->context);
    }
    return cuda_check(cu, result, ACTION);
}

static shoal_status build_graph(const CudaDevice *device, CudaRecording *recording,
                                const Command *commands, size_t count) {
    const CudaFunctions *cu = &device->cu;
    TRY(cuda_check(cu, cu->GraphCreate(&recording->graph, 0), ACTION));
    for (size_t i = 0; i < count; i++)
        TRY(add_node(device, recording, i, &commands[i]));
    return cuda_check(cu, cu->GraphInstantiateWithFlags(&recording->ready, recording->graph, 0),
                      ACTION);
}

shoal_status cuda_record(void *state, const Command *commands, size_t count, void **recorded) {
    CudaRecording *recording = calloc(1, sizeof *recording + count * sizeof(CudaNode));
    if (!recording)
        return FAIL_NO_MEMORY();
    bool entered = cuda_enter(state);
    shoal_status status = build_graph(state, recording, commands, count);
    cuda_leave(state, entered);
    if (status)
        cuda_recording_destroy(state, recording);
    else
        *recorded = recording;
    return status;
}

shoal_status cuda_record_update(void *state, void *recorded, size_t index, const Command *command) {
    const CudaDevice *device = state;
    const CudaRecording *recording = recorded;
    CudaLaunch launch;
    bool entered = cuda_enter(device);
    shoal_status status = cuda_prepare_launch(device, command, &launch);
    if (!status)
        status = cuda_check(&device->cu,
                            device->cu.GraphExecKernelNodeSetParams(
                                recording->ready, recording->nodes[index], &launch.node),
                            "change a value in a sequence");
    cuda_leave(device, entered);
    return status;
}

void cuda_recording_destroy(void *state, void *recorded) {
    const CudaDevice *device = state;
    CudaRecording *recording = recorded;
    bool entered = cuda_enter(device);
    if (recording->ready)
        device->cu.GraphExecDestroy(recording->ready);
    if (recording->graph)
        device->cu.GraphDestroy(recording->graph);
    cuda_leave(device, entered);
    free(recording);
}
