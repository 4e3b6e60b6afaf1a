// Reduces the middle axis of an array of three. LANES threads share one part of that axis, and
// leave a result for it. The results have the same three axes, with the parts as the middle one.

struct Sizes {
    length: u32, // of the middle axis
    inner: u32,
    results: u32, // the outer axis times the inner one
    parts: u32,
    part_length: u32,
    first_index: u32, // along the axis, of the first element
}

@group(1) @binding(0) var<uniform> identity: Number;
@group(1) @binding(1) var<uniform> sizes: Sizes;
@if(!STARTS) @group(1) @binding(2) var<storage> partials: array<Partial>;
@if(FINISHES) @group(1) @binding(3) var<storage, read_write> results: array<Result>;
@if(!FINISHES) @group(1) @binding(3) var<storage, read_write> results: array<Partial>;

const COLUMNS = THREADS / LANES; // the results that one workgroup works on
const NO_INDEX = 0xffffffffu;

var<workgroup> totals: array<Partial, THREADS>;

fn inner_length() -> u32 {
    return select(1, sizes.inner, HAS_INNER);
}

// `index` is along the axis. Saying that a run is aligned lets its terms be loaded together.
fn term(base: u32, index: u32, in_run: u32) -> Partial {
    let at = ((base + index * inner_length()) & ~(ALIGNMENT - 1)) + in_run * inner_length();
    @if(STARTS) return start(Number(element(at)), sizes.first_index + index + in_run);
    @if(!STARTS) return partials[at];
}

// The lanes take turns along the axis, a RUN of neighbouring terms each.
fn combine_own_terms(base: u32, part: u32, lane: u32) -> Partial {
    const STEP = RUN * LANES;
    let first = part * sizes.part_length;
    let length = min(sizes.part_length, sizes.length - first);
    var total = start(identity, NO_INDEX);
    let whole = length - length % (BATCH * LANES);
    // A whole batch has no tests between its loads, so they are all in flight together.
    for (var done = 0u; done < whole; done += BATCH * LANES) {
        var batch: array<Partial, 2 * BATCH - 1>;
        for (var k = 0u; k < BATCH; k++) {
            batch[k] = term(base, first + done + k / RUN * STEP + lane * RUN, k % RUN);
        }
        // In pairs, which loses fewer of a float's digits than one by one.
        for (var k = 0u; k < BATCH - 1; k++) {
            batch[BATCH + k] = combine(batch[2 * k], batch[2 * k + 1]);
        }
        total = combine(total, batch[2 * BATCH - 2]);
    }
    let next = whole + lane * RUN;
    if next < length {
        var batch: array<Partial, BATCH>;
        for (var k = 0u; k < BATCH; k++) {
            let index = first + min(next + k / RUN * STEP + k % RUN, length - 1);
            batch[k] = term(base, index - index % ALIGNMENT, index % ALIGNMENT);
        }
        for (var k = 0u; k < BATCH; k++) {
            if next + k / RUN * STEP + k % RUN < length {
                total = combine(total, batch[k]);
            }
        }
    }
    return total;
}

@compute @workgroup_size(THREADS)
fn reduce(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    // Neighbouring threads read neighbouring elements.
    const LANE_STRIDE = select(1, COLUMNS, HAS_INNER);
    let lane = thread / LANE_STRIDE % LANES;
    let column = select(thread / LANES, thread % COLUMNS, HAS_INNER);
    let part = group.x % sizes.parts;
    let result = group.x / sizes.parts * COLUMNS + column;
    let outer = result / inner_length();
    let inner = result % inner_length();

    var total = start(identity, NO_INDEX);
    if result < sizes.results {
        total = combine_own_terms(outer * sizes.length * inner_length() + inner, part, lane);
    }
    // Neighbours are combined, eight at a time where there are so many.
    for (var reach = 1u; reach < LANES; reach *= 8) {
        if lane % reach == 0 {
            totals[thread] = total;
        }
        workgroupBarrier();
        if lane % (8 * reach) == 0 {
            for (var k = 1u; k < 8 && k * reach < LANES; k++) {
                total = combine(total, totals[thread + k * reach * LANE_STRIDE]);
            }
        }
    }
    if lane == 0 && result < sizes.results {
        let at = (outer * sizes.parts + part) * inner_length() + inner;
        @if(FINISHES) results[at] = finish(total);
        @if(!FINISHES) results[at] = total;
    }
}
