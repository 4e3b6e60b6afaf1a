// Values: numbers as the caller has them, written in a kernel's types and layout.
#pragma once

#include "core/kernel/param_layout.h"
#include "core/memory/host_array.h"

#define VALUE_LIMIT KIB(64)

// The bytes, in the arena, of a flat list of numbers or of raw bytes.
HostArray value_encode(Arena *arena, const ParamLayout *param_layout, const shoal_arg *arg,
                       const char *name);
void value_check_limit(Arena *arena, uint64_t size, const char *name);
// Checks the size of raw bytes for a layout that has no runtime array. `declared_size` is as in
// ParamLayout.
void value_check_bytes(Arena *arena, const shoal_layout *layout, uint64_t given,
                       uint64_t declared_size, const char *name);
