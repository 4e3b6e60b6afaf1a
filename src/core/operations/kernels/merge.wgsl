// Merges each WAYS sorted runs of RUN keys into one. A key's new place is the number of keys that
// come before it, which a search of each run finds. LANES threads share the runs.

@group(1) @binding(0) var<uniform> total: u32;

var<workgroup> counts: array<u32, THREADS>;

// Of equal keys, the earlier comes first.
fn comes_before(other: u32, index: u32, order: Bits) -> bool {
    let others = order_of(key_at(min(other, total - 1)));
    return (other < total) & ((others < order) | ((others == order) & (other < index)));
}

// The searches of one thread go in step, so that their loads are in flight together.
fn count_before(index: u32, order: Bits, first_run: u32) -> u32 {
    const SEARCHES = WAYS / LANES;
    var found: array<u32, SEARCHES>;
    for (var step = RUN / 2; step > 0; step /= 2) {
        for (var k = 0u; k < SEARCHES; k++) {
            let start = first_run + k * LANES * RUN;
            found[k] += select(0, step, comes_before(start + found[k] + step - 1, index, order));
        }
    }
    var count = 0u;
    for (var k = 0u; k < SEARCHES; k++) {
        let start = first_run + k * LANES * RUN;
        count += found[k] + u32(comes_before(start + found[k], index, order));
    }
    return count;
}

@compute @workgroup_size(THREADS)
fn merge(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    const KEYS = THREADS / LANES;
    let wanted = group.x * KEYS + thread % KEYS;
    let index = min(wanted, total - 1);
    let first = index / (RUN * WAYS) * (RUN * WAYS);
    let key = key_at(index);
    counts[thread] = count_before(index, order_of(key), first + thread / KEYS * RUN);
    workgroupBarrier();
    if thread < KEYS && wanted < total {
        var place = first;
        for (var lane = 0u; lane < LANES; lane++) {
            place += counts[lane * KEYS + thread];
        }
        store_key(place, key);
        store_value(place, value_at(index));
    }
}
