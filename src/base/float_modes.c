#include "base/float_modes.h"

#if defined(__SSE2__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

// C has no call that asks about flushing, so each processor's own register is read.
static bool has_default_controls(void) {
#if defined(__SSE2__) || defined(_M_X64)
    return (_mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK) == _MM_MASK_MASK;
#elif defined(__aarch64__) && defined(__GNUC__)
    uint64_t controls;
    __asm__ volatile("mrs %0, fpcr" : "=r"(controls));
    return !controls;
#else
    return false;
#endif
}

void float_modes_reset(FloatModes *saved) {
    saved->changed = !has_default_controls() || fegetround() != FE_TONEAREST;
    if (saved->changed) {
        fegetenv(&saved->before);
        fesetenv(FE_DFL_ENV);
#if defined(__MINGW32__) && defined(__SSE2__)
        _mm_setcsr(_MM_MASK_MASK); // MinGW resets only the x87's modes
#endif
    }
}

void float_modes_restore(const FloatModes *saved) {
    if (saved->changed)
        fesetenv(&saved->before);
}
