// Sort and argsort. A short array is merge-sorted, many runs at a time, in a few launches. A
// long one is radix-sorted from its lowest digit: each pass counts the digits of each tile, scans
// the counts, and scatters the tiles. Passes go back and forth between the output and scratch.
#include "core/operations/operations.h"
#include "core/operations/scan.h"
#include "operation_sources.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <string.h>

// Beyond this the merges' searches cost more than the radix sort's launches.
#define LONGEST_MERGED KIB(256)

// Keys, and what goes with them. An array that is not there has a count of 0.
typedef struct Records {
    ArrayRef keys, values;
} Records;

typedef struct Sort {
    Operation *op;
    uint64_t count;
    shoal_type key_type; // the user's; the arrays have its wide type
    shoal_type value_type;
} Sort;

static uint32_t key_bits(const Sort *sort) {
    shoal_type type = sort->key_type;
    return 8 * (uint32_t)shoal_type_size(scalar_is_real(type) ? wide_type(type) : type);
}

// For keys.wgsl.
#define KEY_DEFINES(sort) \
    DEFINE_TYPE(Key, wide_type((sort)->key_type)), DEFINE_TYPE(Bits, bits_type((sort)->key_type)), \
        DEFINE_NUMBER(KEY_BITS, key_bits(sort)), \
        DEFINE_FLAG(IS_REAL, scalar_is_real((sort)->key_type)), \
        DEFINE_FLAG(IS_SIGNED, scalar_is_signed((sort)->key_type)), \
        DEFINE_FLAG(DESCENDING, (sort)->op->options.descending)

// For sorted.wgsl. Values that are written but not read are indices.
#define MOVE_DEFINES(sort, from, to) \
    DEFINE_TYPE(Value, (sort)->value_type), DEFINE_TYPE(ValueBits, bits_type((sort)->value_type)), \
        DEFINE_FLAG(READS_VALUES, (from).values.count), DEFINE_FLAG(WRITES_KEYS, (to).keys.count), \
        DEFINE_FLAG(WRITES_VALUES, (to).values.count)
#define MOVE_ARGS(from, to) \
    reading((from).keys), reading_if_any((from).values), writing_if_any((to).keys), \
        writing_if_any((to).values)

// ---- Merging ----

// The logarithm of the runs that each pass merges into one, by that of the length. More ways cost
// more searches, and fewer cost more launches. The first pass compares every key with every other
// in its run, which is cheap as they are neighbours. These were the quickest on an H100.
static const uint8_t *merge_plan(const Sort *sort) {
    static const uint8_t plans[][6] = {{8},       {10},         {10},           {11},
                                       {12},      {8, 5},       {9, 5},         {7, 4, 4},
                                       {8, 4, 4}, {7, 3, 3, 4}, {6, 3, 3, 3, 3}};
    uint32_t index = 0;
    while ((uint64_t)256 << index < sort->count)
        index++;
    return plans[index];
}

static uint32_t merge_passes(const Sort *sort) {
    return (uint32_t)strlen((const char *)merge_plan(sort));
}

static void merge_pass(const Sort *sort, uint32_t pass, Records from, Records to) {
    const uint8_t *plan = merge_plan(sort);
    uint32_t sizes[] = {sort->count, 0};
    for (uint32_t i = 0; i < pass; i++)
        sizes[1] += plan[i];
    uint32_t threads = operation_threads(sort->op, 256), ways = 1U << plan[pass];
    uint32_t lanes = MIN(ways / (pass ? 4 : 32), threads / 8);
    BuiltIn kernel = {"merge",
                      {wgsl_keys, wgsl_sorted, wgsl_merge},
                      {KEY_DEFINES(sort), MOVE_DEFINES(sort, from, to),
                       DEFINE_NUMBER(THREADS, threads), DEFINE_NUMBER(LANES, lanes),
                       DEFINE_FLAG(IS_FIRST, !pass), DEFINE_NUMBER(WAYS, ways)}};
    operation_launch(sort->op, &kernel, divide_up(sort->count, threads / lanes),
                     SHOAL_ARGS(SHOAL_VALUES(sizes, COUNT_OF(sizes)), MOVE_ARGS(from, to)));
}

// ---- The radix sort ----

typedef struct Radix {
    uint32_t digit_bits, threads, items;
    shoal_type word; // holds a key or a value
    uint32_t tiles, block_tiles, blocks;
    ArrayRef tile_starts, block_counts, block_starts;
} Radix;

static Radix plan_serial_radix(const Sort *sort) {
    Radix radix = {8};
    radix.blocks = (uint32_t)MIN(divide_up(sort->count, KIB(16)), 64);
    radix.block_counts =
        operation_scratch(sort->op, SHOAL_TYPE_U32, (uint64_t)radix.blocks << radix.digit_bits);
    radix.block_starts = operation_scratch(sort->op, SHOAL_TYPE_U32, radix.block_counts.count);
    return radix;
}

