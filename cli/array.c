#include "array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scalars are taken as little-endian");

Shape shape_of(size_t rank, const uint64_t *extents) {
    return shape_join((Shape){0}, (Shape){(uint64_t *)extents, rank});
}

Shape shape_join(Shape outer, Shape inner) {
    Shape shape = {0};
    for (size_t i = 0; i < outer.rank + inner.rank; i++)
        *APPEND(shape.extents, shape.rank) =
            i < outer.rank ? outer.extents[i] : inner.extents[i - outer.rank];
    return shape;
}

uint64_t shape_count(Shape shape) {
    uint64_t count = 1;
    for (size_t i = 0; i < shape.rank; i++)
        count = multiply(count, shape.extents[i]);
    return count;
}

const char *shape_text(Shape shape) {
    const char *text = "";
    for (size_t i = 0; i < shape.rank; i++)
        text = format("%s%s%" PRIu64, text, i ? ", " : "", shape.extents[i]);
    return format("(%s%s)", text, shape.rank == 1 ? "," : "");
}

Dtype dtype_of(shoal_type type) {
    return (Dtype){.type = type, .size = shoal_type_size(type)};
}

char type_letter(shoal_type type) {
    return type == SHOAL_TYPE_ANY ? 'V' : shoal_type_name(type)[0];
}

static void append(Bytes *text, const char *piece) {
    for (; *piece; piece++) {
        text->data = grow(text->data, text->size, 1);
        text->data[text->size++] = *piece;
    }
}

// A name from SPIR-V may hold any character.
static void write_quoted(Bytes *text, const char *name) {
    append(text, "'");
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        append(text, format(*at < ' ' || *at == '\'' || *at == '\\' ? "\\x%02x" : "%c", *at));
    append(text, "'");
}

static void write_descr(Bytes *text, const Dtype *dtype) {
    if (!dtype->field_count) {
        bool ordered = dtype->type != SHOAL_TYPE_ANY && dtype->size > 1;
        const char *order = !ordered ? "|" : dtype->swapped ? ">" : "<";
        append(text, format("'%s%c%" PRIu64 "'", order,
                            dtype->is_complex ? 'c' : type_letter(dtype->type), dtype->size));
        return;
    }
    uint64_t end = 0;
    for (size_t i = 0; i < dtype->field_count; i++) {
        const Field *field = &dtype->fields[i];
        append(text, i ? ", " : "[");
        if (field->offset > end)
            append(text, format("('', '|V%" PRIu64 "'), ", field->offset - end));
        end = field->offset + field->dtype.size * shape_count(field->shape);
        append(text, "(");
        write_quoted(text, field->name);
        append(text, ", ");
        write_descr(text, &field->dtype);
        if (field->shape.rank)
            append(text, format(", %s", shape_text(field->shape)));
        append(text, ")");
    }
    if (dtype->size > end)
        append(text, format(", ('', '|V%" PRIu64 "')", dtype->size - end));
    append(text, "]");
}

const char *dtype_descr(const Dtype *dtype) {
    Bytes text = {0};
    write_descr(&text, dtype);
    return format("%.*s", (int)text.size, text.data);
}

const char *dtype_text(const Dtype *dtype) {
    char letter = type_letter(dtype->type);
    if (letter == 'V')
        return dtype_descr(dtype);
    if (letter == 'b')
        return "bool";
    const char *stem = dtype->is_complex ? "complex"
                       : letter == 'f'   ? "float"
                       : letter == 'i'   ? "int"
                                         : "uint";
    return format("%s%" PRIu64, stem, 8 * dtype->size);
}

uint64_t array_size(const Array *array) {
    return multiply(shape_count(array->shape), array->dtype.size);
}

Array array_as_real(Array array) {
    if (!array.dtype.is_complex)
        return array;
    return (Array){dtype_of(array.dtype.type), shape_join(array.shape, SHAPE(2)), array.data};
}

// The bits of a scalar, with the sign of an integer extended.
static uint64_t scalar_bits(shoal_type type, const void *scalar) {
    uint64_t bits = 0;
    size_t size = shoal_type_size(type);
    memcpy(&bits, scalar, size);
    uint64_t sign = type_letter(type) == 'i' ? (uint64_t)1 << (8 * size - 1) : 0;
    return (bits ^ sign) - sign;
}

