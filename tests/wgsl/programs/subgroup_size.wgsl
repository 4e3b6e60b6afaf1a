// Subgroups of a size that the kernel asks for, from 4 to 64.
enable subgroup_size_control;
diagnostic(off, subgroup_uniformity);

override wanted = 4u;

@compute @workgroup_size(64, 2) @subgroup_size(wanted)
fn main(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32,
        @builtin(subgroup_id) group: u32, @builtin(num_subgroups) groups: u32,
        @builtin(local_invocation_index) thread: u32) {
    let first = thread - lane;
    expect(size == wanted && groups * size == 128 && group * size == first);
    expect(subgroupAdd(thread) == first * size + size * (size - 1) / 2);
    expect(all(subgroupMax(vec2(f32(thread), 1)) == vec2(f32(first + size - 1), 1)));
    expect(subgroupInclusiveAdd(group) == group * (lane + 1));
    expect(all(subgroupExclusiveMul(vec2(select(1.0, -3.0, lane < 2))) ==
               vec2(array(1.0, -3.0, 9.0)[min(lane, 2)])));
    expect(subgroupAll(group != 1) == (group != 1));
    expect(subgroupAny(thread == 5) == (group == 5 / size));
    expect(all(subgroupBallot(lane == group % 4) == vec4(1u << (group % 4), 0, 0, 0)));
    expect(subgroupBroadcast(thread, 2) == first + 2);
    expect(subgroupShuffle(thread, size - 1 - lane) == first + size - 1 - lane);
    expect(subgroupShuffleXor(thread, 3) == (thread ^ 3));
    expect(quadSwapY(thread) == (thread ^ 2));
    // Neighbouring subgroups have different threads active.
    let parity = group % 2;
    if lane % 2 == parity {
        expect(subgroupElect() == (lane == parity));
        expect(subgroupBroadcastFirst(thread) == first + parity);
        expect(subgroupAdd(1u) == size / 2);
        expect(subgroupExclusiveAdd(1u) == lane / 2);
    }
}
