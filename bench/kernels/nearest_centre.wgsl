// The centre that is nearest to each point, as in a step of k-means.
@group(0) @binding(0) var<storage, read> points: array<vec4f>;
@group(0) @binding(1) var<storage, read> centres: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> nearest: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&points) {
        return;
    }
    let point = points[id.x];
    var least = 1e30;
    var best = 0u;
    for (var k = 0u; k < arrayLength(&centres); k++) {
        let apart = point - centres[k];
        let squared = dot(apart, apart);
        if squared < least {
            least = squared;
            best = k;
        }
    }
    nearest[id.x] = best;
}
