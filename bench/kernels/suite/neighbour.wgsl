// The record that is nearest to each place, as in Rodinia's nn.
@group(0) @binding(0) var<storage, read> places: array<vec2f>;
@group(0) @binding(1) var<storage, read> records: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> nearest: array<u32>;
@group(0) @binding(3) var<uniform> record_count: u32;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&places) {
        return;
    }
    let place = places[id.x];
    var least = 1e30;
    var best = 0u;
    for (var r = 0u; r < record_count; r++) {
        let dx = records[r].x - place.x;
        let dy = records[r].y - place.y;
        let apart = sqrt(dx * dx + dy * dy);
        if apart < least {
            least = apart;
            best = r;
        }
    }
    nearest[id.x] = best;
}
