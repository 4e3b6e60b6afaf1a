#include "spirv/fold.h"

#include "base/half.h"
#include "spirv/opcodes.h"

#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 500, MAX_PARTS = 65532 };

Operation operation_of(const Inst *inst) {
    Operation operation = {inst->op, 0, inst->type, inst->operands, inst->count};
    if (operation.op == SpvOpSpecConstantOp) {
        operation.op = (SpvOp)operation.operands++->literal;
        operation.count--;
    }
    if (operation.op == SpvOpExtInst) {
        operation.extended = operation.operands[1].literal;
        operation.operands += 2;
        operation.count -= 2;
    }
    return operation;
}

double to_real(uint64_t bits, uint32_t width) {
    uint32_t word = (uint32_t)bits;
    float single = 0;
    double real = 0;
    memcpy(&single, &word, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return width == 16 ? half_to_double((uint16_t)bits) : width == 32 ? single : real;
}

static bool give(uint64_t *result, uint64_t value) {
    *result = value;
    return true;
}

static bool give_real(uint64_t *result, double value, uint32_t width) {
    *result = real_bits(value, width);
    return true;
}

static bool fold_comparison(SpvOp op, const uint64_t *values, uint32_t width, uint64_t *result) {
    int64_t a = sign_extend(values[0], width);
    int64_t b = sign_extend(values[1], width);
    switch (op) {
    case SpvOpIEqual:
    case SpvOpLogicalEqual:
        return give(result, a == b);
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual:
        return give(result, a != b);
    case SpvOpUGreaterThan:
        return give(result, values[0] > values[1]);
    case SpvOpUGreaterThanEqual:
        return give(result, values[0] >= values[1]);
    case SpvOpULessThan:
        return give(result, values[0] < values[1]);
    case SpvOpULessThanEqual:
        return give(result, values[0] <= values[1]);
    case SpvOpSGreaterThan:
        return give(result, a > b);
    case SpvOpSGreaterThanEqual:
        return give(result, a >= b);
    case SpvOpSLessThan:
        return give(result, a < b);
    case SpvOpSLessThanEqual:
        return give(result, a <= b);
    default:
        return false;
    }
}

static bool fold_signed_division(SpvOp op, int64_t a, int64_t b, uint64_t *result) {
    if (b == 0 || b == -1)
        return b && give(result, op == SpvOpSDiv ? 0 - (uint64_t)a : 0);
    int64_t rest = a % b;
    if (op == SpvOpSMod && rest && (rest < 0) != (b < 0))
        rest += b;
    return give(result, (uint64_t)(op == SpvOpSDiv ? a / b : rest));
}

bool fold_integer(SpvOp op, const uint64_t *values, uint32_t width, uint64_t *result) {
    uint64_t a = values[0];
    uint64_t b = values[1];
    int64_t signed_a = sign_extend(a, width);
    switch (op) {
    case SpvOpUConvert:
        return give(result, a);
    case SpvOpSConvert:
        return give(result, (uint64_t)signed_a);
    case SpvOpSNegate:
        return give(result, 0 - a);
    case SpvOpNot:
    case SpvOpLogicalNot:
        return give(result, ~a);
    case SpvOpIAdd:
        return give(result, a + b);
    case SpvOpISub:
        return give(result, a - b);
    case SpvOpIMul:
        return give(result, a * b);
    case SpvOpUDiv:
        return b && give(result, a / b);
    case SpvOpUMod:
        return b && give(result, a % b);
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return fold_signed_division(op, signed_a, sign_extend(b, width), result);
    case SpvOpShiftLeftLogical:
        return b < width && give(result, a << b);
    case SpvOpShiftRightLogical:
        return b < width && give(result, a >> b);
    case SpvOpShiftRightArithmetic:
        return b < width && give(result, signed_a < 0 ? ~(~(uint64_t)signed_a >> b) : a >> b);
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return give(result, a | b);
    case SpvOpBitwiseXor:
        return give(result, a ^ b);
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return give(result, a & b);
    default:
        return fold_comparison(op, values, width, result);
    }
}

// Saturates.
static uint64_t real_to_integer(double value, uint32_t width, bool is_signed) {
    uint64_t largest = UINT64_MAX >> (64 - width + is_signed);
    double past = ldexp(1, (int)(width - is_signed));
    if (value >= past)
        return largest;
    if (is_signed && value < 0)
        return value <= -past ? ~largest : (uint64_t)(int64_t)value;
    return value > 0 ? (uint64_t)value : 0;
}

bool fold_real(SpvOp op, double a, double b, uint32_t width, uint64_t *result) {
    switch (op) {
    case SpvOpConvertFToU:
    case SpvOpConvertFToS:
        return give(result, real_to_integer(a, width, op == SpvOpConvertFToS));
    case SpvOpFConvert:
        return give_real(result, a, width);
    case SpvOpQuantizeToF16:
        return give_real(result, fabs(a) < 0x1p-14 ? 0 * a : half_to_double(half_from_double(a)),
                         width);
    case SpvOpFNegate:
        return give_real(result, -a, width);
    case SpvOpFAdd:
        return give_real(result, a + b, width);
    case SpvOpFSub:
        return give_real(result, a - b, width);
    case SpvOpFMul:
        return give_real(result, a * b, width);
    case SpvOpFDiv:
        return give_real(result, a / b, width);
    default:
        break;
    }
    if (!op_has(op, TRAIT_FLOAT_COMPARISON))
        return false;
    // They come in pairs, ordered and unordered.
    const bool outcomes[] = {a == b, a != b, (a < b), (a > b), a <= b, a >= b};
    uint32_t position = op - SpvOpFOrdEqual;
    return give(result, isunordered(a, b) ? position % 2 : outcomes[position / 2]);
}

static bool fold_extended(const Operation *operation, const uint64_t *values, uint32_t width,
                          uint64_t *result) {
    int64_t s[3];
    double f[3];
    for (int i = 0; i < 3; i++) {
        s[i] = sign_extend(values[i], width);
        f[i] = to_real(values[i], width);
    }
    switch (operation->extended) {
    case GLSLstd450UMin:
        return give(result, MIN(values[0], values[1]));
    case GLSLstd450UMax:
        return give(result, MAX(values[0], values[1]));
    case GLSLstd450UClamp:
        return give(result, MIN(MAX(values[0], values[1]), values[2]));
    case GLSLstd450SMin:
        return give(result, (uint64_t)MIN(s[0], s[1]));
    case GLSLstd450SMax:
        return give(result, (uint64_t)MAX(s[0], s[1]));
    case GLSLstd450SClamp:
        return give(result, (uint64_t)MIN(MAX(s[0], s[1]), s[2]));
    case GLSLstd450SAbs:
        return give(result, s[0] < 0 ? 0 - values[0] : values[0]);
    case GLSLstd450FMin:
    case GLSLstd450NMin:
        return give_real(result, fmin(f[0], f[1]), width);
    case GLSLstd450FMax:
    case GLSLstd450NMax:
        return give_real(result, fmax(f[0], f[1]), width);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
        return give_real(result, fmin(fmax(f[0], f[1]), f[2]), width);
    case GLSLstd450FAbs:
        return give_real(result, fabs(f[0]), width);
    case GLSLstd450Floor:
        return give_real(result, floor(f[0]), width);
    case GLSLstd450Ceil:
        return give_real(result, ceil(f[0]), width);
    case GLSLstd450Trunc:
        return give_real(result, trunc(f[0]), width);
    case GLSLstd450Sqrt:
        return give_real(result, sqrt(f[0]), width);
    default:
        return false;
    }
}

static bool fold_unmasked(const Operation *operation, const uint64_t *values, uint64_t *result) {
    Inst *from = operation->operands[0].def->type;
    uint32_t from_width = type_bits(from);
    uint32_t width = type_bits(operation->type);
    switch (operation->op) {
    case SpvOpSelect:
        return give(result, values[values[0] ? 1 : 2]);
    case SpvOpBitcast:
        return from_width == width && give(result, values[0]);
    case SpvOpConvertUToF:
        return give_real(result, (double)values[0], width);
    case SpvOpConvertSToF:
        return give_real(result, (double)sign_extend(values[0], from_width), width);
    case SpvOpExtInst:
        return fold_extended(operation, values, from_width, result);
    default:
        if (type_scalar(from)->op == SpvOpTypeFloat)
            return fold_real(operation->op, to_real(values[0], from_width),
                             to_real(values[1], from_width), width, result);
        return fold_integer(operation->op, values, from_width, result);
    }
}

bool fold_scalar(const Operation *operation, const uint64_t values[3], uint64_t *result) {
    if (!fold_unmasked(operation, values, result))
        return false;
    *result &= UINT64_MAX >> (64 - type_bits(operation->type));
    return true;
}

bool is_plain_constant(const Inst *inst) {
    return op_has(inst->op, TRAIT_PLAIN_CONSTANT);
}

Inst *constant_part(Module *module, Inst *constant, uint32_t index) {
    if (constant->op == SpvOpConstantComposite)
        return index < constant->count ? operand(constant, index) : NULL;
    if (index >= type_child_count(constant->type))
        return NULL;
    return constant_null(module, type_child(constant->type, index));
}

static Inst *fold_components(Module *module, const Operation *operation) {
    Inst *type = operation->type;
    uint32_t count = type_components(type);
    Inst *parts[4];
    if (!op_has(type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE) || operation->count > 3)
        return NULL;
    for (uint32_t component = 0; component < count; component++) {
        uint64_t values[3] = {0};
        uint64_t result = 0;
        for (uint32_t i = 0; i < operation->count; i++) {
            Inst *value = operation->operands[i].def;
            if (value && value->type->op == SpvOpTypeVector)
                value = count > 1 ? constant_part(module, value, component) : NULL;
            if (!value || !constant_value(value, &values[i]))
                return NULL;
        }
        if (!fold_scalar(operation, values, &result))
            return NULL;
        parts[component] = constant_bits(module, type_scalar(type), result);
    }
    return count == 1 ? parts[0] : constant_composite(module, type, parts, count);
}

static Inst *fold_insert(Module *module, Inst *into, Inst *part, const Operand *path,
                         uint32_t depth) {
    if (!depth || !into)
        return into ? part : NULL;
    uint32_t count = type_child_count(into->type);
    if (path->literal >= count || count > MAX_PARTS)
        return NULL;
    Inst **parts = NEW_ARRAY(module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = constant_part(module, into, i);
        if (i == path->literal)
            parts[i] = fold_insert(module, parts[i], part, path + 1, depth - 1);
        if (!parts[i])
            return NULL;
    }
    return constant_composite(module, into->type, parts, count);
}

static Inst *fold_construct(Module *module, const Operation *operation) {
    LIST(Inst *) parts = {0};
    for (uint32_t i = 0; i < operation->count; i++) {
        Inst *part = operation->operands[i].def;
        if (operation->type->op != SpvOpTypeVector || part->type->op != SpvOpTypeVector)
            PUSH(module->arena, parts, part);
        else
            for (uint32_t component = 0; component < part->count; component++)
                PUSH(module->arena, parts, operand(part, component));
    }
    return parts.count <= MAX_PARTS
               ? constant_composite(module, operation->type, parts.items, parts.count)
               : NULL;
}

static Inst *fold_shuffle(Module *module, const Operation *operation) {
    const Operand *operands = operation->operands;
    uint32_t first_count = type_components(operands[0].def->type);
    uint32_t count = type_components(operation->type);
    Inst *parts[4];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = i + 2 < operation->count ? operands[i + 2].literal : UINT32_MAX;
        parts[i] = index < first_count
                       ? constant_part(module, operands[0].def, index)
                       : constant_part(module, operands[1].def, index - first_count);
        if (!parts[i])
            return NULL;
    }
    return constant_composite(module, operation->type, parts, count);
}

