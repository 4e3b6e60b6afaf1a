// Gives each point of many features to its nearest cluster, as in Rodinia's kmeans.
struct Kmeans { points: i32, clusters: i32, features: i32 }
struct Match { cluster: i32, squared: f32 }

@group(0) @binding(0) var<storage, read> points: array<f32>;
@group(0) @binding(1) var<storage, read> centres: array<f32>;
@group(0) @binding(2) var<storage, read_write> membership: array<i32>;
@group(0) @binding(3) var<uniform> n: Kmeans;

fn compare(point: i32, cluster: i32) -> Match {
    let ours = point * n.features;
    let theirs = cluster * n.features;
    var result = Match(cluster, 0.0);
    for (var f = 0; f < n.features; f += 1) {
        result.squared += (points[ours + f] - centres[theirs + f]) * (points[ours + f] - centres[theirs + f]);
    }
    return result;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let point = i32(id.x);
    if point < n.points {
        var best = compare(point, 0);
        for (var cluster = 1; cluster < n.clusters; cluster += 1) {
            let other = compare(point, cluster);
            if other.squared < best.squared {
                best = other;
            }
        }
        membership[point] = best.cluster;
    }
}
