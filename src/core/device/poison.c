#include "core/device/poison.h"

#include "core/device/device.h"

#include <stdlib.h>
#include <string.h>

// A kernel that rewrites every other element would otherwise cost 32 bytes for each of them.
enum { MOST_PIECES = 1 << 20 };

Fault *fault_retain(Fault *fault) {
    fault->references++;
    return fault;
}

void fault_release(Fault *fault) {
    if (fault && !--fault->references)
        free(fault);
}

Region region_of(const shoal_device *device, Span span, uint64_t size) {
    const Memory *memory = span.block->memory;
    uint64_t space = (uintptr_t)memory, start = span.block->offset + span.offset;
    if (device->backend->memory_wrap && memory->kind != MEMORY_USER_HOST) {
        // Memory that can be wrapped is named by its handle, which in OpenCL is no address.
        bool is_address = device->adapter.info.backend != SHOAL_BACKEND_OPENCL;
        space = is_address ? 0 : memory->parent ? memory->parent : memory->handle;
        start += is_address ? memory->handle : memory->parent_offset;
    }
    return (Region){space, start, start + size};
}

static PoisonedRegion *item_at(const Poison *poison, size_t index) {
    return &poison->items[index < poison->gap ? index : index + poison->capacity - poison->count];
}

// The index of the first item that ends after the start of `region`.
static size_t search(const Poison *poison, Region region) {
    size_t low = 0, high = poison->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        Region other = item_at(poison, middle)->region;
        if (other.space == region.space ? other.end <= region.start : other.space < region.space)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void move_gap(Poison *poison, size_t index) {
    PoisonedRegion *items = poison->items;
    size_t room = poison->capacity - poison->count;
    if (index < poison->gap)
        memmove(items + index + room, items + index, (poison->gap - index) * sizeof *items);
    else if (index > poison->gap)
        memmove(items + poison->gap, items + poison->gap + room,
                (index - poison->gap) * sizeof *items);
    poison->gap = index;
}

static bool insert(Poison *poison, size_t index, Region region, Fault *fault) {
    if (poison->count == poison->capacity) {
        size_t capacity = MAX(2 * poison->capacity, 16);
        PoisonedRegion *items = realloc(poison->items, capacity * sizeof *items);
        if (!items)
            return false;
        *poison = (Poison){items, poison->count, capacity, .gap = poison->count};
    }
    move_gap(poison, index);
    poison->items[poison->gap++] = (PoisonedRegion){region, fault_retain(fault)};
    poison->count++;
    return true;
}

static void erase(Poison *poison, size_t index) {
    move_gap(poison, index);
    fault_release(item_at(poison, index)->fault);
    poison->count--;
}

PoisonedRegion poison_find(const Poison *poison, Region region) {
    size_t index = search(poison, region);
    if (index == poison->count || region.start >= region.end ||
        !regions_overlap(item_at(poison, index)->region, region))
        return (PoisonedRegion){0};
    PoisonedRegion found = *item_at(poison, index);
    found.region.start = MAX(found.region.start, region.start);
    found.region.end = MIN(found.region.end, region.end);
    return found;
}

void poison_remove(Poison *poison, Region region) {
    size_t index = search(poison, region);
    while (index < poison->count && region.start < region.end &&
           regions_overlap(item_at(poison, index)->region, region)) {
        PoisonedRegion *item = item_at(poison, index);
        bool keeps_head = item->region.start < region.start;
        bool keeps_tail = item->region.end > region.end;
        if (keeps_head && keeps_tail) {
            Region tail = {region.space, region.end, item->region.end};
            if (poison->count < MOST_PIECES && insert(poison, index + 1, tail, item->fault))
                item_at(poison, index)->region.end = region.start;
            return;
        }
        if (keeps_head) {
            item->region.end = region.start;
            index++;
        } else if (keeps_tail) {
            item->region.start = region.end;
        } else {
            erase(poison, index);
        }
    }
}

bool poison_add(Poison *poison, Region region, Fault *fault) {
    // The region may hold the last reference to this very fault.
    fault_retain(fault);
    poison_remove(poison, region);
    bool kept = region.start >= region.end || poison_find(poison, region).fault ||
                insert(poison, search(poison, region), region, fault);
    fault_release(fault);
    return kept;
}

void poison_free(Poison *poison) {
    while (poison->count)
        erase(poison, poison->count - 1);
    free(poison->items);
    *poison = (Poison){0};
}
