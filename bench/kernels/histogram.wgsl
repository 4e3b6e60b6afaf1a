// Counts the bytes of `words` by value. Each workgroup counts its share in workgroup memory.
@group(0) @binding(0) var<storage, read_write> bins: array<atomic<u32>, 256>;
@group(0) @binding(1) var<storage, read> words: array<u32>;

const WORDS_PER_THREAD = 8u;
var<workgroup> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn clear(@builtin(local_invocation_index) local: u32) {
    atomicStore(&bins[local], 0u);
}

@compute @workgroup_size(256)
fn histogram(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    atomicStore(&counts[local], 0u);
    workgroupBarrier();
    for (var n = 0u; n < WORDS_PER_THREAD; n++) {
        let i = (group.x * WORDS_PER_THREAD + n) * 256u + local;
        if i < arrayLength(&words) {
            let word = words[i];
            for (var shift = 0u; shift < 32u; shift += 8u) {
                atomicAdd(&counts[(word >> shift) & 255u], 1u);
            }
        }
    }
    workgroupBarrier();
    atomicAdd(&bins[local], atomicLoad(&counts[local]));
}
