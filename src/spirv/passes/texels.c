#include "spirv/passes/texels.h"

#include "spirv/layout.h"

// One axis of a sample: the texels on each side of it, and the weight of the second.
typedef struct Axis {
    Texel sides[2];
    Inst *weight;
} Axis;

static Inst *combine(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    return BUILD(builder, op, a->type, a, b);
}

static Inst *compare(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    return BUILD(builder, op, type_bool(builder->module), a, b);
}

static Inst *both(Builder *builder, Inst *a, Inst *b) {
    return a && b ? compare(builder, SpvOpLogicalAnd, a, b) : a ? a : b;
}

static Inst *real(Builder *builder, double value) {
    return constant_float(builder->module, type_float(builder->module, 32), value);
}

static Inst *apply(Builder *builder, enum GLSLstd450 op, Inst *const *operands, uint32_t count) {
    return build_glsl(builder, op, operands[0]->type, operands, count);
}

static Inst *component_as(Builder *builder, Inst *type, Inst *vector, uint32_t index) {
    return build_convert(builder, type, build_component(builder, vector, index));
}

// What is not a number becomes `least`.
static Inst *clamp_real(Builder *builder, Inst *value, double least, double most) {
    Inst *low = real(builder, least), *high = real(builder, most);
    value = build_select(builder, compare(builder, SpvOpFOrdGreaterThan, value, low), value, low);
    return build_select(builder, compare(builder, SpvOpFOrdLessThan, value, high), value, high);
}

// Joins a position on each axis into one.
static Texel flatten(Builder *builder, const Texture *texture, const Texel *axes) {
    Texel texel = {constant_u32(builder->module, 0)};
    for (uint32_t axis = 3; axis--;) {
        if (!axes[axis].index)
            continue;
        Inst *row = build_binary(builder, SpvOpIMul, texel.index, texture->extent[axis]);
        texel.index = build_binary(builder, SpvOpIAdd, row, axes[axis].index);
        texel.inside = both(builder, texel.inside, axes[axis].inside);
    }
    return texel;
}

static Inst *read_probe(Builder *builder, const Texture *texture, uint32_t axis, Inst *at) {
    return build_load(builder, build_access(builder, texture->probes[axis], &at, 1));
}

Texel texel_at(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset,
               Inst *level) {
    Inst *u32 = type_u32(builder->module), *zero = constant_u32(builder->module, 0);
    Texel axes[3] = {0};
    for (uint32_t axis = 0; axis < texture->dimensions + texture->layered; axis++) {
        Inst *at = component_as(builder, u32, coordinates, axis);
        if (offset && axis < texture->dimensions)
            at = combine(builder, SpvOpIAdd, at, component_as(builder, u32, offset, axis));
        axes[axis] = (Texel){at, read_probe(builder, texture, axis, at)};
    }
    Texel texel = flatten(builder, texture, axes);
    if (level)
        texel.inside =
            both(builder, texel.inside,
                 read_probe(builder, texture, PROBE_LEVEL, build_convert(builder, u32, level)));
    texel.index = build_select(builder, texel.inside, texel.index, zero);
    return texel;
}

// The largest value of a channel that is an integer of 8 or 16 bits, else 0.
static int narrow_limit(const Texture *texture) {
    shoal_type type = texture->texels.type;
    int bits = 8 * (int)shoal_type_size(type);
    return scalar_is_real(type) || bits > 16 ? 0 : (1 << (bits - scalar_is_signed(type))) - 1;
}

static Inst *from_stored(Builder *builder, const Texture *texture, Inst *channel, bool present) {
    int limit = narrow_limit(texture);
    Inst *value = build_convert(builder, texture->scalar, channel);
    if (!present || !limit || value->type->op != SpvOpTypeFloat)
        return value;
    // The first product is exact, so the sum is the quotient, correctly rounded, with no division.
    double coarse =
        limit > UINT8_MAX ? 1.0 / (limit + 1) : (limit + 2.0) / ((limit + 1) * (limit + 1));
    Inst *most = combine(builder, SpvOpFMul, value, real(builder, coarse));
    Inst *rest = combine(builder, SpvOpFMul, value, real(builder, 1.0 / limit - coarse));
    value = combine(builder, SpvOpFAdd, most, rest);
    return scalar_is_signed(texture->texels.type)
               ? apply(builder, GLSLstd450FMax, INSTS(value, real(builder, -1)))
               : value;
}

static Inst *to_stored(Builder *builder, const Texture *texture, Inst *value) {
    Module *module = builder->module;
    Inst *type = packed_scalar(module, &texture->texels);
    int limit = narrow_limit(texture);
    bool is_signed = scalar_is_signed(texture->texels.type);
    if (limit && value->type->op == SpvOpTypeFloat) {
        value = clamp_real(builder, value, is_signed ? -1 : 0, 1);
        value = combine(builder, SpvOpFMul, value, real(builder, limit));
        // This sum's low bits are the nearest integer, at less cost than a rounding and a
        // conversion.
        return build_cast(builder, type,
                          combine(builder, SpvOpFAdd, value, real(builder, 3 << 22)));
    }
    if (limit && !is_signed) {
        value = apply(builder, GLSLstd450UMin, INSTS(value, constant_u32(module, limit)));
    } else if (limit) {
        value = apply(builder, GLSLstd450SClamp,
                      INSTS(value, constant_bits(module, type, ~(uint32_t)limit),
                            constant_bits(module, type, limit)));
    }
    return build_convert(builder, type, value);
}

