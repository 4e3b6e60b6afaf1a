// A product of f16 on the matrix units, summed in f32. Each subgroup keeps DOWN by ACROSS matrices
// of results. A round is two of the units' steps along k, and has its operands in one of the STAGES
// of workgroup memory. Each step's matrices are loaded while the step before is multiplied.
//
// With two stages, the next round's operands come through registers. With more they are copied
// straight there, and the device has STAGES - 1 barriers' time to do so.

const IN_BACKGROUND = STAGES > 2;

alias Left = subgroup_matrix_left<f16, UNIT_K, UNIT_M>;
alias Right = subgroup_matrix_right<f16, UNIT_N, UNIT_K>;
alias Sums = subgroup_matrix_result<f32, UNIT_N, UNIT_M>;
alias Results = subgroup_matrix_result<Number, UNIT_N, UNIT_M>;

// A vector holds eight f16.
@group(1) @binding(3) var<storage> left: array<vec4u>;
@group(1) @binding(4) var<storage> right: array<vec4u>;
@if(HALVES) @group(1) @binding(5) var<storage, read_write> results: array<vec4u>;
@if(!HALVES) @group(1) @binding(5) var<storage, read_write> results: array<f32>;

// The subgroups stand in two rows, and each has a square of the tile.
const SQUARE = SIDE / 2;
const SQUARES_ACROSS = WIDTH / SQUARE;
const THREADS = 2 * SQUARES_ACROSS * SUBGROUP;
const DOWN = SQUARE / UNIT_M;
const ACROSS = SQUARE / UNIT_N;

// How one round of an operand lies in workgroup memory. Its lines keep their direction, and a gap
// after each puts the next in other banks.
struct Lines {
    along_k: bool,
    count: u32,
    length: u32, // in vectors
}

const LEFT = Lines(LEFT_ALONG_K, select(DEPTH, SIDE, LEFT_ALONG_K),
                   select(SIDE, DEPTH, LEFT_ALONG_K) / 8);
const RIGHT = Lines(RIGHT_ALONG_K, select(DEPTH, WIDTH, RIGHT_ALONG_K),
                    select(WIDTH, DEPTH, RIGHT_ALONG_K) / 8);
const LEFT_SIZE = LEFT.count * (LEFT.length + 1);
const STAGE_SIZE = LEFT_SIZE + RIGHT.count * (RIGHT.length + 1);
var<workgroup> near: array<vec4u, STAGES * STAGE_SIZE>;

var<private> thread: u32;

// The vectors that one thread copies. Those of the left operand may not fill it.
alias Share = array<vec4u, WIDTH * DEPTH / 8 / THREADS>;

// Eight threads store at once. Where they fill two lines, those four apart are in different banks.
fn own_line(lines: Lines) -> u32 {
    let line = thread / lines.length;
    return select(line, line / 8 * 8 + line % 2 * 4 + line / 2 % 4, lines.length == 4);
}

// Past `side` it repeats the edge, whose results are dropped. Past `end_k` it gives zeros, but only
// in a round that `is_last`.
fn fetch(source: ptr<storage, array<vec4u>>, operand: Operand, lines: Lines, tile: Tile,
         corner: u32, side: u32, k: u32, is_last: bool) -> Share {
    let first = tile.batch * operand.batch_stride;
    let along_k = lines.along_k;
    let along = thread % lines.length;
    var share: Share;
    for (var i = 0u; i < lines.count * lines.length / THREADS; i++) {
        let line = own_line(lines) + i * (THREADS / lines.length);
        if !is_last || k + select(line, 8 * along, along_k) < tile.end_k {
            let at_start = select(line * operand.line_stride + min(corner / 8 + along, (side - 1) / 8),
                                  min(corner + line, side - 1) * operand.line_stride + along, along_k);
            share[i] = source[first + at_start + select(k * operand.line_stride, k / 8, along_k)];
        }
    }
    return share;
}

fn put(first: u32, lines: Lines, share: Share) {
    let own = first + own_line(lines) * (lines.length + 1) + thread % lines.length;
    for (var i = 0u; i < lines.count * lines.length / THREADS; i++) {
        near[own + i * (THREADS + THREADS / lines.length)] = share[i];
    }
}

fn near_place(lines: Lines, across: u32, k: u32) -> u32 {
    let stride = lines.length + 1;
    return select(k * stride + across / 8, across * stride + k / 8, lines.along_k);
}

struct Shares {
    left: Share,
    right: Share,
}

fn fetch_both(tile: Tile, k: u32, is_last: bool) -> Shares {
    return Shares(fetch(&left, left_layout, LEFT, tile, tile.row, job.m, k, is_last),
                  fetch(&right, right_layout, RIGHT, tile, tile.column, job.n, k, is_last));
}

// For a round past the end this fetches something that exists, which is then not used.
fn fetch_whole(tile: Tile, k: u32) -> Shares {
    return fetch_both(tile, min(k, (job.k - DEPTH) / 8 * 8), false);
}

fn put_both(stage: u32, shares: Shares) {
    put(stage, LEFT, shares.left);
    put(stage + LEFT_SIZE, RIGHT, shares.right);
}

