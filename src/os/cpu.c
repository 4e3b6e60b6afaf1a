// What depends on the processor rather than the system.
#include "os/os.h"

#include <string.h>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>

void cpu_relax(void) {
    _mm_pause();
}

void copy_streaming(void *to, const void *from, size_t size) {
    enum { LINE = 64 };
    char *out = to;
    const char *in = from;
    size_t done = MIN(size, -(uintptr_t)out % LINE);
    memcpy(out, in, done);
    for (; size - done >= LINE; done += LINE)
        for (size_t i = done; i < done + LINE; i += sizeof(__m128i))
            _mm_stream_si128((void *)(out + i), _mm_loadu_si128((const void *)(in + i)));
    memcpy(out + done, in + done, size - done);
    _mm_sfence();
}

#else

void cpu_relax(void) {
#if defined(__aarch64__) && defined(__GNUC__)
    __asm__ volatile("isb");
#endif
}

// Arm cores notice a long run of whole-line stores and bypass the cache by themselves.
void copy_streaming(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

#endif
