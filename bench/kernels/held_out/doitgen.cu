struct Doitgen {
    unsigned planes, rows, width;
};

__global__ void doitgen(const float *cube, const float *matrix, float *sums, Doitgen shape) {
    unsigned column = blockIdx.x * 32 + threadIdx.x, start = blockIdx.y * shape.width;
    if (column < shape.width) {
        float total = 0;
        for (unsigned along = 0, down = column; along != shape.width; along++, down += shape.width)
            total = total + matrix[down] * cube[start + along];
        sums[start + column] = total;
    }
}
