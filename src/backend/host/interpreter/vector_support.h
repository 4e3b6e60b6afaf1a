// What the vectorised instructions need of an instruction set. The file that includes vector.h says
// which, by defining FOR_AVX512, FOR_AVX2 or neither.
#pragma once

#include "backend/host/interpreter/machine.h"

#if defined(FOR_AVX512)
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi,bmi2")))
#elif defined(FOR_AVX2)
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,fma,bmi,bmi2")))
#else
#define TARGET
#endif

#define INLINE static inline __attribute__((always_inline)) TARGET

// A loop over the lanes of a chunk. A result may share an operand's register, lane for lane.
#define EACH_IN_CHUNK(k) \
    _Pragma("omp simd simdlen(16)") /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
        for (size_t k = 0; k < CHUNK; k++)

#ifndef FOR_AVX512
static const uint32_t lane_bits[CHUNK] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                          0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                          0x1000, 0x2000, 0x4000, 0x8000};
#endif

// A bit for each lane k of a chunk that holds first + k * step, where the step is 0 or 1. This is
// the one thing that compilers do not vectorise well by themselves.
INLINE uint32_t lanes_in_series(const uint32_t *chunk, uint32_t first, uint32_t step) {
#if defined(FOR_AVX512)
    __m512i rises = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i series = _mm512_set1_epi32((int)first);
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(chunk),
                                   step ? _mm512_add_epi32(series, rises) : series);
#elif defined(FOR_AVX2)
    uint32_t bits = 0;
    for (uint32_t half = 0; half < CHUNK; half += 8) {
        __m256i series = _mm256_set1_epi32((int)(first + half * step));
        if (step)
            series = _mm256_add_epi32(series, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        __m256i same = _mm256_cmpeq_epi32(_mm256_loadu_si256((const void *)(chunk + half)), series);
        bits |= (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(same)) << half;
    }
    return bits;
#else
    uint32_t bits = 0;
    for (uint32_t k = 0; k < CHUNK; k++)
        bits |= lane_bits[k] & -(uint32_t)(chunk[k] == first + k * step);
    return bits;
#endif
}

// The lanes of a chunk of bools that are true.
INLINE uint32_t true_lanes(const uint32_t *chunk) {
    return lanes_in_series(chunk, UINT32_MAX, 0);
}
