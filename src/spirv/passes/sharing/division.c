// Rewrites what a kernel gets by dividing its id, so that each coordinate depends on the column
// alone, or on the row alone. In a grid that is cut at w * h:
//
//     id % w           =>    column % w
//     id / w % h       =>    column / w
//     id / (w * h)     =>    row
#include "spirv/passes/sharing/slicer.h"

static Inst *slice_factor(Slicer *slicer, Inst *factor) {
    return build_cast(&slicer->builder, type_u32(slicer->lowering->module),
                      slice_value(slicer, &slicer->common, factor));
}

static Inst *slice_product(Slicer *slicer, Product product) {
    Inst *value = constant_u32(slicer->lowering->module, product.constant);
    for (uint32_t i = 0; i < product.count; i++)
        value = build_binary(&slicer->builder, SpvOpIMul, value,
                             slice_factor(slicer, product.factors[i]));
    return value;
}

// It may be divided by before it is known that the slice holds.
static Inst *not_zero(Builder *builder, Inst *value) {
    return value->op == SpvOpConstant ? value
                                      : build_glsl(builder, GLSLstd450UMax, value->type,
                                                   INSTS(value, constant_u32(builder->module, 1)));
}

static void require(Slicer *slicer, Inst *condition) {
    slicer->slice->holds =
        build_binary(&slicer->builder, SpvOpLogicalAnd, slicer->slice->holds, condition);
}

static void require_modest(Slicer *slicer, Product product) {
    Builder *builder = &slicer->builder;
    Inst *room = constant_u32(builder->module, (MAX_PRODUCT - 1) / product.constant);
    for (uint32_t i = 0; i < product.count; i++) {
        Inst *factor = slice_factor(slicer, product.factors[i]);
        require(slicer, build_binary(builder, SpvOpULessThan,
                                     build_with(builder, SpvOpISub, factor, 1), room));
        room = build_binary(builder, SpvOpUDiv, room, not_zero(builder, factor));
    }
}

static void require_wide(Slicer *slicer, Product product) {
    require(slicer, build_with(&slicer->builder, SpvOpUGreaterThanEqual,
                               slice_product(slicer, product), MIN_SPLIT));
}

void slice_cuts(Slicer *slicer) {
    Module *module = slicer->lowering->module;
    Slice *slice = slicer->slice;
    const Grid *grid = &slice->grid;
    slice->holds = constant_bits(module, type_bool(module), true);
    for (uint32_t i = 0; i < COUNT_OF(slice->cuts); i++)
        slice->cuts[i] = slice_product(slicer, grid->cuts[i]);
    if (grid->kind != GRID_SPLIT)
        return;
    for (uint32_t i = 0; i < grid->divisors.count; i++)
        require_modest(slicer, grid->divisors.items[i]);
    require_wide(slicer, grid->cuts[0]);
    Product rows;
    if (product_divides(grid->cuts[0], grid->cuts[1], &rows) && !is_endless(rows))
        require_wide(slicer, rows);
}

Inst *slice_digits(Slicer *slicer, const GridThread *thread, Inst *value) {
    Builder *builder = &slicer->builder;
    const Grid *grid = &slicer->slice->grid;
    Digits digits = grid->kind == GRID_AXES ? (Digits){ID_NONE} : digits_of(value);
    DigitsPart parts[3];
    uint32_t count = digits.id == (grid->kind == GRID_SPLIT ? ID_GLOBAL : ID_LOCAL)
                         ? cut_digits(digits, grid->cuts, parts)
                         : 0;
    Inst *const *at = grid->kind == GRID_SPLIT ? thread->place.at : thread->within;
    Inst *sum = constant_u32(builder->module, 0);
    for (const DigitsPart *part = parts; part < parts + count; part++) {
        bool is_plane = part->coordinate == DIRECTIONS;
        slicer->slice->divides_rows |=
            !is_plane && (!is_one(part->divisor) || !is_endless(part->modulus));
        Inst *term =
            build_binary(builder, SpvOpUDiv, is_plane ? thread->place.plane : at[part->coordinate],
                         not_zero(builder, slice_product(slicer, part->divisor)));
        if (!is_endless(part->modulus))
            term = build_binary(builder, SpvOpUMod, term,
                                not_zero(builder, slice_product(slicer, part->modulus)));
        term = build_binary(builder, SpvOpIMul, term, slice_product(slicer, part->factor));
        sum = build_binary(builder, SpvOpIAdd, sum, term);
    }
    return count ? build_cast(builder, value->type, sum) : NULL;
}
