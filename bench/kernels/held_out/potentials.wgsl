// The potential at each particle from the charges of all the others, as in Rodinia's lavaMD.
struct Potentials { count: u32, falloff: f32 }

@group(0) @binding(0) var<storage, read> particles: array<f32>;
@group(0) @binding(1) var<storage, read_write> energies: array<f32>;
@group(0) @binding(2) var<uniform> p: Potentials;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < p.count {
        var energy = 0.0;
        for (var j = 0u; j < p.count; j++) {
            if i == j {
                continue;
            }
            var squared = 0.0;
            for (var axis = 0u; axis < 3u; axis++) {
                let apart = particles[4u * i + axis] - particles[4u * j + axis];
                squared += apart * apart;
            }
            energy += exp(-p.falloff * squared) * particles[4u * j + 3u];
        }
        energies[i] = energy;
    }
}
