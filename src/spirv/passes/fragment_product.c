// The product of two matrices that are in fragments.
//
// NVIDIA's matrix units take 16 rows and 8 columns of it at a time. Any other product is emulated:
// for each k, a thread fetches what it needs of the left's column and the right's row from the
// threads that hold them, and adds their products to its own elements.
#include "spirv/integer_dot.h"
#include "spirv/passes/fragments.h"

enum { UNIT_ROWS = 16, UNIT_COLUMNS = 8, MOST_REGISTERS = 10 };

static bool is_instruction_for(const shoal_matrix_shape *shape, uint32_t m, uint32_t n,
                               uint32_t k) {
    return shape->m == UNIT_ROWS && shape->n == UNIT_COLUMNS && m % shape->m == 0 &&
           n % shape->n == 0 && k % shape->k == 0;
}

static uint32_t words_across(const Fragment *fragment) {
    return fragment->across / fragment->per_word;
}

static Inst **words_of(Fragmenter *fragmenter, Inst *value) {
    uint32_t count = type_child_count(value->type);
    Inst **words = NEW_ARRAY(fragmenter->builder.module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] = build_extract(&fragmenter->builder, value, i);
    return words;
}

// One instruction's operands, as places among the words of the three fragments.
typedef struct Registers {
    Inst **places[MOST_REGISTERS];
    uint32_t count, first_sum;
    Inst *sum_type;
} Registers;

static void build_mma(Builder *builder, const shoal_matrix_shape *shape,
                      const Registers *registers) {
    uint32_t sums = registers->count - registers->first_sum;
    Inst *type = type_vector(builder->module, registers->sum_type, sums);
    Inst *mma = build(builder, OP_MMA, type, NULL, 0);
    inst_add_literal(builder->module, mma, shape->k);
    inst_add_literal(builder->module, mma, shape->operand_type);
    inst_add_literal(builder->module, mma, shape->result_type);
    for (uint32_t i = 0; i < registers->count; i++)
        inst_add_operand(builder->module, mma, *registers->places[i]);
    for (uint32_t i = 0; i < sums; i++)
        *registers->places[registers->first_sum + i] = build_extract(builder, mma, i);
}

// Both operands have their columns in the same order, so it does not matter if that is not quite
// the order that the instruction describes.
static Inst *build_on_units(Fragmenter *fragmenter, const Inst *product,
                            const shoal_matrix_shape *shape) {
    const Fragment *result = fragment_of(fragmenter, product->type);
    const Fragment *left = fragment_of(fragmenter, operand(product, 0)->type);
    Inst **a = words_of(fragmenter, operand(product, 0));
    Inst **b = words_of(fragmenter, operand(product, 1));
    Inst **c = words_of(fragmenter, operand(product, 2));
    uint32_t depth = words_across(left), width = words_across(result);
    uint32_t step = shape->k * numeric_size(left->component) / TILE_BYTES;
    uint32_t per_row = result->run / result->per_word;
    for (uint32_t k = 0; k < depth; k += step) {
        for (uint32_t row = 0; row < result->down; row += 2) {
            for (uint32_t column = 0; column < width / per_row; column++) {
                Registers registers = {.sum_type = type_child(result->type, 0)};
                for (uint32_t i = 0; i < 2 * step; i++)
                    registers.places[registers.count++] = &a[(row + i % 2) * depth + k + i / 2];
                for (uint32_t i = 0; i < step; i++)
                    registers.places[registers.count++] = &b[column * depth + k + i];
                registers.first_sum = registers.count;
                for (uint32_t i = 0; i < 2 * per_row; i++)
                    registers.places[registers.count++] =
                        &c[(row + i / per_row) * width + column * per_row + i % per_row];
                build_mma(&fragmenter->builder, shape, &registers);
            }
        }
    }
    return build(&fragmenter->builder, SpvOpCompositeConstruct, result->type, c,
                 type_child_count(result->type));
}

static Inst *convert(Builder *builder, Inst *value, Inst *type, bool is_signed) {
    if (type->op == SpvOpTypeInt)
        return build_resized(builder, value, type, is_signed);
    return value->type == type ? value : BUILD(builder, SpvOpFConvert, type, value);
}

static Inst **converted_elements(Fragmenter *fragmenter, Inst *value, Inst *type, bool is_signed) {
    Inst **elements = unpack_fragment(fragmenter, value);
    for (uint32_t i = 0; i < element_count(fragment_of(fragmenter, value->type)); i++)
        elements[i] = convert(&fragmenter->builder, elements[i], type, is_signed);
    return elements;
}

