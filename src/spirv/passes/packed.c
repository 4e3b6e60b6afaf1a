#include "spirv/passes/packed.h"

#include "spirv/opcodes.h"
#include "spirv/type_layout.h"

static Inst *build_part(Builder *builder, Inst *pointer, uint32_t index) {
    return build_access(builder, pointer, INSTS(constant_u32(builder->module, index)));
}

Inst *load_laid_out(Builder *builder, Inst *pointer, Inst *type) {
    Module *module = builder->module;
    if (type_child(pointer->type, 0) == type)
        return build_load(builder, pointer);
    if (type->op == SpvOpTypeBool)
        return BUILD(builder, SpvOpINotEqual, type, build_load(builder, pointer),
                     constant_u32(module, 0));
    uint32_t count = type_child_count(type);
    if (!count)
        arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "the length of a loose uniform or an attribute is a specialization constant; "
                   "use a macro, or a block");
    Inst **parts = NEW_ARRAY(module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = load_laid_out(builder, build_part(builder, pointer, i), type_child(type, i));
    return build(builder, SpvOpCompositeConstruct, type, parts, count);
}

void store_laid_out(Builder *builder, Inst *pointer, Inst *value) {
    Inst *stored = type_child(pointer->type, 0);
    if (stored == value->type)
        build_store(builder, pointer, value);
    else
        for (uint32_t i = 0; i < type_child_count(stored); i++)
            store_laid_out(builder, build_part(builder, pointer, i),
                           build_extract(builder, value, i));
}

Inst *array_buffer(Module *module, Inst *array, const char *name) {
    Inst *block = type_struct(module, INSTS(array));
    decorate(module, block, SpvDecorationBlock, 0);
    decorate_member(module, block, 0, SpvDecorationOffset, 0);
    Inst *buffer = global_variable(module, SpvStorageClassStorageBuffer, block, NULL);
    buffer->name = arena_string(module->arena, name);
    return buffer;
}

Inst *build_element(Builder *builder, Inst *buffer, Inst *index) {
    return build_access(builder, buffer, INSTS(constant_u32(builder->module, 0), index));
}

static uint32_t channel_bits(const Packed *packed) {
    return 8 * (uint32_t)shoal_type_size(packed->type);
}

// Narrow channels that fill whole words move fastest as words, on any device.
static bool fills_words(const Packed *packed) {
    return channel_bits(packed) * packed->channels % 32 == 0;
}

Packed packed_new(Module *module, const Target *target, shoal_type type, uint32_t channels,
                  const char *name) {
    Packed packed = {NULL, type, channels};
    uint32_t bits = channel_bits(&packed), size = bits / 8 * channels;
    // WebGPU can store 16 bits, but only as an f16.
    uint64_t needed =
        bits == 8 ? SHOAL_FEATURE_STORAGE_8 : SHOAL_FEATURE_STORAGE_16 | SHOAL_FEATURE_I16;
    packed.shares_words = !fills_words(&packed) && (target->features & needed) != needed;
    if (bits < 32 && (packed.shares_words || fills_words(&packed))) {
        type = SHOAL_TYPE_U32;
        channels = packed.shares_words ? 1 : size / 4;
        size = 4 * channels;
    } else if (bits < 32) {
        type = bits == 8 ? SHOAL_TYPE_U8 : SHOAL_TYPE_U16;
    }
    const shoal_layout *element = layout_vector(module->arena, type, channels);
    // A narrow vector could not be taken apart without narrow arithmetic.
    if (shoal_type_size(type) < 4 && channels > 1)
        element = layout_array(module->arena, element->element, channels, element->stride);
    Inst *array = type_of_layout(module, layout_array(module->arena, element, 0, size), 16);
    packed.buffer = array_buffer(module, array, name);
    return packed;
}

Inst *packed_scalar(Module *module, const Packed *packed) {
    Inst *own = type_of_scalar(module, packed->type);
    if (type_bits(own) >= 32)
        return own;
    return own->op == SpvOpTypeFloat ? type_float(module, 32)
                                     : type_int(module, 32, literal(own, 1));
}

// A channel of the element at `pointer`, whose type is a scalar if it has only one.
static Inst *build_channel(Builder *builder, Inst *pointer, uint32_t channel) {
    return type_child_count(type_child(pointer->type, 0)) ? build_part(builder, pointer, channel)
                                                          : pointer;
}

