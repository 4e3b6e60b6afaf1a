// A product on ordinary arithmetic units. The tile is square, and has a thread for each of its
// rows. In each round a thread brings a block of 4 by 4 of each operand into workgroup memory, and
// adds to its own ROWS by 8 results. It fetches the next round's blocks while it does so.

alias Vector = vec4<Number>;
alias Block = array<Vector, 4>;

@group(1) @binding(3) var<storage> left: array<Vector>;
@group(1) @binding(4) var<storage> right: array<Vector>;
@group(1) @binding(5) var<storage, read_write> results: array<Vector>;

const ROWS = SIDE / 8;

// For each k there is a line of SIDE numbers. The gaps put a round's stores in different banks.
const OPERAND_SIZE = DEPTH * SIDE / 4 + DEPTH / 2;
var<workgroup> near: array<Vector, 2 * STAGES * OPERAND_SIZE>;

fn near_line(k: u32) -> u32 {
    return k * (SIDE / 4) + k / 4 * 2;
}

// Where a thread's block starts in the tile, across k and along it. Neighbours follow a line.
fn block_place(thread: u32, along_k: bool) -> vec2u {
    if along_k {
        return 4 * vec2u(thread / (DEPTH / 4), thread % (DEPTH / 4));
    }
    return 4 * vec2u(thread % (SIDE / 4), thread / (SIDE / 4));
}

// Past the end of k it gives zeros. Past `side` it repeats the edge, whose results are dropped.
fn fetch(source: ptr<storage, array<Vector>>, operand: Operand, along_k: bool, tile: Tile,
         at: vec2u, side: u32) -> Block {
    let first = tile.batch * operand.batch_stride;
    var block: Block;
    for (var i = 0u; i < 4; i++) {
        if along_k && at.y < tile.end_k {
            block[i] = source[first + min(at.x + i, side - 1) * operand.line_stride + at.y / 4];
        } else if !along_k && at.y + i < tile.end_k {
            block[i] = source[first + (at.y + i) * operand.line_stride + min(at.x, side - 1) / 4];
        }
    }
    return block;
}

fn put(first: u32, along_k: bool, at: vec2u, block: Block) {
    for (var i = 0u; i < 4; i++) {
        let turned = Vector(block[0][i], block[1][i], block[2][i], block[3][i]);
        near[first + near_line(at.y) + i * (SIDE / 4) + at.x / 4] = select(block[i], turned, along_k);
    }
}

@compute @workgroup_size(SIDE)
fn matmul(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
    let tile = find_tile(group.x);
    let left_at = block_place(thread, LEFT_ALONG_K);
    let right_at = block_place(thread, RIGHT_ALONG_K);
    // A thread's results are blocks of 4 by 4, spread over the tile. Each 32 threads cover 4 by 8
    // blocks, and so read few different vectors.
    const WIDE = min(SIDE / 8, 8);
    let x = thread / 2 % WIDE + thread / (8 * WIDE) * WIDE;
    let y = thread % 2 + thread / (2 * WIDE) % 4 * 2;

    var sums: array<array<Vector, 2>, ROWS>;
    var left_block = fetch(&left, left_layout, LEFT_ALONG_K, tile,
                           vec2u(tile.row, tile.first_k) + left_at, job.m);
    var right_block = fetch(&right, right_layout, RIGHT_ALONG_K, tile,
                            vec2u(tile.column, tile.first_k) + right_at, job.n);
    for (var first_k = tile.first_k; first_k < tile.end_k; first_k += DEPTH) {
        let near_left = first_k / DEPTH % STAGES * 2 * OPERAND_SIZE;
        let near_right = near_left + OPERAND_SIZE;
        put(near_left, LEFT_ALONG_K, left_at, left_block);
        put(near_right, RIGHT_ALONG_K, right_at, right_block);
        workgroupBarrier();
        left_block = fetch(&left, left_layout, LEFT_ALONG_K, tile,
                           vec2u(tile.row, first_k + DEPTH) + left_at, job.m);
        right_block = fetch(&right, right_layout, RIGHT_ALONG_K, tile,
                            vec2u(tile.column, first_k + DEPTH) + right_at, job.n);
        for (var k = 0u; k < DEPTH; k++) {
            let first_half = near[near_right + near_line(k) + x];
            let second_half = near[near_right + near_line(k) + x + SIDE / 8];
            for (var i = 0u; i < ROWS; i += 4) {
                let factors = near[near_left + near_line(k) + y + 2 * i];
                for (var j = 0u; j < 4; j++) {
                    sums[i + j][0] += factors[j] * first_half;
                    sums[i + j][1] += factors[j] * second_half;
                }
            }
        }
        if STAGES == 1 {
            workgroupBarrier();
        }
    }

    for (var i = 0u; i < ROWS; i++) {
        let row = tile.row + 4 * y + i / 4 * 32 + i % 4;
        for (var j = 0u; j < 2; j++) {
            let column = tile.column + 4 * x + j * (SIDE / 2);
            if row < job.m && column < job.n {
                results[(tile.first_result + row * job.result_columns + column) / 4] = sums[i][j];
            }
        }
    }
}
