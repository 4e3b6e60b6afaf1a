// Scans the elements, a tile to a workgroup. scan_tile.wgsl or select_tile.wgsl works on the tile.

const TILE = THREADS * ITEMS; // ITEMS is odd, so that the threads' runs start in different banks

var<workgroup> steps: array<Number, 2 * THREADS>;

struct Scanned {
    before: Number, // the values of the earlier threads, combined
    total: Number,
}

fn scan_threads(value: Number, thread: u32) -> Scanned {
    var running = value;
    var half = 0u;
    for (var reach = 1u; reach < THREADS; reach *= 4) {
        steps[half + thread] = running;
        workgroupBarrier();
        for (var k = 1u; k < 4; k++) {
            if thread >= k * reach {
                running = combine(steps[half + thread - k * reach], running);
            }
        }
        half = THREADS - half;
    }
    steps[half + thread] = running;
    workgroupBarrier();
    var before = identity;
    if thread > 0 {
        before = steps[half + thread - 1];
    }
    return Scanned(before, steps[half + THREADS - 1]);
}

@compute @workgroup_size(THREADS)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let own = choose_tile(group.x, thread);
    let scanned = scan_tile(own, thread);
    store_tile(own * TILE, scanned, thread);
    if thread == 0 && own == sizes.tiles - 1 {
        carry_on(combine(scanned.before, scanned.total));
    }
}
