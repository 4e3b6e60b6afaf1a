struct Potentials {
    unsigned count;
    float falloff;
};

__global__ void potentials(const float *particles, float *energies, Potentials p) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.count) {
        float energy = 0;
        for (unsigned j = 0; j < p.count; j++) {
            if (i == j)
                continue;
            float squared = 0;
            for (unsigned axis = 0; axis < 3; axis++) {
                float apart = particles[4 * i + axis] - particles[4 * j + axis];
                squared += apart * apart;
            }
            energy += expf(-p.falloff * squared) * particles[4 * j + 3];
        }
        energies[i] = energy;
    }
}
