struct Atax {
    int rows, columns;
};

// Shoal knows that the arrays do not overlap, so nvcc is told too.
__device__ void multiply(const float *__restrict__ a, const float *__restrict__ x,
                         float *__restrict__ result, int stride, int count) {
    *result = 0;
    for (int k = 0; k < count; k++)
        *result += x[k] * a[k * stride];
}

__global__ void by_rows(const float *__restrict__ a, const float *__restrict__ x,
                        float *__restrict__ y, Atax p) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < p.rows)
        multiply(a + row * p.columns, x, y + row, 1, p.columns);
}

__global__ void by_columns(const float *__restrict__ a, const float *__restrict__ x,
                           float *__restrict__ y, Atax p) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column < p.columns)
        multiply(a + column, x, y + column, p.columns, p.rows);
}
