struct Convolution {
    int width, height, radius;
};

__global__ void convolution(const float *picture, const float *weights, float *filtered,
                            Convolution p) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.width || y >= p.height)
        return;
    int side = 2 * p.radius + 1;
    float sum = 0;
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i++) {
            int column = x + i - p.radius, row = y + j - p.radius;
            if (column >= 0 && column < p.width && row >= 0 && row < p.height)
                sum += weights[j * side + i] * picture[row * p.width + column];
        }
    }
    filtered[y * p.width + x] = sum;
}
