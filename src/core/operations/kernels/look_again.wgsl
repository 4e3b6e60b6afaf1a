// Stands in for look_back.wgsl where there are few tiles. Each workgroup reads all the earlier
// tiles itself, which is quicker than a launch to clear the look-back's states. With more than one
// tile, the operator must commute.

fn choose_tile(group: u32, thread: u32) -> u32 {
    return group;
}

// A thread's part of the first `runs` runs of four terms. A batch's loads are in flight together.
fn combine_runs(runs: u32, thread: u32) -> Number {
    const BATCH = 4u;
    var total = identity;
    for (var next = thread; next < runs; next += BATCH * THREADS) {
        var batch: array<Number, BATCH>;
        for (var k = 0u; k < BATCH; k++) {
            let at = 4 * min(next + k * THREADS, runs - 1);
            batch[k] = combine(combine(term(at), term(at + 1)), combine(term(at + 2), term(at + 3)));
        }
        for (var k = 0u; k < BATCH; k++) {
            total = combine(total, select(identity, batch[k], next + k * THREADS < runs));
        }
    }
    return total;
}

fn scan_tile(own: u32, thread: u32) -> Scanned {
    var before = carried();
    if own > 0 {
        let total = combine_runs(own * (TILE / 4), thread);
        before = combine(before, scan_threads(total, thread).total);
    }
    let scanned = total_tile(own, thread);
    finish_tile(scanned, thread);
    workgroupBarrier();
    return Scanned(before, scanned.total);
}
