// c = alpha a transpose(a) + beta c, as in PolyBench's syrk.
struct Syrk { n: u32, depth: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> c: array<f32>;
@group(0) @binding(2) var<uniform> p: Syrk;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.y;
    let j = id.x;
    if i < p.n && j < p.n {
        c[i * p.n + j] *= p.beta;
        for (var k = 0u; k < p.depth; k++) {
            c[i * p.n + j] += p.alpha * a[i * p.depth + k] * a[j * p.depth + k];
        }
    }
}
