__global__ void count(unsigned *bins, const unsigned *values, unsigned length) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < length)
        atomicAdd(&bins[values[i] & 255], 1);
}
