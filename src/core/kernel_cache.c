#include "core/kernel_cache.h"

#include "core/kernel.h"

void kernel_cache_init(KernelCache *cache, uint32_t limit) {
    mutex_init(&cache->lock);
    cache->limit = limit;
}

static shoal_kernel **find(KernelCache *cache, Digest key) {
    shoal_kernel **link = &cache->buckets[key.low % KERNEL_BUCKETS];
    while (*link && !digest_equal((*link)->links.key, key))
        link = &(*link)->links.next_in_bucket;
    return link;
}

static void leave_order(KernelCache *cache, const shoal_kernel *kernel) {
    const CacheLinks *links = &kernel->links;
    *(links->newer ? &links->newer->links.older : &cache->newest) = links->older;
    *(links->older ? &links->older->links.newer : &cache->oldest) = links->newer;
}

static void make_newest(KernelCache *cache, shoal_kernel *kernel) {
    kernel->links.newer = NULL;
    kernel->links.older = cache->newest;
    *(cache->newest ? &cache->newest->links.newer : &cache->oldest) = kernel;
    cache->newest = kernel;
}

// Hands the cache's reference to the caller, who drops it once the lock is released.
static shoal_kernel *take_out(KernelCache *cache, shoal_kernel *kernel) {
    if (kernel) {
        *find(cache, kernel->links.key) = kernel->links.next_in_bucket;
        leave_order(cache, kernel);
        cache->count--;
    }
    return kernel;
}

shoal_kernel *kernel_cache_get(KernelCache *cache, Digest key) {
    mutex_lock(&cache->lock);
    shoal_kernel *kernel = *find(cache, key);
    if (kernel) {
        leave_order(cache, kernel);
        make_newest(cache, kernel_retain(kernel));
    }
    mutex_unlock(&cache->lock);
    return kernel;
}

void kernel_cache_put(KernelCache *cache, Digest key, shoal_kernel *kernel) {
    mutex_lock(&cache->lock);
    shoal_kernel *dropped = *find(cache, key);
    dropped = take_out(cache, dropped || cache->count < cache->limit ? dropped : cache->oldest);
    kernel->links = (CacheLinks){.key = key};
    *find(cache, key) = kernel_retain(kernel);
    make_newest(cache, kernel);
    cache->count++;
    mutex_unlock(&cache->lock);
    shoal_kernel_destroy(dropped);
}

void kernel_cache_clear(KernelCache *cache) {
    for (;;) {
        mutex_lock(&cache->lock);
        shoal_kernel *dropped = take_out(cache, cache->oldest);
        mutex_unlock(&cache->lock);
        if (!dropped)
            return;
        shoal_kernel_destroy(dropped);
    }
}

void kernel_cache_destroy(KernelCache *cache) {
    kernel_cache_clear(cache);
    mutex_destroy(&cache->lock);
}
