// Conversions, and the built-in functions on whole vectors, matrices and packed words.
fn near(a: f32, b: f32) -> bool {
    return abs(a - b) <= 1e-5 * max(abs(b), 1);
}

fn near3(a: vec3f, b: vec3f) -> bool {
    return near(a.x, b.x) && near(a.y, b.y) && near(a.z, b.z);
}

fn conversions() {
    expect(i32(real(-3.9)) == -3 && u32(real(3.9)) == 3 && u32(real(-1)) == 0);
    expect(i32(real(1e20)) == 2147483520 && i32(real(-1e20)) == -2147483648);
    expect(u32(real(1e20)) == 4294967040 && u32(real(4294967040)) == 4294967040);
    expect(all(vec2i(real2(2147483648, -0.5)) == vec2(2147483520, 0)));
    expect(u32(int(-1)) == 0xffffffff && i32(uint(0x80000000)) == -2147483648);
    expect(f32(uint(0xffffff00)) == 4294967040 && f32(int(-16777216)) == -16777216);
    expect(bool(int(-4)) && !bool(uint(0)) && !bool(real(-0.0)) && bool(real(0.5)));
    expect(f32(int(1) == 1) == 1 && i32(int(1) == 2) == 0 && u32(int(1) > 0) == 1);
    expect(all(vec2f(vec2<bool>(real2(0, 3))) == vec2(0, 1)));
    expect(bitcast<u32>(real(-2)) == 0xc0000000 && bitcast<f32>(int(0x3fc00000)) == 1.5);
    expect(all(bitcast<vec2i>(real2(1, -0.5)) == vec2(0x3f800000, -0x41000000)));
    expect(all(vec4(real2(1, 2), 3, 4) == vec4(1, real3(2, 3, 4))) && all(vec3(int(2)) == vec3i(2)));
    expect(real(0x1.8p1) == 3 && real(0x.4p0f) == .25 && real(1e-2) == 0.01f && real(2.f) == 2);
    expect(int(0x7fffffff) + 1 == -2147483648 && int((1 << 40) >> 38) == 4 && real(7 / 2) == 3);
}

var<private> row: i32;
fn next_row() -> i32 {
    row++;
    return row - 1;
}

fn swizzles() {
    var v = int4(1, 2, 3, 4);
    v.zx = v.xz;
    expect(all(v == vec4(3, 2, 1, 4)));
    v.wzy.xz += vec2(10, 20);
    expect(all(v == vec4(3, 22, 1, 14)));
    v.wx.y = 5;
    v.zw[int(1)]++;
    v.yx[0] -= 2;
    expect(all(v == vec4(5, 20, 1, 15)));
    var rows = array(real3(1, 2, 3), real3(4, 5, 6));
    rows[next_row()].bg *= 2;
    let last = &rows[1];
    last.xy = vec2(0, 1);
    expect(row == 1 && all(rows[0] == vec3(1, 4, 6)) && all(rows[1] == vec3(0, 1, 6)));
}

fn geometry() {
    expect(dot(real3(1, 2, 3), real3(4, -5, 6)) == 12);
    expect(dot(int4(1, -2, 3, 0x40000000), int4(5, 6, 7, 4)) == 14);
    expect(dot(uint4(1, 2, 3, 0x80000000), uint4(5, 6, 7, 2)) == 38);
    expect(all(cross(real3(1, 2, 3), real3(4, 5, 7)) == vec3(-1, 5, -3)));
    expect(near(length(real3(2, -3, 6)), 7) && near(length(real(-2)), 2));
    expect(near(distance(real2(1, 1), real2(4, 5)), 5) && near(distance(real(1), real(4)), 3));
    expect(near3(normalize(real3(0, 3, -4)), vec3(0, 0.6, -0.8)));
    expect(all(faceForward(real2(1, 2), real2(1, 0), real2(-1, 0)) == vec2(1, 2)));
    expect(all(faceForward(real2(1, 2), real2(1, 0), real2(0, 1)) == vec2(-1, -2)));
    expect(all(reflect(real3(1, -2, 3), real3(0, 1, 0)) == vec3(1, 2, 3)));
    expect(near3(refract(real3(0.6, -0.8, 0), real3(0, 1, 0), 4.0 / 3), vec3(0.8, -0.6, 0)));
    expect(all(refract(real2(0.8, -0.6), real2(0, 1), 2) == vec2()));
    expect(all(mix(real2(0, 8), real2(4, 0), real(0.25)) == vec2(1, 6)));
    expect(all(select(real2(1, 2), real2(3, 4), int(1) == 1) == vec2(3, 4)));
    expect(any(real2(1, 2) == vec2(2)) && !all(real2(1, 2) == vec2(2)) && all(any(int(1) == 1)));
    expect(all(12 / int4(1, 2, -3, 5) == vec4(12, 6, -4, 2)) && all(real2(1, 2) - 1 == vec2(0, 1)));
    expect(all(int4(7, -7, 8, 0) % int(3) == vec4(1, -1, 2, 0)) && all(2 * real2(1, 2) == vec2(2, 4)));
}

