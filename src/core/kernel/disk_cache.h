// A bounded cache of compiled code in files. It is disposable: any trouble with it is a miss.
#pragma once

#include "base/hash.h"
#include "os/os.h"

typedef struct DiskCache {
    const char *folder; // NULL when there is no cache
    uint64_t limit;
    Mutex lock;
    uint64_t until_sweep; // bytes that may be written before the folder is measured again
} DiskCache;

void disk_cache_init(DiskCache *cache, const char *folder, uint64_t limit);
void disk_cache_destroy(DiskCache *cache);
// No data on a miss.
Bytes disk_cache_get(DiskCache *cache, Arena *arena, Digest key);
void disk_cache_put(DiskCache *cache, Digest key, Bytes value);