// The word that a channel shares with others, and the channel's first bit in it.
static Inst *build_shared_word(Builder *builder, const Packed *packed, Inst *index,
                               uint32_t channel, Inst **first_bit) {
    uint32_t bits = channel_bits(packed), in_word = 32 / bits;
    Inst *first = build_with(builder, SpvOpIMul, index, packed->channels);
    Inst *position = build_with(builder, SpvOpIAdd, first, channel);
    *first_bit =
        build_with(builder, SpvOpIMul, build_with(builder, SpvOpUMod, position, in_word), bits);
    return build_element(builder, packed->buffer,
                         build_with(builder, SpvOpUDiv, position, in_word));
}

// The value of the narrow channel in the low bits of a word.
static Inst *decode(Builder *builder, const Packed *packed, Inst *word) {
    Module *module = builder->module;
    Inst *type = packed_scalar(module, packed);
    uint32_t spare = 32 - channel_bits(packed);
    if (type->op == SpvOpTypeFloat) {
        Inst *pair = type_vector(module, type, 2);
        return build_extract(builder,
                             build_glsl(builder, GLSLstd450UnpackHalf2x16, pair, INSTS(word)), 0);
    }
    if (type == word->type)
        return build_with(builder, SpvOpBitwiseAnd, word, UINT32_MAX >> spare);
    Inst *high = build_with(builder, SpvOpShiftLeftLogical, word, spare);
    return build_convert(builder, type,
                         build_with(builder, SpvOpShiftRightArithmetic, high, spare));
}

// A word that has a narrow channel in its low bits, and zeros above.
static Inst *encode(Builder *builder, const Packed *packed, Inst *value) {
    Module *module = builder->module;
    if (value->type->op != SpvOpTypeFloat)
        return build_with(builder, SpvOpBitwiseAnd, build_convert(builder, type_u32(module), value),
                          UINT32_MAX >> (32 - channel_bits(packed)));
    Inst *pair = BUILD(builder, SpvOpCompositeConstruct, type_vector(module, value->type, 2), value,
                       constant_null(module, value->type));
    return build_glsl(builder, GLSLstd450PackHalf2x16, type_u32(module), INSTS(pair));
}

Inst *missing_channel(Module *module, Inst *type, uint32_t channel) {
    return type->op == SpvOpTypeFloat ? constant_float(module, type, channel == 3)
                                      : constant_bits(module, type, channel == 3);
}

// A word with a narrow channel in its low bits.
static Inst *load_narrow(Builder *builder, const Packed *packed, Inst *index, uint32_t channel) {
    Inst *first_bit, *u32 = type_u32(builder->module);
    if (packed->shares_words) {
        Inst *word =
            build_load(builder, build_shared_word(builder, packed, index, channel, &first_bit));
        return build_binary(builder, SpvOpShiftRightLogical, word, first_bit);
    }
    Inst *element = build_element(builder, packed->buffer, index);
    return build_convert(builder, u32,
                         build_load(builder, build_channel(builder, element, channel)));
}

void packed_load(Builder *builder, const Packed *packed, Inst *index, Inst *channels[4]) {
    Module *module = builder->module;
    Inst *type = packed_scalar(module, packed);
    uint32_t bits = channel_bits(packed);
    if (bits >= 32) {
        Inst *whole = load_laid_out(builder, build_element(builder, packed->buffer, index),
                                    type_vector(module, type, packed->channels));
        for (uint32_t i = 0; i < packed->channels; i++)
            channels[i] = build_component(builder, whole, i);
    } else if (fills_words(packed)) {
        Inst *words = build_load(builder, build_element(builder, packed->buffer, index));
        for (uint32_t i = 0; i < packed->channels; i++) {
            Inst *word = build_component(builder, words, i * bits / 32);
            channels[i] = decode(builder, packed,
                                 build_with(builder, SpvOpShiftRightLogical, word, i * bits % 32));
        }
    } else {
        for (uint32_t i = 0; i < packed->channels; i++)
            channels[i] = decode(builder, packed, load_narrow(builder, packed, index, i));
    }
    for (uint32_t i = packed->channels; i < 4; i++)
        channels[i] = missing_channel(module, type, i);
}

