// Brings cooperative matrices into a form that the other passes can carry along. SPIR-V applies its
// ordinary opcodes to them, and lets a pointer name one of a thread's elements. Each such use gets
// an opcode of its own (see cooperative.h), so that no pass mistakes a matrix for a number.
//
// A load or store is made to point at the last element that it touches. The usual bounds check then
// covers the whole matrix, and the arithmetic saturates so that a wrapped index cannot pass it.
//
//   %p = AccessChain %a 0 %i                    %p = AccessChain %a 0 (min(%i, limit) + 255)
//   %m = CooperativeMatrixLoad %p 0 16    =>    %m = MatrixLoad %p %i 16 #0
//   %n = FAdd %m %m                             %n = MatrixEach %m %m #FAdd
//
// Older validators do not know the extension, so this pass also checks each instruction's types.
#include "spirv/passes/matrices.h"

static void fail_at(Module *module, const Inst *inst, shoal_status status, const char *what) {
    arena_fail(module->arena, status, "%s%s",
               inst->line.line ? arena_format(module->arena, "on line %u, ", inst->line.line) : "",
               what);
}

static void require(Module *module, const Inst *inst, bool sound, const char *what) {
    if (!sound)
        fail_at(module, inst, SHOAL_ERROR_COMPILE, what);
}

static uint64_t known_value(const Inst *constant) {
    uint64_t value = UINT64_MAX;
    if (constant->type && constant->type->op == SpvOpTypeInt)
        constant_value(constant, &value);
    return value;
}

// Specializing may have made two types equal, and SPIR-V wants only one of each.
static Inst *settled_type(Module *module, const Inst *type) {
    Inst *component = operand(type, 0);
    uint64_t rows = known_value(operand(type, 2)), columns = known_value(operand(type, 3));
    uint64_t use = known_value(operand(type, 4));
    require(module, type,
            (component->op == SpvOpTypeInt || component->op == SpvOpTypeFloat) &&
                use <= MATRIX_RESULT,
            "a cooperative matrix must hold numbers, and be for use as A, B or the accumulator");
    if (known_value(operand(type, 1)) != SpvScopeSubgroup)
        arena_fail(
            module->arena, SHOAL_ERROR_UNSUPPORTED,
            "the kernel has a cooperative matrix whose scope is not the subgroup, which only "
            "one vendor has; use gl_ScopeSubgroup");
    if (rows - 1 >= MAX_MATRIX_SIDE || columns - 1 >= MAX_MATRIX_SIDE)
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "a cooperative matrix is %d by %d; give it from 1 to %d rows and columns",
                   (int)rows, (int)columns, MAX_MATRIX_SIDE);
    return type_cooperative(module, (Cooperative){component, rows, columns, (MatrixUse)use});
}

static void settle_type_of(Module *module, Inst *inst) {
    if (is_cooperative(inst->type))
        inst->type = settled_type(module, inst->type);
    EACH_CHILD (child, inst)
        settle_type_of(module, child);
}

// False if the entry point has no cooperative matrix.
static bool settle_types(Module *module, InstList functions) {
    InstList used = globals_used_by(module, functions);
    bool found = false;
    for (uint32_t i = 0; i < used.count; i++) {
        Inst *global = used.items[i];
        settle_type_of(module, global);
        if (!is_cooperative(global))
            continue;
        found = true;
        Inst *settled = settled_type(module, global);
        if (settled != global)
            inst_replace_uses(global, settled);
    }
    for (uint32_t i = 0; found && i < functions.count; i++)
        settle_type_of(module, functions.items[i]);
    return found;
}

static Inst *as_u32(Builder *builder, const Inst *user, Inst *value) {
    require(builder->module, user, value && value->type->op == SpvOpTypeInt,
            "the index and stride of a cooperative matrix must be integers");
    Inst *u32 = type_u32(builder->module);
    if (type_bits(value->type) == 64)
        value = build_glsl(builder, GLSLstd450UMin, value->type,
                           INSTS(value, constant_bits(builder->module, value->type, UINT32_MAX)));
    return is_int32(value->type) ? build_cast(builder, u32, value)
                                 : BUILD(builder, SpvOpUConvert, u32, value);
}

