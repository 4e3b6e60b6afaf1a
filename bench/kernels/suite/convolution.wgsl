// Filters a picture with a square of weights. Outside the picture there are zeros.
struct Convolution { width: i32, height: i32, radius: i32 }

@group(0) @binding(0) var<storage, read> picture: array<f32>;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> filtered: array<f32>;
@group(0) @binding(3) var<uniform> p: Convolution;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = i32(id.x);
    let y = i32(id.y);
    if x >= p.width || y >= p.height {
        return;
    }
    let side = 2 * p.radius + 1;
    var sum = 0.0;
    for (var j = 0; j < side; j++) {
        for (var i = 0; i < side; i++) {
            let column = x + i - p.radius;
            let row = y + j - p.radius;
            if column >= 0 && column < p.width && row >= 0 && row < p.height {
                sum += weights[j * side + i] * picture[row * p.width + column];
            }
        }
    }
    filtered[y * p.width + x] = sum;
}
