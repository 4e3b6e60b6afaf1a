#include "base/map.h"

#include "base/hash.h"

#include <string.h>

typedef struct MapEntry {
    const void *key;
    void *value;
    uint32_t size, hash;
} MapEntry;

static MapEntry *find(const Map *map, const void *key, size_t size, uint32_t hash) {
    for (uint32_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
            return entry;
    }
}

static void grow(Arena *arena, Map *map) {
    Map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.entries = NEW_ARRAY(arena, MapEntry, larger.capacity);
    for (uint32_t i = 0; i < map->capacity; i++) {
        const MapEntry *entry = &map->entries[i];
        if (entry->key)
            *find(&larger, entry->key, entry->size, entry->hash) = *entry;
    }
    *map = larger;
}

void *map_get(const Map *map, const void *key, size_t size) {
    return map->count ? find(map, key, size, (uint32_t)hash_bytes(key, size))->value : NULL;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t size) {
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    uint32_t hash = (uint32_t)hash_bytes(key, size);
    MapEntry *entry = find(map, key, size, hash);
    if (!entry->key) {
        *entry = (MapEntry){arena_copy(arena, key, size), NULL, (uint32_t)size, hash};
        map->count++;
    }
    return &entry->value;
}
