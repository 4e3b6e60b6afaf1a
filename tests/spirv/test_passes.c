// Random kernels must do the same after lowering, for any target and variant, as they did as
// written. SHOAL_TEST_SEEDS=FIRST,COUNT gives a longer run.
#include "spirv/interpreter.h"
#include "spirv/programs.h"
#include "spirv/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEEDS = 60, GARBAGE = 0x7badf00d };

typedef struct Trial {
    uint64_t seed;
    Sample sample;
    Bytes words;
    const Signature *signature;
    uint32_t groups[3];
    const Lowered *lowered; // whose claims the reference run is held to
    uint32_t trespasses;
} Trial;

// How often the passes had something to do, so that the test cannot pass idly.
static struct {
    uint32_t packed, interleaved, hoisted, unzeroed, owned, overwritten, unrolled;
} seen;

static Memory new_memory(Arena *arena, uint32_t count) {
    return (Memory){NEW_ARRAY(arena, uint32_t, count + 1), count};
}

static void fill_arrays(Arena *arena, const Trial *trial, Memory *arrays) {
    for (uint32_t binding = 0; binding < BINDING_COUNT; binding++) {
        arrays[binding] = new_memory(arena, trial->sample.lengths[binding]);
        for (uint32_t i = 0; binding < BINDING_OUT && i < arrays[binding].count; i++)
            arrays[binding].words[i] = sample_word(binding, i);
    }
}

static void check_claim(void *state, uint32_t binding, uint32_t word, uint32_t thread) {
    Trial *trial = state;
    uint32_t own = binding < BINDING_COUNT ? trial->lowered->params[binding].own_elements : 0;
    trial->trespasses += own && word / own != thread;
}

static Machine run_as_written(Arena *arena, Trial *trial) {
    Machine machine = {module_read(arena, trial->words), .watch = check_claim, .state = trial,
                       .push_constants = {trial->sample.push, PUSH_WORDS}};
    fill_arrays(arena, trial, machine.bindings);
    for (int axis = 0; axis < 3; axis++) {
        machine.group_count[axis] = trial->groups[axis];
        machine.threads[axis] =
            trial->signature->info.whole_workgroups ? 0 : trial->sample.threads[axis];
    }
    interpret(&machine);
    return machine;
}

static void set_field(Memory block, uint32_t position, uint32_t value) {
    if (position != NOWHERE)
        block.words[position / 4] = value;
}

// Leaves garbage wherever the kernel is said to overwrite it.
static void spoil(const Trial *trial, const Placement *placement, Memory block, Memory array) {
    uint64_t threads = trial->sample.threads[0];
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
        machine->bindings[lowered->fault_slot] = new_memory(arena, sizeof(FaultRecord) / 4);
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        set_field(block, lowered->params[i].length, arrays[i].count);
        if (lowered->params[i].slot != NOWHERE)
            machine->bindings[lowered->params[i].slot] = arrays[i];
    }
    if (lowered->params[BINDING_COUNT].value != NOWHERE)
        memcpy(block.words + lowered->params[BINDING_COUNT].value / 4, trial->sample.push,
               sizeof trial->sample.push);
    if (lowered->params[BINDING_OUT].overwritten)
        spoil(trial, &lowered->params[BINDING_OUT], block, arrays[BINDING_OUT]);
    return block;
}

// In two dispatches, cut along one axis, if it is long enough.
static void dispatch(Machine *machine, const Trial *trial, const Lowered *lowered, Memory block) {
    uint32_t cut_axis = trial->seed % 3 % trial->sample.dimensions;
    for (int half = 0; half < 2; half++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t size = lowered->local_size[axis];
            uint32_t tile = size * lowered->packing[axis];
            uint32_t end = lowered->whole_workgroups ? trial->groups[axis] * size
                                                     : trial->sample.threads[axis];
            uint32_t cut = end / 2 / tile * tile;
            uint32_t start = axis == cut_axis && half ? cut : 0;
            end = axis == cut_axis && !half ? cut : end;
            set_field(block, lowered->base_group[axis], start / size);
            set_field(block, lowered->group_count[axis], trial->groups[axis]);
            set_field(block, lowered->span[axis], end - start);
            machine->group_count[axis] = divide_up(end - start, tile);
        }
        interpret(machine);
    }
}

