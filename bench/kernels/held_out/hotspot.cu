struct Hotspot {
    unsigned width, height;
    float step, across, down, to_air, air;
};

__device__ float temperature(const float *now, Hotspot p, int x, int y) {
    int width = p.width, height = p.height;
    return now[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
}

__global__ void hotspot(const float *now, const float *power, float *next, Hotspot p,
                        unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        int x = i % p.width, y = i / p.width;
        float here = temperature(now, p, x, y), change = power[i];
        change +=
            p.across * (temperature(now, p, x - 1, y) + temperature(now, p, x + 1, y) - 2 * here);
        change +=
            p.down * (temperature(now, p, x, y - 1) + temperature(now, p, x, y + 1) - 2 * here);
        change += p.to_air * (p.air - here);
        next[i] = here + p.step * change;
    }
}
