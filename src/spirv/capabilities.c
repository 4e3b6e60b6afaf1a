#include "spirv/capabilities.h"

#include "spirv/cooperative.h"
#include "spirv/integer_dot.h"
#include "spirv/opcodes.h"

#include <string.h>

typedef struct Visit {
    Inst *inst;
    uint32_t next; // 0 for its type, then 1 + an operand
} Visit;

typedef struct Walk {
    Module *module;
    bool *seen;
    LIST(Visit) stack;
    InstList order;
} Walk;

static void enter_global(Walk *walk, Inst *inst) {
    if (!inst || walk->seen[inst->id] || inst->parent != walk->module->globals)
        return;
    walk->seen[inst->id] = true;
    PUSH(walk->module->arena, walk->stack, (Visit){inst});
}

static void visit_global(Walk *walk, Inst *root) {
    enter_global(walk, root);
    while (walk->stack.count) {
        Visit *top = &walk->stack.items[walk->stack.count - 1];
        uint32_t next = top->next++;
        if (next <= top->inst->count) {
            enter_global(walk, next ? operand(top->inst, next - 1) : top->inst->type);
        } else {
            PUSH(walk->module->arena, walk->order, top->inst);
            walk->stack.count--;
        }
    }
}

static void visit_references(Walk *walk, const Inst *inst) {
    visit_global(walk, inst->type);
    for (uint32_t i = 0; i < inst->count; i++)
        visit_global(walk, operand(inst, i));
    EACH_CHILD (child, inst)
        visit_references(walk, child);
}

InstList live_globals(Module *module) {
    Walk walk = {module, NEW_ARRAY(module->arena, bool, module->bound)};
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable || global->op == SpvOpSpecConstantTrue ||
            global->op == SpvOpSpecConstantFalse || global->op == SpvOpSpecConstant)
            visit_global(&walk, global);
    for (uint32_t i = 0; i < module->entries.count; i++)
        for (int axis = 0; axis < 3; axis++)
            visit_global(&walk, module->entries.items[i]->local_size[axis]);
    visit_references(&walk, module->functions);
    return walk.order;
}

InstList globals_used_by(Module *module, InstList functions) {
    Walk walk = {module, NEW_ARRAY(module->arena, bool, module->bound)};
    for (uint32_t i = 0; i < functions.count; i++)
        visit_references(&walk, functions.items[i]);
    return walk.order;
}

InstList reachable_from(Module *module, Inst *function) {
    bool *seen = NEW_ARRAY(module->arena, bool, module->bound);
    InstList found = {0};
    PUSH(module->arena, found, function);
    seen[function->id] = true;
    for (uint32_t next = 0; next < found.count; next++) {
        EACH_IN_FUNCTION (inst, found.items[next]) {
            for (uint32_t i = 0; i < inst->count; i++) {
                Inst *def = operand(inst, i);
                if (def && !seen[def->id] &&
                    (def->op == SpvOpFunction ||
                     (def->op == SpvOpVariable && def->parent == module->globals))) {
                    seen[def->id] = true;
                    PUSH(module->arena, found, def);
                }
            }
        }
    }
    return found;
}

