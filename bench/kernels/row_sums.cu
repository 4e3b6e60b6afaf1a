__global__ void row_sums(const float *matrix, float *sums, unsigned width, unsigned rows) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    float sum = 0;
    for (unsigned k = 0; k < width; k++)
        sum += matrix[row * width + k];
    sums[row] = sum;
}
