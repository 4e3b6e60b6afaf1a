// A device's memory, carved into blocks that are used again. The caller holds the device's lock.
#pragma once

#include "backend/backend.h"
#include "base/intrusive_list.h"

typedef struct Block {
    Memory *memory;
    uint64_t offset, capacity;
    uint64_t size; // what its holder asked for
    // The ticks after which the device is done with it, and done writing it.
    uint64_t used_until, written_until;
    uint64_t last_writer; // a count of commands, as Queue.commands has it
    // The spans between barriers in which it was last read and written.
    uint64_t read_epoch, write_epoch;
    bool exported; // its handle was given out, so commands that do not name it may use it
    struct Slab *slab;
    Link link; // its holder may use this
} Block;

// A place in a block.
typedef struct Span {
    Block *block;
    uint64_t offset;
} Span;

enum { SIZE_CLASSES = 24 };

typedef struct Heap {
    IntrusiveList idle[SIZE_CLASSES]; // by the power of two of their size; class 0 is larger blocks
    IntrusiveList slabs;              // least recently used first
    uint64_t held, used;
    uint64_t spare; // in slabs that nobody holds a block of
} Heap;

typedef struct Pool {
    Heap heaps[MEMORY_USER_DEVICE + 1];
    shoal_memory_policy policy;
} Pool;

// Its content is undefined. A host block is ready for the host; a device block may still be in use
// by earlier commands. May wait.
shoal_status pool_take(shoal_device *device, MemoryKind kind, uint64_t size, Block **block);
// The kind of staging for what the host will read.
MemoryKind pool_readback_kind(const shoal_device *device);
// Comes between the device's last write to staging of that kind and the host's reading it.
shoal_status pool_begin_reading(shoal_device *device, Span span, uint64_t size);
// A block on the caller's own memory, which starts `skew` bytes into `memory`.
shoal_status pool_wrap(shoal_device *device, Memory memory, uint64_t skew, Block **block);
// The device may still be using it.
void pool_give(shoal_device *device, Block *block);
// What a block of that size takes up.
uint64_t pool_capacity(MemoryKind kind, uint64_t size, uint32_t *size_class);
// Frees idle memory.
typedef enum Trim { TRIM_TO_MOST, TRIM_TO_USUAL, TRIM_ALL } Trim;
void pool_trim(shoal_device *device, Trim trim);
void pool_visit(shoal_device *device, void (*visit)(Block *block, void *state), void *state);
void pool_close(shoal_device *device);

// Where the host can reach it, or NULL.
static inline uint8_t *span_address(Span span) {
    uint8_t *mapped = span.block->memory->mapped;
    return mapped ? mapped + span.block->offset + span.offset : NULL;
}

static inline Span span_after(Span span, uint64_t bytes) {
    return (Span){span.block, span.offset + bytes};
}