// Other threads may be writing the rest of the word.
static void store_in_shared_word(Builder *builder, const Packed *packed, Inst *index,
                                 uint32_t channel, Inst *bits) {
    Module *module = builder->module;
    Inst *u32 = type_u32(module), *first_bit;
    Inst *word = build_shared_word(builder, packed, index, channel, &first_bit);
    Inst *ones = constant_u32(module, UINT32_MAX >> (32 - channel_bits(packed)));
    Inst *mask = BUILD(builder, SpvOpShiftLeftLogical, u32, ones, first_bit);
    Inst *scope = constant_u32(module, SpvScopeDevice), *relaxed = constant_u32(module, 0);
    BUILD(builder, SpvOpAtomicAnd, u32, word, scope, relaxed, BUILD(builder, SpvOpNot, u32, mask));
    BUILD(builder, SpvOpAtomicOr, u32, word, scope, relaxed,
          BUILD(builder, SpvOpShiftLeftLogical, u32, bits, first_bit));
}

static void store_narrow(Builder *builder, const Packed *packed, Inst *index, uint32_t channel,
                         Inst *bits) {
    if (packed->shares_words) {
        store_in_shared_word(builder, packed, index, channel, bits);
        return;
    }
    Inst *to = build_channel(builder, build_element(builder, packed->buffer, index), channel);
    build_store(builder, to, build_convert(builder, type_child(to->type, 0), bits));
}

void packed_store(Builder *builder, const Packed *packed, Inst *index, Inst *const *channels) {
    uint32_t bits = channel_bits(packed);
    if (bits >= 32) {
        store_laid_out(builder, build_element(builder, packed->buffer, index),
                       build_vector(builder, channels, packed->channels));
    } else if (fills_words(packed)) {
        Inst *zero = constant_u32(builder->module, 0), *words[2] = {zero, zero};
        for (uint32_t i = 0; i < packed->channels; i++) {
            Inst *placed = build_with(builder, SpvOpShiftLeftLogical,
                                      encode(builder, packed, channels[i]), i * bits % 32);
            words[i * bits / 32] =
                build_binary(builder, SpvOpBitwiseOr, words[i * bits / 32], placed);
        }
        Inst *value = build_vector(builder, words, bits * packed->channels / 32);
        build_store(builder, build_element(builder, packed->buffer, index), value);
    } else {
        for (uint32_t i = 0; i < packed->channels; i++)
            store_narrow(builder, packed, index, i, encode(builder, packed, channels[i]));
    }
}

Inst *build_convert(Builder *builder, Inst *type, Inst *value) {
    Inst *from = value->type;
    if (from == type)
        return value;
    if (from->op == SpvOpTypeFloat) {
        SpvOp op = type->op == SpvOpTypeFloat ? SpvOpFConvert
                   : literal(type, 1)         ? SpvOpConvertFToS
                                              : SpvOpConvertFToU;
        return BUILD(builder, op, type, value);
    }
    bool is_signed = literal(from, 1);
    if (type->op == SpvOpTypeFloat)
        return BUILD(builder, is_signed ? SpvOpConvertSToF : SpvOpConvertUToF, type, value);
    if (type_bits(type) != type_bits(from))
        value = BUILD(builder, is_signed ? SpvOpSConvert : SpvOpUConvert,
                      type_int(builder->module, type_bits(type), is_signed), value);
    return value->type == type ? value : BUILD(builder, SpvOpBitcast, type, value);
}

Inst *build_component(Builder *builder, Inst *value, uint32_t index) {
    return type_child_count(value->type) ? build_extract(builder, value, index) : value;
}

Inst *build_vector(Builder *builder, Inst *const *components, uint32_t count) {
    Inst *type = type_vector(builder->module, components[0]->type, count);
    return count == 1 ? components[0]
                      : build(builder, SpvOpCompositeConstruct, type, components, count);
}

void drop_capability(Module *module, SpvCapability capability) {
    for (uint32_t i = 0; i < module->capabilities.count; i++)
        if (module->capabilities.items[i] == capability)
            module->capabilities.items[i] =
                module->capabilities.items[--module->capabilities.count];
}

void order_as_buffers(Module *module, SpvMemorySemanticsMask memory) {
    EACH_CHILD (function, module->functions) {
        EACH_IN_FUNCTION (inst, function) {
            bool barrier = inst->op == SpvOpMemoryBarrier || inst->op == SpvOpControlBarrier;
            uint32_t at = barrier ? inst->count - 1 : 2;
            uint64_t semantics;
            if ((!barrier && !op_is_atomic(inst->op)) ||
                !constant_value(operand(inst, at), &semantics) || !(semantics & memory))
                continue;
            semantics = (semantics & ~(uint64_t)memory) | SpvMemorySemanticsUniformMemoryMask;
            inst_set_operand(inst, at, constant_u32(module, (uint32_t)semantics));
        }
    }
}
