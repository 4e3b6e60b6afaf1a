// Three components are a pair and one more, and the loop carries each width.
enable f16;

@group(0) @binding(0) var<storage> ratios: array<vec4h>;
@group(0) @binding(1) var<storage, read_write> results: array<array<vec4h, 2>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ratio = ratios[id.x];
    var four = ratio;
    var three = ratio.wzy;
    var one = ratio.x;
    for (var k = 0u; k < id.x % 7; k++) {
        four = four * ratio + 0.75h;
        three = three * ratio.wzy + 0.75h;
        one = one * ratio.x + 0.75h;
    }
    results[id.x] = array(select(-four, four - ratio, id.x % 2 == 0), vec4(one, three.zyx) * ratio);
}
