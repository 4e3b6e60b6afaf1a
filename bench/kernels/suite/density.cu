__global__ void clear(unsigned *cells, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        cells[i] = 0;
}

__global__ void density(unsigned *cells, const float2 *points, unsigned side, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        float2 point = points[i];
        unsigned x = min((unsigned)(point.x * side), side - 1),
                 y = min((unsigned)(point.y * side), side - 1);
        atomicAdd(&cells[y * side + x], 1);
    }
}
