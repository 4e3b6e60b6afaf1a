// Zeroes an array.

@group(1) @binding(0) var<storage, read_write> zeros: array<Number>;

@compute @workgroup_size(THREADS)
fn clear(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&zeros) {
        zeros[id.x] = Number();
    }
}
