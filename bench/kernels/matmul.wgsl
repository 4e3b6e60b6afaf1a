// c = a b for square matrices, through tiles in workgroup memory.
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@group(0) @binding(3) var<uniform> n: u32;

const TILE = 16u;
var<workgroup> tile_a: array<array<f32, TILE>, TILE>;
var<workgroup> tile_b: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let row = id.y;
    let column = id.x;
    var sum = 0.0;
    for (var t = 0u; t < n; t += TILE) {
        var from_a = 0.0;
        var from_b = 0.0;
        if row < n && t + local.x < n {
            from_a = a[row * n + t + local.x];
        }
        if column < n && t + local.y < n {
            from_b = b[(t + local.y) * n + column];
        }
        tile_a[local.y][local.x] = from_a;
        tile_b[local.y][local.x] = from_b;
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            sum += tile_a[local.y][k] * tile_b[k][local.x];
        }
        workgroupBarrier();
    }
    if row < n && column < n {
        c[row * n + column] = sum;
    }
}
