__device__ float squared_distance(float2 a, float2 b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

__global__ void neighbour(const float2 *places, const float2 *records, unsigned *nearest,
                          unsigned record_count, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        unsigned best = 0;
        float least = squared_distance(places[i], records[0]);
        for (unsigned r = 1; r < record_count; r++) {
            float squared = squared_distance(places[i], records[r]);
            best = squared < least ? r : best;
            least = fminf(least, squared);
        }
        nearest[i] = best;
    }
}
