#version 430
// Shoal packs workgroups of one thread into full ones.
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Wholes { float wholes[]; };
layout(std430, binding = 1) buffer Halves { float halves[]; };

void main() {
    uint job = gl_GlobalInvocationID.x;
    halves[job] = wholes[job] / 2.0;
}
