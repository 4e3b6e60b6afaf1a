__device__ void advance(float &x, float &y, float &vx, float &vy) {
    const float dt = 0.1f;
    float r = rsqrtf(x * x + y * y);
    float ax = -x * (r * r * r), ay = -y * (r * r * r);
    x += vx * dt;
    y += vy * dt;
    vx += ax * dt;
    vy += ay * dt;
}

__global__ void orbits(const float4 *velocities, float4 *positions, float4 start, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float4 p = start, v = velocities[i];
    for (int n = 0; n < 10000; n++) {
        advance(p.x, p.y, v.x, v.y);
        advance(p.z, p.w, v.z, v.w);
    }
    positions[i] = p;
}
