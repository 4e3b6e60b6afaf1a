// Interned types and constants.
#include "spirv/module.h"

#include "base/half.h"
#include "spirv/cooperative.h"
#include "spirv/opcodes.h"

#include <string.h>

// An instruction to find or make: its leading literals, then references, then more literals.
typedef struct Shape {
    SpvOp op;
    Inst *type;
    const uint32_t *prefix;
    Inst *const *defs;
    uint32_t def_count;
    const uint32_t *words;
    uint32_t word_count;
    uint32_t stride;
} Shape;

#define WORDS(...) \
    .words = (uint32_t[]){__VA_ARGS__}, .word_count = sizeof((uint32_t[]){__VA_ARGS__}) / 4

static Inst *make_global(Module *module, const Shape *shape) {
    Inst *inst = inst_new(module, shape->op, shape->type);
    if (shape->prefix)
        inst_add_literal(module, inst, *shape->prefix);
    for (uint32_t i = 0; i < shape->def_count; i++)
        inst_add_operand(module, inst, shape->defs[i]);
    for (uint32_t i = 0; i < shape->word_count; i++)
        inst_add_literal(module, inst, shape->words[i]);
    if (shape->stride)
        decorate(module, inst, SpvDecorationArrayStride, shape->stride);
    inst_move(inst, module->globals, NULL);
    return inst;
}

static Inst *intern(Module *module, Shape shape) {
    uint32_t small[24];
    uint32_t size = 3 + shape.def_count + shape.word_count;
    uint32_t *key = size <= COUNT_OF(small) ? small : NEW_ARRAY(module->arena, uint32_t, size);
    key[0] = shape.op;
    key[1] = shape.type ? shape.type->id : 0;
    key[2] = shape.prefix ? *shape.prefix : shape.stride;
    for (uint32_t i = 0; i < shape.def_count; i++)
        key[3 + i] = shape.defs[i]->id;
    for (uint32_t i = 0; i < shape.word_count; i++)
        key[3 + shape.def_count + i] = shape.words[i];
    void **slot = map_slot(module->arena, &module->interned, key, size * sizeof *key);
    const Inst *known = *slot;
    if (!known || !known->parent)
        *slot = make_global(module, &shape);
    return *slot;
}

Inst *type_void(Module *module) {
    return intern(module, (Shape){SpvOpTypeVoid});
}

Inst *type_bool(Module *module) {
    return intern(module, (Shape){SpvOpTypeBool});
}

Inst *type_int(Module *module, uint32_t bits, bool is_signed) {
    return intern(module, (Shape){SpvOpTypeInt, WORDS(bits, is_signed)});
}

Inst *type_u32(Module *module) {
    return type_int(module, 32, false);
}

Inst *type_float(Module *module, uint32_t bits) {
    return intern(module, (Shape){SpvOpTypeFloat, WORDS(bits)});
}

Inst *type_vector(Module *module, Inst *scalar, uint32_t count) {
    if (count == 1)
        return scalar;
    return intern(module, (Shape){SpvOpTypeVector, .defs = &scalar, 1, WORDS(count)});
}

Inst *type_matrix(Module *module, Inst *column, uint32_t count) {
    return intern(module, (Shape){SpvOpTypeMatrix, .defs = &column, 1, WORDS(count)});
}

Inst *type_array(Module *module, Inst *element, Inst *length, uint32_t stride) {
    return intern(module,
                  (Shape){length ? SpvOpTypeArray : SpvOpTypeRuntimeArray,
                          .defs = (Inst *[]){element, length}, length ? 2 : 1, .stride = stride});
}

Inst *type_struct(Module *module, Inst *const *members, uint32_t count) {
    return make_global(module, &(Shape){SpvOpTypeStruct, .defs = members, count});
}

Inst *type_pointer(Module *module, SpvStorageClass storage, Inst *pointee) {
    return intern(module, (Shape){SpvOpTypePointer, .prefix = &(uint32_t){storage}, &pointee, 1});
}

Inst *type_function(Module *module, Inst *result, Inst *const *parameters, uint32_t count) {
    Inst **all = NEW_ARRAY(module->arena, Inst *, count + 1);
    all[0] = result;
    for (uint32_t i = 0; i < count; i++)
        all[i + 1] = parameters[i];
    return intern(module, (Shape){SpvOpTypeFunction, .defs = all, count + 1});
}

Inst *type_image(Module *module, Inst *scalar, SpvDim dim, bool depth, bool arrayed,
                 bool multisampled, bool storage, SpvImageFormat format) {
    return intern(module, (Shape){SpvOpTypeImage, .defs = &scalar, 1,
                                  WORDS(dim, depth, arrayed, multisampled, 1U + storage, format)});
}

