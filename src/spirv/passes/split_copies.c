// Drivers mistranslate whole copies to and from buffers, through an index that varies, and of
// arrays of arrays. GLSL cannot name a whole block as a value at all. This pass moves such values a
// part at a time:
//
//     pair = Pair(pair.high, pair.low);    =>    high = pair.high; low = pair.low;
//                                                pair.low = high; pair.high = low;
#include "spirv/passes/shader_forms.h"

#include "spirv/analysis/values.h"
#include "spirv/passes/general.h"

// Each part costs the driver's compiler time, so an array with more is left whole.
enum { MAX_PARTS = 4096 };

static bool is_aggregate(const Inst *type) {
    return type->op == SpvOpTypeArray || type->op == SpvOpTypeStruct;
}

bool holds_nested_array(const Inst *type, bool lone) {
    if (type->op == SpvOpTypeArray) {
        const Inst *element = type_child(type, 0);
        return (element->op == SpvOpTypeArray && (!lone || type_child_count(type) == 1)) ||
               holds_nested_array(element, lone);
    }
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++)
        if (holds_nested_array(operand(type, i), lone))
            return true;
    return false;
}

bool is_in_block(const Inst *pointer) {
    SpvStorageClass storage = pointer_storage(pointer);
    return storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassPushConstant;
}

static uint64_t count_parts(const Inst *type) {
    if (type->op == SpvOpTypeArray)
        return multiply_saturating(type_child_count(type), count_parts(type_child(type, 0)));
    uint64_t count = type->op != SpvOpTypeStruct;
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++)
        count += MIN(count_parts(operand(type, i)), UINT32_MAX);
    return count;
}

bool has_varying_index(const Inst *pointer) {
    for (uint32_t i = 1; is_access_chain(pointer) && i < pointer->count; i++)
        if (operand(pointer, i)->op != SpvOpConstant)
            return true;
    return is_access_chain(pointer) && has_varying_index(operand(pointer, 0));
}

// NVIDIA works a varying index out again for each part, though an earlier part may have changed it.
static bool must_split(const Inst *pointer) {
    const Inst *type = type_child(pointer->type, 0);
    return is_aggregate(type) &&
           (is_in_block(pointer) || has_varying_index(pointer) ||
            holds_nested_array(type, false)) &&
           (type->op == SpvOpTypeStruct || count_parts(type) <= MAX_PARTS);
}

static Inst *part_pointer(Builder *builder, Inst *pointer, uint32_t index) {
    return build_access(builder, pointer, INSTS(constant_u32(builder->module, index)));
}

typedef bool PointerTest(const Inst *pointer);

static Inst *load_parts(Builder *builder, Inst *pointer, PointerTest *splits) {
    if (!splits(pointer))
        return build_load(builder, pointer);
    Inst *type = type_child(pointer->type, 0);
    InstList parts = {0};
    for (uint32_t i = 0; i < type_child_count(type); i++) {
        Inst *part = load_parts(builder, part_pointer(builder, pointer, i), splits);
        PUSH(builder->module->arena, parts, part);
    }
    return build(builder, SpvOpCompositeConstruct, type, parts.items, parts.count);
}

static void store_parts(Builder *builder, Inst *pointer, Inst *value, PointerTest *splits) {
    if (!splits(pointer)) {
        build_store(builder, pointer, value);
        return;
    }
    for (uint32_t i = 0; i < type_child_count(value->type); i++)
        store_parts(builder, part_pointer(builder, pointer, i), build_extract(builder, value, i),
                    splits);
}

// It returns false if the instruction is not a load or store that `splits`.
static bool split_copy(Builder *builder, Inst *inst, PointerTest *splits) {
    if ((inst->op != SpvOpLoad && inst->op != SpvOpStore) || !splits(operand(inst, 0)))
        return false;
    if (inst->op == SpvOpLoad) {
        inst_replace(inst, load_parts(builder, operand(inst, 0), splits));
    } else {
        store_parts(builder, operand(inst, 0), operand(inst, 1), splits);
        inst_remove(inst);
    }
    return true;
}

// Returns the value that an OpCompositeInsert makes, as a constructor.
static Inst *rebuild(Builder *builder, const Inst *insert, Inst *whole, uint32_t position) {
    if (position == insert->count)
        return operand(insert, 0);
    uint32_t count = type_child_count(whole->type);
    Inst **parts = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = build_extract(builder, whole, i);
        if (i == literal(insert, position))
            parts[i] = rebuild(builder, insert, parts[i], position + 1);
    }
    return build(builder, SpvOpCompositeConstruct, whole->type, parts, count);
}

void split_aggregate_copies(Module *module, Inst *function) {
    bool changed = false;
    EACH_IN_FUNCTION (inst, function) {
        Builder builder = builder_before(module, inst);
        if (inst->op == SpvOpCompositeInsert && holds_nested_array(inst->type, false) &&
            count_parts(inst->type) <= MAX_PARTS) {
            inst_replace(inst, rebuild(&builder, inst, operand(inst, 1), 2));
            changed = true;
        } else {
            changed |= split_copy(&builder, inst, must_split);
        }
    }
    // Each part that is taken from a constructor folds, and the constructors then go.
    if (changed) {
        flatten_pointers(module, function);
        simplify(module, function);
    }
}

bool is_long_vector(Inst *type) {
    if (type->op == SpvOpTypeMatrix)
        type = type_child(type, 0);
    return type_bits(type) == 64 && type_components(type) > 2;
}

static bool is_long_vector_in_block(const Inst *pointer) {
    return is_in_block(pointer) && is_long_vector(type_child(pointer->type, 0));
}

// Where NVIDIA's Vulkan finds that only a part of 32 bytes is needed, it loads that with an
// instruction that only later GPUs have. The launch then never ends.
void split_long_vector_copies(Module *module, Inst *function) {
    bool changed = false;
    EACH_IN_FUNCTION (inst, function) {
        Builder builder = builder_before(module, inst);
        changed |= split_copy(&builder, inst, is_long_vector_in_block);
    }
    if (changed)
        flatten_pointers(module, function);
}
