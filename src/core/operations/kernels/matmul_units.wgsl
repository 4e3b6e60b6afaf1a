// A product of f16 on the matrix units, summed in f32. Each subgroup keeps DOWN by ACROSS matrices
// of results. While it works on one stage of workgroup memory, the other stage is filled from
// registers, and those are filled with the operands of the round after.

alias Left = subgroup_matrix_left<f16, UNIT_K, UNIT_M>;
alias Right = subgroup_matrix_right<f16, UNIT_N, UNIT_K>;
alias Sums = subgroup_matrix_result<f32, UNIT_N, UNIT_M>;
alias Results = subgroup_matrix_result<Number, UNIT_N, UNIT_M>;

// A vector holds eight f16.
@group(1) @binding(3) var<storage> left: array<vec4u>;
@group(1) @binding(4) var<storage> right: array<vec4u>;
@group(1) @binding(5) var<storage, read_write> results: array<Number>;

// The subgroups are two by two.
const THREADS = 4 * SUBGROUP;
const DOWN = SIDE / 2 / UNIT_M;
const ACROSS = SIDE / 2 / UNIT_N;
const SHARE = SIDE * DEPTH / 8 / THREADS;

alias Share = array<vec4u, SHARE>;

// Lines keep their direction in workgroup memory. A gap after each puts the next in other banks.
const OPERAND_SIZE = SIDE * DEPTH / 8 + max(SIDE, DEPTH);
var<workgroup> near: array<vec4u, 4 * OPERAND_SIZE>;

fn line_length(along_k: bool) -> u32 {
    return select(SIDE, DEPTH, along_k) / 8;
}

// Eight threads store at once. Where they fill two lines, those four apart are in different banks.
fn own_line(thread: u32, along_k: bool) -> u32 {
    let line = thread / line_length(along_k);
    return select(line, line / 8 * 8 + line % 2 * 4 + line / 2 % 4, line_length(along_k) == 4);
}

// Outside the operand it gives zeros. `corner` and `end` go across k and then along it.
fn fetch(source: ptr<storage, array<vec4u>>, operand: Operand, along_k: bool, batch: u32,
         corner: vec2u, end: vec2u, thread: u32) -> Share {
    let lines_apart = THREADS / line_length(along_k);
    let at = select(corner.yx, corner, along_k) +
             vec2u(own_line(thread, along_k), thread % line_length(along_k) * 8);
    let limit = select(end.yx, end, along_k);
    let first = batch * operand.batch_stride + at.x * operand.line_stride + at.y / 8;
    var share: Share;
    for (var i = 0u; i < SHARE; i++) {
        if WHOLE_TILES || (at.x + i * lines_apart < limit.x && at.y < limit.y) {
            share[i] = source[first + i * lines_apart * operand.line_stride];
        }
    }
    return share;
}

fn put(first: u32, along_k: bool, thread: u32, share: Share) {
    let own = first + own_line(thread, along_k) * (line_length(along_k) + 1) +
              thread % line_length(along_k);
    for (var i = 0u; i < SHARE; i++) {
        near[own + i * (THREADS + THREADS / line_length(along_k))] = share[i];
    }
}

fn near_place(along_k: bool, across: u32, k: u32) -> u32 {
    let stride = line_length(along_k) + 1;
    return select(k * stride + across / 8, across * stride + k / 8, along_k);
}

var<private> left_share: Share;
var<private> right_share: Share;

fn fetch_both(tile: Tile, wanted_k: u32, thread: u32) {
    // With no guards, the rounds past the end fetch the last one again.
    let k = select(wanted_k, min(wanted_k, tile.end_k - DEPTH), WHOLE_TILES);
    left_share = fetch(&left, left_layout, LEFT_ALONG_K, tile.batch, vec2u(tile.row, k),
                       vec2u(job.m, tile.end_k), thread);
    right_share = fetch(&right, right_layout, RIGHT_ALONG_K, tile.batch, vec2u(tile.column, k),
                        vec2u(job.n, tile.end_k), thread);
}

fn put_both(stage: u32, thread: u32) {
    put(stage, LEFT_ALONG_K, thread, left_share);
    put(stage + OPERAND_SIZE, RIGHT_ALONG_K, thread, right_share);
}

var<private> sums: array<array<Sums, ACROSS>, DOWN>;

fn multiply(stage: u32, corner: vec2u, k: u32) {
    var rights: array<Right, ACROSS>;
    for (var j = 0u; j < ACROSS; j++) {
        let at = stage + OPERAND_SIZE + near_place(RIGHT_ALONG_K, corner.y + j * UNIT_N, k);
        rights[j] = subgroupMatrixLoad<Right>(&near, at, RIGHT_ALONG_K,
                                              line_length(RIGHT_ALONG_K) + 1);
    }
    for (var i = 0u; i < DOWN; i++) {
        let at = stage + near_place(LEFT_ALONG_K, corner.x + i * UNIT_M, k);
        let factors = subgroupMatrixLoad<Left>(&near, at, !LEFT_ALONG_K,
                                               line_length(LEFT_ALONG_K) + 1);
        for (var j = 0u; j < ACROSS; j++) {
            sums[i][j] = subgroupMatrixMultiplyAccumulate(factors, rights[j], sums[i][j]);
        }
    }
}

@compute @workgroup_size(THREADS)
fn matmul(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u,
          @builtin(subgroup_id) subgroup: u32) {
    let tile = find_tile(group.x);
    let corner = vec2u(subgroup / 2, subgroup % 2) * (SIDE / 2);
    fetch_both(tile, tile.first_k, thread);
    put_both(0, thread);
    fetch_both(tile, tile.first_k + DEPTH, thread);
    var stage = 0u;
    for (var first_k = tile.first_k; first_k < tile.end_k; first_k += DEPTH) {
        workgroupBarrier();
        let other = 2 * OPERAND_SIZE - stage;
        put_both(other, thread);
        fetch_both(tile, first_k + 2 * DEPTH, thread);
        for (var k = 0u; k < DEPTH; k += UNIT_K) {
            multiply(stage, corner, k);
        }
        stage = other;
    }

    // Rows are whole matrices long, and saying so shows that each matrix is aligned.
    let stride = job.result_columns / UNIT_N * UNIT_N;
    let first = (tile.first_result + tile.column) / UNIT_N * UNIT_N + corner.y;
    for (var i = 0u; i < DOWN; i++) {
        let row = tile.row + corner.x + i * UNIT_M;
        for (var j = 0u; j < ACROSS; j++) {
            if WHOLE_TILES || (row < job.m && tile.column + corner.y + j * UNIT_N < job.n) {
                subgroupMatrixStore(&results, first + row * stride + j * UNIT_N,
                                    Results(sums[i][j]), false, stride);
            }
        }
    }
}
