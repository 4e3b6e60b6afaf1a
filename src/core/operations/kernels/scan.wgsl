// Scans the elements, a tile to a workgroup.

fn in_tile_before(place: u32) -> Number {
    return select(identity, tile[max(place, 1) - 1], place > 0);
}

fn store(first: u32, place: u32, prefix: Number, item: Result) {
    if !SELECTS {
        let in_tile = select(tile[place], in_tile_before(place), EXCLUSIVE);
        results[first + place] = Result(combine(prefix, in_tile));
    } else if tile[place] != in_tile_before(place) {
        results[u32(prefix + tile[place]) - 1] = item;
    }
}

@compute @workgroup_size(THREADS)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let own = choose_tile(group.x, thread);
    let scanned = scan_tile(own, thread);
    let first = own * TILE;
    if sizes.length - first >= TILE {
        var items: array<Result, ITEMS>;
        for (var k = 0u; k < ITEMS; k++) {
            items[k] = item_at(first + thread + k * THREADS);
        }
        for (var k = 0u; k < ITEMS; k++) {
            store(first, thread + k * THREADS, scanned.before, items[k]);
        }
    } else {
        for (var place = thread; place < sizes.length - first; place += THREADS) {
            store(first, place, scanned.before, item_at(first + place));
        }
    }
    if thread == 0 && own == sizes.tiles - 1 {
        carry_on(combine(scanned.before, scanned.total));
    }
}
