// Finds what all earlier tiles combine to, in the same launch as they are scanned.
//
// Each workgroup publishes its tile's total as soon as it has it, and later its prefix, which is
// the combination of all tiles up to its own. It looks back for the nearest prefix, and adds the
// totals that follow. It adds them from left to right, so the bits of a float are the same
// whichever prefix it happens to find.
//
// Some GPUs do not run a workgroup while another waits for it. So if a total does not come soon,
// the workgroup that needs it works it out itself.

// Atomics order nothing else, so each word holds 16 bits of a number and its own READY flag.
@group(1) @binding(9) var<storage, read_write> states: array<atomic<u32>>;

const READY = 0x10000u;
const TOTAL = 0u;
const PREFIX = 1u;
const NONE = 0xffffffffu;

var<workgroup> seen: array<Number, WINDOW>; // from the nearest tile backwards
// Twice the place in `seen` of the nearest tile that has a prefix; plus one if instead it has nothing.
var<workgroup> nearest: atomic<u32>;
var<workgroup> shared_prefix: Number;
var<workgroup> ticket: u32;

fn state_at(kind: u32, word: u32, number: u32) -> u32 {
    return 32 + (kind * WORDS + word) * sizes.tiles + number;
}

fn publish(kind: u32, number: u32, value: Number) {
    for (var word = 0u; word < WORDS; word++) {
        let part = u32(bitcast<Bits>(value) >> (16 * word)) & 0xffff;
        atomicStore(&states[state_at(kind, word, number)], READY | part);
    }
}

struct Fetched {
    ready: bool,
    value: Number,
}

fn fetch(kind: u32, number: u32) -> Fetched {
    var ready = READY;
    var bits = Bits();
    for (var word = 0u; word < WORDS; word++) {
        let state = atomicLoad(&states[state_at(kind, word, number)]);
        ready &= state;
        bits |= Bits(state & 0xffff) << (16 * word);
    }
    return Fetched(ready != 0, bitcast<Number>(bits));
}

// One thread's part: the tile that is `place` before the last of the first `end` tiles.
fn watch(end: u32, place: u32) {
    if place == end {
        seen[place] = carried();
        atomicMin(&nearest, 2 * place);
        return;
    }
    var prefix: Fetched;
    var total: Fetched;
    for (var tries = 0u; tries < PATIENCE && !prefix.ready && !total.ready; tries++) {
        prefix = fetch(PREFIX, end - 1 - place);
        total = fetch(TOTAL, end - 1 - place);
    }
    seen[place] = select(total.value, prefix.value, prefix.ready);
    if prefix.ready || !total.ready {
        atomicMin(&nearest, 2 * place + u32(!prefix.ready));
    }
}

// Sets shared_prefix and gives NONE; or else gives a tile whose total has not come.
fn look_back(own: u32, thread: u32) -> u32 {
    var end = own;
    loop {
        if thread == 0 {
            atomicStore(&nearest, NONE);
        }
        workgroupBarrier();
        if thread < WINDOW && thread <= end {
            watch(end, thread);
        }
        let found = workgroupUniformLoad(&nearest);
        if found == NONE {
            end -= WINDOW;
            continue;
        }
        if found % 2 == 1 {
            return end - 1 - found / 2;
        }
        if thread == 0 {
            var prefix = seen[found / 2];
            for (var place = found / 2; place > 0; place--) {
                prefix = combine(prefix, seen[place - 1]);
            }
            shared_prefix = prefix;
            if end != own && end > 0 {
                publish(PREFIX, end - 1, prefix);
            }
        }
        if end == own {
            return NONE;
        }
        // The next window forward would miss that prefix, so it overlaps this one by a tile.
        end = min(end + WINDOW - 1, own);
    }
}

// Where workgroups may start in any order, each takes the next tile, so that those before it have
// started. Otherwise it would often have to work out many totals itself.
fn choose_tile(group: u32, thread: u32) -> u32 {
    if !TAKES_TICKETS {
        return group;
    }
    if thread == 0 {
        ticket = atomicAdd(&states[0], 1);
    }
    return workgroupUniformLoad(&ticket);
}

// Leaves the tile scanned. Gives what comes before it, and its own total.
fn scan_tile(own: u32, thread: u32) -> Scanned {
    var number = own;
    loop {
        let scanned = total_tile(number, thread);
        if thread == 0 {
            publish(TOTAL, number, scanned.total);
        }
        if number != own {
            number = own;
            continue;
        }
        finish_tile(scanned, thread);
        number = look_back(own, thread);
        if number == NONE {
            if thread == 0 {
                publish(PREFIX, own, combine(shared_prefix, scanned.total));
            }
            workgroupBarrier();
            return Scanned(shared_prefix, scanned.total);
        }
    }
}
