// What the two kernels of a pass of the radix sort agree on. A workgroup has a thread for each
// value of a digit. The keys are cut into tiles, and the tiles are grouped in blocks.

struct Sizes {
    length: u32,
    shift: u32, // of the digit
    block_tiles: u32,
    blocks: u32,
}

@group(1) @binding(0) var<uniform> sizes: Sizes;

const TILE = THREADS * ITEMS;

fn digit_of(key: Bits) -> u32 {
    return u32(order_of(key) >> sizes.shift) & (THREADS - 1);
}
