struct Atax {
    unsigned rows, columns;
};

__global__ void by_rows(const float *a, const float *x, float *y, Atax p) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.rows) {
        float sum = 0;
        for (unsigned j = 0; j < p.columns; j++)
            sum += a[i * p.columns + j] * x[j];
        y[i] = sum;
    }
}

__global__ void by_columns(const float *a, const float *x, float *y, Atax p) {
    unsigned j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < p.columns) {
        float sum = 0;
        for (unsigned i = 0; i < p.rows; i++)
            sum += a[i * p.columns + j] * x[i];
        y[j] = sum;
    }
}
