__global__ void halves(const float2 *values, float2 *sums, unsigned terms, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        half2 ratio = __floats2half2_rn(values[i].x * 0.5f, values[i].y * 0.5f);
        half2 sum = __float2half2_rn(0), one = __float2half2_rn(1);
        for (unsigned k = 0; k < terms; k++)
            sum = __hfma2(sum, ratio, one);
        sums[i] = __half22float2(sum);
    }
}
