__global__ void stencil(const float *now, float *next, uint2 size) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= size.x || y >= size.y)
        return;
    unsigned i = y * size.x + x;
    float heat = now[i];
    if (x > 0 && y > 0 && x < size.x - 1 && y < size.y - 1)
        heat = 0.2f * (heat + now[i - 1] + now[i + 1] + now[i - size.x] + now[i + size.x]);
    next[i] = heat;
}
