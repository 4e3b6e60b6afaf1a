// Subgroup and quad functions, for any subgroup size from 4 to 64.
enable subgroups;

@compute @workgroup_size(64)
fn main(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32,
        @builtin(subgroup_id) group: u32, @builtin(num_subgroups) groups: u32) {
    expect(lane < size && group < groups && groups * size == 64);
    expect(subgroupAdd(lane) == size * (size - 1) / 2);
    expect(all(subgroupAdd(vec2(0.5, f32(lane & 1))) == vec2(f32(size) / 2)));
    expect(subgroupInclusiveAdd(2) == 2 * i32(lane) + 2);
    expect(subgroupExclusiveAdd(1.0) == f32(lane));
    let factor = select(1, -3, lane < 2);
    expect(subgroupMul(factor) == 9);
    expect(subgroupInclusiveMul(f32(factor)) == select(9.0, -3.0, lane == 0));
    expect(subgroupExclusiveMul(factor) == array(1, -3, 9)[min(lane, 2)]);
    expect(subgroupMin(factor) == -3);
    expect(subgroupMax(factor) == 1);
    expect(subgroupMin(u32(factor)) == 1);
    expect(subgroupMax(f32(factor)) == 1);
    expect(subgroupAnd(lane | 64) == 64);
    expect(subgroupOr(lane) == size - 1);
    expect(subgroupXor(factor + i32(lane == 3)) == 3);
    expect(subgroupAll(lane < size) & !subgroupAll(lane > 0));
    expect(subgroupAny(lane == 3) & !subgroupAny(lane == size));
    expect(all(subgroupBallot(lane == 1 || lane == 3) == vec4(10, 0, 0, 0)));
    expect(subgroupElect() == (lane == 0));
    expect(subgroupBroadcast(lane * 5, 2) == 10);
    expect(subgroupBroadcastFirst(f32(lane) + 4) == 4);
    expect(subgroupShuffle(lane, i32(size - 1 - lane)) == size - 1 - lane);
    expect(subgroupShuffleXor(lane, 3) == (lane ^ 3));
    expect((subgroupShuffleUp(lane, 1) == lane - 1) | (lane == 0));
    expect((subgroupShuffleDown(lane, 2) == lane + 2) | (lane + 2 >= size));
    expect(quadBroadcast(lane, 1) == (lane & ~3u) + 1);
    expect(quadSwapX(lane) == (lane ^ 1));
    expect(quadSwapY(lane) == (lane ^ 2));
    expect(quadSwapDiagonal(lane) == (lane ^ 3));
    // Every thread takes part, even one that does not use the result.
    let odd = (lane & 1) == 1;
    expect(select(7, subgroupAdd(lane & 3), odd) == select(7, size / 4 * 6, odd));
    expect(select(subgroupShuffleXor(lane * 3, 1), 7, odd) == select(lane * 3 + 3, 7, odd));
    expect((odd & subgroupAny(lane == 2)) == odd);
    expect((odd | subgroupAll(lane != 1)) == odd);
}
