// Reads DWARF 2 to 4, as far as NVRTC writes it.
#include "backend/cuda/dwarf.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_BIT_SIZE = 0x0d,
    AT_UPPER_BOUND = 0x2f,
    AT_ABSTRACT_ORIGIN = 0x31,
    AT_ADDRESS_CLASS = 0x33,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49,
    AT_LINKAGE_NAME = 0x6e,
    AT_MIPS_LINKAGE_NAME = 0x2007
};

enum { ADDRESS_CLASS_CONSTANT = 4 };

enum {
    FORM_ADDRESS = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4 = 0x04,
    FORM_DATA2 = 0x05,
    FORM_DATA4 = 0x06,
    FORM_DATA8 = 0x07,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK1 = 0x0a,
    FORM_DATA1 = 0x0b,
    FORM_FLAG = 0x0c,
    FORM_SIGNED = 0x0d,
    FORM_UNSIGNED = 0x0f,
    FORM_REFERENCE4 = 0x13,
    FORM_SECTION_OFFSET = 0x17,
    FORM_EXPRESSION = 0x18,
    FORM_FLAG_PRESENT = 0x19
};

typedef struct Cursor {
    Arena *arena;
    const char *at, *end;
} Cursor;

typedef struct Value {
    uint64_t number;
    const char *string;
} Value;

typedef struct Reader {
    Cursor info;
    Map abbreviations; // from a code to a Cursor at its tag
    Map entries;       // by offset, from the first mention of each
    Map symbols;
} Reader;

_Noreturn static void fail_unreadable(Arena *arena) {
    arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
               "cannot read the parameters of a CUDA C++ kernel from what this NVRTC writes; use "
               "another version of it, or update Shoal");
}

// A section is lines such as ".b8 1, 2" and ".b64 label". Labels count as zero.
static Cursor assemble_section(Arena *arena, const char *ptx, const char *name) {
    const char *line = strstr(ptx, arena_format(arena, ".section\t%s\n", name));
    Text bytes = text_new(arena);
    while (line && (line = strchr(line, '\n')) && *(line += strspn(line, " \t\n")) != '}') {
        if (strncmp(line, ".b", 2) != 0)
            continue;
        char *next;
        size_t size = strtoul(line + 2, &next, 10) / 8;
        do {
            uint64_t number = strtoull(next + 1, &next, 0);
            text_add_bytes(&bytes, &number, MIN(size, sizeof number));
        } while (*next == ',');
    }
    return (Cursor){arena, bytes.data, bytes.data + bytes.size};
}

static const char *take(Cursor *cursor, uint64_t size) {
    if (size > (uint64_t)(cursor->end - cursor->at))
        fail_unreadable(cursor->arena);
    cursor->at += size;
    return cursor->at - size;
}

static uint64_t take_fixed(Cursor *cursor, size_t size) {
    uint64_t number = 0;
    memcpy(&number, take(cursor, size), size);
    return number;
}

static uint64_t take_varying(Cursor *cursor) {
    uint64_t number = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = take_fixed(cursor, 1);
        number |= (byte & 0x7f) << shift % 64;
    }
    return number;
}

// The one block that matters is a member's location: an operator that adds, and the offset.
static Value take_block(Cursor *cursor, uint64_t size) {
    enum { PLUS_CONSTANT = 0x23 };
    Cursor block = {cursor->arena, take(cursor, size)};
    block.end = cursor->at;
    return (Value){size > 1 && take_fixed(&block, 1) == PLUS_CONSTANT ? take_varying(&block) : 0};
}

static Value take_value(Cursor *cursor, uint64_t form) {
    switch (form) {
    case FORM_DATA1:
    case FORM_FLAG:
        return (Value){take_fixed(cursor, 1)};
    case FORM_DATA2:
        return (Value){take_fixed(cursor, 2)};
    case FORM_DATA4:
    case FORM_REFERENCE4:
    case FORM_SECTION_OFFSET:
        return (Value){take_fixed(cursor, 4)};
    case FORM_ADDRESS:
    case FORM_DATA8:
        return (Value){take_fixed(cursor, 8)};
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        return (Value){take_varying(cursor)};
    case FORM_FLAG_PRESENT:
        return (Value){1};
    case FORM_STRING:
        return (Value){.string = take(cursor, strlen(cursor->at) + 1)};
    case FORM_BLOCK1:
        return take_block(cursor, take_fixed(cursor, 1));
    case FORM_BLOCK2:
        return take_block(cursor, take_fixed(cursor, 2));
    case FORM_BLOCK4:
        return take_block(cursor, take_fixed(cursor, 4));
    case FORM_BLOCK:
    case FORM_EXPRESSION:
        return take_block(cursor, take_varying(cursor));
    default:
        fail_unreadable(cursor->arena);
    }
}

