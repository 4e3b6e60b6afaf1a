// Reduce: each workgroup combines a part of the axis, and further launches combine the parts. The
// order is fixed by the sizes alone, so floats give the same bits in every run.
#include "core/operations/elements.h"
#include "core/operations/operations.h"
#include "core/operations/operator.h"
#include "operation_sources.h"

#include <inttypes.h>

// The array as three axes, of which the middle one is reduced.
typedef struct Axes {
    uint64_t outer, length, inner;
} Axes;

typedef struct Reduction {
    Operation *op;
    Operator combiner;
    shoal_type number; // that it combines
} Reduction;

// What one launch reads: elements, or else what an earlier launch left.
typedef struct Terms {
    const Elements *elements;
    uint64_t first; // the index along the axis at which the elements start
    ArrayRef partials;
} Terms;

// How the threads of a launch share the work.
typedef struct Split {
    uint32_t threads;
    uint32_t lanes; // threads of a workgroup that work on one result
    uint64_t part_length, parts;
} Split;

// Up to here, one large workgroup is done sooner than a second launch could start.
#define ONE_WORKGROUP KIB(128)
// Enough to keep the largest GPU busy to the end, and few enough for one workgroup to combine.
#define WANTED_WORKGROUPS 2048
// For each thread. The most bounds the rounding error of a sum. With an operator that does not
// commute, a thread's elements are neighbours, and more than the fewest would not stay in cache.
enum { FEWEST_ITEMS = 16, MOST_ITEMS = 1024 };
enum { WIDE_LOAD = 4 };

static Split split_work(const Reduction *reduction, Axes axes) {
    uint64_t results = axes.outer * axes.inner;
    bool alone = results == 1 && axes.length <= ONE_WORKGROUP;
    bool few_threads = has_few_threads(reduction->op);
    uint32_t wanted = few_threads ? 64 : alone && axes.length > 2048 ? 1024 : 256;
    Split split = {operation_threads(reduction->op, wanted)};
    // Neighbouring threads should read neighbouring elements, so with an inner axis they take
    // different results.
    uint32_t columns = 1;
    while (columns < MIN(axes.inner, 64))
        columns *= 2;
    uint64_t few = results == 1 ? 1 : FEWEST_ITEMS / 4;
    for (split.lanes = 1; split.lanes * columns < split.threads && split.lanes * few < axes.length;)
        split.lanes *= 4;
    split.lanes = results == 1 ? split.threads : MIN(split.lanes, split.threads / columns);

    uint64_t workgroups = divide_up(results, split.threads / split.lanes);
    uint64_t items = divide_up(axes.length, split.lanes);
    if (!alone)
        items = divide_up(items, divide_up(few_threads ? 64 : WANTED_WORKGROUPS, workgroups));
    items = MIN(round_up(MAX(items, 1), FEWEST_ITEMS),
                reduction->combiner.commutes ? MOST_ITEMS : FEWEST_ITEMS);
    split.part_length = items * split.lanes;
    split.parts = MAX(divide_up(axes.length, split.part_length), 1);
    return split;
}

// Room for partial results. With an index, each is two numbers wide.
static uint64_t partial_width(const Reduction *reduction) {
    return reduction->combiner.finds_index ? 2 : 1;
}

static ArrayRef new_partials(const Reduction *reduction, uint64_t count) {
    return operation_scratch(reduction->op, reduction->number, count * partial_width(reduction));
}

// `to` takes the results if `finishes`, and otherwise one partial result for each.
static void reduce_terms(const Reduction *reduction, Terms terms, Axes axes, ArrayRef to,
                         bool finishes) {
    const Operator *combiner = &reduction->combiner;
    uint64_t results = axes.outer * axes.inner;
    for (bool last = false; !last;) {
        Split split = split_work(reduction, axes);
        last = split.parts == 1;
        ArrayRef written = last ? to : new_partials(reduction, results * split.parts);
        // Where the order is free, a thread takes as many neighbours as one load can bring.
        bool is_aligned = !has_few_threads(reduction->op) && axes.inner == 1 &&
                          (results == 1 || axes.length % WIDE_LOAD == 0);
        uint32_t alignment = is_aligned ? WIDE_LOAD : 1;
        BuiltIn kernel = {
            "reduce",
            {combiner->finds_index ? wgsl_best_index : wgsl_combine, wgsl_reduce},
            {DEFINE_NUMBER(THREADS, split.threads), DEFINE_NUMBER(LANES, split.lanes),
             DEFINE_NUMBER(BATCH, FEWEST_ITEMS), DEFINE_TYPE(Number, reduction->number),
             DEFINE_TYPE(Result, written.type), DEFINE_FLAG(STARTS, terms.elements),
             DEFINE_FLAG(FINISHES, last && finishes), DEFINE_FLAG(HAS_INNER, axes.inner > 1),
             DEFINE_NUMBER(ALIGNMENT, alignment),
             DEFINE_NUMBER(RUN, combiner->commutes ? alignment : FEWEST_ITEMS)},
            terms.elements,
            combiner->code};
        uint32_t sizes[] = {axes.length, axes.inner,        results,
                            split.parts, split.part_length, terms.first};
        operation_launch(
            reduction->op, &kernel, divide_up(results, split.threads / split.lanes) * split.parts,
            SHOAL_ARGS(combiner->identity, SHOAL_VALUES(sizes, COUNT_OF(sizes)),
                       terms.elements ? SHOAL_SKIP : reading(terms.partials), writing(written)));
        terms = (Terms){.partials = written};
        axes.length = split.parts;
    }
}

