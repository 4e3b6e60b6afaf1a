// Chooses the kernel for a product of matrices, and launches it.
//
//   matmul_direct   where tiles would be mostly empty
//   matmul_columns  on a CPU
//   matmul_units    for f16, on a device's matrix units
//   matmul_tiles    for all else
//
// The last two want whole, aligned vectors. matmul_gather first copies an operand that is not so,
// and afterwards crops a result that had to be padded. Where there are too few results to fill the
// device, k is cut into slices, which it then adds up in order.
#include "core/operations/elements.h"
#include "core/operations/matmul.h"
#include "operation_sources.h"
#include "spirv/cooperative.h"

#include <string.h>

// From timings on an H100, which has 132 multiprocessors.
enum {
    ENOUGH_TILES = 192,
    ENOUGH_THREADS = 1 << 17,
    LEAST_SLICE = 256, // of k, for a tile
    LEAST_SHARE = 32,  // of k, for one thread of matmul_direct
    THIN_SIDE = 4,
    FEW_RESULTS = 256
};
enum { THREADS = 256, LEAST_TEAM = 32, SMALLEST_TILE = 32, TILE_DEPTH = 16, UNITS_DEPTH = 32 };
// A CPU with AVX-512 then keeps 16 vectors of sums.
enum { PANEL = 64, PANEL_ROWS = 4, ROWS_WORTH_PANELS = 32 };

#define WORDS(...) SHOAL_VALUES(((uint32_t[]){__VA_ARGS__}), COUNT_OF(((uint32_t[]){__VA_ARGS__})))

static bool is_cpu(const Operation *op) {
    return operation_device(op)->type == SHOAL_DEVICE_CPU;
}

// Whether an array can be bound from its first element on, as whole vectors.
static bool starts_aligned(ArrayRef array, uint64_t alignment, uint32_t vector) {
    return array.count % vector == 0 && (!array.buffer || array.offset % alignment == 0);
}

// The rows of `to` are `width` long. It is of a wide type, or of f16 with an even count.
static void gather(Operation *op, Scattered from, ArrayRef to, uint64_t width) {
    uint32_t threads = operation_threads(op, THREADS), each = is_narrow(to.type) ? 2 : 1;
    Elements elements = elements_of(op->arena, from.array);
    BuiltIn kernel = {"matmul_gather",
                      {wgsl_matmul_gather},
                      {DEFINE_NUMBER(THREADS, threads), DEFINE_TYPE(Number, wide_type(to.type)),
                       DEFINE_FLAG(PAIRS, each == 2)},
                      &elements};
    operation_launch(op, &kernel, divide_up(to.count / each, threads),
                     SHOAL_ARGS(WORDS(from.batches * from.rows, from.rows, from.columns, width,
                                      to.count / each, from.slices, from.slice_stride,
                                      from.batch_stride, from.row_stride, from.column_stride),
                                writing(to)));
}

void gather_result(Operation *op, Scattered from, ArrayRef result) {
    bool in_pairs = result.type == SHOAL_TYPE_F16 && result.buffer && starts_aligned(result, 4, 2);
    gather(op, from, in_pairs ? result : operation_output(op, result), from.columns);
}

// Slices of k, each a multiple of `step` and at least `least` deep: at most `wanted` of them.
static uint64_t slice_depth(const Operation *op, uint64_t k, uint64_t wanted, uint64_t least,
                            uint64_t step) {
    uint64_t slices = is_cpu(op) ? 1 : MAX(MIN(wanted, k / least), 1);
    return round_up(divide_up(k, slices), step);
}

// Where a kernel leaves its results, which may be padded and in slices.
static Scattered padded_results(Operation *op, const Product *product, uint64_t rows,
                                uint64_t columns, uint64_t slices) {
    uint64_t count = product->batches * rows * columns;
    return (Scattered){operation_scratch(op, wide_type(product->result.type), slices * count),
                       product->batches,
                       product->left.side,
                       product->right.side,
                       slices,
                       rows * columns,
                       columns,
                       1,
                       count};
}

