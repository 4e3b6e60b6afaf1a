// The vectorised instructions for x86 processors with AVX-512.
#include "backend/host/interpreter/ops.h"

#ifdef HAS_X86_FUNCTIONS
#define FOR_AVX512
#define FUNCTIONS avx512_functions
#include "backend/host/interpreter/vector.h"
#endif
