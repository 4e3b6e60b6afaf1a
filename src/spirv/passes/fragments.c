// Replaces each cooperative matrix by an array of the elements that one thread holds, in the layout
// of fragments.h. That is how a device with no matrix units runs them, and how NVIDIA's are given
// them under CUDA.
//
//   %a: cooperative<f32, 8, 8>           %a: array<f32, 2>, among 32 threads
//   %b = MatrixEach %a %a #FAdd    =>    %b = (%a[0] + %a[0], %a[1] + %a[1])
//
// The types change in place, so phis, variables and arrays of matrices need no work. A driver that
// takes whole matrices gets back only the pointer to each one's first element, now that the last
// has been checked.
#include "spirv/passes/fragments.h"

#include "spirv/passes/packed.h"

#include "spirv/opcodes.h"

Inst **unpack_fragment(Fragmenter *fragmenter, Inst *value) {
    Builder *builder = &fragmenter->builder;
    const Fragment *fragment = fragment_of(fragmenter, value->type);
    uint32_t count = element_count(fragment), per_word = fragment->per_word;
    Inst *vector = type_vector(builder->module, fragment->component, per_word);
    Inst **elements = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i += per_word) {
        Inst *word = build_cast(builder, vector, build_extract(builder, value, i / per_word));
        for (uint32_t part = 0; part < per_word; part++)
            elements[i + part] = per_word > 1 ? build_extract(builder, word, part) : word;
    }
    return elements;
}

Inst *pack_fragment(Fragmenter *fragmenter, const Fragment *fragment, Inst *const *elements) {
    Builder *builder = &fragmenter->builder;
    uint32_t per_word = fragment->per_word, count = element_count(fragment) / per_word;
    Inst *vector = type_vector(builder->module, fragment->component, per_word);
    Inst **words = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] = per_word == 1 ? elements[i]
                                 : build_cast(builder, type_u32(builder->module),
                                              build(builder, SpvOpCompositeConstruct, vector,
                                                    elements + i * per_word, per_word));
    return build(builder, SpvOpCompositeConstruct, fragment->type, words, count);
}

Inst *build_from_lane(Fragmenter *fragmenter, Inst *value, Inst *lane) {
    Builder *builder = &fragmenter->builder;
    Module *module = builder->module;
    if (fragmenter->grid_rows == 1)
        return value;
    // Not every device can shuffle narrow numbers, or has integers as narrow as its floats.
    uint32_t copies = MAX(32 / type_bits(value->type), 1);
    Inst *word = build_vector(builder, (Inst *[]){value, value, value, value}, copies);
    Inst *sent = copies > 1 ? build_cast(builder, type_u32(module), word) : value;
    Inst *taken = BUILD(builder, SpvOpGroupNonUniformShuffle, sent->type,
                        constant_u32(module, SpvScopeSubgroup), sent, lane);
    return copies > 1 ? build_extract(builder, build_cast(builder, word->type, taken), 0) : taken;
}