static ArrayRef widened(Operation *op, ArrayRef array) {
    if (!is_narrow(array.type))
        return array;
    ArrayRef wide = operation_scratch(op, wide_type(array.type), array.count);
    operation_convert(op, array, wide);
    return wide;
}

// An operand whose lines go along k, or else across it.
static Scattered as_scattered(const Product *product, Factor factor, bool along_k) {
    return (Scattered){factor.array,
                       factor.batch_stride ? product->batches : 1,
                       along_k ? factor.side : product->k,
                       along_k ? product->k : factor.side,
                       1,
                       product->batches > 1 ? factor.batch_stride : 0,
                       along_k ? factor.side_stride : factor.k_stride,
                       along_k ? factor.k_stride : factor.side_stride};
}

static void launch_columns(Operation *op, const Product *product) {
    Factor left = product->left;
    uint64_t m = left.side, n = product->right.side, k = product->k;
    uint32_t threads = n > PANEL / 2 ? PANEL : PANEL / 4, rows = m > 1 ? PANEL_ROWS : 1;
    uint64_t panels = divide_up(n, threads), panel_stride = threads;
    shoal_type type = wide_type(left.array.type);
    Scattered right = as_scattered(product, product->right, false);
    bool copies = m >= ROWS_WORTH_PANELS || right.column_stride != 1 || right.array.type != type;
    if (copies) {
        panel_stride = right.batches * k * threads;
        ArrayRef copy = operation_scratch(op, type, panels * panel_stride);
        gather(op, right, copy, threads);
        right = (Scattered){copy, .batch_stride = right.batches > 1 ? k * threads : 0,
                            .row_stride = threads};
    }
    BuiltIn kernel = {"matmul_columns",
                      {wgsl_matmul_columns},
                      {DEFINE_NUMBER(THREADS, threads), DEFINE_NUMBER(ROWS, rows),
                       DEFINE_FLAG(PADDED, copies), DEFINE_TYPE(Number, type)}};
    operation_launch(op, &kernel, product->batches * panels * divide_up(m, rows),
                     SHOAL_ARGS(WORDS(m, n, k, panels),
                                WORDS(left.batch_stride, left.side_stride, left.k_stride),
                                WORDS(right.batch_stride, right.row_stride, panel_stride),
                                reading(widened(op, left.array)), reading(right.array),
                                writing(operation_output(op, product->result))));
}

static void launch_direct(Operation *op, const Product *product) {
    bool turned = product->right.side > product->left.side;
    Factor tall = turned ? product->right : product->left;
    Factor thin = turned ? product->left : product->right;
    shoal_type type = wide_type(tall.array.type);
    thin.array = widened(op, thin.array);
    uint64_t k = product->k, n = product->right.side, count = product->result.count;
    uint32_t threads = operation_threads(op, THREADS), team = 1;
    if (tall.k_stride == 1 && k >= LEAST_TEAM && is_cpu(op))
        team = threads = LEAST_TEAM;
    else if (tall.k_stride == 1 && k >= LEAST_TEAM)
        team = count * LEAST_TEAM < ENOUGH_THREADS && k >= 4ULL * threads ? threads : LEAST_TEAM;
    uint64_t depth = slice_depth(op, k, ENOUGH_THREADS / (count * team), team * LEAST_SHARE, team);
    uint64_t slices = divide_up(k, depth);
    Scattered sums = slices > 1 ? padded_results(op, product, product->left.side, n, slices)
                                : (Scattered){operation_output(op, product->result)};
    Elements elements = elements_of(op->arena, tall.array);
    BuiltIn kernel = {
        "matmul_direct",
        {wgsl_matmul_direct},
        {DEFINE_NUMBER(THREADS, threads), DEFINE_NUMBER(TEAM, team), DEFINE_FLAG(SHARED, team > 1),
         DEFINE_FLAG(DENSE, team > 1 && thin.k_stride == 1), DEFINE_TYPE(Number, type)},
        &elements};
    operation_launch(
        op, &kernel, divide_up(slices * count, threads / team),
        SHOAL_ARGS(WORDS(tall.side, thin.side, k, depth, product->batches, slices * count),
                   WORDS(tall.batch_stride, tall.side_stride, tall.k_stride),
                   WORDS(thin.batch_stride, thin.k_stride, thin.side_stride),
                   WORDS(tall.side * thin.side, turned ? 1 : n, turned ? n : 1),
                   reading(thin.array), writing(sums.array)));
    if (slices > 1)
        gather_result(op, sums, product->result);
}

