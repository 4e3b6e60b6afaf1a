struct Syrk {
    unsigned n, depth;
    float alpha, beta;
};

__global__ void syrk(const float *a, float *c, Syrk p) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.n || y >= p.n)
        return;
    float sum = 0;
    for (unsigned at = x * p.depth, other = y * p.depth; at < (x + 1) * p.depth; at++, other++)
        sum = fmaf(a[at], a[other], sum);
    c[x * p.n + y] = p.beta * c[x * p.n + y] + p.alpha * sum;
}
