struct Potentials {
    unsigned count;
    float falloff;
};

__global__ void potentials(const float4 *particles, float *energies, Potentials p) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= p.count)
        return;
    float4 here = particles[i];
    float sum = 0;
    for (unsigned j = 0; j < p.count; j++) {
        if (j != i) {
            float4 other = particles[j];
            float x = other.x - here.x, y = other.y - here.y, z = other.z - here.z;
            sum += other.w * expf(-p.falloff * (x * x + y * y + z * z));
        }
    }
    energies[i] = sum;
}
