// Scans one tile of numbers in workgroup memory, where each thread has a run of ITEMS.

var<workgroup> tile: array<Number, TILE>;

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

fn store(first: u32, place: u32, prefix: Number) {
    let before = select(identity, tile[max(place, 1) - 1], place > 0);
    results[first + place] = Result(combine(prefix, select(tile[place], before, EXCLUSIVE)));
}

fn store_tile(first: u32, scanned: Scanned, thread: u32) {
    if sizes.length - first >= TILE {
        for (var k = 0u; k < ITEMS; k++) {
            store(first, thread + k * THREADS, scanned.before);
        }
    } else {
        for (var place = thread; place < sizes.length - first; place += THREADS) {
            store(first, place, scanned.before);
        }
    }
}
