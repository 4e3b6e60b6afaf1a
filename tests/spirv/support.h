#pragma once

#include "device/harness.h"
#include "spirv/lower.h"

extern const Target gpu_target, cpu_target;

// The words of SPIR-V assembly, as they are.
Bytes assemble_words(Arena *arena, const char *text);
// GLSL, or SPIR-V assembly if it starts with "Op". Either comes through its words.
Module *compile_text(Arena *arena, const char *text);
// Writes the module and has SPIRV-Tools validate that.
Bytes valid_words(Module *module);

// Fails the test with the message unless `work` gives that status, and those words in its message.
void run_in_arena(void (*work)(Arena *arena, void *state), void *state, shoal_status wanted,
                  const char *words);
