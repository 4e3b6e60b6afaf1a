// What depends on the processor rather than the system.
#include "os/os.h"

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
