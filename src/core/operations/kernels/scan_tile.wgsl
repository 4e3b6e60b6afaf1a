// Scans one tile of THREADS * ITEMS numbers in workgroup memory. The kernel gives `term(index)`,
// `combine(a, b)`, `identity` and `sizes.length`.

const TILE = THREADS * ITEMS; // ITEMS is odd, so that the threads' runs start in different banks

var<workgroup> tile: array<Number, TILE>;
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

fn load_tile(number: u32, thread: u32) {
    let first = number * TILE + thread;
    // A whole tile has no tests between its loads, so they are all in flight together.
    if sizes.length - number * TILE >= TILE {
        var loaded: array<Number, ITEMS>;
        for (var k = 0u; k < ITEMS; k++) {
            loaded[k] = term(first + k * THREADS);
        }
        for (var k = 0u; k < ITEMS; k++) {
            tile[thread + k * THREADS] = loaded[k];
        }
        return;
    }
    for (var k = 0u; k < ITEMS; k++) {
        let value = term(min(first + k * THREADS, sizes.length - 1));
        tile[thread + k * THREADS] = select(identity, value, first + k * THREADS < sizes.length);
    }
}

// Loads the tile, and combines each thread's run of it.
fn total_tile(number: u32, thread: u32) -> Scanned {
    load_tile(number, thread);
    workgroupBarrier();
    var total = tile[thread * ITEMS];
    for (var k = 1u; k < ITEMS; k++) {
        total = combine(total, tile[thread * ITEMS + k]);
    }
    return scan_threads(total, thread);
}

// Replaces each number with the combination of the tile up to it. A barrier must follow.
fn finish_tile(scanned: Scanned, thread: u32) {
    var running = scanned.before;
    for (var k = 0u; k < ITEMS; k++) {
        running = combine(running, tile[thread * ITEMS + k]);
        tile[thread * ITEMS + k] = running;
    }
}
