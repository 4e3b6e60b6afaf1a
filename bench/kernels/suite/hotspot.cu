struct Hotspot {
    unsigned width, height;
    float step, across, down, to_air, air;
};

__global__ void hotspot(const float *now, const float *power, float *next, Hotspot p) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.width || y >= p.height)
        return;
    unsigned i = y * p.width + x;
    unsigned west = x == 0 ? i : i - 1, east = x == p.width - 1 ? i : i + 1;
    unsigned north = y == 0 ? i : i - p.width, south = y == p.height - 1 ? i : i + p.width;
    float t = now[i];
    float flow =
        (now[west] + now[east] - 2 * t) * p.across + (now[north] + now[south] - 2 * t) * p.down;
    next[i] = t + p.step * (power[i] + flow + (p.air - t) * p.to_air);
}
