// The Mandelbrot set. For a closer look:
//   shoal run mandelbrot.wgsl --threads 960,720 --set centre=-0.745,0.113 --set width=0.01 --out picture=set.png
@group(0) @binding(0) var picture: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(1) var<uniform> centre: vec2f;
@group(0) @binding(2) var<uniform> width: f32;

const MAX_ROUNDS = 1000;

fn colour_at(c: vec2f) -> vec3f {
    var z = vec2f(0.0);
    for (var n = 0; n < MAX_ROUNDS; n++) {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        if dot(z, z) > 256.0 {
            // How far it overshot smooths the bands between whole counts.
            let rounds = f32(n) + 4.0 - log2(log2(dot(z, z)));
            return 0.52 + 0.48 * cos(2.4 + 0.9 * sqrt(rounds) + vec3f(0.0, 0.6, 1.0));
        }
    }
    return vec3f(0.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2f(textureDimensions(picture));
    let offset = (vec2f(id.xy) + 0.5 - size / 2.0) * width / size.x;
    textureStore(picture, id.xy, vec4f(colour_at(centre + vec2f(offset.x, -offset.y)), 1.0));
}
