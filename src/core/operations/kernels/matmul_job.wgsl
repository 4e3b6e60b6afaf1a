// What the two tiled products share. A workgroup computes one tile of SIDE by WIDTH
// results, over one slice of k. Both operands are in lines of whole vectors, which go along k
// (LEFT_ALONG_K, RIGHT_ALONG_K) or across it.

struct Operand {
    batch_stride: u32,
    line_stride: u32,
}

struct Job {
    m: u32,
    n: u32,
    k: u32,
    slice_depth: u32,
    batches: u32,
    // The results of each slice follow those of the last, as further batches.
    result_rows: u32,
    result_columns: u32,
}

@group(1) @binding(0) var<uniform> job: Job;
@group(1) @binding(1) var<uniform> left_layout: Operand;
@group(1) @binding(2) var<uniform> right_layout: Operand;

struct Tile {
    row: u32,
    column: u32,
    batch: u32,
    first_k: u32,
    end_k: u32,
    first_result: u32,
}

// Workgroups that run at the same time go down a band of rows before they go across, so that they
// find more of their operands in the cache.
const BAND = 8u;

fn find_tile(group: u32) -> Tile {
    let down = (job.m + SIDE - 1) / SIDE;
    let across = (job.n + WIDTH - 1) / WIDTH;
    let matrix = group / (down * across);
    let tile = group % (down * across);
    let band_start = tile / (BAND * across) * BAND;
    let band_height = min(BAND, down - band_start);
    let in_band = tile - band_start * across;
    let first_k = matrix / job.batches * job.slice_depth;
    return Tile((band_start + in_band % band_height) * SIDE,
                in_band / band_height * WIDTH,
                matrix % job.batches,
                first_k,
                min(first_k + job.slice_depth, job.k),
                matrix * job.result_rows * job.result_columns);
}
