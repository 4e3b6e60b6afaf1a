#include "core/kernel/disk_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A file is named by its key, and holds a digest of the key and the value, and then the value.
#define SUFFIX ".shoal"
#define KEY_DIGITS 32
#define LARGEST_ENTRY MIB(256)

typedef struct Entry {
    DiskCache *cache;
    Digest key;
    Bytes value;
} Entry;

void disk_cache_init(DiskCache *cache, const char *folder, uint64_t limit) {
    *cache = (DiskCache){.folder = folder && *folder ? folder : NULL, .limit = limit};
    mutex_init(&cache->lock);
}

void disk_cache_destroy(DiskCache *cache) {
    mutex_destroy(&cache->lock);
}

// Entries are code that will run, so a folder that others can write to is no cache. It is checked
// each time, since it may be deleted, and made again by anyone, while the program runs.
static void check_folder(Arena *arena, void *state) {
    const DiskCache *cache = state;
    if (!folder_make_private(arena, cache->folder))
        arena_unwind(arena, SHOAL_ERROR_FILE);
}

static bool usable(DiskCache *cache, Arena *arena) {
    return cache->folder && !arena_try(arena, check_folder, cache);
}

static const char *path_of(Arena *arena, const Entry *entry) {
    return arena_format(arena, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX, entry->cache->folder,
                        entry->key.high, entry->key.low);
}

static void read_entry(Arena *arena, void *state) {
    Entry *entry = state;
    const char *path = path_of(arena, entry);
    Bytes file = file_exists(path) ? file_read(arena, path, LARGEST_ENTRY) : (Bytes){0};
    if (file.size < sizeof(Digest))
        return;
    Bytes value = {(const Digest *)file.data + 1, file.size - sizeof(Digest)};
    if (digest_equal(*(const Digest *)file.data, digest_add(entry->key, value.data, value.size))) {
        file_touch(path);
        entry->value = value;
    }
}

Bytes disk_cache_get(DiskCache *cache, Arena *arena, Digest key) {
    Entry entry = {cache, key};
    if (usable(cache, arena))
        arena_try(arena, read_entry, &entry);
    return entry.value;
}

static int newest_first(const void *left, const void *right) {
    const FileEntry *a = left, *b = right;
    return (a->modified < b->modified) - (a->modified > b->modified);
}

// Removes the least recently used entries, and never a file that is not an entry or a draft of one.
static void sweep(Arena *arena, const DiskCache *cache, uint64_t keep) {
    FileList files = folder_list(arena, cache->folder);
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, newest_first);
    uint64_t total = 0;
    for (uint32_t i = 0; i < files.count; i++) {
        const char *name = files.items[i].name;
        if (strspn(name, "0123456789abcdef") != KEY_DIGITS ||
            strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) != 0)
            continue;
        total += round_up(files.items[i].size, KIB(4));
        if (total > keep)
            file_remove(arena_format(arena, "%s/%s", cache->folder, name));
    }
}

static void write_entry(Arena *arena, void *state) {
    const Entry *entry = state;
    DiskCache *cache = entry->cache;
    Digest seal = digest_add(entry->key, entry->value.data, entry->value.size);
    uint64_t size = round_up(sizeof seal + entry->value.size, KIB(4)), slack = cache->limit / 4;
    if (size > MIN(slack, LARGEST_ENTRY) || !usable(cache, arena))
        return;
    mutex_lock(&cache->lock);
    bool due = size > cache->until_sweep;
    cache->until_sweep = (due ? slack : cache->until_sweep) - size;
    mutex_unlock(&cache->lock);
    if (due)
        sweep(arena, cache, cache->limit - slack);
    file_replace(path_of(arena, entry), (Bytes[]){{&seal, sizeof seal}, entry->value}, 2);
}

void disk_cache_put(DiskCache *cache, Digest key, Bytes value) {
    arena_try_once(write_entry, &(Entry){cache, key, value});
}