// How one of the tiled kernels is to run.
typedef struct Tiled {
    const shoal_matrix_shape *unit; // NULL for matmul_tiles
    shoal_type operand_type;        // as the kernel reads it
    uint32_t vector;                // its elements in one load
    uint32_t side, width, depth;    // of a tile, and of one round of it
    uint32_t row_step, column_step; // the results come in blocks of this size
} Tiled;

static shoal_arg as_vectors(shoal_arg arg, uint32_t vector) {
    if (arg.kind == SHOAL_ARG_PIPE)
        arg.count /= vector;
    return arg;
}

// An operand as a tiled kernel takes it.
typedef struct Lines {
    shoal_arg array;
    bool along_k;
    uint32_t strides[2]; // between batches and between lines, in vectors
} Lines;

static Lines read_lines(Operation *op, const Product *product, Factor factor, const Tiled *tiled) {
    bool along_k = factor.k_stride <= factor.side_stride;
    Scattered from = as_scattered(product, factor, along_k);
    uint32_t vector = tiled->vector;
    if (from.array.type != tiled->operand_type || from.column_stride != 1 ||
        (from.columns | from.row_stride | from.batch_stride) % vector ||
        !starts_aligned(from.array, vector * shoal_type_size(from.array.type), vector)) {
        uint64_t width = round_up(from.columns, vector);
        ArrayRef copy =
            operation_scratch(op, tiled->operand_type, from.batches * from.rows * width);
        gather(op, from, copy, width);
        from.array = copy;
        from.row_stride = width;
        from.batch_stride = from.batches > 1 ? from.rows * width : 0;
    }
    return (Lines){as_vectors(reading(from.array), vector),
                   along_k,
                   {from.batch_stride / vector, from.row_stride / vector}};
}

static uint64_t count_tiles(const Product *product, uint32_t side, uint32_t width) {
    return product->batches * divide_up(product->left.side, side) *
           divide_up(product->right.side, width);
}

// Halves a tile while it is half empty, or leaves most of a GPU idle. The largest is the quickest.
static uint32_t choose_side(const Product *product, uint32_t largest, uint32_t least) {
    uint64_t shorter = MIN(product->left.side, product->right.side);
    uint32_t side = largest;
    for (; side > least; side /= 2) {
        uint64_t slices = side == largest ? 1 : MAX(product->k / LEAST_SLICE, 1);
        if (shorter > side / 2 && count_tiles(product, side, side) * slices >= ENOUGH_TILES)
            break;
    }
    return side;
}

// Bytes of workgroup memory for one stage of the two kernels, at most.
static uint64_t tiles_memory(uint32_t side, shoal_type type) {
    return 2 * (TILE_DEPTH * side + 2ULL * TILE_DEPTH) * shoal_type_size(type);
}

static uint64_t units_memory(uint32_t side, uint32_t width) {
    return (UNITS_DEPTH + 8ULL) * (side + width) * shoal_type_size(SHOAL_TYPE_F16);
}

static Tiled plan_tiles(const Operation *op, const Product *product) {
    const shoal_device_info *info = operation_device(op);
    shoal_type type = wide_type(product->left.array.type);
    // A thread has as many sums as the tile has rows, and only a large GPU has registers for 128.
    uint32_t side =
        info->type == SHOAL_DEVICE_DISCRETE_GPU && shoal_type_size(type) == 4 ? 128 : 64;
    while (side > SMALLEST_TILE && tiles_memory(side, type) > operation_workgroup_memory(op))
        side /= 2;
    side = choose_side(product, operation_threads(op, side), SMALLEST_TILE);
    return (Tiled){NULL, type, 4, side, side, TILE_DEPTH, 1, 4};
}

