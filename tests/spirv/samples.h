// Running random kernels, and comparing their results.
#pragma once

#include "spirv/interpreter.h"
#include "spirv/programs.h"

Memory new_memory(Arena *arena, uint32_t count);
void fill_arrays(Arena *arena, const Sample *sample, Memory arrays[BINDING_COUNT]);
// The machine comes with its module, and any watch.
void run_as_written(Machine *machine, Sample *sample);
// Fails through the arena, with the label.
void compare_arrays(Arena *arena, const Memory *arrays, const Memory *reference, const char *label);

// Fails the test, and shows the kernel, if `work` fails on one. SHOAL_TEST_SEEDS=FIRST,COUNT
// gives a longer run.
void try_samples(MakeSample *make, void (*work)(Arena *arena, Sample *sample), uint64_t count,
                 bool large);