static Inst *add_product(Fragmenter *fragmenter, Inst *a, Inst *b, Inst *c) {
    Builder *builder = &fragmenter->builder;
    const Lowering *lowering = fragmenter->lowering;
    bool real = c->type->op == SpvOpTypeFloat;
    if (real && !lowering->variant->strict && lowering->target->arithmetic.fused_fma)
        return build_glsl(builder, GLSLstd450Fma, c->type, INSTS(a, b, c));
    return BUILD(builder, real ? SpvOpFAdd : SpvOpIAdd, c->type,
                 BUILD(builder, real ? SpvOpFMul : SpvOpIMul, c->type, a, b), c);
}

// An operand's element in column k of a row, which is `row` of the grid and `down` in its threads.
static Inst *fetch(Fragmenter *fragmenter, const Fragment *fragment, Inst *const *elements,
                   uint32_t down, Inst *row, uint32_t k) {
    Builder *builder = &fragmenter->builder;
    Inst *lane = build_with(builder, SpvOpIMul, row, fragmenter->grid_columns);
    lane = build_with(builder, SpvOpIAdd, lane, holder_of_column(fragmenter, fragment, k));
    return build_from_lane(
        fragmenter, elements[down * fragment->across + index_of_column(fragmenter, fragment, k)],
        lane);
}

static void add_products(Fragmenter *fragmenter, const Inst *product, Inst **sums) {
    Builder *builder = &fragmenter->builder;
    const Fragment *left = fragment_of(fragmenter, operand(product, 0)->type);
    const Fragment *right = fragment_of(fragmenter, operand(product, 1)->type);
    const Fragment *result = fragment_of(fragmenter, product->type);
    uint32_t flags = literal(product, 3);
    Inst *type = sums[0]->type;
    Inst **a =
        converted_elements(fragmenter, operand(product, 0), type, flags & PRODUCT_LEFT_SIGNED);
    Inst **b =
        converted_elements(fragmenter, operand(product, 1), type, flags & PRODUCT_RIGHT_SIGNED);
    Inst **column = NEW_ARRAY(builder->module->arena, Inst *, result->down);
    Inst *own = build_with(builder, SpvOpIMul, fragmenter->column, result->run);
    for (uint32_t k = 0; k < left->columns; k++) {
        for (uint32_t i = 0; i < result->down; i++)
            column[i] = fetch(fragmenter, left, a, i, fragmenter->row, k);
        for (uint32_t j = 0; j < result->across; j++) {
            // The result's column n is row n of the right operand, as that is held.
            uint32_t n = first_column(fragmenter, result, j);
            Inst *row = build_with(builder, SpvOpIAdd, own, n % fragmenter->grid_rows);
            Inst *factor = fetch(fragmenter, right, b, n / fragmenter->grid_rows, row, k);
            for (uint32_t i = 0; i < result->down; i++)
                sums[i * result->across + j] =
                    add_product(fragmenter, column[i], factor, sums[i * result->across + j]);
        }
    }
}

// Sums of f16 are kept in f32 and rounded once. Only the accumulator's addition may saturate.
static Inst *emulate(Fragmenter *fragmenter, const Inst *product) {
    Builder *builder = &fragmenter->builder;
    Module *module = builder->module;
    const Fragment *result = fragment_of(fragmenter, product->type);
    uint32_t bits = type_bits(result->component), count = element_count(result);
    bool real = result->component->op == SpvOpTypeFloat;
    bool is_signed = literal(product, 3) & PRODUCT_SUMS_SIGNED;
    bool saturates = !real && literal(product, 3) & PRODUCT_SATURATES;
    Inst *type = real ? type_float(module, MAX(bits, 32)) : type_int(module, bits, false);
    Inst **start = converted_elements(fragmenter, operand(product, 2), type, is_signed);
    Inst **sums = NEW_ARRAY(module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        sums[i] = saturates ? constant_null(module, type) : start[i];
    add_products(fragmenter, product, sums);
    for (uint32_t i = 0; i < count; i++) {
        Inst *sum =
            saturates ? build_saturating_sum(builder, sums[i], start[i], is_signed) : sums[i];
        sums[i] = convert(builder, sum, result->component, is_signed);
    }
    return pack_fragment(fragmenter, result, sums);
}

Inst *build_fragment_product(Fragmenter *fragmenter, const Inst *product) {
    const Lowering *lowering = fragmenter->lowering;
    const Fragment *left = fragment_of(fragmenter, operand(product, 0)->type);
    const Fragment *result = fragment_of(fragmenter, product->type);
    MatrixProduct wanted = {{left->component,
                             fragment_of(fragmenter, operand(product, 1)->type)->component,
                             result->component},
                            result->rows,
                            result->columns,
                            left->columns,
                            literal(product, 3)};
    const shoal_matrix_shape *shape = lowering->matrix_form == MATRICES_IN_FRAGMENTS
                                          ? find_matrix_shape(lowering, &wanted, is_instruction_for)
                                          : NULL;
    fragmenter->on_units += shape != NULL;
    fragmenter->emulated += !shape;
    return shape ? build_on_units(fragmenter, product, shape) : emulate(fragmenter, product);
}
