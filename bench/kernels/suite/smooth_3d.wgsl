// The mean of the 27 cells round each cell of a cube, whose faces are held fixed.
@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;
@group(0) @binding(2) var<uniform> n: i32;

@compute @workgroup_size(32, 4, 2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = vec3i(id);
    if any(at >= vec3i(n)) {
        return;
    }
    let i = (at.z * n + at.y) * n + at.x;
    if any(at == vec3i(0)) || any(at == vec3i(n - 1)) {
        next[i] = now[i];
        return;
    }
    var sum = 0.0;
    for (var z = -1; z <= 1; z++) {
        for (var y = -1; y <= 1; y++) {
            for (var x = -1; x <= 1; x++) {
                sum += now[i + (z * n + y) * n + x];
            }
        }
    }
    next[i] = sum * (1.0 / 27.0);
}
