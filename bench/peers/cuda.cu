// CUDA's runtime API: cudaMemcpy, and a graph for a replay. The variant "tuned" is the best add
// that we know: four elements a thread, and no copies of pinned arrays.
#include <shoal.h>
extern "C" {
#include "peer.h"
}

#include "twins.h"

// The count is a multiple of four.
__global__ void add_fours(const float4 *a, const float4 *b, float4 *c, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count / 4) {
        float4 x = a[i], y = b[i];
        c[i] = make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
    }
}

namespace {

struct Launch {
    const void *kernel;
    dim3 grid, block;
    const void *args[MAX_BINDINGS + 2];
};

bool tuned;
cudaStream_t graph_stream;
const Task *task;
void *buffers[MAX_ARRAYS];
Launch launches[MAX_PASSES];
cudaGraphExec_t graph;

void check(cudaError_t error) {
    if (error)
        fail("%s", cudaGetErrorString(error));
}

const char *open_device(const char *variant, bool) {
    static cudaDeviceProp properties;
    tuned = variant;
    if (cudaGetDeviceProperties(&properties, 0))
        return nullptr;
    return properties.name;
}

const void *twin_of(const Pass &pass) {
    std::string name = pass.entry ? pass.entry : pass.kernel;
    if (pass.folder)
        name = pass.folder + ("::" + name);
    return task->fast ? find_fast_twin(name) : find_twin(name);
}

Launch prepare(const Pass &pass) {
    Launch launch = {};
    launch.kernel = tuned ? (const void *)add_fours : twin_of(pass);
    launch.block = task->same_shape      ? dim3(pass.local[0], pass.local[1], pass.local[2])
                   : pass.threads[1] > 1 ? dim3(16, 16)
                                         : dim3(256);
    launch.grid = dim3(groups_of(pass.threads[0], launch.block.x * (tuned ? 4 : 1)),
                       groups_of(pass.threads[1], launch.block.y),
                       groups_of(pass.threads[2], launch.block.z));
    const void **arg = launch.args;
    for (unsigned i = 0; i < pass.array_count; i++)
        *arg++ = &buffers[pass.arrays[i]];
    if (pass.value_size)
        *arg++ = &pass.values;
    *arg = pass.twin_count ? &pass.twin_count : pass.threads;
    return launch;
}

void enqueue(unsigned repeats, cudaStream_t stream) {
    for (unsigned i = 0; i < repeats * task->pass_count; i++) {
        Launch &next = launches[i % task->pass_count];
        check(cudaLaunchKernel(next.kernel, next.grid, next.block, const_cast<void **>(next.args),
                               0, stream));
    }
}

void load(const Task *new_task) {
    task = new_task;
    for (unsigned i = 0; i < task->array_count; i++)
        check(cudaMalloc(&buffers[i], task->arrays[i].size));
    for (unsigned p = 0; p < task->pass_count; p++)
        launches[p] = prepare(task->passes[p]);
    if (task->mode != REPLAY)
        return;
    if (!graph_stream)
        check(cudaStreamCreate(&graph_stream));
    cudaGraph_t captured;
    check(cudaStreamBeginCapture(graph_stream, cudaStreamCaptureModeGlobal));
    enqueue(task->repeats, graph_stream);
    check(cudaStreamEndCapture(graph_stream, &captured));
    check(cudaGraphInstantiate(&graph, captured, nullptr, nullptr, 0));
    check(cudaGraphDestroy(captured));
}

void write_array(unsigned index) {
    const Array &array = task->arrays[index];
    check(cudaMemcpy(buffers[index], array.data, array.size, cudaMemcpyHostToDevice));
}

void launch(unsigned repeats) {
    if (graph)
        check(cudaGraphLaunch(graph, graph_stream));
    else
        enqueue(repeats, nullptr);
}

void wait_for_device() {
    check(cudaStreamSynchronize(graph ? graph_stream : nullptr));
}

void read_array(unsigned index) {
    const Array &array = task->arrays[index];
    check(cudaMemcpy(array.result, buffers[index], array.size, cudaMemcpyDeviceToHost));
}

// The kernel reads and writes the pinned arrays across the link, both ways at once.
void add_in_place() {
    const Array *arrays = task->arrays;
    add_fours<<<launches->grid, launches->block>>>(
        (float4 *)arrays[0].data, (float4 *)arrays[1].data, (float4 *)arrays[2].result, task->size);
    wait_for_device();
}

void unload() {
    if (graph)
        check(cudaGraphExecDestroy(graph));
    graph = nullptr;
    for (unsigned i = 0; i < task->array_count; i++)
        check(cudaFree(buffers[i]));
}

void *host_alloc(size_t size) {
    void *memory;
    check(cudaMallocHost(&memory, size));
    return memory;
}

void host_free(void *memory) {
    check(cudaFreeHost(memory));
}

} // namespace

const Api cuda_api = {open_device, load,   write_array, launch,     wait_for_device,
                      read_array,  unload, nullptr,     host_alloc, host_free};
const Api cuda_tuned_api = {open_device, load,   write_array,  launch,     wait_for_device,
                            read_array,  unload, add_in_place, host_alloc, host_free};
