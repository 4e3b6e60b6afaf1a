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

@compute @workgroup_size(1)
fn radix(@builtin(workgroup_id) group: vec3u) {
    let first = group.x * sizes.block_length;
    let end = first + min(sizes.block_length, sizes.length - first);
    var counters: array<u32, DIGITS>;
    for (var digit = 0u; digit < DIGITS; digit++) {
        @if(!COUNTS) counters[digit] = block_starts[digit * sizes.blocks + group.x];
    }
    for (var index = first; index < end; index++) {
        let key = key_at(index);
        let digit = u32(order_of(key) >> sizes.shift) & (DIGITS - 1);
        let place = counters[digit];
        counters[digit] = place + 1;
        @if(!COUNTS) store_key(place, key);
        @if(!COUNTS) store_value(place, value_at(index));
    }
    for (var digit = 0u; digit < DIGITS; digit++) {
        @if(COUNTS) block_counts[digit * sizes.blocks + group.x] = counters[digit];
    }
}
