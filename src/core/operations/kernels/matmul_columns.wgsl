// A product on a CPU. Each thread has ROWS results in one column, so a workgroup's sums fill a few
// vector registers. The right operand is in panels, each as wide as a workgroup. Workgroups that
// follow each other go down a panel, which therefore stays in the cache.

struct Job {
    m: u32,
    n: u32,
    k: u32,
    panels: u32,
}

@group(1) @binding(0) var<uniform> job: Job;
@group(1) @binding(1) var<uniform> left_strides: vec3u; // between batches, rows and columns
@group(1) @binding(2) var<uniform> right_strides: vec3u; // between batches, rows and panels
@group(1) @binding(3) var<storage> left: array<Number>;
@group(1) @binding(4) var<storage> right: array<Number>;
@group(1) @binding(5) var<storage, read_write> results: array<Number>;

@compute @workgroup_size(THREADS)
fn matmul(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
    let down = (job.m + ROWS - 1) / ROWS;
    let row = group.x % down * ROWS;
    let panel = group.x / down % job.panels;
    let batch = group.x / down / job.panels;
    let column = panel * THREADS + thread;
    // A thread past the edge repeats the last column, unless that has zeros after it.
    let own = select(min(thread, job.n - 1 - panel * THREADS), thread, PADDED);
    let first_right = batch * right_strides.x + panel * right_strides.z + own;

    var sums: array<Number, ROWS>;
    for (var k = 0u; k < job.k; k++) {
        let factor = right[first_right + k * right_strides.y];
        for (var i = 0u; i < ROWS; i++) {
            let line = batch * left_strides.x + min(row + i, job.m - 1) * left_strides.y;
            sums[i] += left[line + k * left_strides.z] * factor;
        }
    }
    for (var i = 0u; i < ROWS; i++) {
        if row + i < job.m && column < job.n {
            results[(batch * job.m + row + i) * job.n + column] = sums[i];
        }
    }
}
