// Every kind of texture function, beside other stages. It is compiled, not run.
enable dual_source_blending;
diagnostic(off, derivative_uniformity);

@group(0) @binding(0) var line: texture_1d<i32>;
@group(0) @binding(1) var layers: texture_2d_array<f32>;
@group(0) @binding(2) var cubes: texture_depth_cube_array;
@group(0) @binding(3) var samples: texture_multisampled_2d<u32>;
@group(0) @binding(4) var video: texture_external;
@group(0) @binding(5) var volume: texture_storage_3d<bgra8unorm, read_write>;
@group(0) @binding(6) var nearest: sampler;
@group(0) @binding(7) var comparer: sampler_comparison;
var<immediate> at: vec3f;

fn blur(image: texture_2d_array<f32>, how: sampler) -> vec4f {
    let same = image;
    return textureSampleLevel(same, how, at.xy, 1u, 0, vec2(-8, 7)) +
           textureSampleGrad(image, how, at.xy, 0, at.xx, at.yy) +
           textureGather(2, image, how, at.xy, 0);
}

@compute @workgroup_size(4, 4)
fn draw(@builtin(global_invocation_id) id: vec3u) {
    var color = blur(layers, nearest) + textureLoad(volume, id) + textureLoad(video, id.xy);
    color += textureSampleBaseClampToEdge(video, nearest, at.xy);
    color += textureGatherCompare(cubes, comparer, at, 1, 0.5) + textureGather(cubes, nearest, at, 1);
    color.x = textureSampleCompareLevel(cubes, comparer, at, 0, 0.5);
    color.y = textureSampleLevel(cubes, nearest, at, 0, 1u);
    color += vec4f(textureLoad(line, id.x, 0)) + vec4f(textureLoad(samples, vec2(1), id.z));
    textureBarrier();
    textureStore(volume, id, color);
}

@compute @workgroup_size(1)
fn measure() {
    let size = textureDimensions(cubes, 1) + textureDimensions(volume).xy + textureDimensions(line);
    let counts = vec3(textureNumLayers(layers), textureNumLevels(cubes), textureNumSamples(samples));
    textureStore(volume, counts + size.xyy, vec4(1));
}

struct Varyings {
    @builtin(position) @invariant position: vec4f,
    @location(0) @interpolate(flat, either) layer: u32,
}
struct Colors { @location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f }

@vertex
fn corner(@builtin(vertex_index) i: u32) -> Varyings {
    return Varyings(vec4(at, 1), i);
}

@fragment
fn shade(in: Varyings) -> Colors {
    if fwidth(in.position.x) > 1 { discard; }
    return Colors(textureSample(layers, nearest, at.xy, in.layer),
                  textureSampleBias(layers, nearest, at.xy, 0, dpdx(at.z)));
}
