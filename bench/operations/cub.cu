// CUB, NVIDIA's own library. Its scratch memory is allocated once, ahead of the timing.
#include <shoal.h>
extern "C" {
#include "library.h"
}

#include <cub/cub.cuh>

namespace {

uint32_t *input, *output, *kept;
void *scratch;
size_t scratch_size;

void check(cudaError_t error) {
    if (error)
        fail("%s", cudaGetErrorString(error));
}

struct IsSelected {
    __device__ bool operator()(uint32_t word) const {
        return word < SELECTED_BELOW;
    }
};

// With no memory, it only gives the size that it needs.
size_t call(Job job, void *memory, size_t size, int count) {
    switch (job) {
    case SUM:
        check(cub::DeviceReduce::Sum(memory, size, input, output, count));
        break;
    case SCAN:
        check(cub::DeviceScan::InclusiveSum(memory, size, input, output, count));
        break;
    case SELECT:
        check(cub::DeviceSelect::If(memory, size, input, output, kept, count, IsSelected()));
        break;
    case HISTOGRAM:
        check(cub::DeviceHistogram::HistogramEven(memory, size, (const uint8_t *)input, output,
                                                  BINS + 1, 0, (int)BINS, 4 * count));
        break;
    case SORT:
        check(cub::DeviceRadixSort::SortKeys(memory, size, input, output, count));
        break;
    }
    return size;
}

bool open_device(const char *, const uint32_t *words, size_t count) {
    if (cudaSetDevice(0))
        return false;
    check(cudaMalloc(&input, count * sizeof *words));
    check(cudaMalloc(&output, count * sizeof *words));
    check(cudaMalloc(&kept, sizeof *words));
    check(cudaMemcpy(input, words, count * sizeof *words, cudaMemcpyHostToDevice));
    for (Job job : {SUM, SCAN, SELECT, HISTOGRAM, SORT})
        scratch_size = std::max(scratch_size, call(job, nullptr, 0, (int)count));
    check(cudaMalloc(&scratch, scratch_size));
    return true;
}

void start(Job job, size_t count) {
    call(job, scratch, scratch_size, (int)count);
}

void wait() {
    check(cudaDeviceSynchronize());
}

uint32_t read_result(uint32_t *result, size_t count) {
    uint32_t number;
    check(cudaMemcpy(result, output, count * sizeof *result, cudaMemcpyDeviceToHost));
    check(cudaMemcpy(&number, kept, sizeof number, cudaMemcpyDeviceToHost));
    return number;
}

void round_trip(Job job, const uint32_t *words, uint32_t *result, size_t count) {
    check(cudaMemcpy(input, words, count * sizeof *words, cudaMemcpyHostToDevice));
    start(job, count);
    check(cudaMemcpy(result, output, result_length(job, count) * sizeof *result,
                     cudaMemcpyDeviceToHost));
}

void close_device() {
    for (void *memory : {(void *)input, (void *)output, (void *)kept, scratch})
        check(cudaFree(memory));
}

} // namespace

extern "C" const Library cub_library = {open_device, start,      wait,
                                        read_result, round_trip, close_device};
