// One step of heat flow on a plate whose opposite edges are joined:
//   shoal run heat.wgsl --threads 256,256 --set size=256,256 --in now=now.npy --out next=next.npy
@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;
@group(0) @binding(2) var<uniform> size: vec2u;

fn heat(x: u32, y: u32) -> f32 {
    return now[y % size.y * size.x + x % size.x];
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = id.x + size.x;
    let y = id.y + size.y;
    let around = heat(x - 1, y) + heat(x + 1, y) + heat(x, y - 1) + heat(x, y + 1);
    next[id.y * size.x + id.x] = 0.2 * (heat(x, y) + around);
}
