// Stands in for look_back.wgsl where there are few tiles. Each workgroup reads all the earlier
// tiles itself, which is quicker than a launch to clear the look-back's states. With more than one
// tile, the operator must commute.

fn choose_tile(group: u32, thread: u32) -> u32 {
    return group;
}

fn scan_tile(own: u32, thread: u32) -> Scanned {
    var before = carried();
    if own > 0 {
        var total = identity;
        for (var number = 0u; number < own; number++) {
            for (var k = 0u; k < ITEMS; k++) {
                total = combine(total, term(number * TILE + k * THREADS + thread));
            }
        }
        before = combine(before, scan_threads(total, thread).total);
    }
    let scanned = total_tile(own, thread);
    finish_tile(scanned, thread);
    workgroupBarrier();
    return Scanned(before, scanned.total);
}
