__global__ void smooth_3d(const float *now, float *next, int n) {
    int3 at =
        make_int3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                  blockIdx.z * blockDim.z + threadIdx.z);
    if (at.x >= n || at.y >= n || at.z >= n)
        return;
    int i = (at.z * n + at.y) * n + at.x;
    if (!at.x || !at.y || !at.z || at.x == n - 1 || at.y == n - 1 || at.z == n - 1) {
        next[i] = now[i];
        return;
    }
    float sum = 0;
    for (int z = -1; z <= 1; z++)
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++)
                sum += now[i + (z * n + y) * n + x];
    next[i] = sum * (1.0f / 27);
}
