// Values: numbers as the caller has them, written in a kernel's types and layout.
#pragma once

#include "core/kernel/param_layout.h"

#define VALUE_LIMIT KIB(64)

// The bytes that a value needs in this form, which depend on the value for a runtime array.
uint64_t value_size(Arena *arena, const ParamLayout *param_layout, const shoal_arg *arg,
                    const char *name);
// `size` is the layout's, or what value_size gave.
void value_encode(Arena *arena, const shoal_layout *layout, const shoal_arg *arg, const char *name,
                  uint8_t *out, uint64_t size);
