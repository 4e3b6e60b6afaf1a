// Filters a picture with a square of weights. Outside the picture there are zeros.
struct Convolution { width: i32, height: i32, radius: i32 }

@group(0) @binding(0) var<storage, read> picture: array<f32>;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> filtered: array<f32>;
@group(0) @binding(3) var<uniform> p: Convolution;

fn pixel(at: vec2i) -> f32 {
    if any(at < vec2i()) || any(at >= vec2i(p.width, p.height)) {
        return 0.0;
    }
    return picture[at.y * p.width + at.x];
}

@compute @workgroup_size(32, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let centre = vec2i(id.xy);
    if centre.x < p.width && centre.y < p.height {
        var total = 0.0;
        var tap = 0;
        for (var dy = -p.radius; dy <= p.radius; dy++) {
            for (var dx = -p.radius; dx <= p.radius; dx++) {
                total += pixel(centre + vec2i(dx, dy)) * weights[tap];
                tap++;
            }
        }
        filtered[centre.y * p.width + centre.x] = total;
    }
}
