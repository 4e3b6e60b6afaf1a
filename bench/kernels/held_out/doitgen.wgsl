// Multiplies each row of a cube by one small matrix, as in PolyBench's doitgen.
struct Doitgen { planes: u32, rows: u32, width: u32 }

@group(0) @binding(0) var<storage, read> cube: array<f32>;
@group(0) @binding(1) var<storage, read> matrix: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<f32>;
@group(0) @binding(3) var<uniform> shape: Doitgen;

@compute @workgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let column = group.x * 32u + lane;
    let start = group.y * shape.width;
    if column < shape.width {
        var total = 0.0;
        var down = column;
        var along = 0u;
        loop {
            if along == shape.width {
                break;
            }
            total = total + matrix[down] * cube[start + along];
            down += shape.width;
            along++;
        }
        sums[start + column] = total;
    }
}
