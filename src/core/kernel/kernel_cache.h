// The kernels that were asked for most recently.
#pragma once

#include "base/hash.h"
#include "base/intrusive_list.h"
#include "os/os.h"

enum { KERNEL_BUCKETS = 512 };

// Part of each kernel.
typedef struct CacheLinks {
    Digest key;
    shoal_kernel *next_in_bucket;
    Link age;
} CacheLinks;

typedef struct KernelCache {
    Mutex lock;
    uint32_t count, limit;
    shoal_kernel *buckets[KERNEL_BUCKETS];
    IntrusiveList by_age; // oldest first
} KernelCache;

void kernel_cache_init(KernelCache *cache, uint32_t limit);
void kernel_cache_clear(KernelCache *cache);
void kernel_cache_destroy(KernelCache *cache);
// A new reference, or NULL.
shoal_kernel *kernel_cache_get(KernelCache *cache, Digest key);
// Replaces any kernel of that key.
void kernel_cache_put(KernelCache *cache, Digest key, shoal_kernel *kernel);
