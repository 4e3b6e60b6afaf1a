// Transposes a matrix, with a thread for each element and no tiles.
@group(0) @binding(0) var<storage, read> matrix: array<f32>;
@group(0) @binding(1) var<storage, read_write> transposed: array<f32>;
@group(0) @binding(2) var<uniform> size: vec2u;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < size.x && id.y < size.y {
        transposed[id.x * size.y + id.y] = matrix[id.y * size.x + id.x];
    }
}
