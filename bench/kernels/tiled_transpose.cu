__global__ void tiled_transpose(const float *matrix, float *transposed, uint2 size) {
    __shared__ float tile[32][33];
    unsigned left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
    for (unsigned row = threadIdx.y; row < 32; row += 8)
        if (left + x < size.x && top + row < size.y)
            tile[row][x] = matrix[(top + row) * size.x + left + x];
    __syncthreads();
    for (unsigned row = threadIdx.y; row < 32; row += 8)
        if (top + x < size.y && left + row < size.x)
            transposed[(left + row) * size.y + top + x] = tile[x][row];
}
