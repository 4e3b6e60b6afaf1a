// The products that NVIDIA's matrix units make under CUDA.
#pragma once

#include "spirv/lower.h"

// Those with 8 columns are the `mma` instructions of the PTX manual, each ahead of any shallower
// one. Shoal makes multiples of them from several, and lists the one that kernels mostly ask for.
// Before sm_80 there is only the shallow one for f16, and before sm_75 none of this layout.
static inline MatrixUnits cuda_matrix_units(int architecture) {
#define HALVES(n, k, result) \
    { 16, n, k, SHOAL_TYPE_F16, SHOAL_TYPE_##result }
#define BYTES(n, k, sign) \
    { 16, n, k, SHOAL_TYPE_##sign##8, SHOAL_TYPE_##sign##32 }
    static const shoal_matrix_shape turing[] = {HALVES(16, 16, F32), HALVES(8, 8, F32),
                                                HALVES(16, 16, F16), HALVES(8, 8, F16)};
    static const shoal_matrix_shape ampere[] = {
        HALVES(16, 16, F32), HALVES(8, 16, F32), HALVES(8, 8, F32), HALVES(16, 16, F16),
        HALVES(8, 16, F16),  HALVES(8, 8, F16),  BYTES(16, 32, I),  BYTES(8, 32, I),
        BYTES(8, 16, I),     BYTES(16, 32, U),   BYTES(8, 32, U),   BYTES(8, 16, U)};
#undef HALVES
#undef BYTES
    if (architecture >= 80)
        return (MatrixUnits){ampere, COUNT_OF(ampere), .fragments = true};
    return (MatrixUnits){turing, architecture >= 75 ? COUNT_OF(turing) : 0, .fragments = true};
}
