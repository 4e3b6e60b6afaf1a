#include "core/memory/packing.h"

#include <string.h>

// A strip of elements is copied run by run, so both of its sides must stay in the first cache.
#define STRIP_BYTES KIB(8)
// Sixteen f32 fill a cache line. Wider tiles lose lines where the pitch is a power of two.
enum { TILE_ROWS = 16, TILE_COLUMNS = 64 };

typedef struct Mover {
    const Segment *segment;
    const ArrayAxis *axes;
    const ByteRun *runs;
    uint8_t *host;    // the segment's first element
    uint8_t *staging; // offsets called `staged` count from here
    Direction direction;
} Mover;

// Evenly spaced places in memory.
typedef struct Strided {
    uint8_t *at;
    int64_t stride;
} Strided;

int64_t offset_along(const ArrayAxis *axes, uint32_t rank, uint64_t index) {
    int64_t offset = 0;
    for (; rank > 1 && index; rank--) {
        offset += (int64_t)(index % axes[rank - 1].extent) * axes[rank - 1].stride;
        index /= axes[rank - 1].extent;
    }
    return rank && index ? offset + (int64_t)index * axes[0].stride : offset;
}

// Inlined with a constant size, these two loops become plain moves and byte swaps.
static inline void copy_each(Strided to, Strided from, int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to.at + i * to.stride, from.at + i * from.stride, size);
}

static inline void swap_each(Strided to, Strided from, int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, from.at + i * from.stride, size);
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
        memcpy(to.at + i * to.stride, &bits, size);
    }
}

static void copy_strided(Strided to, Strided from, int64_t count, size_t size) {
    if (to.stride == (int64_t)size && from.stride == (int64_t)size)
        memcpy(to.at, from.at, count * size);
    else if (size == 4)
        copy_each(to, from, count, 4);
    else if (size == 12)
        copy_each(to, from, count, 12);
    else if (size == 8)
        copy_each(to, from, count, 8);
    else if (size == 16)
        copy_each(to, from, count, 16);
    else if (size == 2)
        copy_each(to, from, count, 2);
    else if (size == 1)
        copy_each(to, from, count, 1);
    else
        copy_each(to, from, count, size);
}

static void swap_strided(Strided to, Strided from, int64_t count, const ByteRun *run) {
    for (uint64_t at = 0; at < run->size; at += run->swap) {
        Strided target = {to.at + at, to.stride}, source = {from.at + at, from.stride};
        if (run->swap == 4)
            swap_each(target, source, count, 4);
        else if (run->swap == 8)
            swap_each(target, source, count, 8);
        else
            swap_each(target, source, count, 2);
    }
}

static void move_bools(Strided host, Strided staging, int64_t count, Direction direction) {
    for (int64_t i = 0; i < count; i++) {
        uint8_t *flag = host.at + i * host.stride, *word = staging.at + i * staging.stride;
        if (direction == TO_STAGING)
            memcpy(word, &(uint32_t){*flag != 0}, sizeof(uint32_t));
        else
            *flag = word[0] || word[1] || word[2] || word[3];
    }
}

// Moves one run of `count` elements. `host` and `staged` give the run's first byte on each side.
static void move_run(const Mover *mover, const ByteRun *run, Strided host, uint64_t staged,
                     int64_t count) {
    if (mover->direction == CLEAR_HOST) {
        for (int64_t i = 0; i < count; i++)
            memset(host.at + i * host.stride, 0, run->is_bool ? 1 : run->size);
        return;
    }
    Strided staging = {mover->staging + staged, (int64_t)mover->segment->stride};
    Strided to = mover->direction == TO_STAGING ? staging : host;
    Strided from = mover->direction == TO_STAGING ? host : staging;
    if (run->is_bool)
        move_bools(host, staging, count, mover->direction);
    else if (run->swap)
        swap_strided(to, from, count, run);
    else
        copy_strided(to, from, count, run->size);
}

// Moves elements that are evenly spaced on both sides.
static void move_row(const Mover *mover, Strided host, uint64_t staged, uint64_t count) {
    const Segment *segment = mover->segment;
    bool one_pass = segment->run_count == 1 && !mover->runs[0].swap;
    uint64_t strip = one_pass ? count : MAX(STRIP_BYTES / segment->stride, 1);
    for (uint64_t done = 0; done < count; done += strip)
        for (const ByteRun *run = mover->runs; run < mover->runs + segment->run_count; run++) {
            Strided from = {host.at + (int64_t)done * host.stride + run->host, host.stride};
            move_run(mover, run, from, staged + done * segment->stride + run->device,
                     (int64_t)MIN(strip, count - done));
        }
}

