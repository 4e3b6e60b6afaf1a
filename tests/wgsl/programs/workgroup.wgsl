// Workgroup memory, atomics, barriers and built-in values, in a launch of 2 × 2 workgroups.
override height = 4u;
override cells = height * 8;
const WIDTH = 8;

struct Counters { sum: atomic<u32>, extremes: array<atomic<i32>, 2>, bits: array<atomic<u32>, 3> }
struct Ids {
    @builtin(local_invocation_id) local: vec3u,
    @builtin(global_invocation_id) global: vec3u,
    @builtin(global_invocation_index) global_index: u32,
}

var<workgroup> tile: array<u32, cells>;
var<workgroup> counters: Counters;
var<workgroup> rounds: u32;
var<workgroup> owner: atomic<u32>;
var<private> threads = cells;

fn sum_tile(index: u32) -> u32 {
    for (var step = cells / 2; step > 0; step >>= 1) {
        workgroupBarrier();
        if index < step { tile[index] += tile[index + step]; }
    }
    return workgroupUniformLoad(&tile[0]);
}

fn atomics(index: u32) {
    atomicAdd(&counters.sum, 3);
    atomicSub(&counters.sum, 1);
    atomicMin(&counters.extremes[0], 5 - i32(index));
    atomicMax(&counters.extremes[1], i32(index) - 5);
    atomicOr(&counters.bits[0], 1u << index);
    atomicXor(&counters.bits[1], 3u << (index % 31));
    expect(workgroupUniformLoad(&counters.sum) == 64);
    expect(atomicLoad(&counters.extremes[0]) == -26 && atomicLoad(&counters.extremes[1]) == 26);
    expect(atomicLoad(&counters.bits[0]) == 0xffffffff);
    expect(atomicLoad(&counters.bits[1]) == 0x80000002);
    if index == 0 {
        atomicStore(&owner, 12);
        expect(atomicAnd(&owner, 6) == 12 && atomicExchange(&owner, 9) == 4);
        let missed = atomicCompareExchangeWeak(&owner, 1, 2);
        expect(missed.old_value == 9 && !missed.exchanged);
        while !atomicCompareExchangeWeak(&owner, 9, 10).exchanged {}
        expect(atomicLoad(&owner) == 10);
    }
}

@compute @workgroup_size(WIDTH, height)
fn main(ids: Ids, @builtin(local_invocation_index) index: u32,
        @builtin(workgroup_id) group: vec3u, @builtin(workgroup_index) group_index: u32,
        @builtin(num_workgroups) groups: vec3u) {
    expect(all(groups == vec3(2, 2, 1)) && threads == 32);
    expect(index == ids.local.y * WIDTH + ids.local.x && group_index == group.y * 2 + group.x);
    expect(all(ids.global == group * vec3(WIDTH, height, 1) + ids.local));
    expect(ids.global_index == ids.global.y * 2 * WIDTH + ids.global.x);
    expect(tile[cells - 1 - index] == 0 && rounds == 0);
    workgroupBarrier();
    tile[index] = index + group_index;
    if index == 3 { rounds = 2; }
    expect(sum_tile(index) == 496 + 32 * group_index);
    for (var i = workgroupUniformLoad(&rounds); i > 0; i--) { storageBarrier(); }
    atomics(index);
}
