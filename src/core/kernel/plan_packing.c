#include "core/kernel/plan_packing.h"

#include "core/kernel/param_layout.h"

// This bounds the memory and the time that planning takes. Only one element is ever planned.
enum { MOST_RUNS = 1 << 20 };

static Segment *open_segment(Planner *planner) {
    return &planner->packing.segments.items[planner->packing.segments.count - 1];
}

// Adds a view's axes, as few as visit the same places in the same order. Returns how many.
static uint32_t add_axes(Planner *planner, ArrayView view) {
    Packing *packing = &planner->packing;
    uint32_t first = packing->axes.count;
    for (uint32_t i = 0; i < view.rank; i++) {
        ArrayAxis axis = view.axes[i];
        if (axis.extent == 1)
            continue;
        ArrayAxis *last =
            packing->axes.count > first ? &packing->axes.items[packing->axes.count - 1] : NULL;
        if (last && last->stride == axis.stride * (int64_t)axis.extent)
            *last = (ArrayAxis){last->extent * axis.extent, axis.stride};
        else
            PUSH(planner->arena, packing->axes, axis);
    }
    return packing->axes.count - first;
}

void plan_segment(Planner *planner, ArrayView outer, uint64_t device, uint64_t stride) {
    Packing *packing = &planner->packing;
    Segment segment = {outer.offset, device, stride, outer.count, packing->axes.count};
    segment.rank = add_axes(planner, outer);
    segment.first_run = packing->runs.count;
    PUSH(planner->arena, packing->segments, segment);
}

static void add_run(Planner *planner, ByteRun run) {
    Packing *packing = &planner->packing;
    Segment *segment = open_segment(planner);
    ByteRun *last = segment->run_count ? &packing->runs.items[packing->runs.count - 1] : NULL;
    if (last && last->host + (int64_t)last->size == run.host &&
        last->device + last->size == run.device && last->swap == run.swap && !last->is_bool &&
        !run.is_bool) {
        last->size += run.size;
        return;
    }
    if (packing->runs.count == MOST_RUNS)
        arena_fail(planner->arena, SHOAL_ERROR_LIMIT,
                   "one element of `%s` lies in over a million separate pieces; pass it in the "
                   "kernel's own layout",
                   planner->name);
    PUSH(planner->arena, packing->runs, run);
    segment->run_count++;
}

static uint32_t swap_of(ArrayView view) {
    bool swapped = view.item->flags & SHOAL_ARRAY_SWAPPED && view.item->type && view.item_size > 1;
    return swapped ? (uint32_t)view.item_size : 0;
}

// Adds the runs that put `count` of a view's items side by side, from its item `first` on.
static void add_items(Planner *planner, ArrayView view, uint64_t first, uint64_t count,
                      uint64_t device) {
    uint64_t step = view_is_contiguous(view) ? count : 1;
    for (uint64_t i = 0; i < count; i += step)
        add_run(planner,
                (ByteRun){view_of_item(view, first + i).offset, device + i * view.item_size,
                          step * view.item_size, swap_of(view)});
}

static bool has_swapped_fields(const shoal_array *item) {
    for (size_t i = 0; i < item->field_count; i++)
        if (item->fields[i].flags & SHOAL_ARRAY_SWAPPED || has_swapped_fields(&item->fields[i]))
            return true;
    return false;
}

void plan_items(Planner *planner, ArrayView view, uint64_t device) {
    if (!has_swapped_fields(view.item)) {
        add_items(planner, view, 0, view.count, device);
        return;
    }
    for (uint64_t i = 0; i < view.count; i++)
        for (size_t j = 0; j < view.item->field_count; j++) {
            const shoal_array *field = &view.item->fields[j];
            plan_items(planner, view_of_field(planner->arena, view_of_item(view, i), field),
                       device + i * view.item_size + field->offset);
        }
}

void plan_in_c_order(Planner *planner, ArrayView view) {
    plan_segment(planner, view, 0, view.item_size);
    plan_items(planner, (ArrayView){view.item, view.item_size, .count = 1}, 0);
}

