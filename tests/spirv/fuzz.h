#pragma once

#include "base/base.h"

// False if it is refused on the way, as it may be; it must not crash.
bool survives_lowering(const void *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
