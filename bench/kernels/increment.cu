__global__ void increment(unsigned *counters) {
    counters[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
