// Counts the points that fall in each cell of a square grid.
@group(0) @binding(0) var<storage, read_write> cells: array<atomic<i32>>;
@group(0) @binding(1) var<storage, read> coordinates: array<f32>;
@group(0) @binding(2) var<uniform> side: i32;

@compute @workgroup_size(64)
fn clear(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&cells) {
        atomicStore(&cells[id.x], 0);
    }
}

fn count_point(x: f32, y: f32) {
    let column = i32(floor(x * f32(side)));
    let row = i32(floor(y * f32(side)));
    if column >= 0 && column < side && row >= 0 && row < side {
        atomicAdd(&cells[row * side + column], 1);
    }
}

@compute @workgroup_size(128)
fn density(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = arrayLength(&coordinates) / 2u;
    for (var i = id.x; i < count; i += groups.x * 128u) {
        count_point(coordinates[2u * i], coordinates[2u * i + 1u]);
    }
}
