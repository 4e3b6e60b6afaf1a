// What is measured, and by whom.
#pragma once

#include "workloads.h"

enum { MAX_CASES = 256 };

typedef struct Case {
    char name[48]; // SECTION/ROW
    Workload *make;
    size_t gpu_size, cpu_size; // 0 leaves it out on such a machine
    const char *peers;         // patterns, separated by commas
    Task task;                 // the mode and the other settings
    bool once;                 // too slow for more than one sample
    bool hasty;                // it does not wait for Shoal to tune its kernels
} Case;

// Fills in the cases for a machine with or without a GPU, and gives their number.
size_t list_cases(bool gpu, Case cases[MAX_CASES]);
