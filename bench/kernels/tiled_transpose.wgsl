// Transposes a matrix through tiles in workgroup memory, so that reads and writes both run along rows.
@group(0) @binding(0) var<storage, read> matrix: array<f32>;
@group(0) @binding(1) var<storage, read_write> transposed: array<f32>;
@group(0) @binding(2) var<uniform> size: vec2u;

var<workgroup> tile: array<array<f32, 33>, 32>;

@compute @workgroup_size(32, 8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let corner = group.xy * 32u;
    for (var row = local.y; row < 32u; row += 8u) {
        if corner.x + local.x < size.x && corner.y + row < size.y {
            tile[row][local.x] = matrix[(corner.y + row) * size.x + corner.x + local.x];
        }
    }
    workgroupBarrier();
    for (var row = local.y; row < 32u; row += 8u) {
        if corner.y + local.x < size.y && corner.x + row < size.x {
            transposed[(corner.x + row) * size.y + corner.y + local.x] = tile[local.x][row];
        }
    }
}
