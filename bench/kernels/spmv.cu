__global__ void spmv(const unsigned *row_starts, const unsigned *columns, const float *values,
                     const float *x, float *y, unsigned rows) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    unsigned end = row_starts[row + 1];
    float sum = 0;
    for (unsigned k = row_starts[row]; k < end; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}
