// Decides how a kernel's cooperative matrices will run, and adds the checks that only they need.
//
// A Vulkan driver keeps its layout of a matrix to itself. So it is given either all of a kernel's
// matrices or, if it lacks one shape, none. It also needs each row or column to start on a multiple
// of 16 bytes. Where only the launch can tell, a matrix that does not is a fault:
//
//   %m = MatrixLoad %p %i %stride    =>    if ((%i | %stride) % 8 != 0) fault(1);
//                                          else %m = MatrixLoad %p %i %stride
//
// An index among a thread's own elements is checked against their number.
#include "spirv/analysis/memory.h"
#include "spirv/passes/matrices.h"
#include "spirv/type_layout.h"

enum { LINE_ALIGNMENT = 16, MAX_DEPTH = 16, MAX_STEPS = 2000 };

static shoal_type component_type(Inst *component, bool is_signed) {
    uint32_t bits = type_bits(component);
    if (component->op == SpvOpTypeFloat)
        return bits == 16 ? SHOAL_TYPE_F16 : bits == 32 ? SHOAL_TYPE_F32 : SHOAL_TYPE_F64;
    shoal_type type = bits == 8    ? SHOAL_TYPE_I8
                      : bits == 16 ? SHOAL_TYPE_I16
                      : bits == 32 ? SHOAL_TYPE_I32
                                   : SHOAL_TYPE_I64;
    return type + !is_signed;
}

const shoal_matrix_shape *find_matrix_shape(const Lowering *lowering, const MatrixProduct *product,
                                            ShapeTest *fits) {
    const MatrixUnits *units = &lowering->target->matrix_units;
    uint32_t flags = product->flags;
    Inst *const *components = product->components;
    shoal_type left = component_type(components[MATRIX_LEFT], flags & PRODUCT_LEFT_SIGNED);
    shoal_type right = component_type(components[MATRIX_RIGHT], flags & PRODUCT_RIGHT_SIGNED);
    shoal_type result = component_type(components[MATRIX_RESULT], flags & PRODUCT_SUMS_SIGNED);
    for (uint32_t i = 0; i < units->count && left == right && !(flags & PRODUCT_SATURATES); i++) {
        const shoal_matrix_shape *shape = &units->shapes[i];
        if (shape->operand_type == left && shape->result_type == result &&
            fits(shape, product->m, product->n, product->k))
            return shape;
    }
    return NULL;
}

static bool is_same_size(const shoal_matrix_shape *shape, uint32_t m, uint32_t n, uint32_t k) {
    return shape->m == m && shape->n == n && shape->k == k;
}

static bool has_product(const Lowering *lowering, const Inst *inst) {
    Cooperative a = cooperative_of(operand(inst, 0)->type), c = cooperative_of(inst->type);
    MatrixProduct product = {{a.component, type_child(operand(inst, 1)->type, 0), c.component},
                             c.rows,
                             c.columns,
                             a.columns,
                             literal(inst, 3)};
    return find_matrix_shape(lowering, &product, is_same_size);
}

static bool has_type(const MatrixUnits *units, const Inst *type) {
    Cooperative matrix = cooperative_of(type);
    bool is_signed = matrix.component->op == SpvOpTypeInt && literal(matrix.component, 1);
    for (const shoal_matrix_shape *shape = units->shapes; shape < units->shapes + units->count;
         shape++) {
        shoal_type wanted = matrix.use == MATRIX_RESULT ? shape->result_type : shape->operand_type;
        if (wanted == component_type(matrix.component, is_signed) &&
            matrix.rows == (matrix.use == MATRIX_RIGHT ? shape->k : shape->m) &&
            matrix.columns == (matrix.use == MATRIX_LEFT ? shape->k : shape->n))
            return true;
    }
    return false;
}

bool has_aligned_array(const Lowering *lowering, const Inst *access) {
    uint32_t param = param_of(lowering, access_variable(access));
    if (param != NOWHERE && (lowering->params[param].shifted || lowering->params[param].by_value))
        return false;
    if (param != NOWHERE) {
        uint32_t offsets = 0;
        for (uint32_t i = 0; i + 1 < access_depth(access); i++) {
            const Inst *type = access_container(access, i);
            offsets |= type->op == SpvOpTypeStruct
                           ? decorated_value(type, literal(access_index(access, i), 0),
                                             SpvDecorationOffset)
                           : decorated_value(type, NO_MEMBER, SpvDecorationArrayStride);
        }
        return offsets % LINE_ALIGNMENT == 0;
    }
    // Workgroup memory has no stated layout, but arrays of arrays lie end to end.
    uint32_t depth = access_depth(access);
    for (uint32_t i = 0; i < depth; i++)
        if (access_container(access, i)->op != SpvOpTypeArray)
            return false;
    uint32_t length = type_child_count(access_container(access, depth - 1));
    return length * numeric_size(array_element(access)) % LINE_ALIGNMENT == 0;
}