// A scalar stands for every element.
static Inst **elements_of(Fragmenter *fragmenter, Inst *value, uint32_t count) {
    if (value->type->op == SpvOpTypeArray)
        return unpack_fragment(fragmenter, value);
    Inst **elements = NEW_ARRAY(fragmenter->builder.module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = value;
    return elements;
}

static Inst *build_each(Fragmenter *fragmenter, const Inst *inst) {
    const Fragment *fragment = fragment_of(fragmenter, inst->type);
    uint32_t count = element_count(fragment);
    Inst **a = elements_of(fragmenter, operand(inst, 0), count);
    Inst **b = elements_of(fragmenter, operand(inst, 1), count);
    SpvOp op = (SpvOp)literal(inst, 2);
    if (op == SpvOpMatrixTimesScalar)
        op = fragment->component->op == SpvOpTypeFloat ? SpvOpFMul : SpvOpIMul;
    for (uint32_t i = 0; op != SpvOpCompositeConstruct && i < count; i++)
        a[i] = build(&fragmenter->builder, op, fragment->component, (Inst *[]){a[i], b[i]},
                     op_info(op)->operands[1] ? 2 : 1);
    return pack_fragment(fragmenter, fragment, a);
}

// Once the loop round it is unrolled, the index is a constant and the choices fold away.
static Inst *build_element_access(Fragmenter *fragmenter, const Inst *inst) {
    Builder *builder = &fragmenter->builder;
    const Fragment *fragment = fragment_of(fragmenter, operand(inst, 0)->type);
    Inst **elements = unpack_fragment(fragmenter, operand(inst, 0));
    Inst *found = constant_null(builder->module, fragment->component);
    for (uint32_t i = 0; i < element_count(fragment); i++) {
        Inst *is_it = build_with(builder, SpvOpIEqual, operand(inst, 1), i);
        if (inst->op == OP_MATRIX_EXTRACT)
            found = build_select(builder, is_it, elements[i], found);
        else
            elements[i] = build_select(builder, is_it, operand(inst, 2), elements[i]);
    }
    return inst->op == OP_MATRIX_EXTRACT ? found : pack_fragment(fragmenter, fragment, elements);
}

static Inst *build_replacement(Fragmenter *fragmenter, const Inst *inst) {
    if (is_matrix_access(inst))
        return build_fragment_access(fragmenter, inst);
    if (inst->op == OP_COOPERATIVE_MULADD)
        return build_fragment_product(fragmenter, inst);
    if (inst->op == OP_MATRIX_EACH)
        return build_each(fragmenter, inst);
    if (inst->op == OP_MATRIX_LENGTH)
        return constant_u32(fragmenter->builder.module,
                            element_count(fragment_of(fragmenter, operand(inst, 0)->type)));
    return build_element_access(fragmenter, inst);
}

// Where a subgroup may be short of threads, each thread holds the whole of every matrix.
static void lay_out_grid(Fragmenter *fragmenter) {
    Lowering *lowering = fragmenter->lowering;
    Module *module = lowering->module;
    uint32_t lanes = has_whole_subgroups(lowering) ? lowering->target->subgroup_size : 1;
    uint32_t columns = 1;
    while (4 * columns * columns <= lanes)
        columns *= 2;
    fragmenter->grid_columns = columns;
    fragmenter->grid_rows = lanes / columns;
    Builder top = builder_at_top(module, lowering->function);
    Inst *u32 = type_u32(module);
    fragmenter->lane =
        build_cast(&top, u32, build_load_builtin(&top, SpvBuiltInSubgroupLocalInvocationId));
    Inst *place = lanes > 1 ? build_with(&top, SpvOpBitwiseAnd, fragmenter->lane, lanes - 1)
                            : constant_u32(module, 0);
    fragmenter->row = build_with(&top, SpvOpUDiv, place, columns);
    fragmenter->column = build_with(&top, SpvOpUMod, place, columns);
}

// Runs of four bytes load fastest. But a conversion goes element by element, so it needs the same
// runs in both types.
static uint32_t choose_operand_run(InstList types) {
    for (uint32_t i = 0; i < types.count; i++) {
        Cooperative matrix = cooperative_of(types.items[i]);
        if (matrix.use != MATRIX_RESULT && type_bits(matrix.component) > 8)
            return 2;
    }
    return 4;
}

static void make_fragment(Fragmenter *fragmenter, Inst *type, uint32_t operand_run) {
    Module *module = fragmenter->lowering->module;
    bool for_units = fragmenter->lowering->matrix_form == MATRICES_IN_FRAGMENTS;
    Cooperative matrix = cooperative_of(type);
    bool transposed = matrix.use == MATRIX_RIGHT;
    Fragment *fragment = NEW(module->arena, Fragment);
    *fragment = (Fragment){type,
                           matrix.component,
                           matrix.use,
                           .rows = transposed ? matrix.columns : matrix.rows,
                           .columns = transposed ? matrix.rows : matrix.columns,
                           .run = !for_units                    ? 1
                                  : matrix.use == MATRIX_RESULT ? 2
                                                                : operand_run};
    fragment->down = divide_up(fragment->rows, fragmenter->grid_rows);
    fragment->across =
        divide_up(fragment->columns, fragmenter->grid_columns * fragment->run) * fragment->run;
    uint32_t per_word = MAX(32 / type_bits(matrix.component), 1);
    fragment->per_word = for_units && fragment->across % per_word == 0 ? per_word : 1;
    fragmenter->fragments[type->id] = fragment;

    type->op = SpvOpTypeArray;
    inst_erase_operands(type, 2, type->count - 2);
    inst_set_operand(type, 0, fragment->per_word > 1 ? type_u32(module) : matrix.component);
    inst_set_operand(type, 1, constant_u32(module, element_count(fragment) / fragment->per_word));
}

// A constant matrix has one number, for all its elements.
static void fill_constant(Module *module, const Fragment *fragment, Inst *constant) {
    uint64_t bits = 0, word = 0;
    constant_value(operand(constant, 0), &bits);
    for (uint32_t i = 0; i < fragment->per_word; i++)
        word |= bits << i * type_bits(fragment->component);
    inst_erase_operands(constant, 0, constant->count);
    Inst *part = constant_bits(module, type_child(fragment->type, 0), word);
    while (constant->count < type_child_count(fragment->type))
        inst_add_operand(module, constant, part);
}

static void make_fragments(Fragmenter *fragmenter) {
    Module *module = fragmenter->lowering->module;
    InstList functions = {0}, types = {0}, constants = {0};
    PUSH(module->arena, functions, fragmenter->lowering->function);
    InstList used = globals_used_by(module, functions);
    for (uint32_t i = 0; i < used.count; i++) {
        if (is_cooperative(used.items[i]))
            PUSH(module->arena, types, used.items[i]);
        if (is_cooperative(used.items[i]->type) && used.items[i]->op == SpvOpConstantComposite)
            PUSH(module->arena, constants, used.items[i]);
    }
    fragmenter->fragments = NEW_ARRAY(module->arena, const Fragment *, module->bound);
    uint32_t operand_run = choose_operand_run(types);
    for (uint32_t i = 0; i < types.count; i++)
        make_fragment(fragmenter, types.items[i], operand_run);
    for (uint32_t i = 0; i < constants.count; i++)
        fill_constant(module, fragment_of(fragmenter, constants.items[i]->type),
                      constants.items[i]);
}

static void point_at_first_elements(Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (!is_matrix_access(inst))
            continue;
        Inst *chain = operand(inst, 0);
        inst_set_operand(chain, chain->count - 1, operand(inst, MATRIX_FIRST));
    }
}

void lower_matrices(Lowering *lowering) {
    Module *module = lowering->module;
    if (lowering->matrix_form == MATRICES_OF_DRIVER) {
        point_at_first_elements(lowering->function);
        return;
    }
    Fragmenter fragmenter = {lowering};
    lay_out_grid(&fragmenter);
    make_fragments(&fragmenter);
    InstList old = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (op_has(inst->op, TRAIT_COOPERATIVE))
            PUSH(module->arena, old, inst);
    for (uint32_t i = 0; i < old.count; i++) {
        Inst *inst = old.items[i];
        bool is_access = is_matrix_access(inst);
        fragmenter.builder = builder_before(module, is_access ? operand(inst, 0) : inst);
        Inst *replacement = build_replacement(&fragmenter, inst);
        if (replacement)
            inst_replace_uses(inst, replacement);
        (is_access ? remove_access : inst_remove)(inst);
    }
    if (lowering->matrix_form == MATRICES_IN_FRAGMENTS)
        add_note(lowering, "products of cooperative matrices: %u on the matrix units, %u emulated",
                 fragmenter.on_units, fragmenter.emulated);
    simplify(module, lowering->function);
}
