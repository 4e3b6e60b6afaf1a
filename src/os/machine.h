// What the machine offers this process.
#pragma once

#include "base/base.h"

void machine_processor_name(char *name, size_t capacity);
// In bytes: of the widest vectors of integers and floats, with fused multiply-add; or else 16.
uint32_t machine_vector_size(void);
// The cores that the process may use, or fewer if it has a quota of processor time.
unsigned machine_thread_count(void);
// In bytes: all there is, or less if the process has a limit.
uint64_t machine_memory(void);

#ifdef __linux__
typedef struct GroupLimits {
    double processors; // 0 for no limit
    uint64_t memory;   // likewise
} GroupLimits;

// The tightest limits of the control groups that `membership`, the text of /proc/self/cgroup,
// names, and of those above them. `root` is where they are mounted.
GroupLimits control_group_limits(const char *root, const char *membership);
#endif
