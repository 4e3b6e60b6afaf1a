// A scan for a CPU, where one thread walks through a whole tile. A first launch,
// with TOTALS_ONLY, leaves each tile's total in `results`.

@if(HAS_TOTALS) @group(1) @binding(9) var<storage> totals: array<Number>;

fn total_of(first: u32, end: u32) -> Number {
    var total = identity;
    for (var index = first; index < end; index++) {
        total = combine(total, term(index));
    }
    return total;
}

fn scan_tile(first: u32, end: u32, before: Number) -> Number {
    var total = identity;
    for (var index = first; index < end; index++) {
        let next = combine(total, term(index));
        results[index] = Result(combine(before, select(next, total, EXCLUSIVE)));
        total = next;
    }
    return total;
}

// Every item is stored, and the next overwrites one that was not chosen, which needs no branch. It
// stops at the tile's last chosen item, since the place after that belongs to another thread.
fn select_tile(first: u32, end: u32, before: u32, after: u32) {
    var place = before;
    for (var index = first; index < end && place < after; index++) {
        results[place] = item_at(index);
        place += u32(term(index));
    }
}

@compute @workgroup_size(1)
fn scan(@builtin(workgroup_id) group: vec3u) {
    let tile = (sizes.length - 1) / sizes.tiles + 1;
    let first = group.x * tile;
    let end = first + min(tile, sizes.length - first);
    if TOTALS_ONLY {
        results[group.x] = Result(total_of(first, end));
        return;
    }
    var before = carried();
    var total: Number;
    @if(HAS_TOTALS) for (var k = 0u; k < group.x; k++) { before = combine(before, totals[k]); }
    if SELECTS {
        @if(HAS_TOTALS) total = totals[group.x];
        @if(!HAS_TOTALS) total = total_of(first, end);
        select_tile(first, end, u32(before), u32(before + total));
    } else {
        total = scan_tile(first, end, before);
    }
    if group.x == sizes.tiles - 1 {
        carry_on(combine(before, total));
    }
}
