__global__ void grid_stride(const float *x, float *y, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * 256)
        y[i] = 3 * x[i];
}
