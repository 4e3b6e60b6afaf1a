// Counts the digits of one block of tiles.

// For each tile and digit, the count in the earlier tiles of its block.
@group(1) @binding(5) var<storage, read_write> tile_starts: array<u32>;
// For each digit and block, the count. In this order their scan is where each block's keys go.
@group(1) @binding(6) var<storage, read_write> block_counts: array<u32>;

var<workgroup> counts: array<atomic<u32>, THREADS>;

fn count_tile(first: u32, thread: u32) {
    if sizes.length - first < TILE {
        for (var index = first + thread; index < sizes.length; index += THREADS) {
            atomicAdd(&counts[digit_of(key_at(index))], 1);
        }
        return;
    }
    var held: array<Bits, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        held[k] = key_at(first + thread + k * THREADS);
    }
    for (var k = 0u; k < ITEMS; k++) {
        atomicAdd(&counts[digit_of(held[k])], 1);
    }
}

@compute @workgroup_size(THREADS)
fn count_digits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    // The last pass wrote the end last, and the next kernel starts at the beginning. Going backwards
    // finds the one in the cache and leaves the other there.
    let block = sizes.blocks - 1 - group.x;
    let end = min((block + 1) * sizes.block_tiles, (sizes.length - 1) / TILE + 1);
    var count = 0u;
    atomicStore(&counts[thread], 0);
    for (var tile = block * sizes.block_tiles; tile < end; tile++) {
        tile_starts[tile * THREADS + thread] = count;
        workgroupBarrier();
        count_tile(tile * TILE, thread);
        workgroupBarrier();
        count = atomicLoad(&counts[thread]);
    }
    block_counts[thread * sizes.blocks + block] = count;
}
