// Loads and stores of a matrix that is in fragments. Its bounds have been checked as a whole.
//
// In general each thread moves its own elements, one at a time. The array's numbers may be wider or
// narrower than the matrix's, and then their bits are cut up or joined. For NVIDIA's matrix units
// there are two quicker ways, if the lines are aligned: a thread moves each run as one, or the warp
// loads tiles of 8 lines of 16 bytes from workgroup memory.
#include "spirv/passes/fragments.h"

typedef struct Mover {
    Fragmenter *fragmenter;
    Builder *builder;
    const Fragment *fragment;
    const Inst *access;
    bool along_rows;      // a line in memory is a row of the matrix as it is held
    Inst *number;         // the type of the array's scalars
    uint32_t number_size; // in bytes
    uint32_t size;        // of the matrix's
} Mover;

// Where one of a thread's elements is in memory.
typedef struct Position {
    Inst *line, *along; // in the matrix's elements
    Inst *exists;       // false for a spare one, which is given the place of one at the edge
} Position;

static Inst *build_coordinate(const Mover *mover, Inst *own, uint32_t first, uint32_t span,
                              uint32_t limit, Inst **exists) {
    Builder *builder = mover->builder;
    Inst *coordinate = build_with(builder, SpvOpIAdd, own, first);
    if (round_up(first + 1, span) <= limit)
        return coordinate;
    *exists = build_binary(builder, SpvOpLogicalAnd, *exists,
                           build_with(builder, SpvOpULessThan, coordinate, limit));
    return build_glsl(builder, GLSLstd450UMin, own->type,
                      INSTS(coordinate, constant_u32(builder->module, limit - 1)));
}

static Position position_of(const Mover *mover, uint32_t element) {
    const Fragmenter *grid = mover->fragmenter;
    const Fragment *fragment = mover->fragment;
    Module *module = mover->builder->module;
    Inst *exists = constant_bits(module, type_bool(module), true);
    Inst *row = build_coordinate(mover, grid->row, element / fragment->across * grid->grid_rows,
                                 grid->grid_rows, fragment->rows, &exists);
    Inst *column =
        build_coordinate(mover, build_with(mover->builder, SpvOpIMul, grid->column, fragment->run),
                         first_column(grid, fragment, element % fragment->across),
                         grid->grid_columns * fragment->run, fragment->columns, &exists);
    return mover->along_rows ? (Position){row, column, exists} : (Position){column, row, exists};
}

// To one of the array's scalars, counted along a line. Its use must be the next thing built.
static Inst *build_pointer(const Mover *mover, Inst *line, Inst *scalar) {
    Builder *builder = mover->builder;
    const Inst *access = mover->access;
    uint32_t components = type_components(array_element(access));
    Inst *start = build_binary(builder, SpvOpIMul, line, operand(access, MATRIX_STRIDE));
    start =
        build_binary(builder, SpvOpIAdd, start, build_with(builder, SpvOpUDiv, scalar, components));
    InstList indices = {0};
    Arena *arena = builder->module->arena;
    for (uint32_t i = 0; i + 1 < access_depth(access); i++)
        PUSH(arena, indices, access_index(access, i));
    PUSH(arena, indices, build_binary(builder, SpvOpIAdd, start, operand(access, MATRIX_FIRST)));
    if (components > 1)
        PUSH(arena, indices, build_with(builder, SpvOpUMod, scalar, components));
    Inst *pointer = build_access(builder, access_variable(access), indices.items, indices.count);
    pointer->op = SpvOpInBoundsAccessChain;
    return pointer;
}

// To the array's scalar in which an element starts, or to the one `further` on.
static Inst *build_pointer_at(const Mover *mover, Position at, uint32_t further) {
    Builder *builder = mover->builder;
    Inst *scalar = mover->size > mover->number_size
                       ? build_with(builder, SpvOpIMul, at.along, mover->size / mover->number_size)
                       : build_with(builder, SpvOpUDiv, at.along, mover->number_size / mover->size);
    return build_pointer(mover, at.line, build_with(builder, SpvOpIAdd, scalar, further));
}

static Inst *load_element(const Mover *mover, Position at) {
    Builder *builder = mover->builder;
    Inst *component = mover->fragment->component, *parts[4];
    if (mover->size > mover->number_size) {
        uint32_t count = mover->size / mover->number_size;
        for (uint32_t i = 0; i < count; i++)
            parts[i] = build_load(builder, build_pointer_at(mover, at, i));
        Inst *vector = type_vector(builder->module, mover->number, count);
        return build_cast(builder, component,
                          build(builder, SpvOpCompositeConstruct, vector, parts, count));
    }
    uint32_t count = mover->number_size / mover->size;
    Inst *held = build_cast(builder, type_vector(builder->module, component, count),
                            build_load(builder, build_pointer_at(mover, at, 0)));
    return count == 1 ? held
                      : BUILD(builder, SpvOpVectorExtractDynamic, component, held,
                              build_with(builder, SpvOpUMod, at.along, count));
}

