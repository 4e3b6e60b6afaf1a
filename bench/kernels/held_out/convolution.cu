struct Convolution {
    int width, height, radius;
};

__device__ float pixel(const float *picture, Convolution p, int x, int y) {
    return x < 0 || y < 0 || x >= p.width || y >= p.height ? 0 : picture[y * p.width + x];
}

__global__ void convolution(const float *picture, const float *weights, float *filtered,
                            Convolution p) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < p.width && y < p.height) {
        float total = 0;
        int tap = 0;
        for (int dy = -p.radius; dy <= p.radius; dy++)
            for (int dx = -p.radius; dx <= p.radius; dx++)
                total += pixel(picture, p, x + dx, y + dy) * weights[tap++];
        filtered[y * p.width + x] = total;
    }
}
