#include "spirv/passes/sharing/grid.h"

enum { MAX_CUTS = 8, MAX_GRIDS = 16 };

static bool is_long_axis(const Lowering *lowering, uint32_t axis) {
    return axis < lowering->variant->dimensions && !(lowering->variant->narrow >> axis & 1);
}

static void add_grid(Lowering *lowering, GridList *grids, Grid grid) {
    if (grids->count < MAX_GRIDS)
        PUSH(lowering->module->arena, *grids, grid);
}

// Those of two long axes, or those of which one is narrow.
static void add_axes(Lowering *lowering, GridList *grids, uint32_t long_axes) {
    const uint32_t *order = lowering->tiling.order, *size = lowering->lowered->local_size;
    for (uint32_t first = 0; first < 2; first++)
        for (uint32_t second = first + 1; second < 3; second++) {
            uint32_t across = order[first], down = order[second];
            if (MAX(across, down) < lowering->variant->dimensions &&
                (uint32_t)is_long_axis(lowering, across) + is_long_axis(lowering, down) ==
                    long_axes)
                add_grid(
                    lowering, grids,
                    (Grid){GRID_AXES, {across, down}, .workgroup = {size[across], size[down]}});
        }
}

static void add_cut(Arena *arena, ProductList *cuts, Product cut) {
    for (uint32_t i = 0; i < cuts->count; i++)
        if (products_equal(cuts->items[i], cut))
            return;
    if (!is_one(cut) && !is_endless(cut))
        PUSH(arena, *cuts, cut);
}

// All that the kernel divides this id by. There are none if there are too many.
static ProductList find_cuts(const Lowering *lowering, IdKind id) {
    ProductList cuts = {0};
    EACH_IN_FUNCTION (inst, lowering->function) {
        Digits digits = digits_of(inst);
        if (digits.id != id)
            continue;
        add_cut(lowering->module->arena, &cuts, digits.low);
        add_cut(lowering->module->arena, &cuts, digits.high);
        if (cuts.count > MAX_CUTS)
            return (ProductList){0};
    }
    return cuts;
}

static bool may_be_wide(Product product) {
    return product.count || product.constant >= MIN_SPLIT;
}

static void add_split_grids(Lowering *lowering, GridList *grids) {
    ProductList cuts = find_cuts(lowering, ID_GLOBAL);
    const Product *end = cuts.items + cuts.count;
    for (const Product *first = cuts.items; first < end; first++)
        if (may_be_wide(*first))
            add_grid(lowering, grids, (Grid){GRID_SPLIT, {0, NO_AXIS}, {*first}, cuts});
    for (const Product *first = cuts.items; first < end; first++)
        for (const Product *second = cuts.items; second < end; second++) {
            Product rows;
            if (product_divides(*first, *second, &rows) && may_be_wide(*first) && may_be_wide(rows))
                add_grid(lowering, grids,
                         (Grid){GRID_SPLIT, {0, NO_AXIS}, {*first, *second}, cuts});
        }
}

static void add_folded_grids(Lowering *lowering, GridList *grids) {
    const uint32_t *size = lowering->lowered->local_size;
    ProductList cuts = find_cuts(lowering, ID_LOCAL);
    for (uint32_t i = 0; i < cuts.count; i++)
        if (cuts.items[i].count)
            return;
    for (uint32_t i = 0; i < cuts.count; i++) {
        uint32_t width = cuts.items[i].constant;
        if (size[0] % width == 0 && size[0] == volume(size))
            add_grid(lowering, grids,
                     (Grid){GRID_FOLDED, {0, 1}, {{width}}, .workgroup = {width, size[0] / width}});
    }
}

GridList find_grids(Lowering *lowering) {
    const Lowered *lowered = lowering->lowered;
    uint32_t first = lowering->tiling.order[0];
    GridList grids = {0};
    add_axes(lowering, &grids, 2);
    if (!lowered->whole_workgroups && !is_skipped(lowering->module, "split_ids"))
        add_split_grids(lowering, &grids);
    if (lowered->whole_workgroups && lowering->variant->dimensions > 1 &&
        !is_skipped(lowering->module, "fold_workgroups"))
        add_folded_grids(lowering, &grids);
    add_axes(lowering, &grids, 1);
    add_axes(lowering, &grids, 0);
    if (is_long_axis(lowering, first))
        add_grid(lowering, &grids,
                 (Grid){GRID_AXES, {first, NO_AXIS}, .workgroup = {lowered->local_size[first], 1}});
    return grids;
}

