#include "random/trial.h"

#include "lang/glsl/glsl.h"
#include "random/rewritten.h"
#include "random/types.h"
#include "spirv/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PADDING = 0xa5, SPIRV_HEADER_WORDS = 5 };

const char *source_for(const Generated *program, Form form) {
    return form == FORM_WGSL ? program->wgsl : program->glsl;
}

const char *describe_trial(Arena *arena, Trial trial) {
    static const char *const forms[] = {"WGSL", "GLSL", "unsigned SPIR-V"};
    return arena_format(arena, "%s, %s", forms[trial.form],
                        trial.unoptimized ? "unoptimised" : "optimised");
}

static Bytes unsigned_spirv(Arena *arena, const char *glsl) {
    Source source = {"random.comp"};
    source_set_text(arena, &source, (Bytes){glsl, strlen(glsl)});
    Bytes bytes = module_write(glsl_compile(arena, &source, false));
    uint32_t *words = spirv_host_words(arena, bytes);
    for (size_t at = SPIRV_HEADER_WORDS; at < bytes.size / 4; at += words[at] >> 16)
        if ((words[at] & SpvOpCodeMask) == SpvOpTypeInt)
            words[at + 3] = 0;
    // Reading it merges the types that are now the same.
    return module_write(module_read(arena, (Bytes){words, bytes.size}));
}

typedef struct Run {
    Arena *arena;
    const Generated *program;
    Trial trial;
    shoal_kernel *kernel;
    uint64_t random;
    Outcome outcome;
} Run;

typedef void Visitor(Run *run, shoal_type type, uint8_t *scalar);

// `length` is that of a runtime array.
static void visit_scalars(Run *run, const shoal_layout *layout, uint64_t length, uint8_t *data,
                          Visitor *visit) {
    if (layout->kind == SHOAL_LAYOUT_SCALAR) {
        visit(run, layout->type, data);
        return;
    }
    for (uint64_t i = 0; i < (layout->count ? layout->count : length); i++) {
        if (layout->kind == SHOAL_LAYOUT_STRUCT)
            visit_scalars(run, layout->members[i].layout, 0, data + layout->members[i].offset,
                          visit);
        else
            visit_scalars(run, layout->element, 0, data + i * layout->stride, visit);
    }
}

static void fill_scalar(Run *run, shoal_type type, uint8_t *scalar) {
    uint32_t size = (uint32_t)shoal_type_size(type);
    uint64_t bits = type >= SHOAL_TYPE_F16
                        ? real_bits(random_below(&run->random, 32) - 16.0, 8 * size)
                        : random_extreme(&run->random, 8 * size);
    memcpy(scalar, &bits, size);
}

// Leaves padding in its place.
static void take_scalar(Run *run, shoal_type type, uint8_t *scalar) {
    uint64_t bits = 0;
    memcpy(&bits, scalar, shoal_type_size(type));
    memset(scalar, PADDING, shoal_type_size(type));
    PUSH(run->arena, run->outcome.scalars, bits);
}

static void create_kernel(Run *run) {
    const char *text = source_for(run->program, run->trial.form);
    Bytes code = run->trial.form == FORM_UNSIGNED_SPIRV ? unsigned_spirv(run->arena, text)
                                                        : (Bytes){text, strlen(text)};
    arena_check(run->arena, shoal_kernel_from_bytes(code.data, code.size, NULL, &run->kernel));
}

static void launch(Arena *arena, void *state) {
    Run *run = state;
    create_kernel(run);
    const shoal_kernel_info *info = shoal_kernel_get_info(run->kernel);
    run->outcome.lacks_feature =
        info->features & ~shoal_device_get_info(run->trial.device)->features;
    if (run->outcome.lacks_feature)
        return;

    const uint32_t *threads = run->program->threads;
    uint64_t lengths[PARAM_COUNT], sizes[PARAM_COUNT];
    uint8_t *arrays[PARAM_COUNT];
    shoal_arg args[PARAM_COUNT];
    for (uint32_t i = 0; i < PARAM_COUNT; i++) {
        const shoal_layout *layout = info->params[i]->layout;
        bool open = layout->kind == SHOAL_LAYOUT_ARRAY && !layout->count;
        lengths[i] = i == PARAM_WORDS ? GENERATED_WORDS : threads[0] * threads[1] * threads[2];
        sizes[i] = open ? lengths[i] * layout->stride : layout->size;
        arrays[i] = memset(arena_alloc(arena, sizes[i], 1), PADDING, sizes[i]);
        visit_scalars(run, layout, lengths[i], arrays[i], fill_scalar);
        args[i] = i < PARAM_OWN ? SHOAL_IN_BYTES(arrays[i], sizes[i])
                                : SHOAL_INOUT_BYTES(arrays[i], sizes[i]);
    }
    // A value travels with the launch if it is small, and so takes other code than an array does.
    if (threads[0] % 2)
        args[PARAM_GIVEN].kind = SHOAL_ARG_VALUE;
    memset(arrays[PARAM_WORDS], 0, sizeof(uint32_t));
    shoal_launch_options options = {.threads = {threads[0], threads[1], threads[2]},
                                    .device = run->trial.device,
                                    .unoptimized = run->trial.unoptimized};
    for (int axis = 2; axis && threads[axis] == 1; axis--)
        options.threads[axis] = 0;
    arena_check(arena,
                run->trial.rewritten
                    ? launch_rewritten(arena, run->kernel, &options, args, lengths)
                    : shoal_launch_with(run->kernel, &options, args, PARAM_COUNT, sizeof *args));

    for (uint32_t i = PARAM_OWN; i < PARAM_COUNT; i++) {
        run->outcome.starts[i] = run->outcome.scalars.count;
        visit_scalars(run, info->params[i]->layout, lengths[i], arrays[i], take_scalar);
        for (uint64_t at = 0; at < sizes[i]; at++)
            if (arrays[i][at] != PADDING)
                arena_fail(arena, SHOAL_ERROR_FAULT, "padding was written in parameter %u", i);
    }
}

Outcome run_trial(Arena *arena, const Generated *program, Trial trial) {
    Run run = {arena, program, trial};
    shoal_status status = arena_try(arena, launch, &run);
    // Every later trial would fail too, whereas a death is reported and shrunk in a new process.
    if (status == SHOAL_ERROR_DEVICE_LOST) {
        puts(shoal_error());
        abort();
    }
    if (status == SHOAL_ERROR_UNSUPPORTED && strstr(shoal_error(), "which WebGPU does not have"))
        run.outcome.lacks_feature = true;
    else if (status)
        run.outcome.error = arena_string(arena, shoal_error());
    shoal_kernel_destroy(run.kernel);
    return run.outcome;
}

const char *find_difference(Arena *arena, const Outcome *actual, const Outcome *expected) {
    if (actual->error)
        return actual->error;
    for (uint32_t i = 0, param = PARAM_OWN; i < actual->scalars.count; i++) {
        param += param + 1 < PARAM_COUNT && i == actual->starts[param + 1];
        if (actual->scalars.items[i] != expected->scalars.items[i])
            return arena_format(arena, "scalar %u of parameter %u is 0x%" PRIx64 ", not 0x%" PRIx64,
                                i - actual->starts[param], param, actual->scalars.items[i],
                                expected->scalars.items[i]);
    }
    return NULL;
}
