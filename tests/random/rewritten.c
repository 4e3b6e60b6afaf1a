#include "random/rewritten.h"

#include "spirv/faults.h"

#include <string.h>

typedef struct Original {
    Arena *arena;
    const shoal_kernel_info *info;
    const uint64_t *lengths;
    uint64_t threads[3], groups[3];
} Original;

// The parameter whose name, with `ending`, is `name`; or the count of parameters.
static uint32_t find_param(const Original *original, const char *name, const char *ending) {
    uint32_t i = 0;
    while (i < original->info->param_count &&
           strcmp(name, arena_format(original->arena, "%s%s", original->info->params[i]->name,
                                     ending)) != 0)
        i++;
    return i;
}

static uint64_t launch_field(const Original *original, const char *name) {
    for (int axis = 0; axis < 3; axis++) {
        const char *stems[] = {"base_group", "groups", "span", "asked"};
        uint64_t values[] = {0, original->groups[axis], original->threads[axis],
                             original->threads[axis]};
        for (size_t i = 0; i < COUNT_OF(stems); i++)
            if (!strcmp(name, arena_format(original->arena, "%s_%c_", stems[i], 'x' + axis)))
                return values[i];
    }
    uint32_t param = find_param(original, name, "_length_");
    if (param < original->info->param_count)
        return original->lengths[param];
    if (!strcmp(name, "hidden_zero_"))
        return 0;
    if (strcmp(name, "fault_tag_") != 0)
        arena_fail(original->arena, SHOAL_ERROR_ARGUMENT, "the launch block has `%s`", name);
    return 1;
}

static shoal_arg launch_block(const Original *original, const shoal_layout *layout) {
    uint32_t *words = arena_alloc(original->arena, layout->size, 1);
    for (const shoal_member *member = layout->members; member < layout->members + layout->count;
         member++)
        words[member->offset / 4] = (uint32_t)launch_field(original, member->name);
    return SHOAL_IN_BYTES(words, layout->size);
}

shoal_status launch_rewritten(Arena *arena, shoal_kernel *kernel,
                              const shoal_launch_options *options, const shoal_arg *args,
                              const uint64_t *lengths) {
    Original original = {arena, shoal_kernel_get_info(kernel), lengths};
    shoal_launch_options whole_groups = {.device = options->device};
    for (int axis = 0; axis < 3; axis++) {
        original.threads[axis] = MAX(options->threads[axis], 1);
        original.groups[axis] = whole_groups.groups[axis] =
            divide_up(original.threads[axis], original.info->local_size[axis]);
    }
    const void *code;
    size_t size;
    shoal_kernel *rewritten;
    TRY(shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_WGSL, &code, &size));
    TRY(shoal_kernel_from_bytes(code, size, NULL, &rewritten));

    const shoal_kernel_info *info = shoal_kernel_get_info(rewritten);
    shoal_arg *given = NEW_ARRAY(arena, shoal_arg, info->param_count);
    FaultLog *log = NEW(arena, FaultLog);
    for (uint32_t i = 0; i < info->param_count; i++) {
        uint32_t param = find_param(&original, info->params[i]->name, "_");
        given[i] = param < original.info->param_count ? args[param]
                   : info->params[i]->written         ? SHOAL_INOUT_BYTES(log, sizeof *log)
                                              : launch_block(&original, info->params[i]->layout);
        given[i].kind = given[i].kind == SHOAL_ARG_VALUE ? SHOAL_ARG_IN : given[i].kind;
    }
    shoal_status status =
        shoal_launch_with(rewritten, &whole_groups, given, info->param_count, sizeof *given);
    shoal_kernel_destroy(rewritten);
    return !status && log->records[1].serial ? FAIL(SHOAL_ERROR_FAULT, "it logged a fault")
                                             : status;
}
