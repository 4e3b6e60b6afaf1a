#include "base/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t size) {
    return XXH3_64bits(data, size);
}

Digest digest_add(Digest digest, const void *data, size_t size) {
    XXH128_hash_t part = XXH3_128bits(data, size);
    uint64_t both[] = {digest.low, digest.high, part.low64, part.high64};
    XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    return (Digest){whole.low64, whole.high64};
}

Digest digest_add_string(Digest digest, const char *string) {
    return string ? digest_add(digest, string, strlen(string)) : digest_add(digest, "", 0);
}
