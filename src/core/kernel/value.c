#include "core/kernel/value.h"

#include "base/half.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct Number {
    double real;
    bool whole, negative; // a whole number is exact in `bits`
    uint64_t bits;
} Number;

typedef struct Encoder {
    Arena *arena;
    const char *name;
    shoal_type type;
    const uint8_t *next, *end;
} Encoder;

static bool is_signed(shoal_type type) {
    return type == SHOAL_TYPE_I8 || type == SHOAL_TYPE_I16 || type == SHOAL_TYPE_I32 ||
           type == SHOAL_TYPE_I64;
}

static Number real_number(double real) {
    bool whole = real == trunc(real) && real >= -0x1p63 && real < 0x1p64;
    uint64_t bits = !whole ? 0 : real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
    return (Number){real, whole, real < 0, bits};
}

// Hosts and devices alike are little-endian.
static Number take_number(Encoder *encoder) {
    size_t size = shoal_type_size(encoder->type);
    union {
        uint64_t bits;
        float f32;
        double f64;
    } raw = {0};
    memcpy(&raw, encoder->next, size);
    encoder->next += size;
    if (encoder->type >= SHOAL_TYPE_F16)
        return real_number(size == 2 ? half_to_double(raw.bits) : size == 4 ? raw.f32 : raw.f64);
    bool negative = is_signed(encoder->type) && raw.bits >> (size * 8 - 1);
    if (negative && size < 8)
        raw.bits |= UINT64_MAX << size * 8;
    return (Number){negative ? (double)(int64_t)raw.bits : (double)raw.bits, true, negative,
                    raw.bits};
}

static bool fits_integer(Number number, shoal_type type) {
    unsigned bits = type == SHOAL_TYPE_BOOL ? 1 : shoal_type_size(type) * 8 - is_signed(type);
    uint64_t magnitude = number.negative ? ~number.bits : number.bits;
    return number.whole && (is_signed(type) || !number.negative) &&
           (bits == 64 || !(magnitude >> bits));
}

static void encode_scalar(Encoder *encoder, const shoal_layout *scalar, uint8_t *out) {
    Number number = take_number(encoder);
    double largest = scalar->type == SHOAL_TYPE_F16   ? nextafter(65520, 0)
                     : scalar->type == SHOAL_TYPE_F32 ? nextafter(0x1.ffffffp127, 0)
                                                      : DBL_MAX;
    if (scalar->type < SHOAL_TYPE_F16 ? !fits_integer(number, scalar->type)
                                      : isfinite(number.real) && fabs(number.real) > largest)
        arena_fail(encoder->arena, SHOAL_ERROR_ARGUMENT, "`%s` takes %s, which cannot hold %.15g",
                   encoder->name, shoal_type_name(scalar->type), number.real);
    if (scalar->type == SHOAL_TYPE_F16)
        number.bits = half_from_double(number.real);
    else if (scalar->type == SHOAL_TYPE_F32)
        memcpy(&number.bits, &(float){(float)number.real}, sizeof(float));
    else if (scalar->type == SHOAL_TYPE_F64)
        memcpy(&number.bits, &number.real, sizeof(double));
    memcpy(out, &number.bits, scalar->size);
}

static void encode(Encoder *encoder, const shoal_layout *layout, uint8_t *out) {
    if (layout->kind == SHOAL_LAYOUT_SCALAR)
        encode_scalar(encoder, layout, out);
    else if (layout->kind == SHOAL_LAYOUT_OPAQUE)
        arena_fail(encoder->arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` holds a %s, whose members Shoal cannot see; pass the value as a struct",
                   encoder->name, layout->name);
    else if (layout->kind == SHOAL_LAYOUT_STRUCT)
        for (uint64_t i = 0; i < layout->count; i++)
            encode(encoder, layout->members[i].layout, out + layout->members[i].offset);
    else
        for (uint64_t i = 0; layout->count ? i < layout->count : encoder->next < encoder->end; i++)
            encode(encoder, layout->element, out + i * layout->stride);
}

void value_check_limit(Arena *arena, uint64_t size, const char *name) {
    if (size > VALUE_LIMIT)
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "a value is at most 64 KiB; pass `%s` as an array of the kernel's own type",
                   name);
}

void value_check_bytes(Arena *arena, const shoal_layout *layout, uint64_t given,
                       uint64_t declared_size, const char *name) {
    // A C struct may end in padding that the kernel's layout does not count.
    bool exact = layout->kind == SHOAL_LAYOUT_SCALAR || layout->kind == SHOAL_LAYOUT_OPAQUE;
    uint64_t most = exact ? layout->size : round_up(padded_size_of(layout), 16);
    if (given < layout->size || given > MAX(most, declared_size))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s, of %" PRIu64 " bytes, and the value has %" PRIu64
                   "; match the layout that `shoal check` prints",
                   name, layout->name, layout->size, given);
}

static uint64_t given_size(Arena *arena, const shoal_arg *arg, const char *name) {
    uint64_t size = multiply_saturating(arg->count, arg->element_size);
    size_t scalar = shoal_type_size(arg->type);
    bool held = arg->kind == SHOAL_ARG_VALUE && scalar == sizeof arg->value && size == scalar;
    if (!scalar || size % scalar || (!arg->data && !held))
        arena_fail(arena, SHOAL_ERROR_USAGE, "the value for `%s` has no data, or a bad type", name);
    // Numbers may come in a wider type than the kernel's, so only their count is limited here.
    value_check_limit(arena, size / scalar, name);
    return size;
}

static uint64_t runtime_size(Arena *arena, const ParamLayout *param_layout, const shoal_arg *arg,
                             const char *name) {
    uint64_t given = given_size(arena, arg, name) / shoal_type_size(arg->type);
    uint64_t fixed = arg->type ? count_scalars(param_layout->layout) : param_layout->prefix;
    uint64_t each = arg->type ? MAX(count_scalars(param_layout->element), 1) : param_layout->stride;
    if (given < fixed || (given - fixed) % each)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "the value for `%s` is not a whole %s", name,
                   param_layout->layout->name);
    return param_layout->prefix + (given - fixed) / each * param_layout->stride;
}

HostArray value_encode(Arena *arena, const ParamLayout *param_layout, const shoal_arg *arg,
                       const char *name) {
    const shoal_layout *layout = param_layout->layout;
    uint64_t given = given_size(arena, arg, name);
    uint64_t size =
        param_layout->runtime ? runtime_size(arena, param_layout, arg, name) : layout->size;
    value_check_limit(arena, size, name);
    HostArray value = {arena_alloc(arena, size, 1), size};
    const uint8_t *data = arg->data ? arg->data : (const void *)&arg->value;
    if (!arg->type || (layout->kind == SHOAL_LAYOUT_OPAQUE && arg->data)) {
        if (!param_layout->runtime)
            value_check_bytes(arena, layout, given, param_layout->declared_size, name);
        memcpy(value.data, data, size);
        return value;
    }
    uint64_t scalars = given / shoal_type_size(arg->type), wanted = count_scalars(layout);
    if (!param_layout->runtime && scalars != wanted)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s, which takes %" PRIu64 " number%s, not %" PRIu64, name, layout->name,
                   wanted, wanted == 1 ? "" : "s", scalars);
    encode(&(Encoder){arena, name, arg->type, data, data + given}, layout, value.data);
    return value;
}