static void scan_block_counts(Operation *op, const Radix *radix) {
    Elements counts = elements_of(op->arena, radix->block_counts);
    launch_scan(op, &(Scan){&counts, sum_operator(), SHOAL_TYPE_U32, radix->block_starts,
                            .exclusive = true});
}

static void serial_radix_pass(const Sort *sort, const Radix *radix, uint32_t pass, Records from,
                              Records to) {
    uint32_t sizes[] = {sort->count, pass * radix->digit_bits,
                        divide_up(sort->count, radix->blocks), radix->blocks};
    shoal_arg sizes_arg = SHOAL_VALUES(sizes, COUNT_OF(sizes));
    BuiltIn count = {"count_digits",
                     {wgsl_keys, wgsl_serial_radix},
                     {KEY_DEFINES(sort), DEFINE_NUMBER(DIGITS, 1U << radix->digit_bits),
                      DEFINE_FLAG(COUNTS, true)},
                     .is_serial = true};
    operation_launch(sort->op, &count, radix->blocks,
                     SHOAL_ARGS(sizes_arg, reading(from.keys), writing(radix->block_counts)));
    scan_block_counts(sort->op, radix);
    BuiltIn scatter = {"scatter",
                       {wgsl_keys, wgsl_sorted, wgsl_serial_radix},
                       {KEY_DEFINES(sort), MOVE_DEFINES(sort, from, to),
                        DEFINE_NUMBER(DIGITS, 1U << radix->digit_bits), DEFINE_FLAG(COUNTS, false)},
                       .is_serial = true};
    operation_launch(sort->op, &scatter, radix->blocks,
                     SHOAL_ARGS(sizes_arg, MOVE_ARGS(from, to), reading(radix->block_starts)));
}

static Radix plan_radix(const Sort *sort) {
    Operation *op = sort->op;
    uint32_t memory = operation_workgroup_memory(op);
    bool is_roomy = memory >= KIB(32) && operation_threads(op, 256) == 256;
    Radix radix = {is_roomy ? 8 : 7, is_roomy ? 256 : 128};
    size_t size =
        MAX(shoal_type_size(wide_type(sort->key_type)), shoal_type_size(sort->value_type));
    radix.word = size == 8 ? SHOAL_TYPE_U64 : SHOAL_TYPE_U32;
    // Besides its keys, a thread has a counter for each team, and nearly two more words.
    uint32_t room = (memory / radix.threads - 4 * (radix.threads / 32 + 2)) / size;
    radix.items = MIN(room, sort->count <= MIB(1) ? 8 : 32 * 4 / size);
    radix.tiles = (uint32_t)divide_up(sort->count, (uint64_t)radix.threads * radix.items);
    // Enough blocks to fill the device, and few enough that the scan of their counts is brief.
    radix.block_tiles = (uint32_t)divide_up(radix.tiles, 4096);
    radix.blocks = (uint32_t)divide_up(radix.tiles, radix.block_tiles);
    radix.tile_starts =
        operation_scratch(op, SHOAL_TYPE_U32, (uint64_t)radix.tiles * radix.threads);
    radix.block_counts =
        operation_scratch(op, SHOAL_TYPE_U32, (uint64_t)radix.blocks * radix.threads);
    radix.block_starts = operation_scratch(op, SHOAL_TYPE_U32, radix.block_counts.count);
    return radix;
}

static void radix_pass(const Sort *sort, const Radix *radix, uint32_t pass, Records from,
                       Records to) {
    Operation *op = sort->op;
    uint32_t sizes[] = {sort->count, pass * radix->digit_bits, radix->block_tiles, radix->blocks};
    shoal_arg sizes_arg = SHOAL_VALUES(sizes, COUNT_OF(sizes));
    BuiltIn count = {"count_digits",
                     {wgsl_keys, wgsl_digits, wgsl_count_digits},
                     {KEY_DEFINES(sort), DEFINE_NUMBER(THREADS, radix->threads),
                      DEFINE_NUMBER(ITEMS, radix->items)}};
    operation_launch(op, &count, radix->blocks,
                     SHOAL_ARGS(sizes_arg, reading(from.keys), writing(radix->tile_starts),
                                writing(radix->block_counts)));

    scan_block_counts(op, radix);
    BuiltIn scatter = {"scatter",
                       {wgsl_keys, wgsl_sorted, wgsl_digits, wgsl_scatter},
                       {KEY_DEFINES(sort), MOVE_DEFINES(sort, from, to),
                        DEFINE_NUMBER(THREADS, radix->threads), DEFINE_NUMBER(ITEMS, radix->items),
                        DEFINE_TYPE(Word, radix->word)}};
    operation_launch(op, &scatter, radix->tiles,
                     SHOAL_ARGS(sizes_arg, MOVE_ARGS(from, to), reading(radix->tile_starts),
                                reading(radix->block_starts)));
}

// ---- The passes ----

