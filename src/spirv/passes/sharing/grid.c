#include "spirv/passes/sharing/grid.h"

#include "spirv/fold.h"

// A constant n that is smaller than this would leave most of each tile empty.
enum { MIN_SPLIT = 16, MAX_GRIDS = 6 };

// The quotient or the remainder of a thread's id in x.
typedef struct Division {
    IdKind id; // ID_NONE for any other value
    Inst *divisor;
    bool is_signed;
    SpvOp remainder; // the instruction that takes it; SpvOpNop for a quotient
} Division;

static bool is_number(const Inst *value, uint32_t number) {
    uint64_t bits = 0;
    return constant_value(value, &bits) && (uint32_t)bits == number;
}

static bool is_test_for(const Inst *condition, const Inst *value, uint32_t number) {
    return condition->op == SpvOpIEqual && without_casts(operand(condition, 0)) == value &&
           is_number(operand(condition, 1), number);
}

// WGSL divides by 1 in place of 0, as a grid does, and in place of -1 for the least integer, which
// no id is in a launch that gets a grid.
static Inst *without_guard(Inst *divisor, const Inst *id, bool is_signed) {
    if (!is_signed && divisor->op == SpvOpExtInst && literal(divisor, 1) == GLSLstd450UMax &&
        is_number(operand(divisor, 3), 1))
        return without_casts(operand(divisor, 2));
    if (divisor->op != SpvOpSelect || !is_number(operand(divisor, 1), 1))
        return divisor;
    Inst *condition = operand(divisor, 0), *plain = without_casts(operand(divisor, 2));
    if (condition->op == SpvOpLogicalOr && operand(condition, 1)->op == SpvOpLogicalAnd &&
        is_test_for(operand(operand(condition, 1), 0), id, 1U << 31))
        condition = operand(condition, 0);
    return is_test_for(condition, plain, 0) ? plain : divisor;
}

// Constants are made unsigned, so that equal ones are the same instruction.
static Inst *plain_divisor(Module *module, Inst *value) {
    value = without_casts(value);
    return value->op == SpvOpConstant ? constant_u32(module, literal(value, 0)) : value;
}

static Division division_of(Module *module, Inst *inst);

// id - id / n * n
static Division difference_of(Module *module, const Inst *inst, IdKind id) {
    const Inst *product = without_casts(operand(inst, 1));
    for (uint32_t side = 0; product->op == SpvOpIMul && side < 2; side++) {
        Division division = division_of(module, without_casts(operand(product, side)));
        if (division.id == id && !division.remainder &&
            division.divisor == plain_divisor(module, operand(product, !side))) {
            division.remainder = SpvOpISub;
            return division;
        }
    }
    return (Division){ID_NONE};
}

static Division division_of(Module *module, Inst *inst) {
    if (inst->count != 2 || !is_int32(inst->type) || !operand(inst, 0) || !operand(inst, 1))
        return (Division){ID_NONE};
    Inst *dividend = without_casts(operand(inst, 0));
    Inst *divisor = plain_divisor(module, operand(inst, 1));
    IdKind id = id_of(dividend).axis ? ID_NONE : id_of(dividend).kind;
    uint32_t number = divisor->op == SpvOpConstant ? literal(divisor, 0) : UINT32_MAX;
    bool natural = number < 1U << 31;
    SpvOp op = inst->op;
    switch (op) {
    case SpvOpUDiv:
    case SpvOpUMod:
        return (Division){id, without_guard(divisor, dividend, false), false,
                          op == SpvOpUMod ? op : SpvOpNop};
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return (Division){id, without_guard(divisor, dividend, true), !natural,
                          op == SpvOpSDiv ? SpvOpNop : op};
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return (Division){number < 31 ? id : ID_NONE, constant_u32(module, 1U << number % 32)};
    case SpvOpBitwiseAnd:
        return (Division){natural && !(number & (number + 1)) ? id : ID_NONE,
                          constant_u32(module, number + 1), false, op};
    case SpvOpISub:
        return difference_of(module, inst, id);
    default:
        return (Division){ID_NONE};
    }
}

