// Chooses how the user's threads are laid on the device's. People write the workgroup size that
// they saw in an example, and it rarely suits both the kernel and the device. This pass only
// decides, from the kernel's statistics and tiling_constants.h; widen.c and coarsen.c rewrite the
// code.
//
//   swap_axes         neighbouring threads run along the axis that scatters memory least
//   pack_workgroups   several of the user's workgroups run as one, of a size that fills the device
//   coarsen_threads   one thread does the work of several, if their loops go round alike
//   fold_rows         the same, for rows of one tile that load the same thing, as in a product
//   fold_flat_rows    the same again, where a flat workgroup finds its row and column by division
//
// For c[id.x] = a[id.x], in a large launch on a GPU:
//
//   16 workgroups of 64 threads    =>    1 workgroup of 256 threads, each doing the work of 4
#include "spirv/passes/tiling.h"

#include "spirv/analysis/kernel_stats.h"
#include "spirv/passes/combine_atomics.h"
#include "spirv/passes/tiling_constants.h"

typedef struct Planner {
    const Lowering *lowering;
    const KernelStats *stats;
    bool large;
    Tiling tiling;
} Planner;

static bool is_long(const Planner *planner, uint32_t axis) {
    const Variant *variant = planner->lowering->variant;
    return axis < variant->dimensions && !(variant->narrow >> axis & 1);
}

static uint32_t position_of(const Tiling *tiling, uint32_t axis) {
    return tiling->order[0] == axis ? 0 : tiling->order[1] == axis ? 1 : 2;
}

static uint32_t lanes_of(const Target *target) {
    return target->cpu_lanes ? CPU_ROW : MAX(target->subgroup_size, GPU_MIN_LANES);
}

// Packs workgroups along an axis until the device's has about `wanted` threads, in whole subgroups
// or vectors if it can.
static void pack(Planner *planner, uint32_t axis, uint32_t wanted, uint32_t most_packed) {
    if (is_skipped(planner->lowering->module, "pack_workgroups"))
        return;
    const Target *target = planner->lowering->target;
    uint32_t *threads = planner->tiling.threads;
    uint32_t one = threads[axis];
    uint32_t total = volume(threads);
    uint32_t limit = target->max_workgroup_size[position_of(&planner->tiling, axis)];
    uint32_t most = MIN(2 * wanted, target->max_workgroup_threads);
    if (planner->lowering->variant->group_bits)
        most = MIN(most, 1U << (planner->lowering->variant->group_bits - 1));
    double best = 0;
    for (uint32_t packed = 1;
         packed <= most_packed && one * packed <= limit && total * packed <= most; packed++) {
        uint32_t size = total * packed;
        uint32_t row =
            target->cpu_lanes && !position_of(&planner->tiling, axis) ? one * packed : size;
        double filled = (double)row / (double)round_up(row, lanes_of(target));
        double score = filled + 0.05 * (row % lanes_of(target) == 0) +
                       0.1 * MIN(size, wanted) / MAX(size, wanted);
        if (score > best) {
            best = score;
            threads[axis] = one * packed;
        }
    }
}

// Neighbouring threads of the device run along the axis that suits memory best.
static void choose_order(Planner *planner) {
    const uint64_t *scatter = planner->stats->scatter;
    Tiling *tiling = &planner->tiling;
    uint32_t first = 0;
    for (uint32_t axis = 1; axis < 3; axis++)
        if (is_long(planner, axis) &&
            (scatter[axis] < scatter[first] ||
             (!is_long(planner, first) && tiling->threads[first] == 1)) &&
            tiling->threads[0] <= planner->lowering->target->max_workgroup_size[axis])
            first = axis;
    tiling->order[0] = first;
    tiling->order[first] = 0;
}

// The next long axis after the device's first, or that one.
static uint32_t second_axis(const Planner *planner) {
    const uint32_t *order = planner->tiling.order;
    return is_long(planner, order[1]) ? order[1] : is_long(planner, order[2]) ? order[2] : order[0];
}

