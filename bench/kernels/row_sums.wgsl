// The sum of each row of a matrix, with a thread for each row.
@group(0) @binding(0) var<storage, read> matrix: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;
@group(0) @binding(2) var<uniform> width: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&sums) {
        return;
    }
    var sum = 0.0;
    for (var k = 0u; k < width; k++) {
        sum += matrix[id.x * width + k];
    }
    sums[id.x] = sum;
}
