#include "spirv/samples.h"

#include "spirv/support.h"

#include <stdio.h>
#include <stdlib.h>

Memory new_memory(Arena *arena, uint32_t count) {
    return (Memory){NEW_ARRAY(arena, uint32_t, count + 1), count};
}

void fill_arrays(Arena *arena, const Sample *sample, Memory arrays[BINDING_COUNT]) {
    for (uint32_t binding = 0; binding < BINDING_COUNT; binding++) {
        arrays[binding] = new_memory(arena, sample->lengths[binding]);
        for (uint32_t i = 0; binding != BINDING_OUT && i < arrays[binding].count; i++)
            arrays[binding].words[i] = (i + 77 * binding + 1) * 2654435761U >> 3;
    }
}

void run_as_written(Machine *machine, Sample *sample) {
    Module *module = machine->module;
    const shoal_kernel_info *info = &reflect(module->arena, module, module->entries.items[0])->info;
    machine->push_constants = (Memory){sample->push, PUSH_WORDS};
    fill_arrays(module->arena, sample, machine->bindings);
    for (int axis = 0; axis < 3; axis++) {
        machine->group_count[axis] = divide_up(sample->threads[axis], info->local_size[axis]);
        machine->threads[axis] = info->whole_workgroups ? 0 : sample->threads[axis];
    }
    interpret(machine);
}

void compare_arrays(Arena *arena, const Memory *arrays, const Memory *reference,
                    const char *label) {
    for (uint32_t binding = BINDING_OUT; binding < BINDING_COUNT; binding++)
        for (uint32_t i = 0; i < arrays[binding].count; i++)
            if (arrays[binding].words[i] != reference[binding].words[i])
                arena_fail(arena, SHOAL_ERROR_FAULT, "binding %u differs at %u: %s", binding, i,
                           label);
}

typedef struct Attempt {
    MakeSample *make;
    void (*work)(Arena *arena, Sample *sample);
    Sample sample;
} Attempt;

static void attempt_work(Arena *arena, void *state) {
    Attempt *attempt = state;
    attempt->work(arena, &attempt->sample);
}

static void attempt_seed(Arena *arena, void *state) {
    Attempt *attempt = state;
    Sample *sample = &attempt->sample;
    *sample = attempt->make(arena, sample->seed, sample->large);
    shoal_status status = arena_try(arena, attempt_work, state);
    if (status)
        fprintf(stderr, "// seed %llu\n%s", (unsigned long long)sample->seed, sample->source);
    arena_check(arena, status);
}

void try_samples(MakeSample *make, void (*work)(Arena *arena, Sample *sample), uint64_t count,
                 bool large) {
    char *range = getenv("SHOAL_TEST_SEEDS");
    uint64_t first = range ? strtoull(range, &range, 10) : 0;
    count = range && *range ? strtoull(range + 1, NULL, 10) : count;
    for (uint64_t seed = first; seed < first + count; seed++)
        run_in_arena(attempt_seed, &(Attempt){make, work, {seed, large}}, SHOAL_OK, "");
}
