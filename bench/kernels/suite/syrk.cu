struct Syrk {
    unsigned n, depth;
    float alpha, beta;
};

// Shoal knows that the arrays do not overlap, so nvcc is told too.
__global__ void syrk(const float *__restrict__ a, float *__restrict__ c, Syrk p) {
    unsigned i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.n && j < p.n) {
        c[i * p.n + j] *= p.beta;
        for (unsigned k = 0; k < p.depth; k++)
            c[i * p.n + j] += p.alpha * a[i * p.depth + k] * a[j * p.depth + k];
    }
}