static bool is_long_axis(const Lowering *lowering, uint32_t axis) {
    return axis < lowering->variant->dimensions && !(lowering->variant->narrow >> axis & 1);
}

static void add_grid(Lowering *lowering, GridList *grids, Grid grid) {
    for (uint32_t i = 0; grid.divisor && i < grids->count; i++)
        if (grids->items[i].kind == grid.kind && grids->items[i].divisor == grid.divisor)
            return;
    if (grids->count < MAX_GRIDS)
        PUSH(lowering->module->arena, *grids, grid);
}

static void add_divided_grid(Lowering *lowering, GridList *grids, Division division) {
    const uint32_t *size = lowering->lowered->local_size;
    uint32_t width = division.divisor->op == SpvOpConstant ? literal(division.divisor, 0) : 0;
    if (division.id == ID_GLOBAL && (!width || width >= MIN_SPLIT) &&
        !is_skipped(lowering->module, "split_ids"))
        add_grid(lowering, grids,
                 (Grid){GRID_SPLIT, {0, NO_AXIS}, division.divisor, division.is_signed});
    if (division.id == ID_LOCAL && width && size[0] % width == 0 && size[0] == volume(size) &&
        lowering->variant->dimensions > 1 && lowering->lowered->whole_workgroups &&
        !is_skipped(lowering->module, "fold_workgroups"))
        add_grid(lowering, grids,
                 (Grid){GRID_FOLDED, {0, 1}, division.divisor, false, {width, size[0] / width}});
}

GridList find_grids(Lowering *lowering) {
    const uint32_t *order = lowering->tiling.order, *size = lowering->lowered->local_size;
    GridList grids = {0};
    for (uint32_t first = 0; first < 2; first++)
        for (uint32_t second = first + 1; second < 3; second++) {
            uint32_t across = order[first], down = order[second];
            if (is_long_axis(lowering, across) && is_long_axis(lowering, down))
                add_grid(
                    lowering, &grids,
                    (Grid){GRID_AXES, {across, down}, .workgroup = {size[across], size[down]}});
        }
    EACH_IN_FUNCTION (inst, lowering->function) {
        Division division = division_of(lowering->module, inst);
        if (division.id && !division.remainder)
            add_divided_grid(lowering, &grids, division);
    }
    if (is_long_axis(lowering, order[0]))
        add_grid(lowering, &grids,
                 (Grid){GRID_AXES, {order[0], NO_AXIS}, .workgroup = {size[order[0]], 1}});
    return grids;
}

static Inst *is_negative(Builder *builder, const Grid *grid, Inst *value) {
    return grid->is_signed ? build_with(builder, SpvOpSLessThan, value, 0)
                           : constant_bits(builder->module, type_bool(builder->module), false);
}

static Inst *negate_if(Builder *builder, Inst *condition, Inst *value) {
    Inst *zero = constant_u32(builder->module, 0);
    return build_choice(builder, condition, build_binary(builder, SpvOpISub, zero, value), value);
}

