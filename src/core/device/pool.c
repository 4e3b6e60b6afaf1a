#include "core/device/pool.h"

#include "core/device/device.h"

#include <inttypes.h>
#include <stdlib.h>

// One allocation of the driver's, cut into equal blocks.
typedef struct Slab {
    Link link;
    Memory memory;
    uint32_t size_class, count, taken;
    uint64_t used_until;
    Block blocks[];
} Slab;

#define SMALLEST_CLASS 8
#define SLAB_SIZE MIB(2)
#define LARGE_STEP KIB(64)
// Pinning costs more than the copy that it serves, so a call that is repeated keeps its staging,
// up to the first limit. A call that needs other staging first frees all but the second.
#define MOST_SPARE_STAGING MIB(1024)
#define USUAL_SPARE_STAGING MIB(64)

// Under a budget, only a block that is this small a share of it is rounded up, or gets neighbours.
#define BUDGET_SHARE 256

static bool is_staging(MemoryKind kind) {
    return kind == MEMORY_HOST || kind == MEMORY_READBACK;
}

static uint64_t budget_of(const shoal_device *device, MemoryKind kind) {
    uint64_t budget = device->pool.policy.budget;
    return kind == MEMORY_DEVICE && budget ? budget : UINT64_MAX;
}

static uint64_t spare_limit(const shoal_device *device, MemoryKind kind, bool growing) {
    bool thrifty = device->pool.policy.thrifty;
    if (is_staging(kind))
        return thrifty ? MIB(4) : growing ? USUAL_SPARE_STAGING : MOST_SPARE_STAGING;
    if (kind != MEMORY_DEVICE || thrifty)
        return 0;
    return device->adapter.info.memory >> (device->adapter.unified ? 4 : 3);
}

static Region region_of_slab(const shoal_device *device, Slab *slab) {
    Block whole = {&slab->memory};
    return region_of(device, (Span){&whole}, slab->memory.size);
}

// The poison of a wrapped view stays wherever another buffer can still reach it.
static void forget_poison(shoal_device *device, Slab *slab) {
    Region rest = region_of_slab(device, slab);
    while (poison_find(&device->faults.poison, rest).fault) {
        Region shared = {rest.space, rest.end, rest.end};
        for (size_t kind = 0; kind < COUNT_OF(device->pool.heaps); kind++)
            for (Link *link = device->pool.heaps[kind].slabs.first; link; link = link->next) {
                Region other = region_of_slab(device, OWNER(link, Slab, link));
                if (regions_overlap(other, rest) && other.start < shared.start)
                    shared = other;
            }
        poison_remove(&device->faults.poison, (Region){rest.space, rest.start, shared.start});
        rest.start = shared.end;
    }
}

static void slab_destroy(shoal_device *device, Slab *slab) {
    Heap *heap = &device->pool.heaps[slab->memory.kind];
    list_remove(&heap->slabs, &slab->link);
    forget_poison(device, slab);
    heap->held -= slab->memory.size;
    device->backend->memory_destroy(device->state, &slab->memory);
    free(slab);
}

static void trim_heap(shoal_device *device, Heap *heap, uint64_t keep) {
    for (Link *link = heap->slabs.first; link && heap->spare > keep;) {
        Slab *slab = OWNER(link, Slab, link);
        link = link->next;
        if (slab->taken || slab->used_until > device->queue.retired)
            continue;
        for (uint32_t i = 0; i < slab->count; i++)
            list_remove(&heap->idle[slab->size_class], &slab->blocks[i].link);
        heap->spare -= slab->memory.size;
        slab_destroy(device, slab);
    }
}

void pool_trim(shoal_device *device, Trim trim) {
    for (MemoryKind kind = 0; kind < COUNT_OF(device->pool.heaps); kind++)
        if (device->pool.heaps[kind].spare)
            trim_heap(device, &device->pool.heaps[kind],
                      trim == TRIM_ALL ? 0 : spare_limit(device, kind, trim == TRIM_TO_USUAL));
}

void pool_visit(shoal_device *device, void (*visit)(Block *block, void *state), void *state) {
    for (size_t kind = 0; kind < COUNT_OF(device->pool.heaps); kind++)
        for (Link *link = device->pool.heaps[kind].slabs.first; link; link = link->next) {
            Slab *slab = OWNER(link, Slab, link);
            for (uint32_t i = 0; i < slab->count; i++)
                visit(&slab->blocks[i], state);
        }
}

void pool_close(shoal_device *device) {
    for (size_t kind = 0; kind < COUNT_OF(device->pool.heaps); kind++)
        for (Link *link = device->pool.heaps[kind].slabs.first, *next; link; link = next) {
            next = link->next;
            slab_destroy(device, OWNER(link, Slab, link));
        }
}

static shoal_status slab_create(shoal_device *device, Memory memory, uint32_t size_class,
                                uint32_t count, Block **block) {
    Slab *slab = calloc(1, sizeof *slab + count * sizeof(Block));
    if (!slab)
        return FAIL_NO_MEMORY();
    slab->memory = memory;
    shoal_status status = memory.kind >= MEMORY_USER_HOST
                              ? device->backend->memory_wrap(device->state, &slab->memory)
                              : device->backend->memory_create(device->state, &slab->memory);
    if (status) {
        free(slab);
        queue_note_failure(device, status);
        return status;
    }
    Heap *heap = &device->pool.heaps[memory.kind];
    slab->size_class = size_class;
    slab->count = count;
    list_insert(&heap->slabs, &slab->link, false);
    heap->held += memory.size;
    heap->spare += memory.size;
    uint64_t capacity = memory.size / count;
    for (uint32_t i = 0; i < count; i++) {
        slab->blocks[i] = (Block){
            .memory = &slab->memory, .offset = i * capacity, .capacity = capacity, .slab = slab};
        list_insert(&heap->idle[size_class], &slab->blocks[i].link, true);
    }
    *block = slab->blocks;
    return SHOAL_OK;
}