// A walk over a layout's scalars, which takes a view's items as it goes.
typedef struct Walk {
    Planner *planner;
    ArrayView view;
    Reading reading;
    uint64_t start, tail;
    uint64_t next; // the next item, when they are packed
} Walk;

// Whether its scalars follow each other in memory, in order and with no gaps.
static bool is_one_run(const shoal_layout *layout) {
    for (; layout->element; layout = layout->element)
        if (layout->stride != layout->element->size || !layout->count)
            return false;
    return layout->kind != SHOAL_LAYOUT_STRUCT;
}

static void walk_layout(Walk *walk, const shoal_layout *layout, uint64_t device) {
    const ArrayView view = walk->view;
    bool widens = view.item->type == SHOAL_TYPE_BOOL && scalar_size_in(layout) > 1;
    if (widens ? layout->kind == SHOAL_LAYOUT_SCALAR : is_one_run(layout)) {
        uint64_t unit = widens ? layout->size : view.item_size, count = layout->size / unit;
        uint64_t first = walk->reading == READ_PACKED ? walk->next : (device - walk->start) / unit;
        if (widens)
            add_run(walk->planner,
                    (ByteRun){view_of_item(view, first).offset, device, unit, .is_bool = true});
        else
            add_items(walk->planner, view, first, count, device);
        walk->next += count;
    } else if (layout->kind == SHOAL_LAYOUT_STRUCT) {
        for (uint64_t i = 0; i < layout->count; i++)
            walk_layout(walk, layout->members[i].layout, device + layout->members[i].offset);
    } else {
        for (uint64_t i = 0; i < (layout->count ? layout->count : walk->tail); i++)
            walk_layout(walk, layout->element, device + i * layout->stride);
    }
}

void plan_numbers(Planner *planner, const shoal_layout *layout, ArrayView view, Reading reading,
                  uint64_t device, uint64_t tail) {
    walk_layout(&(Walk){planner, view, reading, device, tail}, layout, device);
}

static bool leaves_bytes_in_place(const Packing *packing, const Segment *segment, int64_t origin) {
    if (segment->rank > 1 || (segment->rank && packing->axes.items[segment->first_axis].stride !=
                                                   (int64_t)segment->stride))
        return false;
    for (uint32_t i = 0; i < segment->run_count; i++) {
        const ByteRun *run = &packing->runs.items[segment->first_run + i];
        if (run->swap || run->is_bool ||
            segment->host + run->host - origin != (int64_t)(segment->device + run->device))
            return false;
    }
    return true;
}

// A record's padding is no part of its footprint: in a view of some fields, it holds the others.
static void add_footprints(Planner *planner, ArrayView view) {
    for (size_t i = 0; i < view.item->field_count; i++)
        add_footprints(planner, view_of_field(planner->arena, view, &view.item->fields[i]));
    if (view_has_records(view) || !view.count)
        return;
    Footprint footprint = {view.offset, view.item_size, planner->packing.axes.count};
    footprint.rank = add_axes(planner, view);
    PUSH(planner->arena, planner->packing.footprints, footprint);
}

HostArray plan_finish(Planner *planner, ArrayView view, const void *data, uint64_t size) {
    Packing *packing = &planner->packing;
    if (!size)
        return (HostArray){(uint8_t *)data};
    bool in_place = view_is_contiguous(view) && view.count * view.item_size >= size;
    uint64_t covered = 0;
    for (uint32_t i = 0; i < packing->segments.count; i++) {
        const Segment *segment = &packing->segments.items[i];
        in_place =
            in_place && (!segment->count || leaves_bytes_in_place(packing, segment, view.offset));
        for (uint32_t j = 0; j < segment->run_count; j++)
            covered += segment->count * packing->runs.items[segment->first_run + j].size;
    }
    if (in_place && (covered == size || !(view.item->flags & SHOAL_ARRAY_SHARED_GAPS)))
        return (HostArray){data ? (uint8_t *)data + view.offset : NULL, size};
    // Swapped fields of an opaque type may share bytes, which `covered` would count twice.
    packing->has_padding = covered != size || has_swapped_fields(view.item);
    add_footprints(planner, view);
    return (HostArray){(uint8_t *)data, size, arena_copy(planner->arena, packing, sizeof *packing)};
}