fn matrices() {
    expect(all(mat2x3(real3(1, 2, 3), real3(4, 5, 6)) * real2(1, 10) == vec3(41, 52, 63)));
    expect(all(real3(1, 10, 100) * mat2x3(real3(1, 2, 3), real3(4, 5, 6)) == vec2(321, 654)));
    expect(all((mat2x3(real(1), 2, 3, 4, 5, 6) * mat4x2(real(1), 0, 0, 1, 1, 1, 2, -1))[3] == vec3(-2, -1, 0)));
    expect(all((mat2x2(real(1), 2, 3, 4) + mat2x2(real(5), 6, 7, 8))[1] == vec2(10, 12)));
    expect(all((mat2x2(real(1), 2, 3, 4) - mat2x2f())[0] == vec2(1, 2)));
    expect((real(2) * mat2x2(1, 2, 3, 4) * real(3))[1].x == 18);
    expect(all(transpose(mat2x3(real(1), 2, 3, 4, 5, 6))[2] == vec2(3, 6)));
    expect(near(determinant(mat2x2(real(1), 2, 3, 4)), -2));
    expect(near(determinant(mat3x3(real(2), 0, 1, 1, 3, 2, 1, 1, 4)), 18));
    expect(near(determinant(mat4x4(real(1), 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, 0)), 30));
}

fn parts() {
    expect(frexp(real(-12)).fract == -0.75 && frexp(real(-12)).exp == 4 && frexp(real(0)).exp == 0);
    expect(all(frexp(real2(1, 0.125)).exp == vec2(1, -2)));
    expect(modf(real(-2.25)).fract == -0.25 && all(modf(real2(3.5, -0.5)).whole == vec2(3, 0)));
    expect(ldexp(real(3), int(-2)) == 0.75 && all(ldexp(real2(1, -1), vec2(int(3), 0)) == vec2(8, -1)));
    expect(quantizeToF16(real(65504)) == 65504 && abs(quantizeToF16(real(1.0001)) - 1.0001) > 9e-5);
}

fn packing() {
    expect(pack4x8unorm(real4(-1, 0.2, 1, 7)) == 0xffff3300);
    expect(pack4x8snorm(real4(-2, -0.252, 0, 1)) == 0x7f00e081);
    expect(pack2x16unorm(real2(0.2, 2)) == 0xffff3333 && pack2x16snorm(real2(-1, 1)) == 0x7fff8001);
    expect(pack2x16float(real2(1, -65504)) == 0xfbff3c00);
    expect(pack4xI8(int4(-1, 128, 257, -129)) == 0x7f0180ff);
    expect(pack4xU8(uint4(1, 255, 256, 0x1234)) == 0x3400ff01);
    expect(pack4xI8Clamp(int4(-1, 128, 5, -129)) == 0x80057fff);
    expect(pack4xU8Clamp(uint4(1, 255, 256, 0x80000000)) == 0xffffff01);
    expect(near3(unpack4x8unorm(uint(0x00ff3300)).xyz, vec3(0, 0.2, 1)));
    expect(near3(unpack4x8snorm(uint(0x7fff8000)).yzw, vec3(-1, -1.0 / 127, 1)));
    expect(near3(vec3(unpack2x16unorm(uint(0xffff3333)), 0), vec3(0.2, 1, 0)));
    expect(near3(vec3(unpack2x16snorm(uint(0x7fff8000)), 0), vec3(-1, 1, 0)));
    expect(all(unpack2x16float(uint(0xfbff3c00)) == vec2(1, -65504)));
    expect(all(unpack4xI8(uint(0x7f0180ff)) == vec4(-1, -128, 1, 127)));
    expect(all(unpack4xU8(uint(0x7f0180ff)) == vec4(255, 128, 1, 127)));
    expect(dot4U8Packed(uint(0xff020100), uint(0xff030405)) == 65035);
    expect(dot4I8Packed(uint(0x80ff0102), uint(0x80030405)) == 16395);
}

@compute @workgroup_size(1)
fn main() {
    conversions();
    swizzles();
    geometry();
    matrices();
    parts();
    packing();
}