static shoal_status grow(shoal_device *device, MemoryKind kind, uint32_t size_class,
                         uint64_t capacity, Block **block) {
    TRY(device_await_driver(device));
    uint64_t held = device->pool.heaps[kind].held;
    uint64_t budget = budget_of(device, kind);
    if (!range_fits(held, capacity, budget))
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "%" PRIu64 " more bytes would pass the budget of %" PRIu64
                    " on %s, which holds %" PRIu64 "; destroy buffers or raise the budget",
                    capacity, budget, device->label, held);
    uint64_t room = MIN(SLAB_SIZE, MIN((budget - held) / 4, budget / BUDGET_SHARE));
    bool shared = size_class && !device->adapter.whole_allocations;
    uint32_t count = shared ? MAX(MIN(room / capacity, 256), 1) : 1;
    Memory memory = {.kind = kind, .size = capacity * count};
    return slab_create(device, memory, size_class, count, block);
}

// Commands on one block keep their order, so a device block can change hands while in use.
static bool is_ready(const shoal_device *device, const Block *block) {
    return block->used_until <= device->queue.retired || block->memory->kind == MEMORY_DEVICE;
}

// A block that fits, and is ready if any is.
static Block *find_idle(const shoal_device *device, const IntrusiveList *idle, uint64_t capacity) {
    Block *waiting = NULL;
    for (Link *link = idle->first; link; link = link->next) {
        Block *block = OWNER(link, Block, link);
        if (block->capacity < capacity || block->capacity - capacity > capacity / 8)
            continue;
        if (is_ready(device, block) || block->slab->size_class)
            return block;
        waiting = waiting ? waiting : block;
    }
    return waiting;
}

uint64_t pool_capacity(MemoryKind kind, uint64_t size, uint32_t *size_class) {
    *size_class = size <= (is_staging(kind) ? MIB(8) : MIB(1)) ? SMALLEST_CLASS : 0;
    while (*size_class && 1U << *size_class < size)
        ++*size_class;
    return *size_class ? 1U << *size_class : round_up(size, LARGE_STEP);
}

static shoal_status find_block(shoal_device *device, MemoryKind kind, uint64_t size,
                               Block **block) {
    Heap *heap = &device->pool.heaps[kind];
    uint32_t size_class;
    uint64_t capacity =
        pool_capacity(kind, MAX(size, device->adapter.binding_alignment), &size_class);
    if (capacity > budget_of(device, kind) / BUDGET_SHARE) {
        size_class = 0;
        capacity = round_up(MAX(size, 1), 16);
    }
    capacity = MIN(capacity, device->adapter.info.max_buffer);
    const IntrusiveList *idle = &heap->idle[size_class];
    if ((*block = find_idle(device, idle, capacity)) && !is_ready(device, *block)) {
        TRY(queue_poll(device));
        *block = find_idle(device, idle, capacity);
    }
    if (*block && is_ready(device, *block))
        return SHOAL_OK;
    uint64_t limit = spare_limit(device, kind, true);
    trim_heap(device, heap, limit);
    // What is left over the limit is in flight: a queue of uploads waits instead of pinning more.
    if ((*block = find_idle(device, idle, capacity)) && heap->spare > limit) {
        TRY(queue_wait(device, (*block)->used_until));
        if ((*block = find_idle(device, idle, capacity)) && is_ready(device, *block))
            return SHOAL_OK;
    }
    return grow(device, kind, size_class, capacity, block);
}

static void hand_out(shoal_device *device, Block *block, uint64_t size) {
    Heap *heap = &device->pool.heaps[block->memory->kind];
    list_remove(&heap->idle[block->slab->size_class], &block->link);
    if (!block->slab->taken++)
        heap->spare -= block->memory->size;
    heap->used += block->capacity;
    block->size = size;
    block->exported = false;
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
        pool_trim(device, TRIM_ALL);
        status = find_block(device, kind, size, block);
    }
    TRY(status);
    TRY(fault_disown(device, *block));
    hand_out(device, *block, size);
    return SHOAL_OK;
}

MemoryKind pool_readback_kind(const shoal_device *device) {
    return device->adapter.has_readback ? MEMORY_READBACK : MEMORY_HOST;
}

shoal_status pool_begin_reading(shoal_device *device, Span span, uint64_t size) {
    const Memory *memory = span.block->memory;
    if (memory->kind != MEMORY_READBACK || !size)
        return SHOAL_OK;
    // Nothing that the device wrote could be trusted after this, and some callers cannot fail.
    if (device->backend->invalidate(device->state, memory, span.block->offset + span.offset, size))
        return queue_note_failure(device, SHOAL_ERROR_DEVICE_LOST);
    return SHOAL_OK;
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
    // While there is poison anywhere, every command is traced.
    if (block->used_until <= device->queue.retired && slab->memory.kind != MEMORY_USER_DEVICE)
        fault_clear(device, (Span){block}, block->capacity);
    // A ready block goes first, while it is warm in the caches.
    list_insert(&heap->idle[slab->size_class], &block->link, is_ready(device, block));
    heap->used -= block->capacity;
    slab->used_until = MAX(slab->used_until, block->used_until);
    if (--slab->taken)
        return;
    heap->spare += slab->memory.size;
    list_remove(&heap->slabs, &slab->link);
    list_insert(&heap->slabs, &slab->link, false);
    trim_heap(device, heap, spare_limit(device, slab->memory.kind, false));
}
