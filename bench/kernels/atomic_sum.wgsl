// Adds every value to one total, with an atomic for each.
@group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(1) var<storage, read> values: array<u32>;

@compute @workgroup_size(1)
fn clear() {
    atomicStore(&total, 0u);
}

@compute @workgroup_size(256)
fn sum(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&values) {
        atomicAdd(&total, values[id.x]);
    }
}
