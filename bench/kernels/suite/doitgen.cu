struct Doitgen {
    unsigned nr, nq, np;
};

__global__ void doitgen(const float *cube, const float *matrix, float *sums, Doitgen n) {
    unsigned p = blockIdx.x * blockDim.x + threadIdx.x, q = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned r = blockIdx.z * blockDim.z + threadIdx.z;
    if (p >= n.np || q >= n.nq || r >= n.nr)
        return;
    float sum = 0;
    for (unsigned s = 0; s < n.np; s++)
        sum += cube[(r * n.nq + q) * n.np + s] * matrix[s * n.np + p];
    sums[(r * n.nq + q) * n.np + p] = sum;
}