Inst *type_sampler(Module *module) {
    return intern(module, (Shape){SpvOpTypeSampler});
}

Inst *type_sampled_image(Module *module, Inst *image) {
    return intern(module, (Shape){SpvOpTypeSampledImage, .defs = &image, 1});
}

Inst *type_cooperative_of(Module *module, Inst *const operands[5]) {
    return intern(module, (Shape){OP_TYPE_COOPERATIVE, .defs = operands, 5});
}

Inst *type_cooperative(Module *module, Cooperative matrix) {
    Inst *operands[] = {matrix.component, constant_u32(module, SpvScopeSubgroup),
                        constant_u32(module, matrix.rows), constant_u32(module, matrix.columns),
                        constant_u32(module, matrix.use)};
    return type_cooperative_of(module, operands);
}

Inst *type_child(const Inst *type, uint32_t index) {
    return operand(type, type->op == SpvOpTypeStruct ? index : type->op == SpvOpTypePointer);
}

Inst *type_scalar(Inst *type) {
    while (type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix)
        type = operand(type, 0);
    return type;
}

uint32_t type_components(const Inst *type) {
    return type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix ? literal(type, 1) : 1;
}

uint32_t type_child_count(const Inst *type) {
    uint64_t length = 0;
    switch (type->op) {
    case SpvOpTypeStruct:
        return type->count;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        return literal(type, 1);
    case SpvOpTypeArray:
        return constant_value(operand(type, 1), &length) ? MIN(length, UINT32_MAX) : 0;
    default:
        return 0;
    }
}

uint32_t type_bits(Inst *type) {
    type = type_scalar(type);
    return type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat ? literal(type, 0) : 1;
}

uint32_t type_integer_bits(Inst *type) {
    return type && type_scalar(type)->op == SpvOpTypeInt ? type_bits(type) : 0;
}

Inst *constant_bits(Module *module, Inst *type, uint64_t bits) {
    if (type->op == SpvOpTypeVector) {
        Inst *part = constant_bits(module, operand(type, 0), bits);
        return constant_composite(module, type, (Inst *[]){part, part, part, part},
                                  literal(type, 1));
    }
    if (type->op == SpvOpTypeBool)
        return intern(module, (Shape){bits ? SpvOpConstantTrue : SpvOpConstantFalse, type});
    uint32_t width = literal(type, 0);
    uint32_t words[2] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    if (width < 32) {
        // SPIR-V fills the rest of the word with the sign of a signed integer.
        uint32_t sign = type->op == SpvOpTypeInt && literal(type, 1) ? 1U << (width - 1) : 0;
        words[0] = ((words[0] & ((1U << width) - 1)) ^ sign) - sign;
    }
    return intern(module, (Shape){SpvOpConstant, type, .words = words, width > 32 ? 2 : 1});
}

Inst *constant_u32(Module *module, uint32_t value) {
    return constant_bits(module, type_u32(module), value);
}

uint64_t real_bits(double value, uint32_t width) {
    float single = (float)value;
    uint32_t word = 0;
    uint64_t bits = 0;
    memcpy(&word, &single, sizeof word);
    memcpy(&bits, &value, sizeof bits);
    return width == 16 ? half_from_double(value) : width == 32 ? word : bits;
}

Inst *constant_float(Module *module, Inst *type, double value) {
    return constant_bits(module, type, real_bits(value, type_bits(type)));
}

Inst *constant_composite(Module *module, Inst *type, Inst *const *parts, uint32_t count) {
    SpvOp op = SpvOpConstantComposite;
    for (uint32_t i = 0; i < count; i++)
        if (op_has(parts[i]->op, TRAIT_SPEC_CONSTANT))
            op = SpvOpSpecConstantComposite;
    return intern(module, (Shape){op, type, .defs = parts, count});
}

Inst *constant_null(Module *module, Inst *type) {
    if (op_has(type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE))
        return constant_bits(module, type, 0);
    return intern(module, (Shape){SpvOpConstantNull, type});
}

bool constant_value(const Inst *inst, uint64_t *bits) {
    if (inst->op == SpvOpConstantTrue || inst->op == SpvOpConstantFalse) {
        *bits = inst->op == SpvOpConstantTrue;
        return true;
    }
    if (inst->op != SpvOpConstant)
        return false;
    uint32_t width = literal(inst->type, 0);
    *bits = width > 32 ? literal(inst, 0) | (uint64_t)literal(inst, 1) << 32
                       : literal(inst, 0) & (UINT32_MAX >> (32 - width));
    return true;
}

bool type_contains(Inst *type, bool (*test)(Inst *type)) {
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++)
        if (type_contains(operand(type, i), test))
            return true;
    if (type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray)
        return type_contains(type_child(type, 0), test);
    return type->op != SpvOpTypeStruct && test(type);
}
