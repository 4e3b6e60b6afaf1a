// Arrays as NumPy sees them: a dtype, a shape, and items side by side.
#pragma once

#include "common.h"

#include <stdio.h>

typedef struct Shape {
    uint64_t *extents; // the slowest first
    size_t rank;
} Shape;

typedef struct Dtype {
    shoal_type type; // SHOAL_TYPE_ANY for a struct, or with no fields for plain bytes
    bool swapped;    // in the other byte order
    bool is_complex; // an item is two numbers of `type`
    uint64_t size;
    struct Field *fields;
    size_t field_count;
} Dtype;

typedef struct Field {
    const char *name;
    uint64_t offset;
    Dtype dtype;
    Shape shape;
} Field;

typedef struct Array {
    Dtype dtype;
    Shape shape;
    char *data;
    bool fortran_order;
} Array;

Shape shape_of(size_t rank, const uint64_t *extents);
#define SHAPE(...) shape_of(COUNT_OF(((uint64_t[]){__VA_ARGS__})), (const uint64_t[]){__VA_ARGS__})
Shape shape_join(Shape outer, Shape inner);
uint64_t shape_count(Shape shape);
// As a Python tuple.
const char *shape_text(Shape shape);

Dtype dtype_of(shoal_type type);
// NumPy's letter for a type: 'b', 'i', 'u', 'f' or 'V'.
char type_letter(shoal_type type);
// As a .npy header gives it: "'<f4'", "[('mass', '<f4')]".
const char *dtype_descr(const Dtype *dtype);
// As a user would write it: "float32", or the list of fields.
const char *dtype_text(const Dtype *dtype);

uint64_t array_size(const Array *array);
// Complex numbers become pairs along one more axis. The array is in C order.
Array array_as_real(Array array);

double scalar_read(shoal_type type, const void *scalar);
// The value must fit, and for an integer type not be negative.
void scalar_write(shoal_type type, void *scalar, double value);
// The same numbers in another type. Fails if one does not fit; `name` is for that message.
Array array_convert(Array array, shoal_type type, const char *name);

// One line for each index of the first axis.
void array_print(const Array *array, FILE *stream);
