// One step of heat flow in a cube whose faces are held fixed.
@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;
@group(0) @binding(2) var<uniform> n: u32;

@compute @workgroup_size(8, 8, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id >= vec3u(n)) {
        return;
    }
    let i = (id.z * n + id.y) * n + id.x;
    if any(id == vec3u(0u)) || any(id == vec3u(n - 1u)) {
        next[i] = now[i];
        return;
    }
    let around = now[i - 1u] + now[i + 1u] + now[i - n] + now[i + n] + now[i - n * n] + now[i + n * n];
    next[i] = 0.4 * now[i] + 0.1 * around;
}
