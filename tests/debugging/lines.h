// The lines that kernels print, as the log callback gets them.
#pragma once

#include "device/harness.h"
#include "device/kernels.h"

// Forgets the lines so far, and keeps those that follow.
void lines_start(void);
size_t line_count(void);
const char *line_at(size_t index);
// What follows the place and thread of a line.
const char *values_at(size_t index);
// Checks all of a line from its thread on.
__attribute__((format(printf, 2, 3))) void assert_line(size_t index, const char *format, ...);
// The number in the last line, which must say that lines were dropped.
uint64_t dropped_count(void);

// A kernel whose file is called `name`.
#define NAMED(source, file) test_kernel(source, &(shoal_kernel_options){.name = (file)})
#define THREADS(...) (&(shoal_launch_options){.threads = {__VA_ARGS__}})