// Moves a few whole rows of a transposed array together, so that each of the host's cache lines is
// fetched once instead of once for each row.
static void move_tiles(const Mover *mover, uint8_t *host, uint64_t staged, uint64_t rows) {
    const Segment *segment = mover->segment;
    ArrayAxis down = mover->axes[segment->rank - 2], across = mover->axes[segment->rank - 1];
    for (uint64_t column = 0; column < across.extent; column += TILE_COLUMNS)
        for (uint64_t row = 0; row < rows; row++) {
            int64_t offset = (int64_t)row * down.stride + (int64_t)column * across.stride;
            move_row(mover, (Strided){host + offset, across.stride},
                     staged + (row * across.extent + column) * segment->stride,
                     MIN(TILE_COLUMNS, across.extent - column));
        }
}

static uint64_t magnitude(int64_t stride) {
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

// Moves the whole elements from `first` up to `end`.
static void move_elements(const Mover *mover, uint64_t staged, uint64_t first, uint64_t end) {
    const Segment *segment = mover->segment;
    uint32_t rank = segment->rank;
    ArrayAxis across = rank ? mover->axes[rank - 1] : (ArrayAxis){1, 0};
    ArrayAxis down = rank > 1 ? mover->axes[rank - 2] : (ArrayAxis){1, 0};
    bool transposed = rank > 1 && magnitude(down.stride) < magnitude(across.stride);
    while (first < end) {
        uint8_t *host = mover->host + offset_along(mover->axes, rank, first);
        uint64_t column = first % across.extent, count = MIN(across.extent - column, end - first);
        if (transposed && count == across.extent) {
            uint64_t rows = down.extent - first / across.extent % down.extent;
            rows = MIN(MIN(rows, TILE_ROWS), (end - first) / across.extent);
            move_tiles(mover, host, staged, rows);
            count *= rows;
        } else {
            move_row(mover, (Strided){host, across.stride}, staged, count);
        }
        first += count;
        staged += count * segment->stride;
    }
}

// Moves the bytes of one element from `start` up to `end`, as the device counts them.
static void move_part_of_element(const Mover *mover, uint64_t staged, uint64_t element,
                                 uint64_t start, uint64_t end) {
    uint8_t *host = mover->host + offset_along(mover->axes, mover->segment->rank, element);
    for (const ByteRun *run = mover->runs; run < mover->runs + mover->segment->run_count; run++) {
        uint64_t from = MAX(run->device, start), to = MIN(run->device + run->size, end);
        // A scalar that is cut in two cannot be swapped whole, so such a run goes byte by byte.
        ByteRun part = {.size = run->swap ? 1 : to - from, .is_bool = run->is_bool};
        for (uint64_t at = from; at < to; at += part.size) {
            uint64_t in_run = run->swap ? (at - run->device) ^ (run->swap - 1) : at - run->device;
            move_run(mover, &part, (Strided){host + run->host + in_run}, staged + at - start, 1);
        }
    }
}

// `start` and `end` count from the segment's first byte on the device.
static void move_segment(const Mover *mover, uint64_t staged, uint64_t start, uint64_t end) {
    uint64_t stride = mover->segment->stride;
    while (start < end) {
        uint64_t element = start / stride, within = start % stride;
        uint64_t whole = within ? 0 : (end - start) / stride;
        uint64_t size = whole ? whole * stride : MIN(stride - within, end - start);
        if (whole)
            move_elements(mover, staged, element, element + whole);
        else
            move_part_of_element(mover, staged, element, within, within + size);
        start += size;
        staged += size;
    }
}

void packing_move(const Packing *packing, uint8_t *host, uint8_t *staging, uint64_t start,
                  uint64_t size, Direction direction) {
    for (uint32_t i = 0; i < packing->segments.count; i++) {
        const Segment *segment = &packing->segments.items[i];
        uint64_t from = MAX(start, segment->device);
        uint64_t to = MIN(start + size, segment->device + segment->count * segment->stride);
        if (from >= to)
            continue;
        Mover mover = {segment,
                       segment->rank ? &packing->axes.items[segment->first_axis] : NULL,
                       &packing->runs.items[segment->first_run],
                       host + segment->host,
                       staging,
                       direction};
        move_segment(&mover, from - start, from - segment->device, to - segment->device);
    }
}

#define LIST_SIZE(list) ((list).count * sizeof *(list).items)

size_t packing_copy_size(const Packing *packing) {
    return round_up(sizeof *packing, 8) + LIST_SIZE(packing->segments) +
           LIST_SIZE(packing->footprints) + LIST_SIZE(packing->runs) + LIST_SIZE(packing->axes);
}

static void *append(uint8_t **next, const void *data, size_t size) {
    void *copy = size ? memcpy(*next, data, size) : NULL;
    *next += size;
    return copy;
}

const Packing *packing_copy(void *block, const Packing *packing) {
    Packing *copy = block;
    uint8_t *next = (uint8_t *)block + round_up(sizeof *copy, 8);
    *copy = *packing;
    copy->segments.items = append(&next, copy->segments.items, LIST_SIZE(copy->segments));
    copy->footprints.items = append(&next, copy->footprints.items, LIST_SIZE(copy->footprints));
    copy->runs.items = append(&next, copy->runs.items, LIST_SIZE(copy->runs));
    copy->axes.items = append(&next, copy->axes.items, LIST_SIZE(copy->axes));
    return copy;
}
