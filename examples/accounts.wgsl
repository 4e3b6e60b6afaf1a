@group(0) @binding(0) var<storage, read_write> totals: array<u32>;
@group(1) @binding(0) var<storage, read> amounts: array<u32>;

@compute @workgroup_size(10)
fn deposit(@builtin(global_invocation_id) id: vec3u) {
    totals[id.x] += amounts[id.x];
}

@compute @workgroup_size(10)
fn withdraw(@builtin(global_invocation_id) id: vec3u) {
    totals[id.x] -= min(amounts[id.x], totals[id.x]);
}
