#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 80) in;
// A thread whose input is 0 takes no part.
layout(binding = 0) readonly buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Results { uint results[][32]; };

void main() {
    uint i = gl_GlobalInvocationID.x, x = inputs[i], n = 0u;
    if (x == 0u)
        return;
    uvec4 odd = subgroupBallot(x % 2u == 1u);
#define PUT(value) results[i][n++] = uint(value)
    PUT(gl_SubgroupSize);
    PUT(gl_SubgroupInvocationID + 100u * gl_SubgroupID + 10000u * gl_NumSubgroups);
    PUT(gl_SubgroupLtMask.x);
    PUT(subgroupElect());
    PUT(odd.x);
    PUT(subgroupAny(x % 8u == 0u));
    PUT(subgroupAll(x % 16u != 0u));
    PUT(subgroupAllEqual(uvec2(7u, x > 990u)));
    PUT(subgroupBroadcastFirst(x));
    PUT(subgroupAdd(x));
    PUT(subgroupInclusiveAdd(vec2(x)).y);
    PUT(subgroupExclusiveMul(x));
    PUT(subgroupMin(int(x) - 500));
    PUT(subgroupExclusiveMax(int(x) - 500));
    PUT(subgroupMax(double(x)));
    PUT(subgroupExclusiveAnd(x | 0x3f0u));
    PUT(subgroupXor(x % 2u == 1u));
    PUT(subgroupClusteredAdd(x, 4u));
    PUT(subgroupBallotExclusiveBitCount(odd));
    PUT(subgroupInverseBallot(odd));
    PUT(subgroupBallotFindMSB(subgroupBallot(true)));
    PUT(subgroupShuffle(x, gl_SubgroupSize - 1u - gl_SubgroupInvocationID));
    PUT(subgroupShuffleXor(x, 5u));
    PUT(subgroupShuffleUp(x, 3u));
    PUT(subgroupShuffleDown(x, 2u));
    PUT(subgroupQuadSwapVertical(x));
    PUT(subgroupQuadBroadcast(x, 1u));
}
