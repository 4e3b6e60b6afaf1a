// Multiplies each row of a cube by one small matrix, as in PolyBench's doitgen.
struct Doitgen { nr: u32, nq: u32, np: u32 }

@group(0) @binding(0) var<storage, read> cube: array<f32>;
@group(0) @binding(1) var<storage, read> matrix: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<f32>;
@group(0) @binding(3) var<uniform> n: Doitgen;

@compute @workgroup_size(32, 4, 2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let p = id.x;
    let q = id.y;
    let r = id.z;
    if p >= n.np || q >= n.nq || r >= n.nr {
        return;
    }
    var sum = 0.0;
    for (var s = 0u; s < n.np; s++) {
        sum += cube[(r * n.nq + q) * n.np + s] * matrix[s * n.np + p];
    }
    sums[(r * n.nq + q) * n.np + p] = sum;
}