static Inst *build_least(Builder *builder, Inst *a, Inst *b) {
    return build_glsl(builder, GLSLstd450UMin, a->type, INSTS(a, b));
}

// The pointer that an access chain gives without its last index.
static Inst *build_outer_pointer(Builder *builder, const Inst *chain) {
    InstList indices = {0};
    for (uint32_t i = 1; i + 1 < chain->count; i++)
        PUSH(builder->module->arena, indices, operand(chain, i));
    return indices.count ? build_access(builder, operand(chain, 0), indices.items, indices.count)
                         : operand(chain, 0);
}

// The type that an access chain's last index selects from; NULL for anything else.
static const Inst *last_container(const Inst *chain) {
    if (!is_access_chain(chain) || chain->count == 1)
        return NULL;
    const Inst *type = type_child(operand(chain, 0)->type, 0);
    for (uint32_t i = 1; i + 1 < chain->count; i++)
        type = type_child(type, known_value(operand(chain, i)));
    return type;
}

static bool is_dense_array(const Inst *array, uint32_t component_bits) {
    if (!array || (array->op != SpvOpTypeArray && array->op != SpvOpTypeRuntimeArray))
        return false;
    Inst *element = type_child(array, 0);
    const Decoration *stride = find_decoration(array, NO_MEMBER, SpvDecorationArrayStride);
    uint32_t bits = type_bits(element);
    return op_has(element->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE) &&
           type_components(element) != 3 && bits <= 4 * component_bits &&
           component_bits <= 4 * bits && (!stride || stride->value == numeric_size(element));
}

static void prepare_access(Builder *builder, Inst *inst) {
    Module *module = builder->module;
    bool stores = inst->op == OP_COOPERATIVE_STORE;
    Inst *chain = operand(inst, 0), *type = stores ? operand(inst, 1)->type : inst->type;
    uint64_t by_columns = known_value(operand(inst, 1 + stores));
    require(module, inst, is_cooperative(type) && by_columns <= 1,
            "a cooperative matrix must be loaded or stored by rows or by columns");
    Cooperative matrix = cooperative_of(type);
    if (!is_dense_array(last_container(chain), type_bits(matrix.component)) ||
        (pointer_storage(chain) != SpvStorageClassStorageBuffer &&
         pointer_storage(chain) != SpvStorageClassWorkgroup))
        fail_at(
            module, inst, SHOAL_ERROR_UNSUPPORTED,
            "a cooperative matrix must be loaded from or stored to an array of numbers or vectors "
            "with no gaps, in a storage buffer or workgroup memory");
    uint32_t lines = by_columns ? matrix.columns : matrix.rows;
    uint32_t line_size =
        (by_columns ? matrix.rows : matrix.columns) * numeric_size(matrix.component);
    uint32_t tail = (line_size - 1) / numeric_size(array_element(inst));
    require(module, inst, !stores || line_size % (type_bits(array_element(inst)) / 8) == 0,
            "each line of a cooperative matrix must fill whole numbers of the array that it is "
            "stored to");

    Inst *first = as_u32(builder, inst, operand(chain, chain->count - 1));
    Inst *stride = as_u32(builder, inst, inst->count > 2U + stores ? operand(inst, 2 + stores) : 0);
    Inst *longest = constant_u32(module, (UINT32_MAX - tail) / MAX(lines - 1, 1));
    Inst *extent = build_with(builder, SpvOpIMul, build_least(builder, stride, longest), lines - 1);
    extent = build_with(builder, SpvOpIAdd, extent, tail);
    Inst *room = build_binary(builder, SpvOpISub, constant_u32(module, UINT32_MAX), extent);
    Inst *last = build_binary(builder, SpvOpIAdd, build_least(builder, first, room), extent);

    Inst *pointer = build_access(builder, build_outer_pointer(builder, chain), INSTS(last));
    Inst *access = BUILD(builder, stores ? OP_MATRIX_STORE : OP_MATRIX_LOAD, inst->type, pointer,
                         first, stride);
    inst_add_literal(module, access, by_columns);
    if (stores)
        inst_add_operand(module, access, operand(inst, 1));
    inst_replace(inst, access);
}

