// The softmax of each row of a matrix, with a workgroup for each row.
@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> shares: array<f32>;
@group(0) @binding(2) var<uniform> width: u32;

var<workgroup> partial: array<f32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = group.x * width;
    var most = -1e30;
    for (var k = local; k < width; k += 256u) {
        most = max(most, scores[first + k]);
    }
    partial[local] = most;
    workgroupBarrier();
    for (var half = 128u; half > 0u; half /= 2u) {
        if local < half {
            partial[local] = max(partial[local], partial[local + half]);
        }
        workgroupBarrier();
    }
    most = partial[0];
    workgroupBarrier();

    var sum = 0.0;
    for (var k = local; k < width; k += 256u) {
        sum += exp(scores[first + k] - most);
    }
    partial[local] = sum;
    workgroupBarrier();
    for (var half = 128u; half > 0u; half /= 2u) {
        if local < half {
            partial[local] += partial[local + half];
        }
        workgroupBarrier();
    }
    sum = partial[0];
    for (var k = local; k < width; k += 256u) {
        shares[first + k] = exp(scores[first + k] - most) / sum;
    }
}
