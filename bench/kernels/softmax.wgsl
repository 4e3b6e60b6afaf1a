// The softmax of each row of a matrix, with a thread for each row.
@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> shares: array<f32>;
@group(0) @binding(2) var<uniform> width: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let first = id.x * width;
    if first >= arrayLength(&shares) {
        return;
    }
    var most = scores[first];
    for (var k = 1u; k < width; k++) {
        most = max(most, scores[first + k]);
    }
    var sum = 0.0;
    for (var k = 0u; k < width; k++) {
        sum += exp(scores[first + k] - most);
    }
    for (var k = 0u; k < width; k++) {
        shares[first + k] = exp(scores[first + k] - most) / sum;
    }
}