Inst *fold(Module *module, const Operation *operation) {
    const Operand *operands = operation->operands;
    if (!operation->count || !operands[0].def)
        return NULL;
    for (uint32_t i = 0; i < operation->count; i++)
        if (operands[i].def && !is_plain_constant(operands[i].def))
            return NULL;
    Inst *first = operands[0].def;
    switch (operation->op) {
    case SpvOpCopyObject:
        return first;
    case SpvOpCompositeExtract:
        for (uint32_t i = 1; first && i < operation->count; i++)
            first = constant_part(module, first, operands[i].literal);
        return first;
    case SpvOpCompositeInsert:
        return fold_insert(module, operands[1].def, first, operands + 2, operation->count - 2);
    case SpvOpCompositeConstruct:
        return fold_construct(module, operation);
    case SpvOpVectorShuffle:
        return fold_shuffle(module, operation);
    case SpvOpSelect:
        if (first->type->op == SpvOpTypeBool)
            return operands[first->op == SpvOpConstantTrue ? 1 : 2].def;
        return fold_components(module, operation);
    default:
        return fold_components(module, operation);
    }
}

static Inst *evaluate(Module *module, Map *known, Inst *constant, uint32_t depth) {
    if (!op_has(constant->op, TRAIT_SPEC_CONSTANT))
        return constant;
    if (constant->op == SpvOpSpecConstant)
        return constant_bits(module, constant->type,
                             literal(constant, 0) |
                                 (constant->count > 1 ? (uint64_t)literal(constant, 1) << 32 : 0));
    if (constant->op == SpvOpSpecConstantTrue || constant->op == SpvOpSpecConstantFalse)
        return constant_bits(module, constant->type, constant->op == SpvOpSpecConstantTrue);
    Inst *result = map_get(known, &constant->id, sizeof constant->id);
    if (result)
        return result;
    if (depth > MAX_DEPTH)
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "an expression of constants is more than %d deep; simplify it", MAX_DEPTH);

    Operation operation = operation_of(constant);
    if (constant->op == SpvOpSpecConstantComposite)
        operation.op = SpvOpCompositeConstruct;
    Operand *plain = arena_copy(module->arena, operation.operands, operation.count * sizeof *plain);
    for (uint32_t i = 0; i < operation.count; i++)
        if (plain[i].def)
            plain[i].def = evaluate(module, known, plain[i].def, depth + 1);
    operation.operands = plain;
    result = fold(module, &operation);
    // Defaults and placeholders often divide by zero, harmlessly.
    bool undefined = op_has(operation.op, TRAIT_DIVIDES | TRAIT_SHIFT) &&
                     !op_has(operation.op, TRAIT_FLOAT_MATH);
    if (!result && !undefined)
        arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "an expression of specialization constants or overrides uses an operation that "
                   "Shoal cannot work out (Op%s); move it into the kernel's body",
                   op_info(operation.op)->name);
    result = result ? result : constant_null(module, constant->type);
    *map_slot(module->arena, known, &constant->id, sizeof constant->id) = result;
    return result;
}

Inst *constant_default(Module *module, Inst *constant) {
    Map known = {0};
    return evaluate(module, &known, constant, 0);
}
