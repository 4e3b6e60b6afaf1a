// The potential at each particle from the charges of all the others, as in Rodinia's lavaMD.
struct Potentials { count: u32, falloff: f32 }

@group(0) @binding(0) var<storage, read> particles: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> energies: array<f32>;
@group(0) @binding(2) var<uniform> p: Potentials;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= p.count {
        return;
    }
    let here = particles[id.x].xyz;
    var sum = 0.0;
    for (var j = 0u; j < p.count; j++) {
        if j != id.x {
            let apart = particles[j].xyz - here;
            sum += particles[j].w * exp(-p.falloff * dot(apart, apart));
        }
    }
    energies[id.x] = sum;
}
