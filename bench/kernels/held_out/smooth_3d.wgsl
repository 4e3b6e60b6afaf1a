// The mean of the 27 cells round each cell of a cube, whose faces are held fixed.
@group(0) @binding(0) var<storage, read> now: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;
@group(0) @binding(2) var<uniform> n: u32;

fn three(middle: u32) -> f32 {
    return now[middle - 1u] + now[middle] + now[middle + 1u];
}

fn nine(middle: u32) -> f32 {
    return three(middle - n) + three(middle) + three(middle + n);
}

// A thread takes a whole column of cells.
@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < n && id.y < n {
        let inside = id.x > 0u && id.y > 0u && id.x + 1u < n && id.y + 1u < n;
        let plane = n * n;
        for (var z = 0u; z < n; z++) {
            let cell = z * plane + id.y * n + id.x;
            if inside && z > 0u && z + 1u < n {
                next[cell] = (nine(cell - plane) + nine(cell) + nine(cell + plane)) / 27.0;
            } else {
                next[cell] = now[cell];
            }
        }
    }
}
