#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(push_constant) uniform Values { uint first; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    bytes[first + i] = uint8_t(i);
    bytes[first + 64u + 2u * i] = bytes[first + 64u + 2u * i + 1u] + uint8_t(i);
}
