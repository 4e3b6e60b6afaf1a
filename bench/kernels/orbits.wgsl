// Each element is two particles in a plane, xy and zw, that fall toward the origin.
@group(0) @binding(0) var<storage, read> velocities: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> positions: array<vec4f>;
@group(0) @binding(2) var<uniform> start: vec4f;

const STEPS = 10000;
const DT = 0.1;

fn gravity(q: vec2f) -> vec2f {
    let r = inverseSqrt(dot(q, q));
    return -q * (r * r * r);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i >= arrayLength(&positions) {
        return;
    }
    var p = start;
    var v = velocities[i];
    for (var n = 0; n < STEPS; n++) {
        let a = vec4f(gravity(p.xy), gravity(p.zw));
        p += v * DT;
        v += a * DT;
    }
    positions[i] = p;
}
