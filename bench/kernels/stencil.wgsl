// One step of heat flow on a grid whose edge is held fixed.
@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;
@group(0) @binding(2) var<uniform> size: vec2u;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= size.x || id.y >= size.y {
        return;
    }
    let i = id.y * size.x + id.x;
    var heat = now[i];
    if id.x > 0u && id.y > 0u && id.x < size.x - 1u && id.y < size.y - 1u {
        heat = 0.2 * (heat + now[i - 1u] + now[i + 1u] + now[i - size.x] + now[i + size.x]);
    }
    next[i] = heat;
}
