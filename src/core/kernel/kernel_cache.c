#include "core/kernel/kernel_cache.h"

#include "core/kernel/kernel.h"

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

static shoal_kernel *oldest(const KernelCache *cache) {
    return cache->count ? OWNER(cache->by_age.first, shoal_kernel, links.age) : NULL;
}

// Hands the cache's reference to the caller, who drops it once the lock is released.
static shoal_kernel *take_out(KernelCache *cache, shoal_kernel *kernel) {
    if (kernel) {
        *find(cache, kernel->links.key) = kernel->links.next_in_bucket;
        list_remove(&cache->by_age, &kernel->links.age);
        cache->count--;
    }
    return kernel;
}

shoal_kernel *kernel_cache_get(KernelCache *cache, Digest key) {
    mutex_lock(&cache->lock);
    shoal_kernel *kernel = *find(cache, key);
    if (kernel) {
        list_remove(&cache->by_age, &kernel->links.age);
        list_insert(&cache->by_age, &kernel_retain(kernel)->links.age, false);
    }
    mutex_unlock(&cache->lock);
    return kernel;
}

void kernel_cache_put(KernelCache *cache, Digest key, shoal_kernel *kernel) {
    mutex_lock(&cache->lock);
    shoal_kernel *dropped = *find(cache, key);
    dropped = take_out(cache, dropped || cache->count < cache->limit ? dropped : oldest(cache));
    kernel->links = (CacheLinks){.key = key};
    *find(cache, key) = kernel_retain(kernel);
    list_insert(&cache->by_age, &kernel->links.age, false);
    cache->count++;
    mutex_unlock(&cache->lock);
    kernel_release(dropped);
}

void kernel_cache_clear(KernelCache *cache) {
    for (;;) {
        mutex_lock(&cache->lock);
        shoal_kernel *dropped = take_out(cache, oldest(cache));
        mutex_unlock(&cache->lock);
        if (!dropped)
            return;
        kernel_release(dropped);
    }
}

void kernel_cache_destroy(KernelCache *cache) {
    kernel_cache_clear(cache);
    mutex_destroy(&cache->lock);
}
