// Counts the elements in bins. The kernel gives `bin_of(element)`, which is past the bins for an
// element that is outside them.
//
// Where the bins fit, a workgroup counts in its own memory first. It keeps COPIES of each counter
// side by side, so that neighbouring threads use different banks even when their elements are equal.

struct Sizes {
    length: u32,
    share: u32, // of the elements, for one workgroup
    bins: u32,
}

@group(1) @binding(0) var<uniform> sizes: Sizes;
@if(!IS_SHORT) @group(1) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
// With IS_SHORT the counts need not be zeros, which saves a launch. Workgroups add to `tallies`,
// whose top bytes count those that have done so. The last moves the sum, and leaves zero behind.
@if(IS_SHORT) @group(1) @binding(1) var<storage, read_write> counts: array<u32>;
@if(IS_SHORT) @group(1) @binding(9) var<storage, read_write> tallies: array<atomic<u32>>;

var<workgroup> own_counts: array<atomic<u32>, max(SLOTS * COPIES, 1)>;

fn count(value: Element, thread: u32) {
    // Each value of a byte has a counter, and is given its bin only at the end.
    let slot = select(bin_of(value), u32(value) & 255, COUNTS_BYTES);
    if COUNTS_BYTES || slot < sizes.bins {
        if SLOTS > 0 {
            atomicAdd(&own_counts[slot * COPIES + thread % COPIES], 1);
        } else {
            @if(!IS_SHORT) atomicAdd(&counts[slot], 1);
        }
    }
}

// A thread takes EACH neighbouring elements, which share a word.
fn count_share(first: u32, end: u32, thread: u32) {
    var next = first / EACH + thread;
    for (; (next + (BATCH - 1) * THREADS + 1) * EACH <= end; next += BATCH * THREADS) {
        var batch: array<Element, BATCH * EACH>;
        for (var k = 0u; k < BATCH * EACH; k++) {
            batch[k] = element((next + k / EACH * THREADS) * EACH + k % EACH);
        }
        for (var k = 0u; k < BATCH * EACH; k++) {
            count(batch[k], thread);
        }
    }
    for (; next * EACH < end; next += THREADS) {
        for (var k = 0u; k < EACH; k++) {
            if next * EACH + k < end {
                count(element(next * EACH + k), thread);
            }
        }
    }
}

fn tally(bin: u32, total: u32, groups: u32) {
    const ONE_WORKGROUP = 1u << 24;
    var sum = ONE_WORKGROUP + total;
    if groups > 1 {
        @if(IS_SHORT) sum += atomicAdd(&tallies[bin], sum);
    }
    if sum / ONE_WORKGROUP == groups {
        @if(IS_SHORT) counts[bin] = sum % ONE_WORKGROUP;
        @if(IS_SHORT) atomicStore(&tallies[bin], 0);
    }
}

fn add_up(slot: u32) {
    var total = 0u;
    for (var copy = 0u; copy < COPIES; copy++) {
        total += atomicLoad(&own_counts[slot * COPIES + (copy + slot) % COPIES]);
    }
    let byte = select(i32(slot), i32(slot << 24) >> 24, IS_SIGNED);
    let bin = select(slot, bin_of(Element(byte)), COUNTS_BYTES);
    if (total > 0 || IS_SHORT) && bin < sizes.bins {
        @if(IS_SHORT) tally(bin, total, (sizes.length - 1) / sizes.share + 1);
        @if(!IS_SHORT) atomicAdd(&counts[bin], total);
    }
}

@compute @workgroup_size(THREADS)
fn histogram(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    for (var slot = thread; slot < SLOTS * COPIES; slot += THREADS) {
        atomicStore(&own_counts[slot], 0);
    }
    workgroupBarrier();
    let first = group.x * sizes.share;
    count_share(first, first + min(sizes.share, sizes.length - first), thread);
    workgroupBarrier();
    for (var slot = thread; slot < SLOTS; slot += THREADS) {
        add_up(slot);
    }
}
