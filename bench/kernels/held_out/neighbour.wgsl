// The record that is nearest to each place, as in Rodinia's nn.
struct Place { latitude: f32, longitude: f32 }

@group(0) @binding(0) var<storage, read> places: array<Place>;
@group(0) @binding(1) var<storage, read> records: array<Place>;
@group(0) @binding(2) var<storage, read_write> nearest: array<u32>;
@group(0) @binding(3) var<uniform> record_count: u32;

fn squared_distance(a: Place, b: Place) -> f32 {
    let apart = vec2f(a.latitude - b.latitude, a.longitude - b.longitude);
    return dot(apart, apart);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&nearest) {
        var best = 0u;
        var least = squared_distance(places[id.x], records[0]);
        for (var r = 1u; r < record_count; r++) {
            let squared = squared_distance(places[id.x], records[r]);
            best = select(best, r, squared < least);
            least = min(least, squared);
        }
        nearest[id.x] = best;
    }
}
