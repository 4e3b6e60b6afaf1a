// A 5 by 5 filter on a picture of RGBA bytes, clamped at its edge.
@group(0) @binding(0) var<storage, read> picture: array<u32>;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> filtered: array<u32>;
@group(0) @binding(3) var<uniform> size: vec2i;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    if any(at >= size) {
        return;
    }
    var sum = vec4f(0.0);
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let p = clamp(at + vec2i(x, y), vec2i(0), size - 1);
            sum += weights[(y + 2) * 5 + x + 2] * unpack4x8unorm(picture[p.y * size.x + p.x]);
        }
    }
    filtered[at.y * size.x + at.x] = pack4x8unorm(sum);
}
