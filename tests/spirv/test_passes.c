// Random kernels must do the same after lowering, for any target and variant, as they did as
// written.
#include "spirv/index_model.h"
#include "spirv/samples.h"
#include "spirv/support.h"

#include <string.h>

enum { DEFAULT_SEEDS = 60, PRODUCT_SEEDS = 96, STREAM_SEEDS = 40, GARBAGE = 0x7badf00d };

typedef struct Trial {
    Sample *sample;
    Machine reference;
    const Lowered *lowered; // whose claims the reference run is held to
    uint32_t trespasses;
} Trial;

// How often the passes had something to do, so that the test cannot pass idly.
static struct {
    uint32_t packed, coarsened, hoisted, unzeroed, owned, overwritten, unrolled, harmless, assumed,
        unmet, batched, widened, in_registers, in_tables, cached, split;
    uint32_t promoted, same_fault;
} seen;

static void check_claim(void *state, uint32_t binding, uint32_t word, uint32_t thread) {
    Trial *trial = state;
    uint32_t own = binding < BINDING_COUNT ? trial->lowered->params[binding].own_elements : 0;
    trial->trespasses += own && word / own != thread;
}

static void set_field(Memory block, uint32_t position, uint32_t value) {
    if (position != NOWHERE)
        block.words[position / 4] = value;
}

// Leaves garbage wherever the kernel is said to overwrite it.
static void spoil(const Trial *trial, const Placement *placement, Memory block, Memory array) {
    uint64_t threads = trial->sample->threads[0];
    if (placement->overwritten_below != NOWHERE) {
        uint32_t guard = block.words[placement->overwritten_below / 4];
        threads = guard >> 31 ? 0 : MIN(threads, guard);
    }
    for (uint32_t i = 0; i < MIN(array.count, threads * placement->own_elements); i++)
        array.words[i] = GARBAGE;
}

static Memory bind(Machine *machine, const Trial *trial, const Lowered *lowered, Memory *arrays) {
    Arena *arena = machine->module->arena;
    Memory block = machine->push_constants = new_memory(arena, lowered->block_size / 4);
    if (lowered->block_slot != NOWHERE)
        machine->bindings[lowered->block_slot] = block;
    if (lowered->fault_slot != NOWHERE)
        machine->bindings[lowered->fault_slot] = new_memory(arena, sizeof(FaultLog) / 4);
    set_field(block, lowered->fault_tag, FAULT_RECORDS);
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        set_field(block, lowered->params[i].length, sample_elements(trial->sample, i));
        if (lowered->params[i].slot != NOWHERE)
            machine->bindings[lowered->params[i].slot] = arrays[i];
    }
    if (lowered->params[BINDING_COUNT].value != NOWHERE)
        memcpy(block.words + lowered->params[BINDING_COUNT].value / 4, trial->sample->push,
               sizeof trial->sample->push);
    if (lowered->params[BINDING_OUT].overwritten)
        spoil(trial, &lowered->params[BINDING_OUT], block, arrays[BINDING_OUT]);
    return block;
}

// In two dispatches, cut along one axis, if it is long enough.
static void dispatch(Machine *machine, const Trial *trial, const Lowered *lowered, Memory block) {
    uint32_t cut_axis = trial->sample->seed % 3 % trial->sample->dimensions;
    for (int half = 0; half < 2; half++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t size = lowered->local_size[axis];
            uint32_t unit = size * lowered->packing[axis];
            uint32_t end = lowered->whole_workgroups ? trial->reference.group_count[axis] * size
                                                     : trial->sample->threads[axis];
            uint32_t cut = end / 2 / unit * unit;
            uint32_t start = axis == cut_axis && half ? cut : 0;
            end = axis == cut_axis && !half ? cut : end;
            set_field(block, lowered->base_group[axis], start / size);
            set_field(block, lowered->group_count[axis], trial->reference.group_count[axis]);
            set_field(block, lowered->span[axis], end - start);
            machine->group_count[axis] = divide_up(end - start, lowered->tile[axis]);
        }
        limit_groups(lowered, machine->group_count);
        interpret(machine);
    }
}

