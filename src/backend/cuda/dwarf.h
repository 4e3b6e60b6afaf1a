// The debugging information in NVRTC's PTX, which is the only account that it gives of the names
// and types of a kernel's parameters.
#pragma once

#include "base/map.h"

enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUMERATION = 0x04,
    TAG_PARAMETER = 0x05,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_STRUCT = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_INHERITANCE = 0x1c,
    TAG_SUBRANGE = 0x21,
    TAG_BASE = 0x24,
    TAG_CONST = 0x26,
    TAG_FUNCTION = 0x2e,
    TAG_VARIABLE = 0x34,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37
};

enum {
    ENCODING_BOOL = 2,
    ENCODING_FLOAT = 4,
    ENCODING_SIGNED = 5,
    ENCODING_SIGNED_CHAR = 6,
    ENCODING_UNSIGNED = 7,
    ENCODING_UNSIGNED_CHAR = 8
};

typedef struct DebugEntry {
    uint64_t tag;
    const char *name, *symbol; // or NULL
    // `origin` is the entry that this one completes. These two are NULL where there is none.
    const struct DebugEntry *type, *origin;
    uint64_t size, encoding, count, offset;
    bool bit_field, declaration, in_constant_memory;
    LIST(struct DebugEntry *) children;
} DebugEntry;

// Gives a map from the symbol of each function and __constant__ variable to its entry.
Map dwarf_read_symbols(Arena *arena, const char *ptx);
