// Scales an array with fewer threads than elements, each of which steps on by the whole grid.
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < arrayLength(&y); i += groups.x * 256u) {
        y[i] = 3.0 * x[i];
    }
}
