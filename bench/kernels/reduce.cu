__global__ void reduce(const float *values, float *sums, unsigned count) {
    __shared__ float partial[256];
    unsigned local = threadIdx.x, i = blockIdx.x * blockDim.x + local;
    partial[local] = i < count ? values[i] : 0;
    __syncthreads();
    for (unsigned stride = 128; stride > 0; stride /= 2) {
        if (local < stride)
            partial[local] += partial[local + stride];
        __syncthreads();
    }
    if (local == 0)
        sums[blockIdx.x] = partial[0];
}
