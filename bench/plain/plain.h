// What a competent C programmer would write instead of each kernel, with OpenMP.
//
// Each uses the algorithm that suits a CPU, not the kernel's. They are built with -O3
// -march=native, and have no intrinsics.
#pragma once

#include "task.h"

// `arrays` are the task's, in memory of the same kind as a device's buffers.
typedef void Plain(const Task *task, void *const *arrays);

// NULL if there is none.
Plain *find_plain(const char *kernel);
