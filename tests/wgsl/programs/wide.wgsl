// Conversions of 64-bit numbers.
@compute @workgroup_size(1)
fn main() {
    expect(i64(int(-2)) == -2li && u64(int(-1)) == 0xfffffffffffffffflu);
    expect(i64(uint(0xffffffff)) == 4294967295 && u32(i64(int(-1))) == 0xffffffff);
    expect(i32(u64(uint(3)) << 31) == -2147483648 && f32(i64(int(-3)) << 40) == -3298534883328);
    expect(i64(real(1e30)) == 0x7fffff8000000000 && u64(real(1e30)) == 0xffffff0000000000lu);
    expect(i64(f64(real(-1e30))) == -0x7fffffffffffffff - 1 && u64(f64(real(-5))) == 0);
    expect(i32(f64(real(1e20))) == 2147483647 && u32(f64(real(1e20))) == 4294967295);
    expect(f64(int(16777217)) == 16777217.0lf && f64(real(0.1)) != 0.1lf && f32(f64(real(0.1))) == 0.1);
    expect(all(bitcast<vec2u>(u64(uint(7)) << 33) == vec2(0, 14)));
    expect(bitcast<u64>(f64(real(1))) == 0x3ff0000000000000);
    expect(dot(vec2<i64>(i64(int(1)) << 32, 2), vec2<i64>(3, -4)) == 12884901880);
    expect(all(mat2x2<f64>(mat2x2(real(1), 2, 3, 4)) * vec2(1, 10) == vec2<f64>(31, 42)));
    expect(array(5, 6, 7)[u64(uint(2))] == 7);
}