// The largest shape that matmul_units can use, with that type for its sums; or NULL.
static const shoal_matrix_shape *find_unit(const shoal_device_info *info, shoal_type sums) {
    const shoal_matrix_shape *best = NULL;
    for (uint32_t i = 0; i < info->matrix_shape_count; i++) {
        const shoal_matrix_shape *shape = &info->matrix_shapes[i];
        bool usable = shape->operand_type == SHOAL_TYPE_F16 && shape->result_type == sums &&
                      (shape->m == 8 || shape->m == 16) && (shape->n == 8 || shape->n == 16) &&
                      2 * shape->k == UNITS_DEPTH;
        if (usable && (!best || shape->m * shape->n * shape->k > best->m * best->n * best->k))
            best = shape;
    }
    return best;
}

// Its `unit` is NULL if the product cannot run on matrix units.
static Tiled plan_units(const Operation *op, const Product *product) {
    const shoal_device_info *info = operation_device(op);
    const shoal_matrix_shape *unit = find_unit(info, SHOAL_TYPE_F32);
    uint64_t needed = SHOAL_FEATURE_F16 | SHOAL_FEATURE_STORAGE_16 | SHOAL_FEATURE_SUBGROUPS |
                      SHOAL_FEATURE_SUBGROUP_SHUFFLE;
    if (product->left.array.type != SHOAL_TYPE_F16 || product->k < UNITS_DEPTH || !unit ||
        needed & ~info->features)
        return (Tiled){0};
    // Each subgroup keeps up to 4 by 4 matrices, and each thread copies at least one vector.
    uint32_t side = 8 * MIN(unit->m, unit->n), least = MAX(side / 2, info->subgroup_size);
    uint64_t room = info->max_workgroup_memory / product_stages(info->max_workgroup_memory);
    if (units_memory(side, side) > room)
        side /= 2;
    if (side < least || 4 * info->subgroup_size > info->max_workgroup_threads)
        return (Tiled){0};
    side = choose_side(product, side, least);
    // With square tiles the units wait for the cache. A tile of twice the width, and twice the
    // threads, loads a quarter less for each result.
    bool fits = units_memory(side, 2 * side) <= room && side >= 2 * info->subgroup_size &&
                8 * info->subgroup_size <= info->max_workgroup_threads;
    bool wide = fits && product->right.side > side && product->k >= LEAST_SLICE &&
                2 * count_tiles(product, side, 2 * side) >= ENOUGH_TILES;
    return (Tiled){unit,        SHOAL_TYPE_F16, 8,      side, wide ? 2 * side : side,
                   UNITS_DEPTH, unit->m,        unit->n};
}

// Whether matmul_units can round its sums to f16 itself.
static bool stores_halves(const Operation *op, const Tiled *tiled, ArrayRef result) {
    const shoal_matrix_shape *halves = find_unit(operation_device(op), SHOAL_TYPE_F16);
    return tiled->unit && halves && halves->m == tiled->unit->m && halves->n == tiled->unit->n &&
           result.type == SHOAL_TYPE_F16 && !result.host.packing;
}

static BuiltIn tiled_kernel(const Operation *op, const Tiled *tiled, const Lines lines[2],
                            shoal_type result_type) {
    const shoal_device_info *info = operation_device(op);
    BuiltIn kernel = {
        "matmul",
        {wgsl_matmul_job, wgsl_matmul_tiles},
        {DEFINE_NUMBER(SIDE, tiled->side), DEFINE_NUMBER(WIDTH, tiled->width),
         DEFINE_NUMBER(DEPTH, tiled->depth), DEFINE_FLAG(LEFT_ALONG_K, lines[0].along_k),
         DEFINE_FLAG(RIGHT_ALONG_K, lines[1].along_k), DEFINE_TYPE(Number, result_type)}};
    Define *more = &kernel.defines[6];
    if (!tiled->unit) {
        bool has_room =
            2 * tiles_memory(tiled->side, result_type) <= operation_workgroup_memory(op);
        *more = (Define)DEFINE_NUMBER(STAGES, 1 + has_room);
        return kernel;
    }
    Define of_units[] = {DEFINE_NUMBER(UNIT_M, tiled->unit->m),
                         DEFINE_NUMBER(UNIT_N, tiled->unit->n),
                         DEFINE_NUMBER(UNIT_K, tiled->unit->k),
                         DEFINE_NUMBER(SUBGROUP, info->subgroup_size),
                         DEFINE_NUMBER(STAGES, product_stages(info->max_workgroup_memory)),
                         DEFINE_FLAG(HALVES, result_type == SHOAL_TYPE_F16)};
    memcpy(more, of_units, sizeof of_units);
    kernel.files[1] = wgsl_matmul_units;
    return kernel;
}

