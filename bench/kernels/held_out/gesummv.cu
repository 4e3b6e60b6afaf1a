struct Gesummv {
    unsigned n;
    float alpha, beta;
};

__global__ void gesummv(const float *a, const float *b, const float *x, float *y, Gesummv p) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= p.n)
        return;
    float2 sums = {0, 0};
    for (unsigned first = row * p.n, column = 0; column < p.n; column++) {
        sums.x += a[first + column] * x[column];
        sums.y += b[first + column] * x[column];
    }
    y[row] = sums.x * p.alpha + sums.y * p.beta;
}