static void prepare_product(Module *module, Inst *inst) {
    Cooperative parts[3];
    for (MatrixUse use = MATRIX_LEFT; use <= MATRIX_RESULT; use++) {
        const Inst *type = operand(inst, use)->type;
        require(module, inst, is_cooperative(type) && cooperative_of(type).use == use,
                "a product of cooperative matrices takes an A, a B and an accumulator");
        parts[use] = cooperative_of(type);
    }
    Cooperative a = parts[MATRIX_LEFT], b = parts[MATRIX_RIGHT], c = parts[MATRIX_RESULT];
    require(module, inst,
            a.rows == c.rows && b.columns == c.columns && a.columns == b.rows &&
                a.component->op == c.component->op && b.component->op == c.component->op &&
                inst->type == operand(inst, MATRIX_RESULT)->type,
            "the sizes or types of the cooperative matrices in a product do not agree");
    if (inst->count == 3)
        inst_add_literal(module, inst, 0);
}

static Inst *build_length(Builder *builder, Inst *type) {
    return BUILD(builder, OP_MATRIX_LENGTH, type_u32(builder->module),
                 constant_null(builder->module, type));
}

static Inst *build_element(Builder *builder, Inst *matrix, Inst *index) {
    return BUILD(builder, OP_MATRIX_EXTRACT, type_child(matrix->type, 0), matrix, index);
}

// Element by element, so that the math library can round each quotient correctly.
static Inst *build_quotient(Builder *builder, Inst *a, Inst *b) {
    Inst *result = build_variable(builder, a->type);
    build_store(builder, result, a);
    Counter counter =
        build_count(builder, constant_u32(builder->module, 0), build_length(builder, a->type));
    Inst *dividend = build_element(builder, a, counter.value);
    Inst *quotient = BUILD(builder, SpvOpFDiv, dividend->type, dividend,
                           build_element(builder, b, counter.value));
    build_store(builder, result,
                BUILD(builder, OP_MATRIX_INSERT, a->type, build_load(builder, result),
                      counter.value, quotient));
    build_end_count(builder, counter, 1);
    return build_load(builder, result);
}

// Whether a value can give one number to each element of a matrix of that type.
static bool has_same_shape(const Inst *value, const Inst *type) {
    if (!is_cooperative(value->type))
        return value->type == type_child(type, 0);
    Cooperative a = cooperative_of(value->type), b = cooperative_of(type);
    return a.rows == b.rows && a.columns == b.columns && a.use == b.use;
}

Inst *build_matrix_each(Builder *builder, SpvOp op, Inst *type, Inst *a, Inst *b) {
    Inst *each = BUILD(builder, OP_MATRIX_EACH, type, a, b);
    inst_add_literal(builder->module, each, op);
    return each;
}

static void prepare_arithmetic(Builder *builder, Inst *inst) {
    Inst *a = operand(inst, 0), *b = operand(inst, inst->count - 1);
    require(builder->module, inst, has_same_shape(a, inst->type) && has_same_shape(b, inst->type),
            "an operation on cooperative matrices needs them of one size and use");
    if (inst->op == SpvOpFDiv) {
        inst_replace(inst, build_quotient(builder, a, b));
        return;
    }
    inst_replace(inst, build_matrix_each(builder, inst->op, inst->type, a, b));
}

// No device can select between matrices but by a branch.
static void prepare_select(Builder *builder, Inst *inst) {
    Inst *result = build_variable(builder, inst->type);
    build_store(builder, result, operand(inst, 2));
    Conditional chosen = build_if(builder, operand(inst, 0));
    build_store(builder, result, operand(inst, 1));
    build_end_if(builder, chosen, NULL);
    inst_replace(inst, build_load(builder, result));
}

