// c = alpha a b + beta c, as in PolyBench's gemm.
struct Gemm { m: i32, n: i32, k: i32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@group(0) @binding(3) var<uniform> size: Gemm;

fn left(row: i32, column: i32) -> f32 {
    return a[row * size.k + column];
}

fn right(row: i32, column: i32) -> f32 {
    return b[row * size.n + column];
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = i32(id.x);
    if index >= size.m * size.n {
        return;
    }
    let row = index / size.n;
    let column = index % size.n;
    var result = size.beta * c[index];
    var at = 0;
    while at < size.k {
        result += size.alpha * left(row, at) * right(at, column);
        at += 1;
    }
    c[index] = result;
}
