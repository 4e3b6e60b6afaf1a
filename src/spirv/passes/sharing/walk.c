#include "spirv/passes/sharing/walk.h"

static Inst *first_thread(Lowering *lowering, Builder *builder, uint32_t axis) {
    Inst *base = axis_field(lowering, lowering->lowered->base_group, "base_group", axis);
    return build_with(builder, SpvOpIMul, base, lowering->lowered->local_size[axis]);
}

static Inst *at_most(Builder *builder, Inst *value, Inst *limit) {
    return build_glsl(builder, GLSLstd450UMin, value->type, INSTS(value, limit));
}

// The quotient of a number that is at least 1, rounded up.
static Inst *count_parts(Builder *builder, Inst *total, Inst *part) {
    Inst *last = build_with(builder, SpvOpISub, total, 1);
    return build_with(builder, SpvOpIAdd, build_binary(builder, SpvOpUDiv, last, part), 1);
}

// The host may not know the cuts, and so how many tiles there are. It starts twice as many
// workgroups as full tiles would need. Those that are left over end at once, and if there are too
// few they loop.
static void walk_split_grid(Lowering *lowering, Builder *builder, const Grid *grid, TileWalk *walk,
                            const uint32_t size[DIRECTIONS]) {
    Module *module = lowering->module;
    uint32_t share = lowering->lowered->tile[0] = MAX(size[COLUMN] * size[ROW] / 2, 1);
    Place *origin = &walk->origin;
    Inst *first = first_thread(lowering, builder, 0), *span = span_field(lowering, 0);
    Inst *end = build_binary(builder, SpvOpIAdd, first, span), *width = origin->cuts[0];
    Inst *columns = at_most(builder, width, end), *rows = count_parts(builder, end, width);
    // The rows before the dispatch are skipped; or, where there are planes, those planes.
    bool has_planes = !is_endless(grid->cuts[1]);
    Inst *skipped = build_binary(builder, SpvOpUDiv, first, origin->cuts[has_planes]);
    Inst *left = build_binary(builder, SpvOpISub,
                              count_parts(builder, end, origin->cuts[has_planes]), skipped);
    rows = has_planes
               ? at_most(builder, rows, build_binary(builder, SpvOpUDiv, origin->cuts[1], width))
               : left;
    Inst *across = count_parts(builder, columns, constant_u32(module, size[COLUMN]));
    Inst *in_plane = build_binary(builder, SpvOpIMul, across,
                                  count_parts(builder, rows, constant_u32(module, size[ROW])));
    walk->step = count_parts(builder, span, constant_u32(module, share));
    walk->tiles =
        build_count(builder, physical_id(builder, SpvBuiltInWorkgroupId, 0),
                    has_planes ? build_binary(builder, SpvOpIMul, in_plane, left) : in_plane);

    Inst *tile = walk->tiles.value;
    if (has_planes) {
        origin->plane = build_binary(builder, SpvOpIAdd, skipped,
                                     build_binary(builder, SpvOpUDiv, tile, in_plane));
        tile = build_binary(builder, SpvOpUMod, tile, in_plane);
    }
    Inst *down =
        build_with(builder, SpvOpIMul, build_binary(builder, SpvOpUDiv, tile, across), size[ROW]);
    origin->at[COLUMN] = build_with(builder, SpvOpIMul,
                                    build_binary(builder, SpvOpUMod, tile, across), size[COLUMN]);
    origin->at[ROW] = has_planes ? down : build_binary(builder, SpvOpIAdd, skipped, down);
    walk->count[COLUMN] = build_binary(builder, SpvOpISub, columns, origin->at[COLUMN]);
    walk->count[ROW] = build_binary(builder, SpvOpISub, rows, down);
}

static void walk_axis(Lowering *lowering, Builder *builder, const Grid *grid, TileWalk *walk,
                      uint32_t way, uint32_t size) {
    uint32_t axis = grid->axes[way], local_size = lowering->lowered->local_size[axis];
    uint32_t each = grid->workgroup[way];
    // A tile must stand for whole threads. In a folded grid each of those in y is several rows.
    size -= each > local_size ? size % each : 0;
    lowering->lowered->tile[axis] = size * local_size / each;
    Inst *total = span_field(lowering, axis);
    if (each != local_size)
        total =
            build_with(builder, SpvOpIMul, build_with(builder, SpvOpUDiv, total, local_size), each);
    Inst *base = axis_field(lowering, lowering->lowered->base_group, "base_group", axis);
    Inst *before =
        build_with(builder, SpvOpIMul, physical_id(builder, SpvBuiltInWorkgroupId, axis), size);
    walk->origin.at[way] = build_multiply_add(builder, base, each, before);
    walk->count[way] = at_most(builder, build_binary(builder, SpvOpISub, total, before),
                               constant_u32(builder->module, size));
}

TileWalk begin_tiles(Lowering *lowering, Builder *builder, const Grid *grid, Inst *const cuts[2],
                     const uint32_t size[DIRECTIONS]) {
    Inst *zero = constant_u32(lowering->module, 0), *one = constant_u32(lowering->module, 1);
    TileWalk walk = {{{zero, zero}, .plane = zero, .cuts = {cuts[0], cuts[1]}}, {one, one}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        lowering->lowered->tile[axis] = 1;
        walk.origin.others[axis] =
            build_binary(builder, SpvOpIAdd, first_thread(lowering, builder, axis),
                         physical_id(builder, SpvBuiltInWorkgroupId, axis));
    }
    if (grid->kind == GRID_SPLIT)
        walk_split_grid(lowering, builder, grid, &walk, size);
    else
        for (uint32_t way = 0; way < DIRECTIONS && grid->axes[way] != NO_AXIS; way++)
            walk_axis(lowering, builder, grid, &walk, way, size[way]);
    return walk;
}

void end_tiles(Builder *builder, const TileWalk *walk) {
    if (walk->step)
        build_end_count_by(builder, walk->tiles, walk->step);
}

static Inst *is_within(Builder *builder, Inst *value, Inst *first, Inst *count) {
    return build_binary(builder, SpvOpULessThan, build_binary(builder, SpvOpISub, value, first),
                        count);
}

Inst *is_in_dispatch(Lowering *lowering, Builder *builder, const Grid *grid, const TileWalk *walk,
                     const GridThread *thread) {
    Inst *inside = constant_bits(lowering->module, type_bool(lowering->module), true);
    if (grid->kind == GRID_SPLIT)
        inside = is_within(builder, thread->ids[ID_GLOBAL][0], first_thread(lowering, builder, 0),
                           span_field(lowering, 0));
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        inside = build_binary(
            builder, SpvOpLogicalAnd, inside,
            is_within(builder, thread->place.at[way], walk->origin.at[way], walk->count[way]));
    return inside;
}
