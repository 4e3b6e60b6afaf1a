#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Pairs { u64vec2 pairs[]; };
layout(binding = 1) buffer Results { uint64_t results[][4][12]; };
layout(binding = 2) buffer Words { uint words[][12]; };

#define OPERATIONS(row, I, U, bits) { \
    I a = I(pairs[i].x), b = I(pairs[i].y); \
    uint count = uint(b) % bits; \
    results[i][row] = uint64_t[](U(a + b), U(a * b), U(-a), U(a / b), U(a) / U(b), U(a) % U(b), \
        U(a << count), U(a >> count), U(a) >> count, int64_t(min(a, b)), U(abs(a)), \
        uint64_t(a + I(1) > a)); \
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    OPERATIONS(0, int8_t, uint8_t, 8)
    OPERATIONS(1, int16_t, uint16_t, 16)
    OPERATIONS(2, int32_t, uint32_t, 32)
    OPERATIONS(3, int64_t, uint64_t, 64)

    uint a = uint(pairs[i].x), b = uint(pairs[i].y), carry, borrow, high, low;
    int offset = int(b % 32u), count = min(int(b >> 5) & 63, 32 - offset), signed_high, signed_low;
    uaddCarry(a, b, carry);
    usubBorrow(a, b, borrow);
    umulExtended(a, b, high, low);
    imulExtended(int(a), int(b), signed_high, signed_low);
    words[i] = uint[](carry + 2u * borrow, high, signed_high, bitCount(a), bitfieldReverse(a),
        findLSB(a), findMSB(a), findMSB(int(a)), bitfieldExtract(a, offset, count),
        bitfieldExtract(int(a), offset, count), bitfieldInsert(a, b, offset, count),
        pack32(unpack8(a).wzyx));
}
