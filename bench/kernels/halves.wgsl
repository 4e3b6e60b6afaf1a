// Sums a geometric series for each pair of values, in half precision.
enable f16;

@group(0) @binding(0) var<storage, read> values: array<vec2f>;
@group(0) @binding(1) var<storage, read_write> sums: array<vec2f>;
@group(0) @binding(2) var<uniform> terms: u32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&values) {
        let ratio = vec2h(values[id.x] * 0.5);
        var sum = vec2h();
        for (var k = 0u; k < terms; k++) {
            sum = sum * ratio + 1.0h;
        }
        sums[id.x] = vec2f(sum);
    }
}
