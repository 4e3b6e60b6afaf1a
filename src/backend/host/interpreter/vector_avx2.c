// The vectorised instructions for x86 processors with AVX2.
#include "backend/host/interpreter/ops.h"

#ifdef HAS_X86_FUNCTIONS
#define FOR_AVX2
#define FUNCTIONS avx2_functions
#include "backend/host/interpreter/vector.h"
#endif
