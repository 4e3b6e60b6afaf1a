__global__ void clear(unsigned *cells, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        cells[i] = 0;
}

__global__ void density(int *cells, const float *coordinates, int side, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += gridDim.x * blockDim.x) {
        int column = floorf(coordinates[2 * i] * side), row = floorf(coordinates[2 * i + 1] * side);
        if (column >= 0 && column < side && row >= 0 && row < side)
            atomicAdd(&cells[row * side + column], 1);
    }
}
