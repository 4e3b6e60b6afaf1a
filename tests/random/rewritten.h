// Runs a kernel by way of the WGSL that Shoal writes for it, as docs/webgpu.md tells a user to.
#pragma once

#include "base/arena.h"

// `args` and `lengths` follow the kernel's parameters. A length is that of a runtime array.
shoal_status launch_rewritten(Arena *arena, shoal_kernel *kernel,
                              const shoal_launch_options *options, const shoal_arg *args,
                              const uint64_t *lengths);