static void read_abbreviations(Reader *reader, Cursor table) {
    for (uint64_t code; table.at < table.end && (code = take_varying(&table));) {
        *map_slot(table.arena, &reader->abbreviations, &code, sizeof code) =
            arena_copy(table.arena, &table, sizeof table);
        // The tag and the flag for children, then attributes with their forms, up to two zeros.
        for (bool more = true; more;) {
            more = take_varying(&table);
            take_varying(&table);
        }
    }
}

static DebugEntry *entry_at(Reader *reader, uint64_t offset) {
    void **slot = map_slot(reader->info.arena, &reader->entries, &offset, sizeof offset);
    if (!*slot)
        *slot = NEW(reader->info.arena, DebugEntry);
    return *slot;
}

static void set_attribute(Reader *reader, DebugEntry *entry, uint64_t attribute, Value value) {
    switch (attribute) {
    case AT_NAME:
        entry->name = value.string;
        break;
    case AT_TYPE:
        entry->type = entry_at(reader, value.number);
        break;
    case AT_ABSTRACT_ORIGIN:
    case AT_SPECIFICATION:
        entry->origin = entry_at(reader, value.number);
        break;
    case AT_BYTE_SIZE:
        entry->size = value.number;
        break;
    case AT_ENCODING:
        entry->encoding = value.number;
        break;
    case AT_COUNT:
    case AT_UPPER_BOUND:
        entry->count = value.number + (attribute == AT_UPPER_BOUND);
        break;
    case AT_MEMBER_LOCATION:
        entry->offset = value.number;
        break;
    case AT_BIT_SIZE:
        entry->bit_field = true;
        break;
    case AT_DECLARATION:
        entry->declaration = value.number;
        break;
    case AT_LINKAGE_NAME:
    case AT_MIPS_LINKAGE_NAME:
        entry->symbol = value.string;
        break;
    case AT_ADDRESS_CLASS:
        entry->in_constant_memory = value.number == ADDRESS_CLASS_CONSTANT;
        break;
    default:
        break;
    }
}

// Gives whether its children follow.
static bool read_entry(Reader *reader, uint64_t code, DebugEntry *entry) {
    const Cursor *found = map_get(&reader->abbreviations, &code, sizeof code);
    if (!found)
        fail_unreadable(reader->info.arena);
    Cursor abbreviation = *found;
    entry->tag = take_varying(&abbreviation);
    bool has_children = take_fixed(&abbreviation, 1);
    for (uint64_t attribute; (attribute = take_varying(&abbreviation));)
        set_attribute(reader, entry, attribute,
                      take_value(&reader->info, take_varying(&abbreviation)));
    bool is_constant = entry->tag == TAG_VARIABLE && entry->in_constant_memory;
    const char *symbol = is_constant && !entry->symbol ? entry->name : entry->symbol;
    if (symbol && (is_constant || entry->tag == TAG_FUNCTION))
        *map_slot(reader->info.arena, &reader->symbols, symbol, strlen(symbol)) = entry;
    return has_children;
}

Map dwarf_read_symbols(Arena *arena, const char *ptx) {
    Reader reader = {assemble_section(arena, ptx, ".debug_info")};
    read_abbreviations(&reader, assemble_section(arena, ptx, ".debug_abbrev"));
    Cursor *info = &reader.info;
    const char *start = take(info, 4);
    if (take_fixed(info, 2) > 4)
        fail_unreadable(arena);
    take(info, 5);
    LIST(DebugEntry *) parents = {0};
    do {
        DebugEntry *entry = entry_at(&reader, info->at - start);
        uint64_t code = take_varying(info);
        if (!code) {
            parents.count -= parents.count > 0;
            continue;
        }
        if (parents.count)
            PUSH(arena, parents.items[parents.count - 1]->children, entry);
        if (read_entry(&reader, code, entry))
            PUSH(arena, parents, entry);
    } while (parents.count && info->at < info->end);
    return reader.symbols;
}