// How many of an integer's low bits are sure to be zero. A phi that is met again adds no doubt.
static uint32_t low_zeros(Inst *value, int depth, uint32_t *steps) {
    value = without_casts(value);
    if (value->op == SpvOpConstant) {
        uint32_t count = 0;
        while (count < 32 && !(literal(value, 0) >> count & 1))
            count++;
        return count;
    }
    if (value->scratch)
        return 32;
    if (depth == MAX_DEPTH || ++*steps > MAX_STEPS)
        return 0;
    if (value->op == SpvOpPhi) {
        uint32_t least = 32;
        value->scratch = value;
        for (uint32_t i = 0; i < value->count; i += 2) {
            uint32_t zeros = low_zeros(operand(value, i), depth + 1, steps);
            least = MIN(least, zeros);
        }
        value->scratch = NULL;
        return least;
    }
    uint64_t divisor = 0;
    if (value->op == SpvOpUDiv && constant_value(operand(value, 1), &divisor) &&
        !(divisor & (divisor - 1))) {
        uint32_t zeros = low_zeros(operand(value, 0), depth + 1, steps);
        uint32_t lost = low_zeros(operand(value, 1), depth + 1, steps);
        return zeros - MIN(zeros, lost);
    }
    bool adds = value->op == SpvOpIAdd || value->op == SpvOpISub || value->op == SpvOpBitwiseOr;
    if (!adds && value->op != SpvOpIMul && value->op != SpvOpBitwiseAnd &&
        value->op != SpvOpShiftLeftLogical)
        return 0;
    uint32_t a = low_zeros(operand(value, 0), depth + 1, steps);
    if (value->op == SpvOpShiftLeftLogical)
        return operand(value, 1)->op == SpvOpConstant ? a + literal(operand(value, 1), 0) % 32 : a;
    uint32_t b = low_zeros(operand(value, 1), depth + 1, steps);
    return adds ? MIN(a, b) : value->op == SpvOpIMul ? a + b : MAX(a, b);
}

Inst *build_lines_aligned(Builder *builder, const Inst *access, uint32_t bytes) {
    Module *module = builder->module;
    uint32_t mask = (bytes - 1) / numeric_size(array_element(access));
    Inst *aligned = constant_bits(module, type_bool(module), true);
    for (uint32_t i = MATRIX_FIRST; i <= MATRIX_STRIDE; i++) {
        uint32_t zeros = low_zeros(operand(access, i), 0, &(uint32_t){0});
        if (zeros >= 32 || !(mask >> zeros))
            continue;
        Inst *rest = build_with(builder, SpvOpBitwiseAnd, operand(access, i), mask);
        aligned = build_binary(builder, SpvOpLogicalAnd, aligned,
                               build_with(builder, SpvOpIEqual, rest, 0));
    }
    return aligned;
}

// What Vulkan asks of an access: 16 bytes, or the size of a line if that is less.
static Inst *build_vulkan_aligned(Builder *builder, const Inst *access) {
    Cooperative matrix = cooperative_of(accessed_matrix(access));
    uint32_t line = (literal(access, MATRIX_BY_COLUMNS) ? matrix.rows : matrix.columns) *
                    numeric_size(matrix.component);
    return build_lines_aligned(builder, access, MIN(line & -line, LINE_ALIGNMENT));
}

// Why the driver cannot be given that instruction, or NULL.
static const char *driver_obstacle(Lowering *lowering, Inst *inst) {
    if ((is_cooperative(inst->type) && !has_type(&lowering->target->matrix_units, inst->type)) ||
        (inst->op == OP_COOPERATIVE_MULADD && !has_product(lowering, inst)))
        return "the device lacks one of their shapes";
    if (!is_matrix_access(inst))
        return NULL;
    Builder builder = builder_before(lowering->module, operand(inst, 0));
    return has_aligned_array(lowering, inst) &&
                   build_vulkan_aligned(&builder, inst)->op != SpvOpConstantFalse
               ? NULL
               : "one of them is not aligned to 16 bytes in its array";
}

