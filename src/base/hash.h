#pragma once

#include "base/base.h"

// Wide enough to stand for its input in a cache.
typedef struct Digest {
    uint64_t low, high;
} Digest;

uint64_t hash_bytes(const void *data, size_t size);
// Extends a digest, which starts as zeros. The boundaries between the parts count.
Digest digest_add(Digest digest, const void *data, size_t size);
// NULL counts as "".
Digest digest_add_string(Digest digest, const char *string);

static inline bool digest_equal(Digest a, Digest b) {
    return a.low == b.low && a.high == b.high;
}