// One index of the outer axis, whose elements are too many for a launch.
static void reduce_long_axis(const Reduction *reduction, const Elements *elements, uint64_t first,
                             Axes axes, uint64_t piece, ArrayRef to) {
    Operation *op = reduction->op;
    uint64_t rows = MAX(piece / axes.inner, 1), pieces = divide_up(axes.length, rows);
    uint64_t width = axes.inner * partial_width(reduction);
    ArrayRef partials = new_partials(reduction, pieces * axes.inner);
    for (uint64_t i = 0; i < pieces; i++) {
        StepMark step = operation_begin_step(op);
        Axes some = {1, MIN(rows, axes.length - i * rows), axes.inner};
        Elements part =
            elements_part(op, elements, first + i * rows * axes.inner, some.length * axes.inner);
        reduce_terms(reduction, (Terms){&part, i * rows}, some,
                     operand_part(partials, i * width, width), false);
        operation_end_step(op, step);
    }
    reduce_terms(reduction, (Terms){.partials = partials}, (Axes){1, pieces, axes.inner}, to, true);
}

static void reduce_in_pieces(const Reduction *reduction, const Elements *elements, Axes axes,
                             ArrayRef result) {
    Operation *op = reduction->op;
    uint64_t piece = elements_piece(op, elements, result.type), slab = axes.length * axes.inner;
    uint64_t slabs = MAX(piece / MAX(slab, 1), 1);
    for (uint64_t outer = 0; outer < axes.outer; outer += slabs) {
        StepMark step = operation_begin_step(op);
        Axes some = {MIN(slabs, axes.outer - outer), axes.length, axes.inner};
        ArrayRef to =
            operation_output(op, operand_part(result, outer * axes.inner, some.outer * axes.inner));
        if (slab > piece) {
            reduce_long_axis(reduction, elements, outer * slab, some, piece, to);
        } else {
            Elements part = elements_part(op, elements, outer * slab, some.outer * slab);
            reduce_terms(reduction, (Terms){&part}, some, to, true);
        }
        operation_end_step(op, step);
    }
}

static Axes read_axes(Operation *op, uint64_t count) {
    uint64_t length = op->options.axis_length, inner = MAX(op->options.axis_stride, 1);
    if (!length)
        length = count / inner;
    uint64_t slab = multiply_saturating(length, inner);
    if (slab ? count % slab : count)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "%" PRIu64 " elements have no axis of length %" PRIu64 " and stride %" PRIu64,
                   count, length, inner);
    if (inner > (uint64_t)1 << 31)
        arena_fail(op->arena, SHOAL_ERROR_LIMIT,
                   "the axis has a stride of more than 2^31 elements; pass the array in parts");
    return (Axes){slab ? count / slab : 1, length, inner};
}

void run_reduce(Operation *op) {
    const shoal_arg *result_arg;
    Elements elements = read_elements(op, IDENTITY_NAME, &result_arg);
    Axes axes = read_axes(op, elements.count);
    bool finds_index = is_index_operator(op->request);
    ArrayRef result =
        operand_output(op, result_arg, "out", finds_index ? SHOAL_TYPE_U32 : elements.type,
                       axes.outer * axes.inner);
    shoal_type type = finds_index ? elements.type : result.type;
    Reduction reduction = {op, read_operator(op, op->request, type), wide_type(type)};
    if (finds_index)
        require_counter(op, result, axes.length);
    if (!axes.length && reduction.combiner.needs_element)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT, "an empty array has no %s",
                   reduction.combiner.name);
    operation_choose_device(op, type_features(elements.type));
    keep_elements_from(op, &elements, result);
    reduce_in_pieces(&reduction, &elements, axes, result);
}
