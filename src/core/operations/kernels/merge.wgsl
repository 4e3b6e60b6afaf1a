// Merges each WAYS sorted runs into one. A key's new place is the number of keys that come before
// it, which a search of each run finds. LANES threads share the runs.

struct Sizes {
    length: u32,
    run_bits: u32, // the logarithm of a run's length
}

@group(1) @binding(0) var<uniform> sizes: Sizes;

const SEARCHES = WAYS / LANES;

var<workgroup> counts: array<u32, THREADS>;

// The last key stands in for any beyond it.
fn order_at(index: u32) -> Bits {
    return order_of(key_at(min(index, sizes.length - 1)));
}

// For the first pass, whose runs are single keys. Of equal keys, the earlier comes first.
fn compare_all(index: u32, order: Bits, first: u32) -> u32 {
    var count = 0u;
    if first + SEARCHES <= sizes.length {
        for (var k = 0u; k < SEARCHES; k++) {
            let other = order_of(key_at(first / SEARCHES * SEARCHES + k));
            count += u32((other < order) | ((other == order) & (first + k < index)));
        }
    } else {
        for (var at = first; at < sizes.length; at++) {
            count += u32((order_at(at) < order) | ((order_at(at) == order) & (at < index)));
        }
    }
    return count;
}

// The searches of one thread go in step, so that their loads are in flight together.
fn search_runs(index: u32, order: Bits, first: u32) -> u32 {
    let run = 1u << sizes.run_bits;
    var found: array<u32, SEARCHES>;
    var highest: array<Bits, SEARCHES>; // of the keys of that run that come first
    for (var k = 0u; k < SEARCHES; k++) {
        found[k] = first + k * run;
        highest[k] = order - Bits(found[k] > index);
    }
    for (var step = run / 2; step > 0; step /= 2) {
        for (var k = 0u; k < SEARCHES; k++) {
            found[k] += select(0, step, order_at(found[k] + step - 1) <= highest[k]);
        }
    }
    var count = 0u;
    for (var k = 0u; k < SEARCHES; k++) {
        let start = first + k * run;
        var end = min(found[k] + u32(order_at(found[k]) <= highest[k]), sizes.length);
        end = select(end, start, (start >= sizes.length) | (highest[k] > order));
        count += select(end, index, index - start < run) - start;
    }
    return count;
}

@compute @workgroup_size(THREADS)
fn merge(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    const KEYS = THREADS / LANES;
    let wanted = group.x * KEYS + thread % KEYS;
    let index = min(wanted, sizes.length - 1);
    let first = index & ~((WAYS << sizes.run_bits) - 1);
    let own_first = first + ((thread / KEYS * SEARCHES) << sizes.run_bits);
    let key = key_at(index);
    @if(IS_FIRST) counts[thread] = compare_all(index, order_of(key), own_first);
    @if(!IS_FIRST) counts[thread] = search_runs(index, order_of(key), own_first);
    workgroupBarrier();
    if thread < KEYS && wanted < sizes.length {
        var place = first;
        for (var lane = 0u; lane < LANES; lane++) {
            place += counts[lane * KEYS + thread];
        }
        store_key(place, key);
        store_value(place, value_at(index));
    }
}
