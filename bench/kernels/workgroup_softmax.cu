__global__ void workgroup_softmax(const float *scores, float *shares, unsigned width) {
    __shared__ float partial[256];
    unsigned first = blockIdx.x * width, local = threadIdx.x;
    float most = -1e30f;
    for (unsigned k = local; k < width; k += 256)
        most = fmaxf(most, scores[first + k]);
    partial[local] = most;
    __syncthreads();
    for (unsigned half = 128; half > 0; half /= 2) {
        if (local < half)
            partial[local] = fmaxf(partial[local], partial[local + half]);
        __syncthreads();
    }
    most = partial[0];
    __syncthreads();

    float sum = 0;
    for (unsigned k = local; k < width; k += 256)
        sum += expf(scores[first + k] - most);
    partial[local] = sum;
    __syncthreads();
    for (unsigned half = 128; half > 0; half /= 2) {
        if (local < half)
            partial[local] += partial[local + half];
        __syncthreads();
    }
    sum = partial[0];
    for (unsigned k = local; k < width; k += 256)
        shares[first + k] = expf(scores[first + k] - most) / sum;
}
