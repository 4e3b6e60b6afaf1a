// One step of the temperature of a chip, as in Rodinia's hotspot.
struct Hotspot { width: u32, height: u32, step: f32, across: f32, down: f32, to_air: f32, air: f32 }

@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read> power: array<f32>;
@group(0) @binding(2) var<storage, read_write> next: array<f32>;
@group(0) @binding(3) var<uniform> p: Hotspot;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= p.width || id.y >= p.height {
        return;
    }
    let i = id.y * p.width + id.x;
    let west = select(i - 1u, i, id.x == 0u);
    let east = select(i + 1u, i, id.x == p.width - 1u);
    let north = select(i - p.width, i, id.y == 0u);
    let south = select(i + p.width, i, id.y == p.height - 1u);
    let t = now[i];
    let flow = (now[west] + now[east] - 2.0 * t) * p.across + (now[north] + now[south] - 2.0 * t) * p.down;
    next[i] = t + p.step * (power[i] + flow + (p.air - t) * p.to_air);
}
