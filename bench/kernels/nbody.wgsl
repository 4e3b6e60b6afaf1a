// The acceleration of each body from all the others. A body is its position and its mass.
@group(0) @binding(0) var<storage, read> bodies: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> accelerations: array<vec4f>;

const SOFTENING = 0.01;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let count = arrayLength(&bodies);
    let i = id.x;
    if i >= count {
        return;
    }
    let position = bodies[i].xyz;
    var sum = vec3f(0.0);
    for (var j = 0u; j < count; j++) {
        let other = bodies[j];
        let d = other.xyz - position;
        let r = inverseSqrt(dot(d, d) + SOFTENING);
        sum += d * (other.w * r * r * r);
    }
    accelerations[i] = vec4f(sum, 0.0);
}
