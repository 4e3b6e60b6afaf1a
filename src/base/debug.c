#include "base/debug.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const char *debug_settings(void) {
    static _Atomic(const char *) kept;
    if (!kept) {
        const char *given = getenv("SHOAL_DEBUG");
        char *copy = given ? strdup(given) : NULL;
        const char *unset = NULL;
        if (!atomic_compare_exchange_strong(&kept, &unset, copy ? copy : ""))
            free(copy);
    }
    return *kept ? kept : NULL;
}

static bool is_word(const char *text, size_t size, const char *word) {
    return strlen(word) == size && !memcmp(text, word, size);
}

bool debug_has(const char *settings, const char *key, const char *value) {
    while (settings && *settings) {
        size_t size = strcspn(settings, ",");
        size_t key_size = strcspn(settings, ",=");
        if (is_word(settings, key_size, key) &&
            (value ? key_size < size && is_word(settings + key_size + 1, size - key_size - 1, value)
                   : key_size == size))
            return true;
        settings += size + (settings[size] == ',');
    }
    return false;
}

const char *debug_value(Arena *arena, const char *settings, const char *key) {
    const char *start = arena_format(arena, ",%s=", key);
    const char *found = strstr(arena_format(arena, ",%s", settings ? settings : ""), start);
    if (!found)
        return NULL;
    found += strlen(start);
    return arena_copy(arena, found, strcspn(found, ","));
}
