// Tests of CUDA C++ source that need NVRTC but no GPU.
#pragma once

#include "device/harness.h"

extern const char cuda_kernels[], cuda_constants[];

// `entry` is one of those in cuda_kernels.
shoal_kernel *cuda_kernel(const char *entry);

void signatures_come_from_the_compiler(void **state);
void constant_memory_follows_the_parameters(void **state);
void the_toolkits_headers_compile(void **state);
void errors_point_into_the_source(void **state);
void launches_past_a_limit_are_refused(void **state);

#define SOURCE_CASES \
    CASE(signatures_come_from_the_compiler), CASE(errors_point_into_the_source), \
        CASE(constant_memory_follows_the_parameters), CASE(the_toolkits_headers_compile), \
        CASE(launches_past_a_limit_are_refused)
