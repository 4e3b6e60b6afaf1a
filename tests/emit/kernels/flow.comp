#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(push_constant) uniform Values { uint n; };

#define VISIT(site, round)
#include "flow.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (inputs[i] % 13u == 0u)
        return;
    results[i] = all_flow(inputs[i], n);
}