struct Factors {
    lefts: array<Left, DOWN>,
    rights: array<Right, ACROSS>,
}

fn load(stage: u32, corner: vec2u, k: u32) -> Factors {
    var factors: Factors;
    for (var j = 0u; j < ACROSS; j++) {
        let at = stage + LEFT_SIZE + near_place(RIGHT, corner.y + j * UNIT_N, k);
        factors.rights[j] = subgroupMatrixLoad<Right>(&near, at, RIGHT_ALONG_K, RIGHT.length + 1);
    }
    for (var i = 0u; i < DOWN; i++) {
        let at = stage + near_place(LEFT, corner.x + i * UNIT_M, k);
        factors.lefts[i] = subgroupMatrixLoad<Left>(&near, at, !LEFT_ALONG_K, LEFT.length + 1);
    }
    return factors;
}

var<private> sums: array<array<Sums, ACROSS>, DOWN>;

fn multiply(factors: Factors) {
    for (var i = 0u; i < DOWN; i++) {
        for (var j = 0u; j < ACROSS; j++) {
            sums[i][j] =
                subgroupMatrixMultiplyAccumulate(factors.lefts[i], factors.rights[j], sums[i][j]);
        }
    }
}

// The last round may be short. It goes first, so that the loop needs no guards.
fn multiply_all(tile: Tile, corner: vec2u) {
    let last_k = (tile.end_k - 1) / DEPTH * DEPTH;
    var shares = fetch_both(tile, last_k, true);
    for (var ahead = 1u; IN_BACKGROUND && ahead < STAGES; ahead++) {
        let k = tile.first_k + (ahead - 1) * DEPTH;
        if k < last_k {
            put_both(ahead * STAGE_SIZE, fetch_both(tile, k, false));
        }
        if ahead < STAGES - 1 {
            workgroupBarrier();
        }
    }
    put_both(0, shares);
    if !IN_BACKGROUND {
        shares = fetch_whole(tile, tile.first_k);
    }
    workgroupBarrier();
    var early = load(0, corner, 0);
    var stage = 0u;
    for (var k = tile.first_k; k <= last_k; k += DEPTH) {
        let next = select(stage + STAGE_SIZE, 0, stage == (STAGES - 1) * STAGE_SIZE);
        let late = load(stage, corner, UNIT_K);
        if !IN_BACKGROUND {
            put_both(next, shares);
            shares = fetch_whole(tile, k + DEPTH);
        }
        multiply(early);
        workgroupBarrier();
        early = load(next, corner, 0);
        let later_k = k + (STAGES - 1) * DEPTH;
        if IN_BACKGROUND && later_k < last_k {
            put_both(stage, fetch_both(tile, later_k, false));
        }
        multiply(late);
        stage = next;
    }
}

// A matrix holds only a few bytes of a row of f16, and memory is quicker to take long runs. So the
// tile is put together in workgroup memory.
fn store_halves(tile: Tile, corner: vec2u) {
    const ROW = WIDTH / 8;
    workgroupBarrier();
    for (var i = 0u; i < DOWN; i++) {
        for (var j = 0u; j < ACROSS; j++) {
            let at = (corner.x + i * UNIT_M) * (ROW + 1) + (corner.y + j * UNIT_N) / 8;
            @if(HALVES) subgroupMatrixStore(&near, at, Results(sums[i][j]), false, ROW + 1);
        }
    }
    workgroupBarrier();
    let column = tile.column + thread % ROW * 8;
    for (var i = 0u; i < SIDE * ROW / THREADS; i++) {
        let row = thread / ROW + i * (THREADS / ROW);
        if tile.row + row < job.m && column < job.n {
            let at = (tile.first_result + (tile.row + row) * job.result_columns + column) / 8;
            @if(HALVES) results[at] = near[row * (ROW + 1) + thread % ROW];
        }
    }
}

fn store_floats(tile: Tile, corner: vec2u) {
    // Rows are whole matrices long, and saying so shows that each matrix is aligned.
    let stride = job.result_columns / UNIT_N * UNIT_N;
    let first = (tile.first_result + tile.column) / UNIT_N * UNIT_N + corner.y;
    for (var i = 0u; i < DOWN; i++) {
        let row = tile.row + corner.x + i * UNIT_M;
        for (var j = 0u; j < ACROSS; j++) {
            if row < job.m && tile.column + corner.y + j * UNIT_N < job.n {
                let at = first + row * stride + j * UNIT_N;
                @if(!HALVES) subgroupMatrixStore(&results, at, sums[i][j], false, stride);
            }
        }
    }
}

@compute @workgroup_size(THREADS)
fn matmul(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3u,
          @builtin(subgroup_id) subgroup: u32) {
    thread = index;
    let tile = find_tile(group.x);
    let corner = vec2u(subgroup / SQUARES_ACROSS, subgroup % SQUARES_ACROSS) * SQUARE;
    multiply_all(tile, corner);
    @if(HALVES) store_halves(tile, corner);
    @if(!HALVES) store_floats(tile, corner);
}
