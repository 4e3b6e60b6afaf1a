struct Kmeans {
    int points, clusters, features;
};

struct Match {
    int cluster;
    float squared;
};

__device__ Match compare(const float *points, const float *centres, int features, int point,
                         int cluster) {
    int ours = point * features, theirs = cluster * features;
    Match result = {cluster, 0};
    for (int f = 0; f < features; f++)
        result.squared +=
            (points[ours + f] - centres[theirs + f]) * (points[ours + f] - centres[theirs + f]);
    return result;
}

__global__ void kmeans(const float *points, const float *centres, int *membership, Kmeans n) {
    int point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point < n.points) {
        Match best = compare(points, centres, n.features, point, 0);
        for (int cluster = 1; cluster < n.clusters; cluster++) {
            Match other = compare(points, centres, n.features, point, cluster);
            if (other.squared < best.squared)
                best = other;
        }
        membership[point] = best.cluster;
    }
}