// The columns of a split grid.
static Inst *split_width(Builder *builder, const Grid *grid, Inst *divisor) {
    Inst *width = negate_if(builder, is_negative(builder, grid, divisor), divisor);
    return build_choice(builder, build_with(builder, SpvOpIEqual, width, 0),
                        constant_u32(builder->module, 1), width);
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
        Inst *width = split_width(builder, grid, thread->place.divisor);
        Inst *start = build_binary(builder, SpvOpIMul, at[ROW], width);
        set_global_id(lowering, builder, thread, 0,
                      build_binary(builder, SpvOpIAdd, start, at[COLUMN]));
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

Inst *grid_division(Builder *builder, const Grid *grid, const GridThread *thread, Inst *inst) {
    Division division = division_of(builder->module, inst);
    if (!grid->divisor || division.id != (grid->kind == GRID_SPLIT ? ID_GLOBAL : ID_LOCAL) ||
        division.divisor != grid->divisor || division.is_signed != grid->is_signed)
        return NULL;
    if (grid->kind == GRID_FOLDED)
        return thread->within[division.remainder ? COLUMN : ROW];
    const Place *place = &thread->place;
    Inst *negative = is_negative(builder, grid, place->divisor), *column = place->at[COLUMN];
    if (!division.remainder)
        return negate_if(builder, negative, place->at[ROW]);
    Inst *zero = constant_u32(builder->module, 0), *more = zero;
    // This remainder takes the divisor's sign.
    if (division.remainder == SpvOpSMod)
        more = build_choice(builder,
                            build_binary(builder, SpvOpLogicalAnd, negative,
                                         build_with(builder, SpvOpINotEqual, column, 0)),
                            place->divisor, zero);
    // With n = 0 nothing is subtracted. Each tile then has one row, whose number is the id.
    if (division.remainder == SpvOpISub)
        more = build_choice(builder, build_with(builder, SpvOpIEqual, place->divisor, 0),
                            place->first_row, zero);
    return build_binary(builder, SpvOpIAdd, column, more);
}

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

// The host does not know n, and so how many tiles there are. It starts twice as many workgroups as
// full tiles would need. Those that are left over end at once, and if there are too few they loop.
static void walk_split_grid(Lowering *lowering, Builder *builder, const Grid *grid, TileWalk *walk,
                            const uint32_t size[DIRECTIONS]) {
    Module *module = lowering->module;
    uint32_t share = lowering->lowered->tile[0] = MAX(size[COLUMN] * size[ROW] / 2, 1);
    Inst *divisor = walk->origin.divisor, *width = split_width(builder, grid, divisor);
    Inst *first = first_thread(lowering, builder, 0), *span = span_field(lowering, 0);
    Inst *end = build_binary(builder, SpvOpIAdd, first, span);
    Inst *top = build_binary(builder, SpvOpUDiv, first, width);
    Inst *rows = build_binary(builder, SpvOpISub, count_parts(builder, end, width), top);
    Inst *columns = at_most(builder, width, end);
    Inst *height = build_choice(builder, build_with(builder, SpvOpIEqual, divisor, 0),
                                constant_u32(module, 1), constant_u32(module, size[ROW]));
    Inst *across = count_parts(builder, columns, constant_u32(module, size[COLUMN]));
    Inst *total = build_binary(builder, SpvOpIMul, across, count_parts(builder, rows, height));
    walk->step = count_parts(builder, span, constant_u32(module, share));
    walk->tiles = build_count(builder, physical_id(builder, SpvBuiltInWorkgroupId, 0), total);

    Inst *tile = walk->tiles.value;
    Inst *down =
        build_binary(builder, SpvOpIMul, build_binary(builder, SpvOpUDiv, tile, across), height);
    walk->origin.at[COLUMN] = build_with(
        builder, SpvOpIMul, build_binary(builder, SpvOpUMod, tile, across), size[COLUMN]);
    walk->origin.at[ROW] = build_binary(builder, SpvOpIAdd, top, down);
    walk->count[COLUMN] = build_binary(builder, SpvOpISub, columns, walk->origin.at[COLUMN]);
    walk->count[ROW] = at_most(builder, build_binary(builder, SpvOpISub, rows, down), height);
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

TileWalk begin_tiles(Lowering *lowering, Builder *builder, const Grid *grid, Inst *divisor,
                     const uint32_t size[DIRECTIONS]) {
    Inst *zero = constant_u32(lowering->module, 0), *one = constant_u32(lowering->module, 1);
    TileWalk walk = {{{zero, zero}, .divisor = divisor}, {one, one}};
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
    walk.origin.first_row = walk.origin.at[ROW];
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
