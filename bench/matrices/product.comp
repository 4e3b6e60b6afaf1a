// c = a * b for square matrices of f16, as one would write it for Vulkan. product.cu is its twin.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_control_flow_attributes : require

// Eight subgroups of 32 threads share a tile of 128 by 128 results. A vector holds eight f16.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Size { uint n; };

const uint A_LINE = 9, B_LINE = 17;
shared uvec4 near_a[128 * A_LINE], near_b[64 * B_LINE];

#define Matrix(T, use) coopmat<T, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>

void main() {
    uint thread = gl_LocalInvocationIndex;
    uint row = gl_WorkGroupID.y * 128, column = gl_WorkGroupID.x * 128;
    uint down = gl_SubgroupID / 4 * 64, across = gl_SubgroupID % 4 * 32;
    Matrix(float, Accumulator) sums[4][2];
    [[unroll]] for (uint i = 0; i < 8; i++)
        sums[i / 2][i % 2] = Matrix(float, Accumulator)(0);

    for (uint first = 0; first < n; first += 64) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            uint t = thread + 256 * i;
            near_a[t / 8 * A_LINE + t % 8] = a[((row + t / 8) * n + first) / 8 + t % 8];
            near_b[t / 16 * B_LINE + t % 16] = b[((first + t / 16) * n + column) / 8 + t % 16];
        }
        barrier();
        [[unroll]] for (uint k = 0; k < 64; k += 16) {
            Matrix(float16_t, B) right[2];
            [[unroll]] for (uint j = 0; j < 2; j++)
                coopMatLoad(right[j], near_b, k * B_LINE + across / 8 + 2 * j, B_LINE,
                            gl_CooperativeMatrixLayoutRowMajor);
            [[unroll]] for (uint i = 0; i < 4; i++) {
                Matrix(float16_t, A) left;
                coopMatLoad(left, near_a, (down + 16 * i) * A_LINE + k / 8, A_LINE,
                            gl_CooperativeMatrixLayoutRowMajor);
                [[unroll]] for (uint j = 0; j < 2; j++)
                    sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
            }
        }
        barrier();
    }
    [[unroll]] for (uint i = 0; i < 8; i++)
        coopMatStore(sums[i / 2][i % 2], c,
                     (row + down + i / 2 * 16) * n + column + across + i % 2 * 16, n,
                     gl_CooperativeMatrixLayoutRowMajor);
}
