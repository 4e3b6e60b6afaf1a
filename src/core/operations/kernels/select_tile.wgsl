// Packs the chosen items of one tile together in workgroup memory, so that each is loaded once and
// they are stored side by side. The tile first holds the conditions, and then the items.

var<workgroup> tile: array<Result, TILE>;
var<private> chosen: u32; // a bit for each item of this thread's run

// Loads the tile, and counts what is chosen in each thread's run of it.
fn total_tile(number: u32, thread: u32) -> Scanned {
    let first = number * TILE;
    let left = sizes.length - first;
    // A whole tile has no tests between its loads, so they are all in flight together.
    var items: array<Result, ITEMS>;
    if left >= TILE {
        for (var k = 0u; k < ITEMS; k++) {
            items[k] = item_at(first + thread + k * THREADS);
            tile[thread + k * THREADS] = Result(term(first + thread + k * THREADS));
        }
    } else {
        for (var place = thread; place < TILE; place += THREADS) {
            tile[place] = Result(select(0, term(first + min(place, left - 1)), place < left));
        }
    }
    workgroupBarrier();
    chosen = 0;
    for (var k = 0u; k < ITEMS; k++) {
        chosen |= u32(tile[thread * ITEMS + k] != 0) << k;
    }
    workgroupBarrier();
    if left >= TILE {
        for (var k = 0u; k < ITEMS; k++) {
            tile[thread + k * THREADS] = items[k];
        }
    } else {
        for (var place = thread; place < left; place += THREADS) {
            tile[place] = item_at(first + place);
        }
    }
    return scan_threads(countOneBits(chosen), thread);
}

// Moves the chosen items to the start of the tile. A barrier must follow.
fn finish_tile(scanned: Scanned, thread: u32) {
    var items: array<Result, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        items[k] = tile[thread * ITEMS + k];
    }
    workgroupBarrier();
    var place = scanned.before;
    for (var k = 0u; k < ITEMS; k++) {
        if (chosen & (1u << k)) != 0 {
            tile[place] = items[k];
            place++;
        }
    }
}

fn store_tile(first: u32, scanned: Scanned, thread: u32) {
    for (var place = thread; place < scanned.total; place += THREADS) {
        results[scanned.before + place] = tile[place];
    }
}