// A load or store of one element, through a pointer into a matrix.
static void prepare_element_access(Builder *builder, Inst *inst) {
    Inst *chain = operand(inst, 0), *pointer = build_outer_pointer(builder, chain);
    Inst *index = as_u32(builder, inst, operand(chain, chain->count - 1));
    Inst *matrix = build_load(builder, pointer);
    inst_replace(inst, inst->op == SpvOpLoad
                           ? build_element(builder, matrix, index)
                           : build_store(builder, pointer,
                                         BUILD(builder, OP_MATRIX_INSERT, matrix->type, matrix,
                                               index, operand(inst, 1))));
}

// An OpCompositeExtract or OpCompositeInsert, if its last index goes into a matrix.
static void prepare_part(Builder *builder, Inst *inst) {
    uint32_t whole = inst->op == SpvOpCompositeInsert, last = inst->count - 1;
    const Inst *type = operand(inst, whole)->type;
    for (uint32_t i = whole + 1; i < last; i++)
        type = type_child(type, literal(inst, i));
    if (last == whole || !is_cooperative(type))
        return;
    Inst *matrix = operand(inst, whole),
         *index = constant_u32(builder->module, literal(inst, last));
    for (uint32_t i = whole + 1; i < last; i++)
        matrix = build_extract(builder, matrix, literal(inst, i));
    Inst *result =
        whole ? BUILD(builder, OP_MATRIX_INSERT, matrix->type, matrix, index, operand(inst, 0))
              : build_element(builder, matrix, index);
    if (whole && last > 2) {
        inst_set_operand(inst, 0, result);
        inst_erase_operands(inst, last, 1);
    } else {
        inst_replace(inst, result);
    }
}

static void prepare_instruction(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    SpvOp op = inst->op;
    if (op == OP_COOPERATIVE_LOAD || op == OP_COOPERATIVE_STORE)
        prepare_access(&builder, inst);
    else if (op == OP_COOPERATIVE_MULADD)
        prepare_product(module, inst);
    else if (op == OP_COOPERATIVE_LENGTH)
        inst_replace(inst,
                     build_cast(&builder, inst->type, build_length(&builder, operand(inst, 0))));
    else if (computes_on_matrices(inst))
        prepare_arithmetic(&builder, inst);
    else if (op == SpvOpSelect && is_cooperative(inst->type))
        prepare_select(&builder, inst);
    else if (op == SpvOpCompositeExtract || op == SpvOpCompositeInsert)
        prepare_part(&builder, inst);
    else if ((op == SpvOpLoad || op == SpvOpStore) &&
             is_cooperative(last_container(operand(inst, 0))))
        prepare_element_access(&builder, inst);
}

// A thread's place in a tile is often worked out from its subgroup's id. Matrices need subgroups of
// a fixed size, so that id has a known limit, with which the indices can be proved to be inside.
static void limit_subgroup_id(Lowering *lowering, Inst *load) {
    const Decoration *builtin = find_decoration(operand(load, 0), NO_MEMBER, SpvDecorationBuiltIn);
    if (!builtin || builtin->value != SpvBuiltInSubgroupId || !has_whole_subgroups(lowering))
        return;
    Builder builder = builder_before(lowering->module, load);
    uint32_t count = volume(lowering->lowered->local_size) / lowering->target->subgroup_size;
    inst_replace(load, build_least(&builder, build_load(&builder, operand(load, 0)),
                                   constant_bits(lowering->module, load->type, count - 1)));
}

void prepare_matrices(Lowering *lowering) {
    Module *module = lowering->module;
    if (!has_cooperative_type(module))
        return;
    InstList reached = reachable_from(module, lowering->function), functions = {0}, all = {0};
    for (uint32_t i = 0; i < reached.count; i++)
        if (reached.items[i]->op == SpvOpFunction)
            PUSH(module->arena, functions, reached.items[i]);
    if (!settle_types(module, functions))
        return;
    lowering->matrix_form = MATRICES_EMULATED;
    for (uint32_t i = 0; i < functions.count; i++)
        EACH_IN_FUNCTION (inst, functions.items[i])
            PUSH(module->arena, all, inst);
    for (uint32_t i = 0; i < all.count; i++) {
        prepare_instruction(module, all.items[i]);
        if (all.items[i]->parent && all.items[i]->op == SpvOpLoad)
            limit_subgroup_id(lowering, all.items[i]);
    }
}
