// y = transpose(a) a x in two passes, as in PolyBench's atax.
struct Atax { rows: i32, columns: i32 }

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> p: Atax;

// Multiplies x by the `count` elements of a that begin at `first` and are `stride` apart.
fn multiply(result: i32, first: i32, stride: i32, count: i32) {
    y[result] = 0.0;
    for (var k = 0; k < count; k++) {
        y[result] += x[k] * a[first + k * stride];
    }
}

@compute @workgroup_size(128)
fn by_rows(@builtin(global_invocation_id) id: vec3u) {
    let row = i32(id.x);
    if row >= p.rows {
        return;
    }
    multiply(row, row * p.columns, 1, p.columns);
}

@compute @workgroup_size(128)
fn by_columns(@builtin(global_invocation_id) id: vec3u) {
    let column = i32(id.x);
    if column >= p.columns {
        return;
    }
    multiply(column, column, p.columns, p.rows);
}