static void count_work(const Lowered *lowered) {
    seen.packed += strstr(lowered->notes, "run as one") != NULL;
    seen.coarsened += strstr(lowered->notes, "does the work of") != NULL;
    seen.hoisted += strstr(lowered->notes, "out of loops") != NULL;
    seen.assumed += lowered->premises != NULL;
    seen.unzeroed += strstr(lowered->notes, "not zeroed") != NULL;
    seen.unrolled += strstr(lowered->notes, "unrolled") != NULL;
    seen.batched += strstr(lowered->notes, "rounds together") != NULL;
    seen.split += strstr(lowered->notes, "runs as several") != NULL;
    seen.widened += strstr(lowered->notes, "four elements at a time") != NULL;
    seen.in_registers += strstr(lowered->notes, "combined in each thread") != NULL;
    seen.in_tables += strstr(lowered->notes, "memory, for all") != NULL;
    seen.cached += strstr(lowered->notes, "memory, for up to") != NULL;
    seen.owned += lowered->params[BINDING_OUT].own_elements > 0;
    seen.overwritten += lowered->params[BINDING_OUT].overwritten;
}

// With no fault, no result may depend on what a read outside gives, but through workgroup memory.
static void check_silence(Arena *arena, const Trial *trial, Memory *arrays) {
    if (strstr(trial->sample->source, "shared") || !trial->reference.outside)
        return;
    Machine other = {compile_text(arena, trial->sample->source), .outside_byte = 0x5A};
    run_as_written(&other, trial->sample);
    compare_arrays(arena, arrays, other.bindings, "a read outside was used, with no fault");
    seen.harmless++;
}

// Returns the record of the first fault, which is zeros if there was none.
static FaultRecord compare(Arena *arena, const Trial *trial, Module *module, bool lenient) {
    const Lowered *lowered = trial->lowered;
    Machine machine = {module_read(arena, valid_words(module)), .bounded = true};
    Memory arrays[BINDING_COUNT];
    fill_arrays(arena, trial->sample, arrays);
    dispatch(&machine, trial, lowered, bind(&machine, trial, lowered, arrays));
    compare_arrays(arena, arrays, trial->reference.bindings, lowered->notes);
    // The converse need not hold: a read whose value is never used is not made.
    FaultRecord record = {0};
    if (lowered->fault_slot != NOWHERE)
        memcpy(&record, machine.bindings[lowered->fault_slot].words, sizeof record);
    bool faulted = record.serial;
    if (faulted && (lenient || !trial->reference.outside))
        arena_fail(arena, SHOAL_ERROR_FAULT, "a fault was recorded with no cause");
    if (!faulted && !lenient)
        check_silence(arena, trial, arrays);
    count_work(lowered);
    return record;
}

static uint64_t input_of(const Trial *trial, const Term *term) {
    const Sample *sample = trial->sample;
    if (term->kind == TERM_LENGTH)
        return sample_elements(sample, term->a);
    if (term->kind == TERM_VALUE)
        return ((const uint32_t *)sample->push)[term->b / 4];
    uint32_t threads = sample->threads[term->a];
    return term->kind == TERM_THREADS ? threads
                                      : divide_up(threads, trial->lowered->local_size[term->a]);
}

static uint8_t unmet_by_sample(const Trial *trial) {
    const IndexModel *model = trial->lowered->premises;
    uint64_t values[MAX_PREMISE_TERMS];
    for (uint32_t i = 0; model && i < model->input_count; i++)
        values[model->inputs[i]] = input_of(trial, &model->terms[model->inputs[i]]);
    return model ? model_unmet_premises(model, values) : 0;
}

// As the core does, it drops the premises that the sample does not meet.
static Module *lower_words(Arena *arena, Trial *trial, Bytes words, const Target *target,
                           Variant variant) {
    Module *module = module_read(arena, words);
    variant.dimensions = trial->sample->dimensions;
    trial->lowered = lower(arena, module, module->entries.items[0], target, &variant,
                           (ParamVariant[BINDING_COUNT + 1]){0});
    uint8_t unmet = unmet_by_sample(trial) & variant.assumed;
    seen.unmet += unmet != 0;
    variant.assumed &= ~unmet;
    return unmet ? lower_words(arena, trial, words, target, variant) : module;
}