static Inst *load_elements(const Mover *mover) {
    uint32_t count = element_count(mover->fragment);
    Inst **elements = NEW_ARRAY(mover->builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = load_element(mover, position_of(mover, i));
    return pack_fragment(mover->fragmenter, mover->fragment, elements);
}

// The element that is `step` further along its line than one of the thread's own.
static Inst *fetch_neighbour(const Mover *mover, Inst *const *elements, uint32_t element,
                             uint32_t step) {
    Fragmenter *grid = mover->fragmenter;
    const Fragment *fragment = mover->fragment;
    uint32_t down = element / fragment->across, index = element % fragment->across, lanes_on = 0;
    if (mover->along_rows) {
        uint32_t column = first_column(grid, fragment, index) + step;
        index = index_of_column(grid, fragment, column);
        lanes_on = holder_of_column(grid, fragment, column);
    } else {
        down += step / grid->grid_rows;
        lanes_on = step % grid->grid_rows * grid->grid_columns;
    }
    Inst *held = elements[down * fragment->across + index];
    if (!lanes_on)
        return held;
    Inst *lane = build_with(mover->builder, SpvOpIAdd, grid->lane, lanes_on);
    return build_from_lane(
        grid, held,
        build_with(mover->builder, SpvOpUMod, lane, grid->grid_rows * grid->grid_columns));
}

// Where elements share one of the array's scalars, the thread that has the first stores them all.
static void store_element(const Mover *mover, Inst *const *elements, uint32_t element) {
    Builder *builder = mover->builder;
    const Fragmenter *grid = mover->fragmenter;
    const Fragment *fragment = mover->fragment;
    uint32_t sharing = MAX(mover->number_size / mover->size, 1);
    uint32_t scalars = MAX(mover->size / mover->number_size, 1);
    uint32_t first = mover->along_rows ? first_column(grid, fragment, element % fragment->across)
                                       : element / fragment->across * grid->grid_rows;
    if (first % sharing || first >= (mover->along_rows ? fragment->columns : fragment->rows))
        return;
    Inst *parts[4], *value = elements[element];
    for (uint32_t i = 0; i < sharing; i++)
        parts[i] = fetch_neighbour(mover, elements, element, i);
    if (sharing > 1)
        value = build(builder, SpvOpCompositeConstruct,
                      type_vector(builder->module, fragment->component, sharing), parts, sharing);
    value = build_cast(builder, type_vector(builder->module, mover->number, scalars), value);

    Position at = position_of(mover, element);
    Inst *leads =
        build_with(builder, SpvOpIEqual, build_with(builder, SpvOpUMod, at.along, sharing), 0);
    if (grid->grid_rows == 1) // every thread has it
        leads = build_with(builder, SpvOpIEqual, grid->lane, 0);
    Conditional stores =
        build_if(builder, build_binary(builder, SpvOpLogicalAnd, at.exists, leads));
    for (uint32_t i = 0; i < scalars; i++) {
        Inst *part = scalars > 1 ? build_extract(builder, value, i) : value;
        build_store(builder, build_pointer_at(mover, at, i), part);
    }
    build_end_if(builder, stores, NULL);
}

static Inst *move_elements(const Mover *mover) {
    if (mover->access->op == OP_MATRIX_LOAD)
        return load_elements(mover);
    Inst **elements = unpack_fragment(mover->fragmenter, operand(mover->access, MATRIX_STORED));
    for (uint32_t i = 0; i < element_count(mover->fragment); i++)
        store_element(mover, elements, i);
    return NULL;
}

static Inst *move_runs(const Mover *mover) {
    Builder *builder = mover->builder;
    const Fragment *fragment = mover->fragment;
    bool loads = mover->access->op == OP_MATRIX_LOAD;
    uint32_t count = type_child_count(fragment->type), width = fragment->run / fragment->per_word;
    Inst *type = type_vector(builder->module, type_child(fragment->type, 0), width);
    Inst **words = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; !loads && i < count; i++)
        words[i] = build_extract(builder, operand(mover->access, MATRIX_STORED), i);
    for (uint32_t i = 0; i < count; i += width) {
        Position at = position_of(mover, i * fragment->per_word);
        if (loads) {
            Inst *run = BUILD(builder, OP_LOAD_WORDS, type, build_pointer_at(mover, at, 0));
            for (uint32_t part = 0; part < width; part++)
                words[i + part] = width > 1 ? build_extract(builder, run, part) : run;
        } else {
            Inst *run = width > 1 ? build(builder, SpvOpCompositeConstruct, type, words + i, width)
                                  : words[i];
            BUILD(builder, OP_STORE_WORDS, NULL, build_pointer_at(mover, at, 0), run);
        }
    }
    return loads ? build(builder, SpvOpCompositeConstruct, fragment->type, words, count) : NULL;
}

