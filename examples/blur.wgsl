// Half of a Gaussian blur, along `direction`. For a picture of 640 by 480:
//   shoal run blur.wgsl --threads 640,480 --in picture=in.png --set direction=1,0 --out blurred=out.png
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var blurred: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(2) var<uniform> direction: vec2i;

const SIGMA = 4.0;
const RADIUS = 12;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let last = vec2i(textureDimensions(picture)) - 1;
    var sum = vec4f(0.0);
    var weights = 0.0;
    for (var n = -RADIUS; n <= RADIUS; n++) {
        let weight = exp(-f32(n * n) / (2.0 * SIGMA * SIGMA));
        sum += weight * textureLoad(picture, clamp(vec2i(id.xy) + n * direction, vec2i(0), last), 0);
        weights += weight;
    }
    textureStore(blurred, id.xy, sum / weights);
}
