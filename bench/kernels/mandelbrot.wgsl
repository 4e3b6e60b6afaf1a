// How many rounds each point of a square takes to escape.
struct View {
    corner: vec2f,
    spacing: f32,
    side: u32,
}

@group(0) @binding(0) var<storage, read_write> rounds: array<u32>;
@group(0) @binding(1) var<uniform> view: View;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= view.side || id.y >= view.side {
        return;
    }
    let c = view.corner + vec2f(id.xy) * view.spacing;
    var z = vec2f(0.0);
    var n = 0u;
    while n < 256u && dot(z, z) <= 4.0 {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        n++;
    }
    rounds[id.y * view.side + id.x] = n;
}
