#version 450
// GLSL forbids this, but it is common, and works on GPUs.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint results[]; };
layout(push_constant) uniform Values { uint rounds; };

shared uint passed[64];

void main() {
    uint i = gl_GlobalInvocationID.x, own = gl_LocalInvocationIndex, sum = 0u;
    if (i >= results.length() || own < 2u)
        return;
    for (uint round = 0u; round < rounds; round++) {
        passed[own] = i + round;
        barrier();
        sum += passed[own ^ 1u];
        barrier();
    }
    results[i] = sum;
}
