#version 450
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
// Rows that are not whole vectors, and a last vector that is not full.
layout(local_size_x = 5, local_size_y = 3, local_size_z = 2) in;
layout(binding = 0) coherent buffer Totals {
    uint64_t wide_sum;
    int64_t wide_least;
    double double_sum;
    float float_sum;
    int least;
    uint most, bits, tickets, swapped, arrived, seen;
    uint bins[4];
};
layout(binding = 1) coherent buffer Order { uint order[]; };

shared uint counts[4];

void main() {
    uvec3 own = gl_LocalInvocationID;
    uint i = gl_WorkGroupID.x * 30u + own.z * 15u + own.y * 5u + own.x;
    if (gl_LocalInvocationIndex < 4u)
        counts[gl_LocalInvocationIndex] = 0u;
    barrier();
    atomicAdd(counts[i % 4u], i);
    atomicAdd(wide_sum, uint64_t(i) << 32);
    atomicMin(wide_least, -(int64_t(i) << 33));
    atomicAdd(double_sum, 0.25lf);
    atomicAdd(float_sum, 0.5);
    atomicMin(least, 7 - int(i));
    atomicMax(most, i | 0x80000000u);
    atomicOr(bits, 1u << i % 20u);
    order[atomicAdd(tickets, 1u)] = i + 1u;
    for (uint old = 0u, now; (now = atomicCompSwap(swapped, old, old + 3u)) != old;)
        old = now;
    memoryBarrierBuffer();
    barrier();
    if (gl_LocalInvocationIndex < 4u)
        atomicAdd(bins[gl_LocalInvocationIndex], counts[gl_LocalInvocationIndex]);
    // The last workgroup to finish sees what every other wrote.
    if (gl_LocalInvocationIndex == 0u && atomicAdd(arrived, 1u) == gl_NumWorkGroups.x - 1u) {
        memoryBarrierBuffer();
        for (uint k = 0u; k < tickets; k++)
            seen += order[k];
    }
}