static const struct {
    SpvCapability capability;
    const char *extension;
} implied[] = {
    {SpvCapabilityShader},
    {SpvCapabilityFloat16},
    {SpvCapabilityFloat64},
    {SpvCapabilityInt8},
    {SpvCapabilityInt16},
    {SpvCapabilityInt64},
    {SpvCapabilityInt64Atomics},
    {SpvCapabilityStorageBuffer16BitAccess},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess},
    {SpvCapabilityStoragePushConstant16},
    {SpvCapabilityStorageInputOutput16},
    {SpvCapabilityStorageBuffer8BitAccess, "SPV_KHR_8bit_storage"},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess, "SPV_KHR_8bit_storage"},
    {SpvCapabilityStoragePushConstant8, "SPV_KHR_8bit_storage"},
    {SpvCapabilityAtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {SpvCapabilityAtomicFloat64AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {SpvCapabilityAtomicFloat32MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {SpvCapabilityAtomicFloat64MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {SpvCapabilityGroupNonUniform},
    {SpvCapabilityGroupNonUniformVote},
    {SpvCapabilityGroupNonUniformArithmetic},
    {SpvCapabilityGroupNonUniformBallot},
    {SpvCapabilityGroupNonUniformShuffle},
    {SpvCapabilityGroupNonUniformShuffleRelative},
    {SpvCapabilityGroupNonUniformClustered},
    {SpvCapabilityGroupNonUniformQuad},
    {SpvCapabilityDotProduct, "SPV_KHR_integer_dot_product"},
    {SpvCapabilityDotProductInput4x8BitPacked},
    // The reader leaves no dot product that needs either of these two.
    {SpvCapabilityDotProductInput4x8Bit},
    {SpvCapabilityDotProductInputAll},
    {CAPABILITY_COOPERATIVE_MATRIX, COOPERATIVE_MATRIX_EXTENSION},
    {SpvCapabilitySampled1D},
    {SpvCapabilityImage1D},
    {SpvCapabilityImageQuery},
    {SpvCapabilityStorageImageExtendedFormats},
};

bool capability_is_implied(SpvCapability capability) {
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (implied[i].capability == capability)
            return true;
    return false;
}

bool extension_is_implied(const char *name) {
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (implied[i].extension && !strcmp(implied[i].extension, name))
            return true;
    return false;
}

static void need(Module *module, SpvCapability capability) {
    module_add_capability(module, capability);
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (implied[i].capability == capability && implied[i].extension)
            module_add_extension(module, implied[i].extension);
}

// The scalars of under 32 bits that a type holds. Storing them needs less than computing on them.
enum { HOLDS_I8 = 1, HOLDS_I16 = 2, HOLDS_F16 = 4 };

static void need_arithmetic(Module *module, uint8_t narrow) {
    if (narrow & HOLDS_I8)
        need(module, SpvCapabilityInt8);
    if (narrow & HOLDS_I16)
        need(module, SpvCapabilityInt16);
    if (narrow & HOLDS_F16)
        need(module, SpvCapabilityFloat16);
}

static void need_storage(Module *module, SpvStorageClass storage, uint8_t narrow) {
    static const struct {
        SpvStorageClass storage;
        SpvCapability bits_8, bits_16;
    } classes[] = {
        {SpvStorageClassStorageBuffer, SpvCapabilityStorageBuffer8BitAccess,
         SpvCapabilityStorageBuffer16BitAccess},
        {SpvStorageClassUniform, SpvCapabilityUniformAndStorageBuffer8BitAccess,
         SpvCapabilityUniformAndStorageBuffer16BitAccess},
        {SpvStorageClassPushConstant, SpvCapabilityStoragePushConstant8,
         SpvCapabilityStoragePushConstant16},
        {SpvStorageClassInput, SpvCapabilityInt8, SpvCapabilityStorageInputOutput16},
        {SpvStorageClassOutput, SpvCapabilityInt8, SpvCapabilityStorageInputOutput16},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (classes[i].storage != storage)
            continue;
        if (narrow & HOLDS_I8)
            need(module, classes[i].bits_8);
        if (narrow & (HOLDS_I16 | HOLDS_F16))
            need(module, classes[i].bits_16);
        return;
    }
    need_arithmetic(module, narrow);
}

// The specification numbers them in three runs: floating-point, signed and unsigned.
static bool is_extended_format(uint32_t format) {
    return (format >= SpvImageFormatRg32f && format <= SpvImageFormatR8Snorm) ||
           (format >= SpvImageFormatRg32i && format <= SpvImageFormatR8i) ||
           (format >= SpvImageFormatRgb10a2ui && format <= SpvImageFormatR8ui);
}

static void need_image(Module *module, const Inst *type) {
    SpvImageFormat format = (SpvImageFormat)literal(type, 6);
    if (literal(type, 1) == SpvDim1D)
        need(module, literal(type, 5) == 2 ? SpvCapabilityImage1D : SpvCapabilitySampled1D);
    if (is_extended_format(format))
        need(module, SpvCapabilityStorageImageExtendedFormats);
}

static uint8_t need_type(Module *module, const Inst *type, const uint8_t *narrow) {
    uint8_t held = 0;
    if (is_cooperative(type))
        need(module, CAPABILITY_COOPERATIVE_MATRIX);
    if (type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat) {
        bool real = type->op == SpvOpTypeFloat;
        if (literal(type, 0) == 64)
            need(module, real ? SpvCapabilityFloat64 : SpvCapabilityInt64);
        else if (literal(type, 0) < 32)
            held = real ? HOLDS_F16 : literal(type, 0) == 16 ? HOLDS_I16 : HOLDS_I8;
    } else if (type->op == SpvOpTypeImage) {
        need_image(module, type);
    } else if (type->op == SpvOpTypePointer) {
        need_storage(module, (SpvStorageClass)literal(type, 0), narrow[operand(type, 1)->id]);
    } else {
        for (uint32_t i = 0; i < type->count; i++)
            held |= operand(type, i) ? narrow[operand(type, i)->id] : 0;
    }
    return held;
}

static SpvCapability subgroup_capability(const Inst *inst) {
    SpvOp op = inst->op;
    if (op == SpvOpGroupNonUniformElect)
        return SpvCapabilityGroupNonUniform;
    if (op_has(op, TRAIT_VOTE))
        return SpvCapabilityGroupNonUniformVote;
    if (op_has(op, TRAIT_BROADCAST | TRAIT_READS_BALLOT))
        return SpvCapabilityGroupNonUniformBallot;
    if (op == SpvOpGroupNonUniformShuffle || op == SpvOpGroupNonUniformShuffleXor)
        return SpvCapabilityGroupNonUniformShuffle;
    if (op_has(op, TRAIT_SHUFFLE))
        return SpvCapabilityGroupNonUniformShuffleRelative;
    if (op_has(op, TRAIT_QUAD))
        return SpvCapabilityGroupNonUniformQuad;
    return literal(inst, 1) == SpvGroupOperationClusteredReduce
               ? SpvCapabilityGroupNonUniformClustered
               : SpvCapabilityGroupNonUniformArithmetic;
}

static void need_atomic(Module *module, const Inst *inst) {
    Inst *type = inst->type ? inst->type : operand(inst, 3)->type;
    bool wide = type && type_bits(type) == 64;
    if (inst->op == SpvOpAtomicFAddEXT)
        need(module, wide ? SpvCapabilityAtomicFloat64AddEXT : SpvCapabilityAtomicFloat32AddEXT);
    else if (inst->op == SpvOpAtomicFMinEXT || inst->op == SpvOpAtomicFMaxEXT)
        need(module,
             wide ? SpvCapabilityAtomicFloat64MinMaxEXT : SpvCapabilityAtomicFloat32MinMaxEXT);
    else if (wide && type->op == SpvOpTypeInt)
        need(module, SpvCapabilityInt64Atomics);
}

static void need_builtin(Module *module, const Inst *variable) {
    const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    if (!builtin)
        return;
    if (builtin_family(builtin->value) == BUILTIN_SUBGROUP)
        need(module, SpvCapabilityGroupNonUniform);
    if (builtin_family(builtin->value) == BUILTIN_SUBGROUP_MASK)
        need(module, SpvCapabilityGroupNonUniformBallot);
}

static void need_instruction(Module *module, const Inst *inst, const uint8_t *narrow) {
    SpvOp op = inst->op;
    if (op_is_subgroup(op)) {
        need(module, SpvCapabilityGroupNonUniform);
        need(module, subgroup_capability(inst));
    } else if (op_is_atomic(op)) {
        need_atomic(module, inst);
    } else if (is_integer_dot(op)) {
        need(module, SpvCapabilityDotProduct);
        need(module, SpvCapabilityDotProductInput4x8BitPacked);
    } else if (op_has(op, TRAIT_IMAGE_QUERY)) {
        need(module, SpvCapabilityImageQuery);
    } else if (op == SpvOpVariable) {
        need_builtin(module, inst);
    }
    Inst *moved = op == SpvOpStore ? operand(inst, 1)->type : inst->type;
    bool only_moves =
        op == SpvOpLoad || op == SpvOpStore || op == SpvOpCopyObject || op_has(op, TRAIT_RESIZES);
    if (only_moves && moved && op_has(moved->op, TRAIT_NUMERIC_TYPE))
        return;
    uint8_t held = inst->type ? narrow[inst->type->id] : 0;
    for (uint32_t i = 0; i < inst->count; i++)
        if (operand(inst, i) && operand(inst, i)->type)
            held |= narrow[operand(inst, i)->type->id];
    need_arithmetic(module, held);
}

void add_implied_capabilities(Module *module, InstList globals, InstList functions) {
    uint8_t declared = 0;
    uint8_t stored = 0;
    uint8_t *narrow = NEW_ARRAY(module->arena, uint8_t, module->bound);
    need(module, SpvCapabilityShader);
    for (uint32_t i = 0; i < globals.count; i++) {
        Inst *global = globals.items[i];
        if (global->type)
            need_instruction(module, global, narrow);
        else
            declared |= narrow[global->id] = need_type(module, global, narrow);
        if (global->op == SpvOpTypePointer)
            stored |= narrow[operand(global, 1)->id];
    }
    for (uint32_t i = 0; i < functions.count; i++)
        EACH_IN_FUNCTION (inst, functions.items[i])
            need_instruction(module, inst, narrow);
    // A type that is only converted to and from still needs something to allow it.
    need_arithmetic(module, declared & ~stored);
}
