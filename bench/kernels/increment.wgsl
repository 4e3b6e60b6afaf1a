@group(0) @binding(0) var<storage, read_write> counters: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    counters[id.x] += 1u;
}
