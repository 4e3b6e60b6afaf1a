// A hash table from bytes to a pointer, in an arena. Zero is an empty table.
#pragma once

#include "base/arena.h"

typedef struct Map {
    struct MapEntry *entries;
    uint32_t count, capacity;
} Map;

// NULL when the key is absent.
void *map_get(const Map *map, const void *key, size_t size);
// The place of a key's value, which is NULL for a new key. The key is copied. The place is valid
// until the next call.
void **map_slot(Arena *arena, Map *map, const void *key, size_t size);
