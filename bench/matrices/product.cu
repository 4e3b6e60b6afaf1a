// The twin of product.comp, on CUDA's wmma.
#include <mma.h>

using namespace nvcuda::wmma;

constexpr unsigned A_LINE = 9, B_LINE = 17;

extern "C" __global__ void __launch_bounds__(256)
    product(const uint4 *__restrict__ a, const uint4 *__restrict__ b, float *__restrict__ c,
            unsigned n) {
    __shared__ __align__(32) uint4 near_a[128 * A_LINE], near_b[64 * B_LINE];
    unsigned thread = threadIdx.x, row = blockIdx.y * 128, column = blockIdx.x * 128;
    unsigned down = thread / 128 * 64, across = thread / 32 % 4 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[4][2];
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        fill_fragment(sums[i / 2][i % 2], 0);

    for (unsigned first = 0; first < n; first += 64) {
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            unsigned t = thread + 256 * i;
            near_a[t / 8 * A_LINE + t % 8] = a[((row + t / 8) * n + first) / 8 + t % 8];
            near_b[t / 16 * B_LINE + t % 16] = b[((first + t / 16) * n + column) / 8 + t % 16];
        }
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < 64; k += 16) {
            fragment<matrix_b, 16, 16, 16, half, row_major> right[2];
#pragma unroll
            for (unsigned j = 0; j < 2; j++)
                load_matrix_sync(right[j], (half *)&near_b[k * B_LINE + across / 8 + 2 * j],
                                 8 * B_LINE);
#pragma unroll
            for (unsigned i = 0; i < 4; i++) {
                fragment<matrix_a, 16, 16, 16, half, row_major> left;
                load_matrix_sync(left, (half *)&near_a[(down + 16 * i) * A_LINE + k / 8],
                                 8 * A_LINE);
#pragma unroll
                for (unsigned j = 0; j < 2; j++)
                    mma_sync(sums[i][j], left, right[j], sums[i][j]);
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        store_matrix_sync(&c[(row + down + i / 2 * 16) * n + column + across + i % 2 * 16],
                          sums[i / 2][i % 2], n, mem_row_major);
}
