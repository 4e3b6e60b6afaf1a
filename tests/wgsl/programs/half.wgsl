// Conversions of f16.
enable f16;

var<workgroup> pool: buffer<14>;

@compute @workgroup_size(1)
fn main() {
    expect(f16(real(1.5)) == 1.5h && f32(f16(int(-2048))) == -2048 && f16(uint(65504)) == 65504);
    expect(i32(f16(real(-65504))) == -65504 && u32(f16(real(-3))) == 0 && u32(f16(real(7.75))) == 7);
    expect(bitcast<u32>(vec2h(real2(1, -2))) == 0xc0003c00);
    expect(all(bitcast<vec4h>(uint4(0xc0003c00, 0x38000000, 0, 0).xy) == vec4(1, -2, 0, 0.5)));
    expect(all(mat2x2h(mat2x2(real(1), 2, 3, 4)) * vec2(1, 10) == vec2h(31, 42)));
    expect(dot(vec3h(real3(1, 2, 3)), vec3(4, 5, 6)) == 32 && bool(f16(real(0.5))));
    *bufferView<vec3h>(&pool, 8) = vec3h(real3(1, -2, 3));
    expect(*bufferView<u32>(&pool, 8) == 0xc0003c00 && *bufferView<f16>(&pool, uint(12)) == 3);
    expect(frexp(f16(real(12))).exp == 4 && modf(f16(real(2.25))).fract == 0.25);
}
