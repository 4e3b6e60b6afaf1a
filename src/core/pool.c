#include "core/pool.h"

#include "core/device.h"

#include <inttypes.h>
#include <stdlib.h>

// One allocation of the driver's, cut into equal blocks.
typedef struct Slab {
    Memory memory;
    struct Slab *next;
    uint32_t size_class, count, taken;
    uint64_t used_until;
    Block blocks[];
} Slab;

#define SMALLEST_CLASS 8
#define SLAB_SIZE MIB(2)
#define LARGE_STEP KIB(64)
// Staging is pinned, which is slow to set up and dear to keep.
#define HOST_SPARE_LIMIT MIB(64)

static void list_remove(BlockList *list, Block *block) {
    *(block->previous ? &block->previous->next : &list->first) = block->next;
    *(block->next ? &block->next->previous : &list->last) = block->previous;
}

static void list_insert(BlockList *list, Block *block, bool first) {
    block->previous = first ? NULL : list->last;
    block->next = first ? list->first : NULL;
    *(block->previous ? &block->previous->next : &list->first) = block;
    *(block->next ? &block->next->previous : &list->last) = block;
}

static uint64_t spare_limit(const shoal_device *device, MemoryKind kind) {
    if (kind > MEMORY_HOST || (kind == MEMORY_DEVICE && device->pool.policy.thrifty))
        return 0;
    if (kind == MEMORY_HOST)
        return device->pool.policy.thrifty ? MIB(4) : HOST_SPARE_LIMIT;
    return device->adapter.info.memory / (device->adapter.unified ? 16 : 8);
}

static void slab_destroy(shoal_device *device, Heap *heap, Slab **link) {
    Slab *slab = *link;
    *link = slab->next;
    for (uint32_t i = 0; i < slab->count; i++)
        fault_cure(device, &slab->blocks[i]);
    heap->held -= slab->memory.size;
    device->backend->memory_destroy(device->state, &slab->memory);
    free(slab);
}

static void trim_heap(shoal_device *device, Heap *heap, uint64_t keep, bool large_only) {
    for (Slab **link = &heap->slabs; *link && heap->spare > keep;) {
        Slab *slab = *link;
        if (slab->taken || slab->used_until > device->queue.retired ||
            (large_only && slab->size_class)) {
            link = &slab->next;
            continue;
        }
        for (uint32_t i = 0; i < slab->count; i++)
            list_remove(&heap->idle[slab->size_class], &slab->blocks[i]);
        heap->spare -= slab->memory.size;
        slab_destroy(device, heap, link);
    }
}

void pool_trim(shoal_device *device, bool all) {
    for (MemoryKind kind = 0; kind < COUNT_OF(device->pool.heaps); kind++) {
        Heap *heap = &device->pool.heaps[kind];
        uint64_t keep = all || !heap->spare ? 0 : spare_limit(device, kind);
        if (heap->spare <= keep)
            continue;
        trim_heap(device, heap, keep, true);
        trim_heap(device, heap, keep, false);
    }
}

void pool_close(shoal_device *device) {
    for (size_t kind = 0; kind < COUNT_OF(device->pool.heaps); kind++)
        while (device->pool.heaps[kind].slabs)
            slab_destroy(device, &device->pool.heaps[kind], &device->pool.heaps[kind].slabs);
}

static shoal_status slab_create(shoal_device *device, Memory memory, uint32_t size_class,
                                uint32_t count, Block **block) {
    Slab *slab = calloc(1, sizeof *slab + count * sizeof(Block));
    if (!slab)
        return FAIL_NO_MEMORY();
    slab->memory = memory;
    shoal_status status = memory.kind > MEMORY_HOST
                              ? device->backend->memory_wrap(device->state, &slab->memory)
                              : device->backend->memory_create(device->state, &slab->memory);
    if (status) {
        free(slab);
        return queue_note_failure(device, status);
    }
    Heap *heap = &device->pool.heaps[memory.kind];
    slab->size_class = size_class;
    slab->count = count;
    slab->next = heap->slabs;
    heap->slabs = slab;
    heap->held += memory.size;
    heap->spare += memory.size;
    uint64_t capacity = memory.size / count;
    for (uint32_t i = 0; i < count; i++) {
        slab->blocks[i] = (Block){
            .memory = &slab->memory, .offset = i * capacity, .capacity = capacity, .slab = slab};
        list_insert(&heap->idle[size_class], &slab->blocks[i], true);
    }
    *block = slab->blocks;
    return SHOAL_OK;
}

