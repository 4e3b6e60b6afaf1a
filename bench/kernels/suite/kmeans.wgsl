// Gives each point of many features to its nearest cluster, as in Rodinia's kmeans.
struct Kmeans { points: u32, clusters: u32, features: u32 }

@group(0) @binding(0) var<storage, read> points: array<f32>;
@group(0) @binding(1) var<storage, read> centres: array<f32>;
@group(0) @binding(2) var<storage, read_write> membership: array<u32>;
@group(0) @binding(3) var<uniform> n: Kmeans;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= n.points {
        return;
    }
    var least = 1e30;
    var best = 0u;
    for (var c = 0u; c < n.clusters; c++) {
        var squared = 0.0;
        for (var f = 0u; f < n.features; f++) {
            let apart = points[id.x * n.features + f] - centres[c * n.features + f];
            squared += apart * apart;
        }
        if squared < least {
            least = squared;
            best = c;
        }
    }
    membership[id.x] = best;
}