static bool can_coarsen(const Planner *planner, uint8_t differences) {
    const Lowering *lowering = planner->lowering;
    const KernelStats *stats = planner->stats;
    return !is_skipped(lowering->module, "coarsen_threads") && planner->large &&
           !lowering->target->cpu_lanes && stats->plain_flow && stats->size <= MEDIUM_KERNEL &&
           stats->skippable <= MAX_SKIPPABLE && !(stats->loops & (differences | DEPENDS_MEMORY));
}

static void set_copies(Planner *planner, uint32_t axis, uint32_t copies) {
    planner->tiling.copies = copies;
    planner->tiling.copy_axis = axis;
    planner->tiling.adjacent = axis != planner->tiling.order[0];
}

static void choose_copies(Planner *planner) {
    const KernelStats *stats = planner->stats;
    uint32_t axis = planner->tiling.order[0];
    if (stats->has_loops ? stats->shares_loads[second_axis(planner)]
                         : stats->crossed[axis] || planner->lowering->variant->dimensions == 3)
        axis = second_axis(planner);
    if (!is_long(planner, axis) || !can_coarsen(planner, depends_on_axis(axis)) ||
        (stats->has_loops && !(stats->shares_loads[axis] && stats->loops_wait)) ||
        stats->widest > WIDE_ACCESS)
        return;
    set_copies(planner, axis,
               stats->size > SMALL_KERNEL || stats->widest > NARROW_ACCESS ? 2
                                                                           : INDEPENDENT_COPIES);
}

// Threads side by side, in a workgroup of several rows.
static uint32_t row_length(const Planner *planner) {
    const KernelStats *stats = planner->stats;
    bool is_cpu = planner->lowering->target->cpu_lanes;
    if (stats->crossed[planner->tiling.order[0]])
        return TRANSPOSING_ROW;
    if (is_cpu && stats->has_loops)
        return stats->shares_loads[second_axis(planner)] ? CPU_ROW_SHARING_LOADS : CPU_ROW;
    if (is_cpu)
        return CPU_ROW_WITHOUT_LOOPS << planner->large;
    return stats->has_loops && !stats->loops_read ? GPU_ROW_WITH_LOOPS : GPU_ROW;
}

void split_workgroups(const Lowering *lowering, Tiling *tiling, uint32_t part) {
    uint32_t size = lowering->lowered->local_size[0];
    if (lowering->variant->dimensions > 1 || tiling->obstacle || tiling->threads[0] <= part ||
        (size % part && part % size) || is_skipped(lowering->module, "split_workgroups"))
        return;
    tiling->threads[0] = part;
    tiling->splits = part < size;
}

static void tile_independent(Planner *planner) {
    const Target *target = planner->lowering->target;
    const KernelStats *stats = planner->stats;
    uint32_t *threads = planner->tiling.threads;
    if (stats->may_spin) {
        planner->tiling.obstacle = "a loop may be waiting for another thread";
        return;
    }
    if (!is_skipped(planner->lowering->module, "swap_axes"))
        choose_order(planner);
    uint32_t first = planner->tiling.order[0];
    uint32_t second = second_axis(planner);
    uint32_t wanted = stats->has_loops ? GPU_THREADS_WITH_LOOPS << planner->large : GPU_THREADS;
    if (target->cpu_lanes)
        wanted = stats->has_loops ? CPU_THREADS_WITH_LOOPS << planner->large
                 : planner->large && !stats->crossed[first] ? CPU_THREADS_LARGE
                                                            : CPU_THREADS;
    Combining combining = find_combining(planner->lowering);
    if (combining && target->cpu_lanes)
        wanted = CPU_THREADS_COMBINING;
    else if (combining == COMBINING_IN_TABLES && planner->large && stats->size <= MEDIUM_KERNEL)
        wanted = GPU_THREADS_WITH_TABLES >> stats->has_loops;
    uint32_t across = volume(threads) / threads[first];
    uint32_t row = second == first ? wanted / across : row_length(planner);
    if (is_long(planner, first) && (threads[first] < row || target->cpu_lanes))
        pack(planner, first, MAX(row, threads[first]) * across, UINT32_MAX);
    if (second != first && volume(threads) < wanted)
        pack(planner, second, wanted, UINT32_MAX);
    if (combining && target->cpu_lanes)
        split_workgroups(planner->lowering, &planner->tiling, wanted);
    choose_copies(planner);
}

