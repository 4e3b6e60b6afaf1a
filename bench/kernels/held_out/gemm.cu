struct Gemm {
    int m, n, k;
    float alpha, beta;
};

__global__ void gemm(const float *a, const float *b, float *c, Gemm size) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= size.m * size.n)
        return;
    int row = index / size.n, column = index % size.n;
    float result = size.beta * c[index];
    for (int at = 0; at < size.k; at++)
        result += size.alpha * a[row * size.k + at] * b[at * size.n + column];
    c[index] = result;
}