Inst *texel_read(Builder *builder, const Texture *texture, Texel texel) {
    Inst *channels[4], *zero = constant_null(builder->module, texture->scalar);
    packed_load(builder, &texture->texels, texel.index, channels);
    for (uint32_t i = 0; i < 4; i++) {
        channels[i] = from_stored(builder, texture, channels[i], i < texture->texels.channels);
        if (texel.inside)
            channels[i] = build_select(builder, texel.inside, channels[i], zero);
    }
    return build_vector(builder, channels, 4);
}

void texel_write(Builder *builder, const Texture *texture, Texel texel, Inst *value) {
    Inst *channels[4];
    for (uint32_t i = 0; i < texture->texels.channels; i++) {
        Inst *channel = i < type_components(value->type)
                            ? component_as(builder, texture->scalar, value, i)
                            : missing_channel(builder->module, texture->scalar, i);
        channels[i] = to_stored(builder, texture, channel);
    }
    Conditional inside = build_if(builder, texel.inside);
    packed_store(builder, &texture->texels, texel.index, channels);
    build_end_if(builder, inside, NULL);
}

// Brings a signed position, held in a u32, into [0, size).
static Texel wrap(Builder *builder, uint32_t sampling, Inst *at, Inst *size) {
    Inst *last = build_with(builder, SpvOpISub, size, 1), *zero = constant_u32(builder->module, 0);
    Inst *negative = compare(builder, SpvOpSLessThan, at, zero);
    if (!(sampling & (SHOAL_SAMPLE_REPEAT | SHOAL_SAMPLE_MIRROR))) {
        Inst *above = build_select(builder, negative, zero, at);
        Inst *inside =
            sampling & SHOAL_SAMPLE_BORDER ? compare(builder, SpvOpULessThan, at, size) : NULL;
        return (Texel){apply(builder, GLSLstd450UMin, INSTS(above, last)), inside};
    }
    // Both patterns run backwards from -1, and a remainder is portable only for positive numbers.
    Inst *distance = build_select(builder, negative, BUILD(builder, SpvOpNot, at->type, at), at);
    Inst *rest = combine(builder, SpvOpUMod, distance, size), *backwards = negative;
    if (sampling & SHOAL_SAMPLE_MIRROR) {
        Inst *tile = combine(builder, SpvOpUDiv, distance, size);
        backwards =
            compare(builder, SpvOpINotEqual, build_with(builder, SpvOpBitwiseAnd, tile, 1), zero);
    }
    return (Texel){build_select(builder, backwards, combine(builder, SpvOpISub, last, rest), rest)};
}

// A whole number as an integer, whatever its size, and even if it is not a number.
static Inst *to_position(Builder *builder, Inst *whole) {
    Module *module = builder->module;
    whole = clamp_real(builder, whole, INT32_MIN + 1024, INT32_MAX - 1023);
    return build_convert(builder, type_u32(module),
                         build_convert(builder, type_int(module, 32, true), whole));
}

static void find_axes(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset,
                      bool linear, Axis *axes) {
    Inst *f32 = type_float(builder->module, 32);
    for (uint32_t axis = 0; axis < texture->dimensions; axis++) {
        Inst *size = texture->extent[axis], *at = component_as(builder, f32, coordinates, axis);
        if (!texture->unnormalized)
            at = combine(builder, SpvOpFMul, at, build_convert(builder, f32, size));
        if (linear)
            at = combine(builder, SpvOpFSub, at, real(builder, 0.5));
        Inst *whole = apply(builder, GLSLstd450Floor, INSTS(at));
        Inst *first = to_position(builder, whole);
        if (offset)
            first = combine(builder, SpvOpIAdd, first,
                            component_as(builder, first->type, offset, axis));
        for (uint32_t side = 0; side <= linear; side++)
            axes[axis].sides[side] =
                wrap(builder, texture->sampling, build_with(builder, SpvOpIAdd, first, side), size);
        axes[axis].weight = combine(builder, SpvOpFSub, at, whole);
    }
    if (texture->layered) {
        uint32_t axis = texture->dimensions;
        Inst *layer = apply(builder, GLSLstd450RoundEven,
                            INSTS(component_as(builder, f32, coordinates, axis)));
        axes[axis].sides[0] = wrap(builder, 0, to_position(builder, layer), texture->extent[axis]);
    }
}

// Bit n of `corner` is the side on axis n.
static Inst *read_corner(Builder *builder, const Texture *texture, const Axis *axes,
                         uint32_t corner) {
    Texel sides[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        sides[axis] = axes[axis].sides[corner >> axis & 1];
    return texel_read(builder, texture, flatten(builder, texture, sides));
}

// Blends along the first `count` axes.
static Inst *blend(Builder *builder, const Texture *texture, const Axis *axes, uint32_t count,
                   uint32_t corner) {
    if (!count--)
        return read_corner(builder, texture, axes, corner);
    Inst *first = blend(builder, texture, axes, count, corner);
    Inst *second = blend(builder, texture, axes, count, corner | 1u << count);
    Inst *step = combine(builder, SpvOpFSub, second, first);
    return combine(builder, SpvOpFAdd, first,
                   combine(builder, SpvOpVectorTimesScalar, step, axes[count].weight));
}

Inst *texture_sample(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset) {
    bool linear = texture->sampling & SHOAL_SAMPLE_LINEAR && texture->scalar->op == SpvOpTypeFloat;
    Axis axes[3] = {0};
    find_axes(builder, texture, coordinates, offset, linear, axes);
    return blend(builder, texture, axes, linear ? texture->dimensions : 0, 0);
}

Inst *texture_corner(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset,
                     uint32_t corner) {
    Axis axes[3] = {0};
    find_axes(builder, texture, coordinates, offset, true, axes);
    return read_corner(builder, texture, axes, corner);
}
