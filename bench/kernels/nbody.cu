__global__ void nbody(const float4 *bodies, float4 *accelerations, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float4 position = bodies[i], sum = {0, 0, 0, 0};
    for (unsigned j = 0; j < count; j++) {
        float4 other = bodies[j];
        float x = other.x - position.x, y = other.y - position.y, z = other.z - position.z;
        float r = rsqrtf(x * x + y * y + z * z + 0.01f);
        float pull = other.w * r * r * r;
        sum.x += x * pull;
        sum.y += y * pull;
        sum.z += z * pull;
    }
    accelerations[i] = sum;
}
