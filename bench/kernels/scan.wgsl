// An inclusive prefix sum. `scan` does each run of 256 values and gives the runs' totals. Once
// those have been scanned in turn, `carry` adds to each run the total of all before it.
@group(0) @binding(0) var<storage, read_write> sums: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<u32>;

var<workgroup> partial: array<u32, 256>;

@compute @workgroup_size(256)
fn scan(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
        @builtin(local_invocation_index) local: u32) {
    let count = arrayLength(&values);
    var sum = 0u;
    if id.x < count {
        sum = values[id.x];
    }
    for (var stride = 1u; stride < 256u; stride *= 2u) {
        partial[local] = sum;
        workgroupBarrier();
        if local >= stride {
            sum += partial[local - stride];
        }
        workgroupBarrier();
    }
    if id.x < count {
        sums[id.x] = sum;
    }
    if local == 255u {
        totals[group.x] = sum;
    }
}

@compute @workgroup_size(256)
fn carry(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    if group.x > 0u && id.x < arrayLength(&sums) {
        sums[id.x] += totals[group.x - 1u];
    }
}
