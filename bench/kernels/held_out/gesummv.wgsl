// y = alpha a x + beta b x, as in PolyBench's gesummv.
struct Gesummv { n: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read> x: array<f32>;
@group(0) @binding(3) var<storage, read_write> y: array<f32>;
@group(0) @binding(4) var<uniform> p: Gesummv;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&y) {
        return;
    }
    let first = id.x * arrayLength(&x);
    var sums = vec2f();
    for (var column = 0u; column < arrayLength(&x); column += 1u) {
        let at = first + column;
        sums += vec2f(a[at], b[at]) * x[column];
    }
    y[id.x] = dot(sums, vec2f(p.alpha, p.beta));
}
