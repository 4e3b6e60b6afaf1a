#version 430
layout(local_size_x = 256) in;
layout(std430, binding = 0) buffer Counters { uint counters[]; };

void main() {
    counters[gl_GlobalInvocationID.x] += 1u;
}
