// c = alpha a transpose(a) + beta c, as in PolyBench's syrk.
struct Syrk { n: u32, depth: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> c: array<f32>;
@group(0) @binding(2) var<uniform> p: Syrk;

fn rows_dot(first: u32, second: u32) -> f32 {
    var sum = 0.0;
    var other = second * p.depth;
    for (var at = first * p.depth; at < (first + 1u) * p.depth; at++) {
        sum = fma(a[at], a[other], sum);
        other++;
    }
    return sum;
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(p.n)) {
        return;
    }
    let at = id.x * p.n + id.y;
    c[at] = p.beta * c[at] + p.alpha * rows_dot(id.x, id.y);
}
