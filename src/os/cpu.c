// What depends on the processor rather than the system.
#include "os/os.h"

#include <string.h>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif

void cpu_relax(void) {
#if defined(__SSE2__) || defined(_M_X64)
    _mm_pause();
#elif defined(__aarch64__) && defined(__GNUC__)
    __asm__ volatile("isb");
#endif
}

void copy_past_cache(void *to, const void *from, size_t size) {
    size_t done = 0;
#if defined(__SSE2__) || defined(_M_X64)
    enum { LINE = 64 };
    done = MIN(size, -(uintptr_t)to % LINE);
    memcpy(to, from, done);
    for (; done + LINE <= size; done += LINE)
        for (size_t i = 0; i < LINE / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)((char *)to + done) + i,
                             _mm_loadu_si128((const __m128i *)((const char *)from + done) + i));
    _mm_sfence();
#endif
    memcpy((char *)to + done, (const char *)from + done, size - done);
}
