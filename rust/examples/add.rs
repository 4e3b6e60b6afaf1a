//! Adds two arrays. In the folder `rust`, `cargo run --example add` runs it.

const SOURCE: &str = "
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    c[id.x] = a[id.x] + b[id.x];
}";

fn main() -> shoal::Result<()> {
    let (a, b) = ([1.0f32, 2.0, 3.0, 4.0], [10.0f32, 20.0, 30.0, 40.0]);
    let mut c = [0.0f32; 4];
    shoal::run(SOURCE, c.len(), shoal::args![&a, &b, &mut c])?;
    println!("{c:?}");
    Ok(())
}
