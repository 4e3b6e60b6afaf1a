struct Gemm {
    unsigned rows, columns, depth;
    float alpha, beta;
};

__global__ void gemm(const float *a, const float *b, float *c, Gemm p) {
    unsigned i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.rows && j < p.columns) {
        float sum = 0;
        for (unsigned k = 0; k < p.depth; k++)
            sum += a[i * p.depth + k] * b[k * p.columns + j];
        c[i * p.columns + j] = p.alpha * sum + p.beta * c[i * p.columns + j];
    }
}
