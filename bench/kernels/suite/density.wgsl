// Counts the points that fall in each cell of a square grid.
@group(0) @binding(0) var<storage, read_write> cells: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read> points: array<vec2f>;
@group(0) @binding(2) var<uniform> side: u32;

@compute @workgroup_size(64)
fn clear(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&cells) {
        atomicStore(&cells[id.x], 0u);
    }
}

@compute @workgroup_size(256)
fn density(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&points) {
        let cell = min(vec2u(points[id.x] * f32(side)), vec2u(side - 1u));
        atomicAdd(&cells[cell.y * side + cell.x], 1u);
    }
}
