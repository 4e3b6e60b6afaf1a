// A pass of the radix sort for a CPU, where one thread walks through a whole
// block of keys: first to count their digits, and in a second launch to move them.

struct Sizes {
    length: u32,
    shift: u32, // of the digit
    block_length: u32,
    blocks: u32,
}

@group(1) @binding(0) var<uniform> sizes: Sizes;
// For each digit and block. In this order the scan of the counts is where each block's keys go.
@if(COUNTS) @group(1) @binding(5) var<storage, read_write> block_counts: array<u32>;
@if(!COUNTS) @group(1) @binding(5) var<storage> block_starts: array<u32>;

// Keys wait here until they fill a cache line. Written one by one, they would push each other out
// of the cache wherever the digits' places are a power of two apart, as they are in a permutation.
const LINE = 16u;
@if(!COUNTS) var<private> waiting_keys: array<Bits, DIGITS * LINE>;
@if(!COUNTS) var<private> waiting_values: array<ValueBits, DIGITS * LINE>;

fn hold(slot: u32, key: Bits, index: u32) {
    @if(WRITES_KEYS) waiting_keys[slot] = key;
    @if(WRITES_VALUES) waiting_values[slot] = value_at(index);
}

// Writes out the keys of a digit for some places in one line.
fn release(digit: u32, first: u32, count: u32) {
    for (var k = 0u; k < count; k++) {
        let slot = digit * LINE + first % LINE + k;
        @if(WRITES_KEYS) store_key(first + k, waiting_keys[slot]);
        @if(WRITES_VALUES) store_value(first + k, waiting_values[slot]);
    }
}

@compute @workgroup_size(1)
fn radix(@builtin(workgroup_id) group: vec3u) {
    let first = group.x * sizes.block_length;
    let end = first + min(sizes.block_length, sizes.length - first);
    let shift = sizes.shift;
    var starts: array<u32, DIGITS>;
    for (var digit = 0u; digit < DIGITS; digit++) {
        @if(!COUNTS) starts[digit] = block_starts[digit * sizes.blocks + group.x];
    }
    var counters = starts;
    for (var index = first; index < end; index++) {
        let key = key_at(index);
        let digit = u32(order_of(key) >> shift) & (DIGITS - 1);
        let place = counters[digit];
        counters[digit] = place + 1;
        hold(digit * LINE + place % LINE, key, index);
        if !COUNTS && place % LINE == LINE - 1 {
            if place - starts[digit] >= LINE - 1 {
                release(digit, place / LINE * LINE, LINE);
            } else {
                release(digit, starts[digit], place + 1 - starts[digit]);
            }
        }
    }
    for (var digit = 0u; digit < DIGITS; digit++) {
        @if(COUNTS) block_counts[digit * sizes.blocks + group.x] = counters[digit];
        let rest = max(counters[digit] / LINE * LINE, starts[digit]);
        release(digit, rest, counters[digit] - rest);
    }
}
