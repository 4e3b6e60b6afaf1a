// One step of the temperature of a chip, as in Rodinia's hotspot.
struct Hotspot { width: u32, height: u32, step: f32, across: f32, down: f32, to_air: f32, air: f32 }

@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read> power: array<f32>;
@group(0) @binding(2) var<storage, read_write> next: array<f32>;
@group(0) @binding(3) var<uniform> p: Hotspot;

fn temperature(x: i32, y: i32) -> f32 {
    let width = i32(p.width);
    return now[clamp(y, 0, i32(p.height) - 1) * width + clamp(x, 0, width - 1)];
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&next) {
        let x = i32(id.x % p.width);
        let y = i32(id.x / p.width);
        let here = temperature(x, y);
        var change = power[id.x];
        change += p.across * (temperature(x - 1, y) + temperature(x + 1, y) - 2.0 * here);
        change += p.down * (temperature(x, y - 1) + temperature(x, y + 1) - 2.0 * here);
        change += p.to_air * (p.air - here);
        next[id.x] = here + p.step * change;
    }
}
