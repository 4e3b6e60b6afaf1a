// Finds what all earlier tiles combine to, in the same launch as they are scanned.
//
// Each workgroup publishes its tile's total as soon as it has it. Every STRIDE-th tile is an anchor,
// and also publishes its prefix, which is the combination of all tiles before it. A workgroup reads
// the prefix of the last anchor but one, which is likely to be there by now, and the totals since,
// a number to each thread. Nothing in that order depends on timing, so neither do a float's bits.
//
// Some GPUs do not run a workgroup while another waits for it. So if a number does not come soon,
// the workgroup that needs it works it out itself.

// The first word counts the workgroups that have started. After its cache line come two halves,
// which launches use by turns. Each launch zeroes what the last one used, so none need come between.
@group(1) @binding(9) var<storage, read_write> states: array<atomic<u32>>;

// The parts of the first word: the count, the logarithm of the words that the last launch used, and
// which half is zeros.
const TICKET_BITS = 26u;
const TICKET_MASK = (1u << TICKET_BITS) - 1;
const SECOND_HALF = 0x80000000u;
// Atomics order nothing else, so each word holds 16 bits of a number and its own READY flag.
const READY = 0x10000u;
const STRIDE = THREADS / 2;
const NONE = 0xffffffffu;

var<workgroup> shared_turn: u32;
var<workgroup> first_missing: atomic<u32>;
var<private> turn: u32; // the first word, as this workgroup found it

fn ticket() -> u32 {
    return turn & TICKET_MASK;
}

fn start_of_half(word: u32) -> u32 {
    return 32 + select(0, (arrayLength(&states) - 32) / 2, word >= SECOND_HALF);
}

// The totals come first, and then the prefixes.
fn prefix_entry(anchor: u32) -> u32 {
    return sizes.tiles + anchor / STRIDE;
}

fn prepare_next_launch(thread: u32) {
    let used = 1u << ((turn & ~SECOND_HALF) >> TICKET_BITS);
    for (var at = ticket() * THREADS + thread; at < used; at += sizes.tiles * THREADS) {
        atomicStore(&states[start_of_half(~turn) + at], 0);
    }
    if thread == 0 && ticket() == sizes.tiles - 1 {
        let bits = firstLeadingBit(prefix_entry(sizes.tiles) * WORDS) + 1;
        atomicStore(&states[0], (~turn & SECOND_HALF) | (bits << TICKET_BITS));
    }
}

// Where workgroups may start in any order, each takes the next tile, so that those before it have
// started. Otherwise it would often have to work out many totals itself.
fn choose_tile(group: u32, thread: u32) -> u32 {
    if thread == 0 {
        turn = atomicAdd(&states[0], 1);
    }
    if !TAKES_TICKETS {
        return select(group, sizes.tiles - 1 - group, BACKWARDS);
    }
    if thread == 0 {
        shared_turn = turn;
    }
    let found = workgroupUniformLoad(&shared_turn);
    turn = found;
    prepare_next_launch(thread);
    return found & TICKET_MASK;
}

fn publish(entry: u32, value: Number) {
    for (var word = 0u; word < WORDS; word++) {
        let part = u32(bitcast<Bits>(value) >> (16 * word)) & 0xffff;
        atomicStore(&states[start_of_half(turn) + entry * WORDS + word], READY | part);
    }
}

fn await_entry(entry: u32, thread: u32) -> Number {
    for (var tries = 0u; tries < PATIENCE; tries++) {
        var ready = READY;
        var bits = Bits();
        for (var word = 0u; word < WORDS; word++) {
            let state = atomicLoad(&states[start_of_half(turn) + entry * WORDS + word]);
            ready &= state;
            bits |= Bits(state & 0xffff) << (16 * word);
        }
        if ready != 0 {
            return bitcast<Number>(bits);
        }
    }
    atomicMin(&first_missing, thread);
    return identity;
}

fn anchor_of(number: u32) -> u32 {
    return (max(number / STRIDE, 1) - 1) * STRIDE;
}

// Sets `before` and gives NONE; or else gives a tile whose total has not come. If an anchor's prefix
// has not come, it first looks back from that anchor.
fn look_back(own: u32, thread: u32, before: ptr<function, Number>) -> u32 {
    var number = own;
    loop {
        if thread == 0 {
            atomicStore(&first_missing, NONE);
            shared_turn = turn;
        }
        workgroupBarrier();
        if thread > 0 {
            turn = shared_turn;
        }
        let anchor = anchor_of(number);
        var value = identity;
        if thread == 0 && anchor == 0 {
            value = carried();
        } else if anchor + thread <= number {
            value = await_entry(select(anchor + thread - 1, prefix_entry(anchor), thread == 0), thread);
        }
        let missing = workgroupUniformLoad(&first_missing);
        if missing == 0 {
            number = anchor;
            continue;
        }
        if missing != NONE {
            return anchor + missing - 1;
        }
        *before = scan_threads(value, thread).total;
        if thread == 0 && number % STRIDE == 0 {
            publish(prefix_entry(number), *before);
        }
        if number == own {
            return NONE;
        }
        number = select(number + STRIDE, own, number == anchor_of(own));
    }
}

// Leaves the tile scanned. Gives what comes before it, and its own total.
fn scan_tile(own: u32, thread: u32) -> Scanned {
    var number = own;
    loop {
        let scanned = total_tile(number, thread);
        if thread == 0 {
            publish(number, scanned.total);
        }
        if number != own {
            number = own;
            continue;
        }
        finish_tile(scanned, thread);
        var before: Number;
        number = look_back(own, thread, &before);
        if number == NONE {
            @if(!TAKES_TICKETS) prepare_next_launch(thread);
            return Scanned(before, scanned.total);
        }
    }
}
