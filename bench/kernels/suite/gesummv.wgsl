// y = alpha a x + beta b x, as in PolyBench's gesummv.
struct Gesummv { n: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read> x: array<f32>;
@group(0) @binding(3) var<storage, read_write> y: array<f32>;
@group(0) @binding(4) var<uniform> p: Gesummv;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < p.n {
        var with_a = 0.0;
        var with_b = 0.0;
        for (var j = 0u; j < p.n; j++) {
            with_a += a[i * p.n + j] * x[j];
            with_b += b[i * p.n + j] * x[j];
        }
        y[i] = p.alpha * with_a + p.beta * with_b;
    }
}
