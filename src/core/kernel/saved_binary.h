// Which of a saved kernel's driver binaries may be used.
#pragma once

#include "core/kernel/pipeline.h"

// The key under which a pipeline's binary goes into a saved kernel. False if it must be left out.
bool saved_binary_key(Arena *arena, const shoal_kernel *kernel, const Pipeline *pipeline,
                      Digest *key);
// The binary for this pipeline that came with the kernel, if it can be trusted; or nothing.
Bytes saved_binary_find(Arena *arena, const shoal_kernel *kernel, const Pipeline *pipeline);