static void set_global_id(Lowering *lowering, Builder *builder, GridThread *thread, uint32_t axis,
                          Inst *id) {
    uint32_t size = lowering->lowered->local_size[axis];
    thread->ids[ID_GLOBAL][axis] = id;
    thread->ids[ID_LOCAL][axis] = build_with(builder, SpvOpUMod, id, size);
    thread->ids[ID_GROUP][axis] = build_with(builder, SpvOpUDiv, id, size);
}

// Sets the ids along the grid's axes, from the place and `within`.
static void set_ids(Lowering *lowering, Builder *builder, const Grid *grid, GridThread *thread) {
    Inst *const *at = thread->place.at;
    if (grid->kind == GRID_SPLIT) {
        const Place *place = &thread->place;
        Inst *id = build_binary(builder, SpvOpIAdd, at[COLUMN],
                                build_binary(builder, SpvOpIMul, at[ROW], place->cuts[0]));
        id = build_binary(builder, SpvOpIAdd, id,
                          build_binary(builder, SpvOpIMul, place->plane, place->cuts[1]));
        set_global_id(lowering, builder, thread, 0, id);
        return;
    }
    if (grid->kind == GRID_FOLDED) {
        Inst *group = build_with(builder, SpvOpUDiv, at[COLUMN], grid->workgroup[COLUMN]);
        Inst *local = build_multiply_add(builder, thread->within[ROW], grid->workgroup[COLUMN],
                                         thread->within[COLUMN]);
        thread->ids[ID_GROUP][0] = group;
        thread->ids[ID_LOCAL][0] = local;
        thread->ids[ID_GLOBAL][0] =
            build_multiply_add(builder, group, lowering->lowered->local_size[0], local);
        set_global_id(lowering, builder, thread, 1,
                      build_with(builder, SpvOpUDiv, at[ROW], grid->workgroup[ROW]));
        return;
    }
    for (uint32_t way = 0; way < DIRECTIONS && grid->axes[way] != NO_AXIS; way++) {
        set_global_id(lowering, builder, thread, grid->axes[way], at[way]);
        thread->ids[ID_LOCAL][grid->axes[way]] = thread->within[way];
    }
}

GridThread grid_thread(Lowering *lowering, Builder *builder, const Grid *grid, Place place) {
    GridThread thread = {place};
    for (uint32_t axis = 0; axis < 3; axis++)
        set_global_id(lowering, builder, &thread, axis, place.others[axis]);
    for (uint32_t way = 0; way < DIRECTIONS && grid->workgroup[way]; way++)
        thread.within[way] = build_with(builder, SpvOpUMod, place.at[way], grid->workgroup[way]);
    set_ids(lowering, builder, grid, &thread);
    return thread;
}

GridThread grid_neighbour(Lowering *lowering, Builder *builder, const Grid *grid,
                          const GridThread *thread, Inst *const within[DIRECTIONS]) {
    GridThread other = *thread;
    for (uint32_t way = 0; way < DIRECTIONS; way++) {
        if (within[way] == thread->within[way])
            continue;
        Inst *corner = build_binary(builder, SpvOpISub, thread->place.at[way], thread->within[way]);
        other.place.at[way] = build_binary(builder, SpvOpIAdd, corner, within[way]);
        other.within[way] = within[way];
    }
    set_ids(lowering, builder, grid, &other);
    // The workgroup's id must not seem to depend on the place within it.
    for (uint32_t axis = 0; axis < 3; axis++) {
        other.ids[ID_GROUP][axis] = thread->ids[ID_GROUP][axis];
        if (lowering->lowered->local_size[axis] == 1)
            other.ids[ID_GLOBAL][axis] = thread->ids[ID_GLOBAL][axis];
    }
    return other;
}