// A thread gets one word of each tile. Up to four tiles come at once, in the order in which a
// product wants their registers, and each eight threads give the addresses of one tile's lines.
static Inst *load_tiles(const Mover *mover) {
    Builder *builder = mover->builder;
    const Fragment *fragment = mover->fragment;
    uint32_t across = fragment->across / fragment->per_word, count = fragment->down * across;
    uint32_t high = 2 - fragment->down % 2, wide = 2 - across % 2;
    uint32_t row_step = fragment->use == MATRIX_LEFT ? 1 : wide;
    uint32_t column_step = fragment->use == MATRIX_LEFT ? high : 1;
    Inst *tile = build_with(builder, SpvOpUDiv, mover->fragmenter->lane, TILE_LINES);
    Inst *row =
        build_with(builder, SpvOpUMod, build_with(builder, SpvOpUDiv, tile, row_step), high);
    Inst *column =
        build_with(builder, SpvOpUMod, build_with(builder, SpvOpUDiv, tile, column_step), wide);
    Inst *own_line = build_binary(
        builder, SpvOpIAdd, build_with(builder, SpvOpUMod, mover->fragmenter->lane, TILE_LINES),
        build_with(builder, SpvOpIMul, mover->along_rows ? row : column, TILE_LINES));
    Inst *type = type_vector(builder->module, type_u32(builder->module), high * wide);
    Inst **words = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < fragment->down; i += high) {
        for (uint32_t j = 0; j < across; j += wide) {
            Inst *line =
                build_with(builder, SpvOpIAdd, own_line, (mover->along_rows ? i : j) * TILE_LINES);
            Inst *along = mover->along_rows ? build_with(builder, SpvOpIAdd, column, j)
                                            : build_with(builder, SpvOpIAdd, row, i);
            along = build_with(builder, SpvOpIMul, along, TILE_BYTES / mover->number_size);
            Inst *tiles = BUILD(builder, OP_LOAD_TILES, type, build_pointer(mover, line, along));
            inst_add_literal(builder->module, tiles, !mover->along_rows);
            for (uint32_t k = 0; k < high * wide; k++)
                words[(i + k / row_step % high) * across + j + k / column_step % wide] =
                    high * wide > 1 ? build_extract(builder, tiles, k) : tiles;
        }
    }
    return build(builder, SpvOpCompositeConstruct, fragment->type, words, count);
}

static Inst *move_quickly_if(const Mover *mover, Inst *aligned, Inst *quickly(const Mover *)) {
    Builder *builder = mover->builder;
    if (aligned->op == SpvOpConstantTrue || aligned->op == SpvOpConstantFalse)
        return (aligned->op == SpvOpConstantTrue ? quickly : move_elements)(mover);
    Inst *merge = build_split(builder), *values[2], *ends[2];
    Inst *arms[] = {block_new(builder->module), block_new(builder->module)};
    build_selection(builder, aligned, arms[0], arms[1], merge);
    for (int i = 0; i < 2; i++) {
        build_block(builder, arms[i]);
        values[i] = (i ? move_elements : quickly)(mover);
        ends[i] = builder->block;
        build_branch(builder, merge);
    }
    *builder = (Builder){builder->module, merge, merge->first, builder->line};
    return values[0]
               ? BUILD(builder, SpvOpPhi, values[0]->type, values[0], ends[0], values[1], ends[1])
               : NULL;
}

Inst *build_fragment_access(Fragmenter *fragmenter, const Inst *access) {
    const Fragment *fragment = fragment_of(fragmenter, accessed_matrix(access));
    Inst *number = type_scalar(array_element(access));
    Mover mover = {fragmenter,
                   &fragmenter->builder,
                   fragment,
                   access,
                   .along_rows =
                       (fragment->use == MATRIX_RIGHT) == literal(access, MATRIX_BY_COLUMNS),
                   .number = number,
                   .number_size = numeric_size(number),
                   .size = numeric_size(fragment->component)};
    uint32_t run_size = fragment->run * mover.size;
    bool has_spare = element_count(fragment) * fragmenter->grid_rows * fragmenter->grid_columns >
                     fragment->rows * fragment->columns;
    if (fragmenter->lowering->matrix_form != MATRICES_IN_FRAGMENTS || has_spare ||
        mover.number_size > 4 || !has_aligned_array(fragmenter->lowering, access))
        return move_elements(&mover);
    if (access->op == OP_MATRIX_LOAD && is_access_to(access, SpvStorageClassWorkgroup) &&
        run_size == 4 && (mover.along_rows || mover.size == 2))
        return move_quickly_if(&mover, build_lines_aligned(mover.builder, access, TILE_BYTES),
                               load_tiles);
    if (mover.along_rows && (run_size == 4 || run_size == 8))
        return move_quickly_if(&mover, build_lines_aligned(mover.builder, access, run_size),
                               move_runs);
    return move_elements(&mover);
}
