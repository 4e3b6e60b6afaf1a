// SipHash-2-4, by Aumasson and Bernstein. Unlike a Digest, it cannot be forged without its key.
#pragma once

#include "base/base.h"

typedef struct SipKey {
    uint8_t bytes[16];
} SipKey;

uint64_t siphash(const SipKey *key, const void *data, size_t size);