static void try_sample(Arena *arena, Sample *sample) {
    Trial trial = {sample,
                   {compile_text(arena, sample->source), .watch = check_claim, .state = &trial}};
    Bytes words = module_write(trial.reference.module);
    Module *module = lower_words(arena, &trial, words, &gpu_target,
                                 (Variant){.optimize = true, .large = true, .assumed = UINT8_MAX});
    run_as_written(&trial.reference, sample);
    if (trial.trespasses)
        arena_fail(arena, SHOAL_ERROR_FAULT, "a thread touched elements that are not its own");
    compare(arena, &trial, module, false);

    uint64_t seed = sample->seed;
    Target target = seed % 16 < 9 ? cpu_target : gpu_target;
    target.max_inline_block = seed % 2 ? 16 : 128;
    Variant variant = {.optimize = seed % 4 != 0,
                       .large = seed % 8 < 4,
                       .checked = seed % 6 == 0,
                       .lenient = seed % 3 == 1,
                       .assumed = seed % 4 == 1 ? UINT8_MAX : 0,
                       .aliased = seed % 5 == 0,
                       .narrow = seed % 7 < 2 && sample->dimensions > 1 ? seed % 8 : 0};
    compare(arena, &trial, lower_words(arena, &trial, words, &target, variant), variant.lenient);
}

TEST(lowering_changes_no_result) {
    try_samples(random_sample, try_sample, DEFAULT_SEEDS, false);
    assert_true(seen.packed && seen.coarsened && seen.hoisted && seen.unzeroed && seen.unrolled &&
                seen.owned && seen.overwritten && seen.assumed && seen.unmet);
}

// Small tables and few workgroups, so that these small launches overflow both.
static void try_with_choices(Arena *arena, Sample *sample) {
    Trial trial = {sample, {compile_text(arena, sample->source)}};
    Bytes words = module_write(trial.reference.module);
    run_as_written(&trial.reference, sample);
    static const uint8_t batches[] = {0, 0, 2, 4, 7, 8, 32};
    uint64_t seed = sample->seed;
    Variant variant = {.optimize = true,
                       .large = seed % 2,
                       .aliased = seed % 11 == 10,
                       .assumed = seed % 3 ? UINT8_MAX : 0,
                       .choices = {.batch = batches[seed % COUNT_OF(batches)],
                                   .table_kib = seed % 5 < 3,
                                   .resident_bits = seed % 4 < 3 ? 8 + seed % 4 : 0}};
    Target target = seed % 6 == 5 ? cpu_target : gpu_target;
    target.cuts_loops = false;
    compare(arena, &trial, lower_words(arena, &trial, words, &target, variant), false);
}

TEST(combining_atomics_and_batching_loads_change_no_result) {
    memset(&seen, 0, sizeof seen);
    try_samples(random_stream_sample, try_with_choices, STREAM_SEEDS, false);
    print_message("batched %u, widened %u; atomics in registers %u, in tables %u, cached %u\n",
                  seen.batched, seen.widened, seen.in_registers, seen.in_tables, seen.cached);
    assert_true(seen.batched && seen.widened && seen.split && seen.in_registers && seen.in_tables &&
                seen.cached);
}

// By the layout of the sample, which is its seed modulo this.
static uint32_t tiled[PRODUCT_LAYOUTS];

// Tiles change the order of the threads, and so which of several is reported.
static void compare_faults(Arena *arena, FaultRecord tiles, FaultRecord plain) {
    bool same_thread = !memcmp(tiles.thread, plain.thread, sizeof plain.thread);
    if (tiles.serial != plain.serial || (same_thread && memcmp(&tiles, &plain, sizeof plain) != 0))
        arena_fail(arena, SHOAL_ERROR_FAULT, "the fault is at site %u, index %u, and not at %u, %u",
                   tiles.site, tiles.index, plain.site, plain.index);
    seen.same_fault += plain.serial && same_thread;
}

