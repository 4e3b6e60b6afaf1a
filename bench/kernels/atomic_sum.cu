__global__ void sum(unsigned *total, const unsigned *values, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(total, values[i]);
}
