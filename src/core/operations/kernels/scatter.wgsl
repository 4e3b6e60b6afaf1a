// Sorts one tile by a digit in workgroup memory, and moves its keys to their places. Keys with one
// digit then leave together, to neighbouring addresses.
//
// A team of 32 threads ranks a stretch of the tile, with a counter for each digit. The quick way is
// an atomic add for each key. That keeps equal digits in order only if the team runs in step and
// the device serves its threads in order, which GPUs tend to do but do not promise. So the order is
// checked, and a tile that fails is ranked again in a way that depends on nothing.

@group(1) @binding(5) var<storage> tile_starts: array<u32>;
@group(1) @binding(6) var<storage> block_starts: array<u32>;

const TEAM = 32u;
const TEAMS = THREADS / TEAM;

var<workgroup> tile: array<Word, TILE>;
var<workgroup> counters: array<atomic<u32>, TEAMS * THREADS>;
// For each digit: first the count in the tile, and then what turns a place in it into an index.
var<workgroup> by_digit: array<u32, THREADS>;
var<workgroup> by_sixteen: array<u32, THREADS / 16>;
var<workgroup> out_of_order: atomic<u32>;

var<private> held: array<Bits, ITEMS>;
// Each has a digit in its high half. At first they are for the held keys, with each one's rank in its
// team. Then they are for this thread's places in the sorted tile, with where each key comes from.
var<private> notes: array<u32, ITEMS>;

fn source_of(thread: u32, k: u32) -> u32 {
    return thread / TEAM * (TEAM * ITEMS) + thread % TEAM + k * TEAM;
}

fn counter_of(thread: u32, digit: u32) -> u32 {
    return thread / TEAM * THREADS + digit;
}

fn load_keys(first: u32, length: u32, thread: u32) {
    if length == TILE {
        for (var k = 0u; k < ITEMS; k++) {
            held[k] = key_at(first + source_of(thread, k));
        }
        return;
    }
    for (var k = 0u; k < ITEMS; k++) {
        let key = key_at(first + min(source_of(thread, k), length - 1));
        held[k] = select(LAST_KEY, key, source_of(thread, k) < length);
    }
}

fn clear_counters(thread: u32) {
    for (var team = 0u; team < TEAMS; team++) {
        atomicStore(&counters[team * THREADS + thread], 0);
    }
}

fn rank_quickly(thread: u32) {
    for (var k = 0u; k < ITEMS; k++) {
        let digit = digit_of(held[k]);
        notes[k] = (digit << 16) + atomicAdd(&counters[counter_of(thread, digit)], 1);
    }
}

// It starts from the notes that sort_notes has left, and so needs no more registers than that.
fn rank_surely(thread: u32) {
    for (var k = 0u; k < ITEMS; k++) {
        tile[notes[k] & 0xffff] = Word(notes[k] >> 16);
    }
    for (var k = 0u; k < ITEMS; k++) {
        workgroupBarrier();
        let source = source_of(thread, k);
        let digit = tile[source];
        var rank = atomicLoad(&counters[counter_of(thread, u32(digit))]);
        for (var earlier = source - thread % TEAM; earlier < source; earlier++) {
            rank += u32(tile[earlier] == digit);
        }
        workgroupBarrier();
        atomicAdd(&counters[counter_of(thread, u32(digit))], 1);
        tile[source] = (digit << 16) + Word(rank);
    }
    for (var k = 0u; k < ITEMS; k++) {
        notes[k] = u32(tile[source_of(thread, k)]);
    }
}

// Turns each counter into the place in the sorted tile of the first key that it counted. Gives that
// place for the first team.
fn scan_counters(digit: u32) -> u32 {
    var count = 0u;
    for (var team = 0u; team < TEAMS; team++) {
        count += atomicLoad(&counters[team * THREADS + digit]);
    }
    by_digit[digit] = count;
    workgroupBarrier();
    var start = 0u;
    for (var k = 0u; k < 15; k++) {
        start += select(0, by_digit[digit / 16 * 16 + k], k < digit % 16);
    }
    if digit % 16 == 15 {
        by_sixteen[digit / 16] = start + count;
    }
    workgroupBarrier();
    for (var k = 0u; k < THREADS / 16 - 1; k++) {
        start += select(0, by_sixteen[k], k < digit / 16);
    }
    var place = start;
    for (var team = 0u; team < TEAMS; team++) {
        let counted = atomicLoad(&counters[team * THREADS + digit]);
        atomicStore(&counters[team * THREADS + digit], place);
        place += counted;
    }
    return start;
}

// Replaces the ranks in `notes`. Gives whether equal digits have kept their order.
fn sort_notes(thread: u32, destination: u32) -> bool {
    workgroupBarrier();
    by_digit[thread] = destination - scan_counters(thread);
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        let digit = notes[k] >> 16;
        let place = atomicLoad(&counters[counter_of(thread, digit)]) + (notes[k] & 0xffff);
        tile[place] = Word((digit << 16) | source_of(thread, k));
    }
    workgroupBarrier();
    var in_order = true;
    for (var k = 0u; k < ITEMS; k++) {
        let place = thread + k * THREADS;
        notes[k] = u32(tile[place]);
        in_order &= u32(tile[max(place, 1) - 1]) <= notes[k];
    }
    if !in_order {
        atomicStore(&out_of_order, 1);
    }
    return workgroupUniformLoad(&out_of_order) == 0;
}

fn move_keys(length: u32, thread: u32) {
    for (var k = 0u; k < ITEMS; k++) {
        tile[source_of(thread, k)] = Word(held[k]);
    }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        let place = thread + k * THREADS;
        let key = Bits(tile[notes[k] & 0xffff]);
        let index = by_digit[notes[k] >> 16] + place;
        if place < length {
            store_key(index, key);
        }
    }
}

fn move_values(first: u32, length: u32, thread: u32) {
    var loaded: array<ValueBits, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        loaded[k] = value_at(first + min(thread + k * THREADS, length - 1));
    }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        tile[thread + k * THREADS] = Word(loaded[k]);
    }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        let place = thread + k * THREADS;
        let value = ValueBits(tile[notes[k] & 0xffff]);
        let index = by_digit[notes[k] >> 16] + place;
        if place < length {
            store_value(index, value);
        }
    }
}

@compute @workgroup_size(THREADS)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first = group.x * TILE;
    let length = min(sizes.length - first, TILE);
    load_keys(first, length, thread);
    let destination = tile_starts[group.x * THREADS + thread] +
                      block_starts[thread * sizes.blocks + group.x / sizes.block_tiles];
    clear_counters(thread);
    if thread == 0 {
        atomicStore(&out_of_order, 0);
    }
    workgroupBarrier();
    rank_quickly(thread);
    while !sort_notes(thread, destination) {
        clear_counters(thread);
        rank_surely(thread);
        atomicStore(&out_of_order, 0);
    }
    @if(WRITES_KEYS) move_keys(length, thread);
    @if(WRITES_VALUES) move_values(first, length, thread);
}