// Small tiles and chunks, so that these small launches have several, with ragged edges.
static void try_in_tiles(Arena *arena, Sample *sample) {
    Trial trial = {sample, {compile_text(arena, sample->source)}};
    Bytes words = module_write(trial.reference.module);
    run_as_written(&trial.reference, sample);
    uint64_t state = sample->seed;
    Variant variant = {.optimize = true, .scale = 16, .choices.tiles = TILES_ALWAYS};
    variant.lenient = !random_below(&state, 4);
    variant.checked = !variant.lenient && !random_below(&state, 10);
    variant.aliased = !random_below(&state, 10);
    variant.assumed = random_below(&state, 3) ? UINT8_MAX : 0;
    // This is the radius of about half of the windows.
    memset(variant.sizes + ROUGH_SIZES, 1, MAX_SIZES - ROUGH_SIZES);
    variant.choices.tile_columns = 1 << random_below(&state, 4);
    variant.choices.tile_rows = 1 << random_below(&state, 4);
    variant.choices.tile_warps = 1 + !random_below(&state, 4);
    variant.choices.tile_depth = 1 << random_below(&state, 4);
    variant.choices.tile_buffers = 1 + random_below(&state, 2);
    FaultRecord fault = compare(
        arena, &trial, lower_words(arena, &trial, words, &gpu_target, variant), variant.lenient);
    tiled[sample->seed % PRODUCT_LAYOUTS] += strstr(trial.lowered->notes, "loads shared") != NULL;
    seen.promoted += strstr(trial.lowered->notes, "elements kept in registers") != NULL;
    if (!trial.reference.outside || variant.lenient ||
        !strstr(trial.lowered->notes, "loads shared"))
        return;
    variant.choices.tiles = TILES_NEVER;
    compare_faults(
        arena, fault,
        compare(arena, &trial, lower_words(arena, &trial, words, &gpu_target, variant), false));
}

TEST(sharing_loads_changes_no_result) {
    try_samples(random_product_sample, try_in_tiles, PRODUCT_SEEDS, false);
    print_message("elements in registers: %u; faults alike: %u\n", seen.promoted, seen.same_fault);
    assert_true(seen.promoted && seen.same_fault);
    for (uint32_t layout = 0; layout < PRODUCT_LAYOUTS; layout++) {
        print_message("in tiles, of layout %u: %u\n", layout, tiled[layout]);
        assert_true(tiled[layout]);
    }
}

typedef struct FlatTile {
    uint32_t size, width;
    const char *column; // in terms of the local index `at`, and the width W
    bool folds;
} FlatTile;

static void try_flat_tile(Arena *arena, void *state) {
    const FlatTile *tile = state;
    uint32_t threads = 3 * tile->size;
    const char *source = arena_format(
        arena,
        "#version 450\n"
        "const uint N = %uu, W = %uu;\n"
        "layout(local_size_x = N) in;\n"
        "layout(binding = 0) readonly buffer A { uint a[]; };\n"
        "layout(binding = 1) buffer B { uint b[]; };\n"
        "layout(binding = 2) buffer Out { uint results[]; };\n"
        "layout(binding = 3) buffer Sums { uint sums[]; };\n"
        "layout(push_constant) uniform Push { uvec4 p; uvec4 extent; };\n"
        "shared uint left[N], right[N];\n"
        "void main() {\n"
        "    uint at = gl_LocalInvocationIndex, i = gl_GlobalInvocationID.x, column = %s;\n"
        "    left[at] = a[i] + i; right[at] = b[i] + 3u * i;\n"
        "    barrier();\n"
        "    uint sum = column;\n"
        "    for (uint k = 0u; k < 4u; k++) sum += left[at / W + k] * right[k * W + column];\n"
        "    results[i] = sum;\n"
        "}\n",
        tile->size, tile->width, tile->column);
    Sample sample = {.seed = 1,
                     .source = source,
                     .dimensions = 1,
                     .threads = {threads, 1, 1},
                     .lengths = {threads, threads, threads, 1}};
    try_sample(arena, &sample);
    Trial trial = {&sample};
    lower_words(arena, &trial, module_write(compile_text(arena, source)), &gpu_target,
                (Variant){.optimize = true, .large = true});
    assert_int_equal(trial.lowered->physical_size[0] < tile->size, tile->folds);
}

TEST(flat_tiles_keep_their_results_when_folded) {
    static FlatTile tiles[] = {{256, 16, "at % W", true},
                               {256, 16, "i & (W - 1u)", true},
                               {256, 64, "uint(int(at) % int(W))", true},
                               {144, 12, "at % W", true},
                               {256, 16, "(at % W + at % 4u) / 2u", true},
                               {256, 12, "at % W", false},
                               {144, 12, "at & (W - 1u)", false},
                               {144, 12, "i % W", false}};
    for (size_t i = 0; i < COUNT_OF(tiles); i++)
        run_in_arena(try_flat_tile, &tiles[i], SHOAL_OK, "");
}

SUITE(CASE(lowering_changes_no_result), CASE(combining_atomics_and_batching_loads_change_no_result),
      CASE(sharing_loads_changes_no_result), CASE(flat_tiles_keep_their_results_when_folded))
