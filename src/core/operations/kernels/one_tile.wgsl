// Stands in for look_back.wgsl where the elements fit in one tile.

fn choose_tile(group: u32, thread: u32) -> u32 {
    return 0;
}

fn scan_tile(own: u32, thread: u32) -> Scanned {
    let scanned = total_tile(own, thread);
    finish_tile(scanned, thread);
    workgroupBarrier();
    return Scanned(carried(), scanned.total);
}
