#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { vec4 inputs[]; };
layout(binding = 1) buffer Results { float results[][64]; };

void main() {
    uint i = gl_GlobalInvocationID.x, n = 0u;
    float x = inputs[i].x, y = inputs[i].y, nan = inputs[i].z, infinity = inputs[i].w, whole;
    float far = x > 0.5 ? y * 1e30 : y * 1e-30;
    int exponent;
    mat4 m = mat4(y, x, 0, 1, 0, 5, x, 0, 1, 0, 7, x, x, 1, 0, 9);
#define ROW(glsl, c) results[i][n++] = glsl;
#include "functions.glsl"
}