static uint32_t cooperating_copies(const Planner *planner) {
    const KernelStats *stats = planner->stats;
    uint32_t copies = stats->size > SMALL_KERNEL  ? 2
                      : stats->size > TINY_KERNEL ? COOPERATING_COPIES / 2
                                                  : COOPERATING_COPIES;
    return stats->widest > NARROW_ACCESS ? copies / 2 : copies;
}

// Halves the copies until they divide the rows evenly and leave the workgroup a whole subgroup.
static uint32_t copies_that_fit(const Planner *planner, uint32_t copies, uint32_t rows) {
    uint32_t size = volume(planner->tiling.threads);
    while (rows % copies || (copies > 1 && size / copies < lanes_of(planner->lowering->target)))
        copies /= 2;
    return copies;
}

// The rows of a tile that one thread takes on share what they load from the other operand.
static bool fold_rows(Planner *planner) {
    uint32_t *threads = planner->tiling.threads;
    uint32_t copies = copies_that_fit(planner, cooperating_copies(planner), threads[1]);
    if (is_skipped(planner->lowering->module, "fold_rows") || copies == 1 ||
        !planner->stats->shares_loads[1] || !can_coarsen(planner, DEPENDS_LOCAL_X << 1))
        return false;
    threads[1] /= copies;
    set_copies(planner, 1, copies);
    planner->tiling.adjacent = false;
    return true;
}

// Whether a loop loads something that depends on a thread's column, but not on its row. It hides
// the columns from the analysis for a moment, to see what then no longer depends on x.
static bool columns_share_loads(const Lowering *lowering, InstList columns) {
    Module *module = lowering->module;
    Inst **ids = NEW_ARRAY(module->arena, Inst *, columns.count);
    for (uint32_t i = 0; i < columns.count; i++) {
        ids[i] = operand(columns.items[i], 0);
        inst_set_operand(columns.items[i], 0, constant_null(module, ids[i]->type));
    }
    bool shares = find_kernel_stats(module, lowering->function).shares_loads[0];
    for (uint32_t i = 0; i < columns.count; i++)
        inst_set_operand(columns.items[i], 0, ids[i]);
    return shares;
}

// As fold_rows, for a tile that is written as a flat workgroup, with id / W for a thread's row and
// id % W for its column. A thread's copies are whole rows apart, so they have the same column.
static bool fold_flat_rows(Planner *planner) {
    const Lowering *lowering = planner->lowering;
    uint32_t *threads = planner->tiling.threads;
    if (is_skipped(lowering->module, "fold_flat_rows") || threads[0] != volume(threads) ||
        !planner->stats->has_loops || planner->stats->shares_loads[0] ||
        !can_coarsen(planner, DEPENDS_LOCAL_X))
        return false;
    InstList columns = {0};
    uint32_t copies = cooperating_copies(planner);
    EACH_IN_FUNCTION (inst, lowering->function) {
        uint32_t width = column_count(inst);
        if (!width)
            continue;
        PUSH(lowering->module->arena, columns, inst);
        copies = copies_that_fit(planner, copies, threads[0] / width);
    }
    if (!columns.count || copies == 1 || !columns_share_loads(lowering, columns))
        return false;
    threads[0] /= copies;
    set_copies(planner, 0, copies);
    return true;
}