static shoal_status grow(shoal_device *device, MemoryKind kind, uint32_t size_class,
                         uint64_t capacity, Block **block) {
    const shoal_memory_policy *policy = &device->pool.policy;
    uint64_t held = device->pool.heaps[kind].held;
    uint64_t budget = kind == MEMORY_DEVICE && policy->budget ? policy->budget : UINT64_MAX;
    if (!range_fits(held, capacity, budget))
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "%" PRIu64 " more bytes would pass the budget of %" PRIu64
                    " on %s, which holds %" PRIu64 "; destroy buffers or raise the budget",
                    capacity, budget, device->label, held);
    uint64_t room = MIN(SLAB_SIZE, (budget - held) / 4);
    bool shared = size_class && !device->adapter.whole_allocations;
    uint32_t count = shared ? MAX(MIN(room / capacity, 256), 1) : 1;
    Memory memory = {.kind = kind, .size = capacity * count};
    return slab_create(device, memory, size_class, count, block);
}

// Commands on one block keep their order, so a device block can change hands while in use; unless
// a late fault may yet be traced through it.
static bool is_ready(const shoal_device *device, const Block *block) {
    return block->used_until <= device->queue.retired ||
           (block->memory->kind == MEMORY_DEVICE && !device->faults.watches);
}

static Block *find_idle(const shoal_device *device, const BlockList *list, uint64_t capacity) {
    Block *waiting = NULL;
    for (Block *block = list->first; block; block = block->next) {
        if (block->capacity < capacity || block->capacity - capacity > capacity / 8)
            continue;
        if (is_ready(device, block) || block->slab->size_class)
            return block;
        waiting = waiting ? waiting : block;
    }
    return waiting;
}

static shoal_status find_block(shoal_device *device, MemoryKind kind, uint64_t size,
                               Block **block) {
    Heap *heap = &device->pool.heaps[kind];
    uint32_t size_class = 0;
    uint64_t capacity = MIN(round_up(size, LARGE_STEP), device->adapter.info.max_buffer);
    if (size <= (kind == MEMORY_HOST ? MIB(8) : MIB(1))) {
        size_class = SMALLEST_CLASS;
        for (uint64_t least = MAX(size, device->adapter.binding_alignment);
             1U << size_class < least;)
            size_class++;
        capacity = 1U << size_class;
    }
    *block = find_idle(device, &heap->idle[size_class], capacity);
    if (*block && !is_ready(device, *block)) {
        // Past the limit, a queue of uploads waits for its staging instead of pinning more.
        bool crowded = heap->spare >= spare_limit(device, kind);
        TRY(crowded ? queue_wait(device, (*block)->used_until) : queue_poll(device));
        *block = find_idle(device, &heap->idle[size_class], capacity);
    }
    if (*block && is_ready(device, *block))
        return SHOAL_OK;
    return grow(device, kind, size_class, capacity, block);
}

static void hand_out(shoal_device *device, Block *block, uint64_t size) {
    Heap *heap = &device->pool.heaps[block->memory->kind];
    list_remove(&heap->idle[block->slab->size_class], block);
    if (!block->slab->taken++)
        heap->spare -= block->memory->size;
    heap->used += block->capacity;
    block->size = size;
    fault_cure(device, block);
}

shoal_status pool_take(shoal_device *device, MemoryKind kind, uint64_t size, Block **block) {
    uint64_t largest = device->adapter.info.max_buffer & ~(uint64_t)15;
    if (size > largest)
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "%" PRIu64 " bytes do not fit in one buffer on %s, which allows %" PRIu64, size,
                    device->label, largest);
    shoal_status status = find_block(device, kind, size, block);
    if (status == SHOAL_ERROR_OUT_OF_MEMORY && device->pool.heaps[kind].spare) {
        TRY(queue_wait(device, queue_last_tick(device)));
        pool_trim(device, true);
        status = find_block(device, kind, size, block);
    }
    if (!status)
        hand_out(device, *block, size);
    return status;
}

shoal_status pool_wrap(shoal_device *device, Memory memory, uint64_t skew, Block **block) {
    TRY(slab_create(device, memory, 0, 1, block));
    (*block)->offset = skew;
    (*block)->capacity -= skew;
    hand_out(device, *block, (*block)->capacity);
    return SHOAL_OK;
}

void pool_give(shoal_device *device, Block *block) {
    Heap *heap = &device->pool.heaps[block->memory->kind];
    Slab *slab = block->slab;
    // A ready block goes first, while it is warm in the caches.
    list_insert(&heap->idle[slab->size_class], block, is_ready(device, block));
    heap->used -= block->capacity;
    slab->used_until = MAX(slab->used_until, block->used_until);
    if (--slab->taken)
        return;
    heap->spare += slab->memory.size;
    if (heap->spare > spare_limit(device, slab->memory.kind))
        pool_trim(device, false);
}
