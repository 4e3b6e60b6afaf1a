// How many steps of 3n + 1 take each number to 1.
@group(0) @binding(0) var<storage, read> starts: array<u32>;
@group(0) @binding(1) var<storage, read_write> steps: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var count = 0u;
    for (var n = starts[id.x]; n > 1u; count++) {
        n = select(n / 2u, 3u * n + 1u, n % 2u == 1u);
    }
    steps[id.x] = count;
}