static void launch_tiled(Operation *op, const Product *product, const Tiled *tiled) {
    Lines lines[] = {read_lines(op, product, product->left, tiled),
                     read_lines(op, product, product->right, tiled)};
    uint64_t m = product->left.side, n = product->right.side, k = product->k;
    uint64_t rows = round_up(m, tiled->row_step), columns = round_up(n, tiled->column_step);
    uint64_t tiles = count_tiles(product, tiled->side, tiled->width);
    uint64_t squares = tiles * (tiled->width / tiled->side);
    uint64_t depth = slice_depth(op, k, squares < ENOUGH_TILES ? 4 * ENOUGH_TILES / squares : 1,
                                 LEAST_SLICE, tiled->depth);
    uint64_t slices = divide_up(k, depth);
    bool halves = stores_halves(op, tiled, product->result);
    uint32_t vector = tiled->unit && !halves ? 1 : tiled->vector;
    uint64_t alignment =
        MAX(op->device->adapter.binding_alignment, 4 * shoal_type_size(tiled->operand_type));
    bool in_place = slices == 1 && rows == m && columns == n &&
                    starts_aligned(product->result, alignment, vector);
    Scattered sums = {product->result};
    if (!in_place)
        sums = padded_results(op, product, rows, columns, slices);
    else if (!halves)
        sums.array = operation_output(op, product->result);
    if (tiled->unit && sums.array.type != SHOAL_TYPE_F16)
        vector = 1;
    BuiltIn kernel = tiled_kernel(op, tiled, lines, sums.array.type);
    operation_launch(op, &kernel, tiles * slices,
                     SHOAL_ARGS(WORDS(m, n, k, depth, product->batches, rows, columns),
                                SHOAL_VALUES(lines[0].strides, 2),
                                SHOAL_VALUES(lines[1].strides, 2), lines[0].array, lines[1].array,
                                as_vectors(writing(sums.array), vector)));
    if (!in_place)
        gather_result(op, sums, product->result);
}

// Only the part that is used goes to the device. A pipe cannot be cut.
static void take_input(Operation *op, const Product *product, Factor *factor) {
    if (!factor->array.pipe)
        factor->array = operand_part(factor->array, 0, factor_span(product, factor));
    factor->array = operation_input(op, factor->array, READ_OFTEN);
}

void launch_product(Operation *op, Product product) {
    take_input(op, &product, &product.left);
    take_input(op, &product, &product.right);
    if (product.right.side == 1) // a column of results lies as a row does
        product =
            (Product){product.right, product.left, product.k, product.batches, product.result};
    uint64_t m = product.left.side, n = product.right.side;
    if (is_cpu(op)) {
        bool fills_vectors = n > PANEL / 8 && (m > THIN_SIDE || product.right.side_stride == 1);
        (fills_vectors ? launch_columns : launch_direct)(op, &product);
    } else if (MIN(MIN(m, n), product.k) <= THIN_SIDE || m * n <= FEW_RESULTS) {
        launch_direct(op, &product);
    } else {
        Tiled tiled = plan_units(op, &product);
        if (!tiled.unit)
            tiled = plan_tiles(op, &product);
        launch_tiled(op, &product, &tiled);
    }
}
