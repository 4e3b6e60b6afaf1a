// The edges are those of numpy.histogram: evenly spaced in double precision, and for elements of
// f32 rounded to that. An integer is compared with them exactly.
#include "core/operations/bins.h"

#include "operation_sources.h"
#include "spirv/layout.h"

#include <float.h>
#include <math.h>
#include <string.h>

static double edge_of(BinRange range, uint32_t count, uint32_t index) {
    // Two statements, so that the product is rounded before the sum.
    volatile double offset = index * ((range.high - range.low) / count);
    return index == count ? range.high : range.low + offset;
}

// The integers of a type are from the first up to, but not including, the second.
static BinRange range_of_integers(shoal_type type) {
    double span = ldexp(1, 8 * (int)shoal_type_size(type));
    return scalar_is_signed(type) ? (BinRange){-span / 2, span / 2} : (BinRange){0, span};
}

// Stores a number as the nearest that the type has. For an integer it is whole already.
static void store_number(void *array, uint32_t index, shoal_type type, double value) {
    size_t size = shoal_type_size(type);
    void *to = (char *)array + index * size;
    if (type == SHOAL_TYPE_F64) {
        memcpy(to, &value, size);
    } else if (type == SHOAL_TYPE_F32) {
        memcpy(to, &(float){(float)fmax(fmin(value, FLT_MAX), -FLT_MAX)}, size);
    } else {
        BinRange held = range_of_integers(type);
        uint64_t bits = value >= held.high ? UINT64_MAX >> (64 - 8 * size + scalar_is_signed(type))
                        : value > 0        ? (uint64_t)value
                                           : (uint64_t)(int64_t)fmax(value, held.low);
        memcpy(to, &bits, size);
    }
}

static bool has_whole_edges(shoal_type type, BinRange range, uint32_t count) {
    if (scalar_is_real(type))
        return false;
    BinRange held = range_of_integers(type);
    double span = range.high - range.low;
    return range.low == floor(range.low) && range.high == floor(range.high) &&
           fmod(span, count) == 0 && range.low >= fmax(held.low, -0x1p52) &&
           range.high <= fmin(held.high, 0x1p52) && span / count < held.high;
}

static Bins whole_bins(Arena *arena, shoal_type type, BinRange range, uint32_t count) {
    double width = (range.high - range.low) / count;
    void *fields = arena_alloc(arena, 3, shoal_type_size(type));
    store_number(fields, 0, type, range.low);
    store_number(fields, 1, type, range.high);
    store_number(fields, 2, type, width);
    shoal_arg arg =
        shoal_make_arg(SHOAL_ARG_VALUE, SHOAL_TYPE_ANY, fields, 3 * shoal_type_size(type), 1);
    return (Bins){wgsl_whole_bins, {arg}, width == 1};
}

// For the estimate (f32(x) - low) * scale.
static shoal_arg estimator(Arena *arena, BinRange range, uint32_t count) {
    double scale = count / (range.high - range.low), size = fmax(fabs(range.low), fabs(range.high));
    // The element, `low` and an edge are each rounded to f32, as are the scale and two results.
    double doubt = 4 * FLT_EPSILON * (size * scale + count);
    bool is_usable = size < 0x1p100 && scale > 0x1p-100 && scale < 0x1p100 && doubt < 0.5;
    float *fields = NEW_ARRAY(arena, float, 3);
    fields[0] = is_usable ? (float)range.low : 0;
    fields[1] = is_usable ? (float)scale : 0;
    fields[2] = is_usable ? (float)doubt : 1;
    return SHOAL_VALUES(fields, 3);
}

static Bins edged_bins(Operation *op, shoal_type type, BinRange range, uint32_t count) {
    bool is_real = scalar_is_real(type);
    BinRange held = is_real ? (BinRange){-INFINITY, INFINITY} : range_of_integers(type);
    if (range.high < held.low || ceil(range.low) >= held.high)
        return (Bins){.are_empty = true};
    void *edges = arena_alloc(op->arena, (size_t)count + 1, shoal_type_size(type));
    uint32_t reached = 0;
    for (; reached < count; reached++) {
        double edge = edge_of(range, count, reached);
        if (!is_real && (edge = ceil(edge)) >= held.high)
            break;
        store_number(edges, reached, type, edge);
    }
    store_number(edges, reached, type, is_real ? range.high : floor(range.high));
    ArrayRef table = {"edges", type, (uint64_t)reached + 1};
    table.host = (HostArray){edges, operand_size(table)};
    return (Bins){wgsl_edged_bins,
                  {estimator(op->arena, range, count),
                   reading(operation_input(op, table, READ_OFTEN)), SHOAL_VALUE(reached - 1)}};
}

Bins plan_bins(Operation *op, shoal_type type, BinRange range, uint32_t count) {
    return has_whole_edges(type, range, count) ? whole_bins(op->arena, type, range, count)
                                               : edged_bins(op, type, range, count);
}