// An input as the passes can read it.
static ArrayRef widened(Operation *op, ArrayRef input) {
    if (!input.count || !is_narrow(input.type))
        return input.count ? operation_input(op, input, READ_OFTEN) : input;
    ArrayRef wide = operation_scratch(op, wide_type(input.type), input.count);
    operation_convert(op, operation_input(op, input, READ_ONCE), wide);
    return wide;
}

// An array that the passes can write and read again, and that ends up in `output`, if there is one.
static ArrayRef home_for(const Sort *sort, ArrayRef output, shoal_type type) {
    if (output.count && !is_on_host(output) && output.type == type)
        return output;
    ArrayRef home = operation_scratch(sort->op, type, sort->count);
    if (output.count)
        operation_deliver(sort->op, home, output);
    return home;
}

// The first pass reads all of the input. If it writes `home` too, the two must lie apart.
static Records apart_from(Operation *op, Records input, Records home) {
    ArrayRef *arrays[] = {&input.keys, &input.values};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = operation_apart(op, operation_apart(op, *arrays[i], home.keys), home.values);
    return input;
}

static void sort_records(Operation *op, Records input, Records output) {
    operation_choose_device(op, 0);
    Sort sort = {op, input.keys.count, input.keys.type,
                 output.values.count ? operation_output_type(op, output.values.type)
                                     : SHOAL_TYPE_U32};
    if (!sort.count)
        return;
    size_t size = MAX(shoal_type_size(wide_type(sort.key_type)), shoal_type_size(sort.value_type));
    uint64_t most = MIN(operation_device(op)->max_binding / size, UINT32_MAX - MIB(1));
    if (sort.count > most)
        arena_fail(op->arena, SHOAL_ERROR_LIMIT,
                   "%s sorts at most %" PRIu64 " such keys, and was given %" PRIu64
                   "; sort them in parts, or choose another device",
                   op->device->label, most, sort.count);

    bool serial = has_few_threads(op);
    bool merges =
        !serial &&
        sort.count <= (operation_device(op)->type == SHOAL_DEVICE_CPU ? 4096 : LONGEST_MERGED);
    Radix radix = merges ? (Radix){0} : (serial ? plan_serial_radix : plan_radix)(&sort);
    uint32_t passes = merges ? merge_passes(&sort) : divide_up(key_bits(&sort), radix.digit_bits);
    shoal_type key_type = wide_type(sort.key_type);
    Records from = {widened(op, input.keys), widened(op, input.values)}, home = {0}, spare = {0};
    if (output.keys.count || passes > 2)
        home.keys = home_for(&sort, output.keys, key_type);
    if (output.values.count)
        home.values = home_for(&sort, output.values, sort.value_type);
    if (passes > 1)
        spare.keys = operation_scratch(op, key_type, sort.count);
    if (passes > 1 && output.values.count)
        spare.values = operation_scratch(op, sort.value_type, sort.count);
    if (passes % 2)
        from = apart_from(op, from, home);

    for (uint32_t pass = 0; pass < passes; pass++) {
        Records to = (passes - pass) % 2 ? home : spare;
        if (pass == passes - 1 && !output.keys.count)
            to.keys = (ArrayRef){0};
        if (merges)
            merge_pass(&sort, pass, from, to);
        else
            (serial ? serial_radix_pass : radix_pass)(&sort, &radix, pass, from, to);
        from = to;
    }
}

static ArrayRef read_keys(Operation *op, const shoal_arg *arg) {
    refuse_names(op, NULL);
    Elements keys = read_array(op, arg, "keys");
    return operand_part(keys.names[0].array, 0, keys.count);
}

static ArrayRef read_sorted(Operation *op, const shoal_arg *arg, const char *name, ArrayRef input) {
    ArrayRef output = operand_output(op, arg, name, input.type, input.count);
    require_type(op, output, input.type);
    return output;
}

void run_sort(Operation *op) {
    const shoal_arg *args =
        positional_args(op, 2, 4, "keys and sorted keys, and perhaps values and sorted values");
    Records input = {read_keys(op, &args[0])}, output = {0};
    output.keys = read_sorted(op, &args[1], "out", input.keys);
    if (args[2].kind || args[3].kind) {
        Elements values = read_array(op, &args[2], "values");
        if (values.count != input.keys.count)
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "there are %" PRIu64 " keys and %" PRIu64
                       " values; give one number for each key, or use argsort",
                       input.keys.count, values.count);
        input.values = operand_part(values.names[0].array, 0, values.count);
        output.values = read_sorted(op, &args[3], "sorted values", input.values);
    }
    sort_records(op, input, output);
}

void run_argsort(Operation *op) {
    const shoal_arg *args = positional_args(op, 2, 2, "keys and indices");
    Records input = {read_keys(op, &args[0])}, output = {0};
    output.values = operand_output(op, &args[1], "out", SHOAL_TYPE_U32, input.keys.count);
    require_counter(op, output.values, input.keys.count);
    sort_records(op, input, output);
}
