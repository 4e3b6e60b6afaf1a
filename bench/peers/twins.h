// The CUDA kernel that does what a pass does, in the same way.
#pragma once

#include <string>

// `name` is that of a kernel, after its folder and "::" if it has one. The first has nvcc's default
// precision, and the second is compiled with --use_fast_math.
const void *find_twin(const std::string &name);
const void *find_fast_twin(const std::string &name);