static void tile_cooperating(Planner *planner) {
    const Lowering *lowering = planner->lowering;
    const KernelStats *stats = planner->stats;
    const uint32_t *threads = planner->tiling.threads;
    planner->tiling.obstacle = stats->uses_subgroups ? "it uses subgroups" : NULL;
    if (planner->tiling.obstacle || fold_rows(planner) || fold_flat_rows(planner))
        return;
    if (stats->barriers & (DEPENDS_LOCAL | DEPENDS_GROUP_X | DEPENDS_MEMORY))
        planner->tiling.obstacle = "its workgroups may reach different barriers";
    else if (stats->loops & DEPENDS_MEMORY)
        planner->tiling.obstacle = "a loop depends on what other threads write";
    if (planner->tiling.obstacle || !is_long(planner, 0))
        return;
    uint64_t memory = MAX(lowering->lowered->workgroup_memory, 1);
    uint32_t room =
        (uint32_t)((lowering->target->cpu_lanes ? lowering->target->max_workgroup_memory
                                                : ample_workgroup_memory(lowering->target)) /
                   memory);
    uint32_t size = volume(threads);
    uint32_t wanted = lowering->target->cpu_lanes
                          ? CPU_ROW * size / threads[0]
                          : (uint32_t)GPU_THREADS_WITH_LOOPS << planner->large;
    // Narrow vectors beat wide ones that would gather from two workgroups' memory.
    if (size < wanted && !(lowering->target->cpu_lanes && threads[0] % (CPU_ROW / 2) == 0))
        pack(planner, 0, wanted, room);
    uint32_t copies = cooperating_copies(planner);
    while (copies > 1 && (copies * volume(threads) / size > room ||
                          copies * memory > (uint64_t)MEMORY_PER_THREAD * size))
        copies /= 2;
    // A thread that loads in a loop has enough in flight already.
    if (copies > 1 && !stats->loops_read && can_coarsen(planner, DEPENDS_GROUP_X))
        set_copies(planner, 0, copies);
}

static Planner plan(const Lowering *lowering, const KernelStats *stats, bool large) {
    const Lowered *lowered = lowering->lowered;
    Planner planner = {lowering, stats, large, {{0, 1, 2}, .copies = 1}};
    for (uint32_t axis = 0; axis < 3; axis++)
        planner.tiling.threads[axis] =
            lowered->whole_workgroups || axis < lowering->variant->dimensions
                ? lowered->local_size[axis]
                : 1;
    if (stats && lowered->whole_workgroups)
        tile_cooperating(&planner);
    else if (stats)
        tile_independent(&planner);
    return planner;
}

void explain_tiling(Lowering *lowering) {
    if (!may_reshape(lowering))
        return;
    const Tiling *tiling = &lowering->tiling;
    const uint32_t *size = lowering->lowered->local_size;
    uint32_t packed = volume(tiling->threads) * tiling->copies / volume(size);
    if (tiling->obstacle)
        add_note(lowering, "not widened: %s", tiling->obstacle);
    else if (tiling->splits)
        add_note(lowering, "split: each workgroup of %u runs as several of %u threads",
                 volume(size), volume(tiling->threads));
    else if (packed > 1)
        add_note(lowering, "widened: %u workgroups of %u run as one of %u threads", packed,
                 volume(size), volume(tiling->threads));
    else if (tiling->copies == 1)
        add_note(lowering, "not widened: workgroups of %u suit it", volume(size));
    if (tiling->copies > 1)
        add_note(lowering, "each thread does the work of %u along %c", tiling->copies,
                 'x' + tiling->copy_axis);
    if (tiling->order[0])
        add_note(lowering, "neighbouring threads run along %c, as its arrays do",
                 'x' + tiling->order[0]);
}

void choose_tiling(Lowering *lowering) {
    if (!may_reshape(lowering)) {
        lowering->tiling = plan(lowering, NULL, false).tiling;
        return;
    }
    KernelStats stats = find_kernel_stats(lowering->module, lowering->function);
    lowering->tiling = plan(lowering, &stats, lowering->variant->large).tiling;
}
