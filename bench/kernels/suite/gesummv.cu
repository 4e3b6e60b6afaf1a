struct Gesummv {
    unsigned n;
    float alpha, beta;
};

__global__ void gesummv(const float *a, const float *b, const float *x, float *y, Gesummv p) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.n) {
        float with_a = 0, with_b = 0;
        for (unsigned j = 0; j < p.n; j++) {
            with_a += a[i * p.n + j] * x[j];
            with_b += b[i * p.n + j] * x[j];
        }
        y[i] = p.alpha * with_a + p.beta * with_b;
    }
}
