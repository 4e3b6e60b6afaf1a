// y = transpose(a) a x in two passes, as in PolyBench's atax.
struct Atax { rows: u32, columns: u32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> p: Atax;

@compute @workgroup_size(256)
fn by_rows(@builtin(global_invocation_id) id: vec3u) {
    if id.x < p.rows {
        var sum = 0.0;
        for (var j = 0u; j < p.columns; j++) {
            sum += a[id.x * p.columns + j] * x[j];
        }
        y[id.x] = sum;
    }
}

@compute @workgroup_size(256)
fn by_columns(@builtin(global_invocation_id) id: vec3u) {
    if id.x < p.columns {
        var sum = 0.0;
        for (var i = 0u; i < p.rows; i++) {
            sum += a[i * p.columns + id.x] * x[i];
        }
        y[id.x] = sum;
    }
}
