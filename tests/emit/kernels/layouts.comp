#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;

struct Item {
    vec3 position;      // 0
    mat3x2 turn;        // 16: two rows of 16 bytes
    uint8_t tag;        // 48
    i16vec2 pair;       // 52
    double weight;      // 56
    bool flag;          // 64
    vec3 trail[12];     // 80, to 272
};
layout(std430, row_major, binding = 0) readonly buffer Before { Item before[]; };
layout(std430, row_major, binding = 1) buffer After { Item after[]; };
layout(std140, binding = 2) uniform Settings { float steps[3]; mat2 twist; };

const vec2 corners[4] = vec2[](vec2(1, 2), vec2(3, 4), vec2(5, 6), vec2(7, 8));
shared Item passed[16];

void main() {
    uint i = gl_GlobalInvocationID.x, own = gl_LocalInvocationIndex;
    passed[own] = before[i];
    barrier();
    Item item = passed[15u - own];
    item.turn[i % 3u] = twist * corners[i % 4u];
    item.trail[i % 12u][i % 3u] += steps[i % 3u];
    item.flag = !item.flag;
    item.tag += uint8_t(200);
    item.pair = item.pair.yx;
    if (i % 5u != 0u)
        after[i] = item;
    else
        after[i].turn[1][i % 2u] = float(item.weight);
}
