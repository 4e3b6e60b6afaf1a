__device__ float three(const float *now, unsigned middle) {
    return now[middle - 1] + now[middle] + now[middle + 1];
}

__device__ float nine(const float *now, unsigned n, unsigned middle) {
    return three(now, middle - n) + three(now, middle) + three(now, middle + n);
}

__global__ void smooth_3d(const float *now, float *next, unsigned n) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n)
        return;
    bool inside = x > 0 && y > 0 && x + 1 < n && y + 1 < n;
    for (unsigned plane = n * n, z = 0; z < n; z++) {
        unsigned cell = z * plane + y * n + x;
        if (inside && z > 0 && z + 1 < n)
            next[cell] =
                (nine(now, n, cell - plane) + nine(now, n, cell) + nine(now, n, cell + plane)) / 27;
        else
            next[cell] = now[cell];
    }
}
