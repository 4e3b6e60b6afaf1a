// A Julia set. Each thread draws one pixel.
@group(0) @binding(0)
var picture: texture_storage_2d<rgba8unorm, write>;

// Try other numbers between -1 and 1.
const C = vec2f(-0.8, 0.156);

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2f(textureDimensions(picture));
    var z = (vec2f(id.xy) / size - 0.5) * 3.2;
    var rounds = 0.0;
    while rounds < 200.0 && dot(z, z) < 4.0 {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + C;
        rounds += 1.0;
    }
    let glow = sqrt(rounds / 200.0);
    let colour = vec3f(glow * glow, glow, 0.2 + 0.8 * glow);
    textureStore(picture, id.xy, vec4f(colour, 1.0));
}
