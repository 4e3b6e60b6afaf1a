__global__ void scan(unsigned *sums, unsigned *totals, const unsigned *values, unsigned count) {
    __shared__ unsigned partial[256];
    unsigned local = threadIdx.x, i = blockIdx.x * blockDim.x + local;
    unsigned sum = i < count ? values[i] : 0;
    for (unsigned stride = 1; stride < 256; stride *= 2) {
        partial[local] = sum;
        __syncthreads();
        if (local >= stride)
            sum += partial[local - stride];
        __syncthreads();
    }
    if (i < count)
        sums[i] = sum;
    if (local == 255)
        totals[blockIdx.x] = sum;
}

__global__ void carry(unsigned *sums, const unsigned *totals, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x > 0 && i < count)
        sums[i] += totals[blockIdx.x - 1];
}
