struct Kmeans {
    unsigned points, clusters, features;
};

__global__ void kmeans(const float *points, const float *centres, unsigned *membership, Kmeans n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n.points)
        return;
    float least = 1e30f;
    unsigned best = 0;
    for (unsigned c = 0; c < n.clusters; c++) {
        float squared = 0;
        for (unsigned f = 0; f < n.features; f++) {
            float apart = points[i * n.features + f] - centres[c * n.features + f];
            squared += apart * apart;
        }
        if (squared < least) {
            least = squared;
            best = c;
        }
    }
    membership[i] = best;
}
