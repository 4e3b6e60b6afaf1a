__global__ void neighbour(const float2 *places, const float2 *records, unsigned *nearest,
                          unsigned record_count, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float2 place = places[i];
    float least = 1e30f;
    unsigned best = 0;
    for (unsigned r = 0; r < record_count; r++) {
        float dx = records[r].x - place.x, dy = records[r].y - place.y;
        float apart = sqrtf(dx * dx + dy * dy);
        if (apart < least) {
            least = apart;
            best = r;
        }
    }
    nearest[i] = best;
}
