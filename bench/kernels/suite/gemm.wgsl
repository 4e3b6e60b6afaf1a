// c = alpha a b + beta c, as in PolyBench's gemm.
struct Gemm { rows: u32, columns: u32, depth: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@group(0) @binding(3) var<uniform> p: Gemm;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.y;
    let j = id.x;
    if i < p.rows && j < p.columns {
        var sum = 0.0;
        for (var k = 0u; k < p.depth; k++) {
            sum += a[i * p.depth + k] * b[k * p.columns + j];
        }
        c[i * p.columns + j] = p.alpha * sum + p.beta * c[i * p.columns + j];
    }
}