// Why they cannot run on the matrix units, or NULL.
static const char *find_obstacle(Lowering *lowering) {
    const MatrixUnits *units = &lowering->target->matrix_units;
    if (!units->count)
        return "the device has no matrix units";
    if (!has_whole_subgroups(lowering))
        return "the workgroup's size in x is not a multiple of a subgroup's";
    if (units->fragments)
        return NULL;
    EACH_CHILD (constant, lowering->module->globals)
        if (constant->uses && is_cooperative(constant->type) && driver_obstacle(lowering, constant))
            return driver_obstacle(lowering, constant);
    EACH_IN_FUNCTION (inst, lowering->function) {
        const char *obstacle = driver_obstacle(lowering, inst);
        if (obstacle)
            return obstacle;
    }
    return NULL;
}

// A matrix that is not aligned is given an index outside every array, so it is never touched.
static void check_alignment(Lowering *lowering, Inst *access) {
    Module *module = lowering->module;
    Inst *chain = operand(access, 0), *zero = constant_u32(module, 0);
    Builder builder = builder_before(module, chain);
    Inst *aligned = build_vulkan_aligned(&builder, access);
    if (aligned->op == SpvOpConstantTrue)
        return;
    FaultSite site = {FAULT_MISALIGNED, access->line, name_of(lowering, access_variable(access))};
    note_fault(lowering, &builder, build_not(&builder, aligned),
               constant_u32(module, add_fault_site(lowering, site, zero)), zero);
    uint32_t last = chain->count - 1;
    chain->op = SpvOpAccessChain;
    inst_set_operand(
        chain, last,
        build_select(&builder, aligned, operand(chain, last), constant_u32(module, UINT32_MAX)));
}

// A loop over the elements has asked for their number already, and that is the value which its
// counter is known to stay below.
static bool is_inside(Ranges *ranges, const Inst *inst, Inst *zeros) {
    EACH_USE (use, zeros)
        if (use->user->op == OP_MATRIX_LENGTH &&
            proves_below(ranges, operand(inst, 1), use->user, block_of(ranges->cfg, inst->parent)))
            return true;
    return false;
}

static void check_elements(Lowering *lowering) {
    Module *module = lowering->module;
    Cfg cfg = find_cfg(module, lowering->function);
    Ranges ranges = find_ranges(module, &cfg);
    InstList doubtful = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if ((inst->op == OP_MATRIX_EXTRACT || inst->op == OP_MATRIX_INSERT) &&
            !is_inside(&ranges, inst, constant_null(module, operand(inst, 0)->type)))
            PUSH(module->arena, doubtful, inst);
    Map lengths = {0};
    for (uint32_t i = 0; i < doubtful.count; i++) {
        Inst *inst = doubtful.items[i], *type = operand(inst, 0)->type;
        // A report names the limit, so that must be known wherever a thread may return.
        void **length = map_slot(module->arena, &lengths, &type->id, sizeof type->id);
        Builder top = builder_at_top(module, lowering->function);
        if (!*length)
            *length = BUILD(&top, OP_MATRIX_LENGTH, type_u32(module), constant_null(module, type));
        Builder builder = builder_before(module, inst);
        FaultSite site = {inst->op == OP_MATRIX_INSERT ? FAULT_WRITE : FAULT_READ, inst->line,
                          "its part of a matrix"};
        note_index(lowering, &builder, site, operand(inst, 1), *length,
                   build_binary(&builder, SpvOpULessThan, operand(inst, 1), *length));
    }
}

void choose_matrix_form(Lowering *lowering) {
    const char *obstacle = find_obstacle(lowering);
    if (obstacle)
        add_note(lowering, "cooperative matrices are emulated: %s", obstacle);
    else
        lowering->matrix_form =
            lowering->target->matrix_units.fragments ? MATRICES_IN_FRAGMENTS : MATRICES_OF_DRIVER;
    if (lowering->matrix_form == MATRICES_OF_DRIVER)
        add_note(lowering, "cooperative matrices run on the matrix units");
    if (lowering->variant->trusted || is_skipped(lowering->module, "check_bounds"))
        return;
    if (!lowering->variant->lenient)
        check_elements(lowering);
    EACH_IN_FUNCTION (inst, lowering->function)
        if (is_matrix_access(inst) && lowering->matrix_form == MATRICES_OF_DRIVER)
            check_alignment(lowering, inst);
}