static double half_value(uint64_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static uint64_t half_bits(double value) {
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return sign | (isnan(value) ? 0x7e00 : 0x7c00);
    int exponent = ilogb(fmax(fabs(value), 0x1p-14));
    return sign | ((exponent + 14) * 1024 + lrint(ldexp(fabs(value), 10 - exponent)));
}

typedef union Scalar {
    uint64_t bits;
    float f32;
    double f64;
} Scalar;

double scalar_read(shoal_type type, const void *scalar) {
    Scalar value = {scalar_bits(type, scalar)};
    switch (type) {
    case SHOAL_TYPE_F16:
        return half_value(value.bits);
    case SHOAL_TYPE_F32:
        return value.f32;
    case SHOAL_TYPE_F64:
        return value.f64;
    default:
        return type_letter(type) == 'i' ? (double)(int64_t)value.bits : (double)value.bits;
    }
}

void scalar_write(shoal_type type, void *scalar, double value) {
    Scalar result = {.f64 = value};
    if (type == SHOAL_TYPE_F32)
        result.f32 = (float)value;
    else if (type != SHOAL_TYPE_F64)
        result.bits = type == SHOAL_TYPE_F16 ? half_bits(value) : (uint64_t)value;
    memcpy(scalar, &result, shoal_type_size(type));
}

// A real may be rounded, but must not become infinite. An integer must be exact.
static bool convert_scalar(shoal_type from, const void *scalar, shoal_type to, void *result) {
    double value = scalar_read(from, scalar);
    if (type_letter(to) == 'f') {
        double too_large = to == SHOAL_TYPE_F16   ? 65520
                           : to == SHOAL_TYPE_F32 ? 0x1.ffffffp127
                                                  : INFINITY;
        if (isfinite(value) && fabs(value) >= too_large)
            return false;
        scalar_write(to, result, value);
        return true;
    }
    uint64_t bits = scalar_bits(from, scalar);
    if (type_letter(from) == 'f') {
        if (value != trunc(value) || value < -0x1p63 || value >= 0x1p64)
            return false;
        bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    memcpy(result, &bits, shoal_type_size(to));
    return scalar_bits(to, result) == bits && (scalar_read(to, result) < 0) == (value < 0) &&
           (to != SHOAL_TYPE_BOOL || bits <= 1);
}

Array array_convert(Array array, shoal_type type, const char *name) {
    shoal_type from = array.dtype.type;
    if (type == from)
        return array;
    size_t old_size = shoal_type_size(from), new_size = shoal_type_size(type);
    uint64_t count = array_size(&array) / old_size;
    Array result = array;
    result.dtype = (Dtype){type, .is_complex = array.dtype.is_complex,
                           .size = array.dtype.size / old_size * new_size};
    if (array.dtype.is_complex && type < SHOAL_TYPE_F32)
        fail("%s holds complex numbers, which convert only to float32 or float64", name);
    result.data = allocate(count, new_size);
    for (uint64_t i = 0; i < count; i++) {
        char scalar[sizeof(uint64_t)];
        for (size_t k = 0; k < old_size; k++)
            scalar[k] = array.data[i * old_size + (array.dtype.swapped ? old_size - 1 - k : k)];
        if (!convert_scalar(from, scalar, type, result.data + i * new_size))
            fail("%s has %.17g, which %s cannot hold", name, scalar_read(from, scalar),
                 dtype_text(&result.dtype));
    }
    return result;
}

// With as few digits as read back exactly.
static void print_real(FILE *stream, double value, bool is_double) {
    char text[48] = "nan";
    for (int digits = is_double ? 15 : 6; digits <= 17 && !isnan(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (value == (is_double ? strtod(text, NULL) : strtof(text, NULL)))
            break;
    }
    fputs(text, stream);
}

static void print_scalar(FILE *stream, const Dtype *dtype, const char *item) {
    char letter = type_letter(dtype->type);
    if (dtype->is_complex) {
        print_real(stream, scalar_read(dtype->type, item), dtype->type == SHOAL_TYPE_F64);
        fputc(' ', stream);
        item += dtype->size / 2;
    }
    if (letter == 'V')
        for (uint64_t i = 0; i < dtype->size; i++)
            fprintf(stream, "%02x", (unsigned char)item[i]);
    else if (letter == 'f')
        print_real(stream, scalar_read(dtype->type, item), dtype->type == SHOAL_TYPE_F64);
    else
        fprintf(stream, letter == 'i' ? "%" PRId64 : "%" PRIu64, scalar_bits(dtype->type, item));
}

static void print_items(FILE *stream, const Dtype *dtype, const char *items, uint64_t count,
                        const char **separator) {
    for (uint64_t i = 0; i < count; i++, items += dtype->size) {
        for (size_t j = 0; j < dtype->field_count; j++) {
            const Field *field = &dtype->fields[j];
            print_items(stream, &field->dtype, items + field->offset, shape_count(field->shape),
                        separator);
        }
        if (!dtype->field_count) {
            fputs(*separator, stream);
            *separator = " ";
            print_scalar(stream, dtype, items);
        }
    }
}

void array_print(const Array *array, FILE *stream) {
    uint64_t count = shape_count(array->shape);
    uint64_t row = count && array->shape.rank ? count / array->shape.extents[0] : 1;
    for (uint64_t done = 0; done < count; done += row) {
        const char *separator = "";
        print_items(stream, &array->dtype, array->data + done * array->dtype.size, row, &separator);
        fputc('\n', stream);
    }
}
