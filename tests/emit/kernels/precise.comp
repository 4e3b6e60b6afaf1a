#version 450
layout(local_size_x = 64) in;
// A number, and its rounded square.
layout(binding = 0) readonly buffer Inputs { vec2 inputs[]; };
layout(binding = 1) buffer Results { vec2 results[]; };

void main() {
    vec2 x = inputs[gl_GlobalInvocationID.x];
    precise float apart = x.x * x.x - x.y;
    results[gl_GlobalInvocationID.x] = vec2(apart, fma(x.x, x.x, -x.y));
}
