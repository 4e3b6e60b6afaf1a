#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
// The second subgroup of a GPU is not full.
layout(local_size_x = 10, local_size_y = 5) in;
layout(binding = 0) readonly buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2) buffer Ballots { uint ballots[][8][64]; };
layout(push_constant) uniform Values { uint n; };

uint thread;
#define VISIT(site, round) ballots[thread][site][round] = subgroupBallot(true).x
#include "flow.glsl"

void main() {
    thread = gl_WorkGroupID.x * 50u + gl_LocalInvocationIndex;
    if (inputs[thread] % 13u == 0u)
        return;
    results[thread] = all_flow(inputs[thread], n);
}
