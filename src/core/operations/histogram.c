// Histogram: each workgroup counts a share of the elements, and adds its counts to the result.
#include "core/operations/bins.h"
#include "core/operations/elements.h"
#include "core/operations/operations.h"
#include "operation_sources.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <math.h>

#define MOST_BINS ((uint64_t)1 << 30)
// Up to these, a histogram is short: it takes one launch, with fewer than 256 workgroups.
#define LONGEST_SHORT MIB(8)
#define MOST_SHORT_BINS KIB(4)
// A GPU's workgroup memory has 32 banks.
enum { MOST_COPIES = 32 };

// `counts` is zeros already, unless the histogram `is_short`.
static void count_elements(Operation *op, const Elements *elements, const Bins *bins,
                           ArrayRef counts, bool is_short) {
    size_t size = elements->expression ? 4 : shoal_type_size(elements->type);
    bool counts_bytes = size == 1 && !is_short, few_threads = has_few_threads(op);
    uint32_t threads = operation_threads(op, few_threads ? 64 : 512),
             each = size < 4 ? 4 / size : 1;
    uint32_t room = MIN(operation_device(op)->max_workgroup_memory, KIB(32)) / sizeof(uint32_t),
             slots = 256;
    while (!counts_bytes && slots < counts.count)
        slots *= 2;
    slots = slots <= room ? slots : 0;
    // Zeroing and adding up the copies must be a small part of a workgroup's work.
    bool has_copies = slots && elements->count >= MIB(4) && !few_threads;
    uint32_t copies = has_copies ? MIN(room / slots, MOST_COPIES) : 1;
    uint32_t batch = is_short && elements->count <= MIB(1) ? 2 : 8;
    uint64_t share = is_short ? divide_up(elements->count, 128)
                              : MAX(divide_up(elements->count, few_threads ? 64 : 2048),
                                    (uint64_t)slots * copies * 16);
    share = round_up(share, (uint64_t)threads * batch * each);

    BuiltIn kernel = {"histogram",
                      {wgsl_histogram, bins->file},
                      {DEFINE_NUMBER(THREADS, threads), DEFINE_NUMBER(BATCH, batch),
                       DEFINE_NUMBER(EACH, each), DEFINE_NUMBER(SLOTS, slots),
                       DEFINE_NUMBER(COPIES, copies), DEFINE_FLAG(COUNTS_BYTES, counts_bytes),
                       DEFINE_FLAG(IS_SIGNED, scalar_is_signed(elements->type)),
                       DEFINE_FLAG(IS_SHORT, is_short), DEFINE_FLAG(IS_UNIT, bins->is_unit),
                       DEFINE_TYPE(Bits, bits_type(elements->type))},
                      elements};
    uint32_t sizes[] = {elements->count, share, counts.count};
    ArrayRef tallies = is_short ? operation_state(op, KEPT_BINS, MOST_SHORT_BINS) : (ArrayRef){0};
    operation_launch(op, &kernel, divide_up(elements->count, share),
                     SHOAL_ARGS(SHOAL_VALUES(sizes, COUNT_OF(sizes)), writing(counts),
                                bins->args[0], bins->args[1], bins->args[2],
                                writing_if_any(tallies)));
}

void run_histogram(Operation *op) {
    BinRange range = *(const BinRange *)op->request;
    const shoal_arg *result_arg;
    Elements elements = read_elements(op, NULL, &result_arg);
    ArrayRef result = operand_output(op, result_arg, "out", SHOAL_TYPE_U32, ANY_COUNT);
    require_counter(op, result, elements.count);
    if (!(range.low < range.high) || !isfinite(range.high - range.low))
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "a histogram cannot go from %g to %g; give finite limits, the lower first",
                   range.low, range.high);
    if (!result.count || result.count > MOST_BINS)
        arena_fail(op->arena, result.count ? SHOAL_ERROR_LIMIT : SHOAL_ERROR_ARGUMENT,
                   "a histogram has from 1 to 2^30 bins, not %" PRIu64, result.count);
    operation_choose_device(op, type_features(elements.type));
    keep_elements_from(op, &elements, result);

    Bins bins = plan_bins(op, wide_type(elements.type), range, (uint32_t)result.count);
    uint64_t length = bins.are_empty ? 0 : elements.count;
    uint64_t piece = elements_piece(op, &elements, SHOAL_TYPE_U32);
    bool is_short = length && length <= MIN(LONGEST_SHORT, piece) &&
                    result.count <= MOST_SHORT_BINS && !has_few_threads(op);
    ArrayRef counts = result;
    if (result.type != SHOAL_TYPE_U32 ||
        (is_on_host(result) && (!is_short || result.host.packing))) {
        counts = operation_scratch(op, SHOAL_TYPE_U32, result.count);
        operation_deliver(op, counts, result);
    }
    if (!is_short)
        operation_clear(op, counts);
    for (uint64_t first = 0, count; first < length; first += count) {
        StepMark step = operation_begin_step(op);
        count = MIN(piece, length - first);
        Elements part = elements_part(op, &elements, first, count);
        count_elements(op, &part, &bins, counts, is_short);
        operation_end_step(op, step);
    }
}
