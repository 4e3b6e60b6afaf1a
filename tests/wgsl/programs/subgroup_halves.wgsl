// Sums, shuffles, products and extremes of f16, for any subgroup size from 4 to 64.
enable f16;
enable subgroups;

@compute @workgroup_size(64)
fn main(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32) {
    let odd = f16(lane & 1);
    let factor = select(1h, -3h, lane < 2);
    expect(subgroupAdd(odd * 0.5) == f16(size) / 4);
    expect(all(subgroupAdd(vec2(odd, 2)) == vec2(f16(size) / 2, 2 * f16(size))));
    expect(subgroupShuffleXor(odd, 1) == 1 - odd);
    expect(subgroupExclusiveAdd(odd) == f16(lane / 2));
    expect(subgroupInclusiveMul(factor) == select(9h, -3h, lane == 0));
    expect(subgroupMul(factor) + subgroupMin(factor) + subgroupMax(factor) == 7);
}
