#version 450
// Both are given the same buffer.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 1) buffer Reals { float reals[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    words[i] = 5u;
    reals[i] = 1.0;
    words[i] += i;
}
