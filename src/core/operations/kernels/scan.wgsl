// Scans the elements, a tile to a workgroup. With SELECTS the elements are conditions, and their
// scan is the place that each chosen item moves to.

struct Sizes {
    length: u32,
    tiles: u32,
}

@group(1) @binding(0) var<uniform> identity: Number;
@group(1) @binding(1) var<uniform> sizes: Sizes;
@group(1) @binding(2) var<storage, read_write> results: array<Result>;
// What came before these elements, and the same with these elements added.
@if(CONTINUES) @group(1) @binding(3) var<storage> carry_in: array<Number>;
@if(GIVES_TOTAL) @group(1) @binding(4) var<storage, read_write> carry_out: array<Total>;

fn carried() -> Number {
    @if(CONTINUES) return carry_in[0];
    @if(!CONTINUES) return identity;
}

fn combine(a: Number, b: Number) -> Number {
    return operate(a, b);
}

fn term(index: u32) -> Number {
    return Number(element(index));
}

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

fn item_at(index: u32) -> Result {
    @if(SELECTS) return first_array(index);
    @if(!SELECTS) return Result();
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
        @if(GIVES_TOTAL) carry_out[0] = Total(combine(scanned.before, scanned.total));
    }
}
