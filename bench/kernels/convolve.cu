__device__ unsigned char to_byte(float value) {
    return fminf(fmaxf(value, 0), 255) + 0.5f;
}

__global__ void convolve(const uchar4 *picture, const float *weights, uchar4 *filtered, int2 size) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= size.x || row >= size.y)
        return;
    float4 sum = {0, 0, 0, 0};
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            uchar4 pixel = picture[min(max(row + y, 0), size.y - 1) * size.x +
                                   min(max(column + x, 0), size.x - 1)];
            float weight = weights[(y + 2) * 5 + x + 2];
            sum.x += weight * pixel.x;
            sum.y += weight * pixel.y;
            sum.z += weight * pixel.z;
            sum.w += weight * pixel.w;
        }
    }
    filtered[row * size.x + column] =
        make_uchar4(to_byte(sum.x), to_byte(sum.y), to_byte(sum.z), to_byte(sum.w));
}