static void count_work(const Lowered *lowered) {
    seen.packed += strstr(lowered->notes, "run as one") != NULL;
    seen.interleaved += strstr(lowered->notes, "does the work of") != NULL;
    seen.hoisted += strstr(lowered->notes, "out of loops") != NULL;
    seen.unzeroed += strstr(lowered->notes, "not zeroed") != NULL;
    seen.unrolled += strstr(lowered->notes, "unrolled") != NULL;
    seen.owned += lowered->params[BINDING_OUT].own_elements > 0;
    seen.overwritten += lowered->params[BINDING_OUT].overwritten;
}

static void compare(Arena *arena, const Trial *trial, const Machine *reference, Module *module,
                    const Lowered *lowered, bool checked) {
    Machine machine = {module_read(arena, valid_words(module)), .bounded = true};
    Memory arrays[BINDING_COUNT];
    fill_arrays(arena, trial, arrays);
    dispatch(&machine, trial, lowered, bind(&machine, trial, lowered, arrays));
    for (uint32_t binding = BINDING_OUT; binding < BINDING_COUNT; binding++)
        for (uint32_t i = 0; i < arrays[binding].count; i++)
            if (arrays[binding].words[i] != reference->bindings[binding].words[i])
                arena_fail(arena, SHOAL_ERROR_FAULT, "binding %u differs at %u\n%s", binding, i,
                           lowered->notes);
    // A read whose value is never used is not made, and so is no fault.
    bool faulted = lowered->fault_slot != NOWHERE && machine.bindings[lowered->fault_slot].words[0];
    if (faulted && !(checked && reference->outside))
        arena_fail(arena, SHOAL_ERROR_FAULT, "a fault was recorded with no cause");
    count_work(lowered);
}

static void try_sample(Arena *arena, void *state) {
    Trial *trial = state;
    Module *module = compile_text(arena, trial->sample.source);
    trial->words = module_write(module);
    trial->signature = reflect(arena, module, module->entries.items[0]);
    for (int axis = 0; axis < 3; axis++)
        trial->groups[axis] =
            divide_up(trial->sample.threads[axis], trial->signature->info.local_size[axis]);

    uint64_t seed = trial->seed;
    Target small = cpu_target;
    small.max_inline_block = seed % 2 ? 16 : 128;
    const Variant variants[] = {
        {.optimize = true, .large = true},
        {.optimize = seed % 4,
         .large = seed % 8 < 4,
         .checked = seed % 3 == 0,
         .aliased = seed % 5 == 0,
         .narrow = seed % 7 < 2 && trial->sample.dimensions > 1 ? seed % 8 : 0}};
    Machine reference = {0};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        Variant variant = variants[i];
        variant.dimensions = trial->sample.dimensions;
        module = module_read(arena, trial->words);
        trial->lowered = lower(arena, module, module->entries.items[0],
                               i && seed % 16 < 9 ? &small : &gpu_target, &variant,
                               (ParamVariant[BINDING_COUNT + 1]){0});
        if (!i)
            reference = run_as_written(arena, trial);
        if (trial->trespasses)
            arena_fail(arena, SHOAL_ERROR_FAULT, "a thread touched elements that are not its own");
        compare(arena, trial, &reference, module, trial->lowered, variant.checked);
    }
}

static void try_seed(Arena *arena, void *state) {
    Trial *trial = state;
    trial->sample = random_sample(arena, trial->seed, false);
    shoal_status status = arena_try(arena, try_sample, trial);
    if (status)
        fprintf(stderr, "// seed %llu\n%s", (unsigned long long)trial->seed, trial->sample.source);
    arena_check(arena, status);
}

TEST(lowering_changes_no_result) {
    const char *range = getenv("SHOAL_TEST_SEEDS");
    char *rest = NULL;
    uint64_t first = range ? strtoull(range, &rest, 10) : 0;
    uint64_t count = range && *rest ? strtoull(rest + 1, NULL, 10) : DEFAULT_SEEDS;
    for (uint64_t seed = first; seed < first + count; seed++)
        run_in_arena(try_seed, &(Trial){seed}, SHOAL_OK, "");
    print_message("packed %u, interleaved %u, hoisted %u, unzeroed %u, unrolled %u, owned %u, "
                  "overwritten %u\n",
                  seen.packed, seen.interleaved, seen.hoisted, seen.unzeroed, seen.unrolled,
                  seen.owned, seen.overwritten);
    assert_true(range || (seen.packed && seen.interleaved && seen.hoisted && seen.unzeroed &&
                          seen.unrolled && seen.owned && seen.overwritten));
}

SUITE(CASE(lowering_changes_no_result))
