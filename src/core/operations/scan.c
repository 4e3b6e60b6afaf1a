// Scan: one pass over the elements, in which each workgroup scans a tile and looks back for what
// came before it. A long array goes in pieces, each of which carries on from the last.
#include "core/operations/scan.h"

#include "base/debug.h"
#include "core/operations/operations.h"
#include "operation_sources.h"

// The look-back's first word has a cache line to itself.
enum { STATES_HEADER = 32 };

// For scan_job.wgsl.
#define JOB_DEFINES(scan) \
    DEFINE_TYPE(Number, (scan)->number), DEFINE_TYPE(Result, (scan)->results.type), \
        DEFINE_TYPE(Total, (scan)->carry_out.count ? (scan)->carry_out.type : (scan)->number), \
        DEFINE_FLAG(EXCLUSIVE, (scan)->exclusive), DEFINE_FLAG(SELECTS, (scan)->selects), \
        DEFINE_FLAG(CONTINUES, (scan)->carry_in.count), \
        DEFINE_FLAG(GIVES_TOTAL, (scan)->carry_out.count)

// `own` is for the binding that the kernel has besides those, if it has one.
static void launch_job(Operation *op, const Scan *scan, BuiltIn *kernel, uint32_t tiles,
                       shoal_arg own) {
    kernel->elements = scan->elements;
    kernel->operate = scan->combiner.code;
    uint32_t sizes[] = {scan->elements->count, tiles};
    operation_launch(op, kernel, tiles,
                     SHOAL_ARGS(scan->combiner.identity, SHOAL_VALUES(sizes, COUNT_OF(sizes)),
                                writing(scan->results), reading_if_any(scan->carry_in),
                                writing_if_any(scan->carry_out), own));
}

static void launch_serial(Operation *op, const Scan *scan, uint32_t tiles, ArrayRef totals,
                          bool totals_only) {
    BuiltIn kernel = {op->name,
                      {wgsl_scan_job, wgsl_serial_scan},
                      {JOB_DEFINES(scan), DEFINE_FLAG(HAS_TOTALS, totals.count),
                       DEFINE_FLAG(TOTALS_ONLY, totals_only)},
                      .is_serial = true};
    launch_job(op, scan, &kernel, tiles, reading_if_any(totals));
}

// It reads the elements twice, the first time for the total of each tile.
static void scan_serially(Operation *op, const Scan *scan) {
    uint32_t tiles = (uint32_t)MIN(divide_up(scan->elements->count, KIB(16)), 256);
    ArrayRef totals = {0};
    if (tiles > 1) {
        totals = operation_scratch(op, scan->number, tiles);
        launch_serial(op, &(Scan){scan->elements, scan->combiner, scan->number, totals}, tiles,
                      (ArrayRef){0}, true);
    }
    launch_serial(op, scan, tiles, totals, false);
}

typedef struct TileShape {
    uint32_t threads, items;
} TileShape;

// One tile is quickest where it will do. Beyond that, small tiles spread a short array over the
// device, and large ones let a long array look back less often. The figures are from an H100.
static TileShape choose_tile(const Operation *op, const Scan *scan) {
    uint64_t length = scan->elements->count;
    size_t size = shoal_type_size(scan->selects ? wide_type(scan->results.type) : scan->number);
    TileShape shape = length <= 1280       ? (TileShape){256, 5}
                      : length <= 5120     ? (TileShape){1024, 5}
                      : length <= KIB(512) ? (TileShape){256, 5}
                      : length <= MIB(4)   ? (TileShape){256, 15}
                      : scan->selects ? (TileShape){512, 21} // a bit for each must fit in a word
                                      : (TileShape){256, 43};
    shape.threads = operation_threads(op, shape.threads);
    // Besides its items, each thread has two numbers for the scan of the threads.
    uint32_t numbers = operation_workgroup_memory(op) / (uint32_t)size - 2;
    while (numbers / shape.threads < 7)
        shape.threads /= 2;
    shape.items = (MIN(shape.items, numbers / shape.threads - 2) - 1) | 1;
    return shape;
}

// Each half has room for a number from every tile, and fewer from the anchors.
static ArrayRef look_back_states(Operation *op, uint32_t tiles, uint32_t words) {
    uint64_t half = KIB(1);
    while (half < 2 * (uint64_t)tiles * words)
        half *= 2;
    return operation_state(op, KEPT_LOOK_BACK, STATES_HEADER + 2 * half);
}

static void scan_in_one_pass(Operation *op, const Scan *scan) {
    size_t size = shoal_type_size(scan->number);
    TileShape shape = choose_tile(op, scan);
    uint32_t tiles =
        (uint32_t)divide_up(scan->elements->count, (uint64_t)shape.threads * shape.items);
    uint32_t words = size / 2;
    bool backwards = debug_has(debug_settings(), "scan_backwards", NULL);
    // NVIDIA's GPUs start workgroups in order, which saves each of them the wait for a ticket.
    bool takes_tickets = operation_device(op)->vendor_id != VENDOR_NVIDIA && !backwards;
    BuiltIn kernel = {
        op->name,
        {wgsl_scan_job, wgsl_scan, scan->selects ? wgsl_select_tile : wgsl_scan_tile,
         tiles > 1 ? wgsl_look_back : wgsl_one_tile},
        {JOB_DEFINES(scan), DEFINE_NUMBER(THREADS, shape.threads),
         DEFINE_NUMBER(ITEMS, shape.items), DEFINE_NUMBER(WORDS, words),
         DEFINE_NUMBER(PATIENCE, backwards ? 1 : 64), DEFINE_FLAG(BACKWARDS, backwards),
         DEFINE_TYPE(Bits, bits_type(scan->number)), DEFINE_FLAG(TAKES_TICKETS, takes_tickets)}};
    launch_job(op, scan, &kernel, tiles,
               tiles > 1 ? writing(look_back_states(op, tiles, words)) : SHOAL_SKIP);
}

void launch_scan(Operation *op, const Scan *scan) {
    (has_few_threads(op) ? scan_serially : scan_in_one_pass)(op, scan);
}

void run_scan(Operation *op) {
    const shoal_arg *result_arg;
    Elements elements = read_elements(op, IDENTITY_NAME, &result_arg);
    ArrayRef result = operand_output(op, result_arg, "out", elements.type, elements.count);
    Scan scan = {.combiner = read_operator(op, op->request, result.type),
                 .number = wide_type(result.type),
                 .exclusive = op->options.exclusive};
    if (scan.combiner.finds_index)
        arena_fail(op->arena, SHOAL_ERROR_UNSUPPORTED, "scan cannot take %s; use it with reduce",
                   scan.combiner.name);
    operation_choose_device(op, type_features(elements.type));
    // A workgroup may read a tile that another has finished with.
    keep_elements_from(op, &elements, result);

    uint64_t piece = elements_piece(op, &elements, result.type);
    ArrayRef carries[2] = {0};
    for (size_t i = 0; elements.count > piece && i < COUNT_OF(carries); i++)
        carries[i] = operation_scratch(op, scan.number, 1);
    for (uint64_t first = 0, count; first < elements.count; first += count) {
        StepMark step = operation_begin_step(op);
        count = MIN(piece, elements.count - first);
        Elements part = elements_part(op, &elements, first, count);
        scan.elements = &part;
        scan.results = operation_output(op, operand_part(result, first, count));
        scan.carry_in = scan.carry_out;
        scan.carry_out = carries[first / piece % 2];
        launch_scan(op, &scan);
        operation_end_step(op, step);
    }
}
