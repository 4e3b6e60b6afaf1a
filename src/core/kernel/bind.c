#include "core/kernel/bind.h"

#include "core/kernel/bind_array.h"
#include "core/kernel/value.h"
#include "core/kernel/views.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Larger blocks are better read from memory than carried with each launch.
#define LARGEST_INLINE 256

shoal_status check_arg_list(ArgList list) {
    enum { FIRST_STRIDE = offsetof(shoal_arg, flags) + sizeof(uint64_t) };
    if (list.count && !list.args)
        return FAIL_NULL("the argument list");
    if (list.count > 4096 || (list.count && (list.stride < FIRST_STRIDE || list.stride > 4096)))
        return FAIL(SHOAL_ERROR_USAGE,
                    "%zu arguments of %zu bytes each cannot be right; use SHOAL_ARGS", list.count,
                    list.stride);
    return SHOAL_OK;
}

shoal_arg arg_at(ArgList list, size_t index) {
    shoal_arg arg = {0};
    const char *given = (const char *)list.args + index * list.stride;
    if (list.stride >= sizeof arg)
        memcpy(&arg, given, sizeof arg);
    else
        memcpy(&arg, given, list.stride);
    return arg;
}

// What follows the parameter's name, or one of its aliases, at the start of `name`: nothing or a
// dot.
static const char *after_param_name(const shoal_param *param, const char *name, bool aliases) {
    const char *names[] = {param->name, param->aliases[0], param->aliases[1]};
    for (size_t i = aliases; i < (aliases ? COUNT_OF(names) : 1); i++) {
        size_t size = names[i] ? strlen(names[i]) : 0;
        if (size && strncmp(name, names[i], size) == 0 && (!name[size] || name[size] == '.'))
            return name + size;
    }
    char numbers[32];
    if (aliases && param->group >= 0 && param->binding >= 0 && *name >= '0' && *name <= '9') {
        size_t size = snprintf(numbers, sizeof numbers, "%d.%d", param->group, param->binding);
        if (strncmp(name, numbers, size) == 0 && (!name[size] || name[size] == '.'))
            return name + size;
    }
    if (aliases && param->kind == SHOAL_PARAM_CONSTANT && param->binding >= 0) {
        snprintf(numbers, sizeof numbers, "%d", param->binding);
        if (strcmp(name, numbers) == 0)
            return "";
    }
    return NULL;
}

static bool find_member(const shoal_kernel *kernel, uint32_t index, const char *name,
                        Named *named) {
    const Param *param = &kernel->signature->params[index];
    const shoal_layout *layout = param->info.layout;
    *named = (Named){index, NO_MEMBER, layout};
    if (param->member_name && strcmp(param->member_name, name) == 0)
        return true;
    bool takes_values = layout && layout->kind == SHOAL_LAYOUT_STRUCT && !param->info.written &&
                        (!kernel->param_layouts[index].runtime || param->sized_by_constant);
    for (uint32_t i = 0; takes_values && i < layout->count; i++)
        if (layout->members[i].name && strcmp(layout->members[i].name, name) == 0) {
            *named = (Named){index, i, layout->members[i].layout, layout->members[i].offset};
            return true;
        }
    return false;
}

uint32_t find_name(const shoal_kernel *kernel, const char *name, Named *named) {
    // WGSL's entry points may give one group and binding to different variables.
    enum { OWN_NAME, USED_ALIAS, ALIAS, BARE_MEMBER };
    const shoal_kernel_info *info = &kernel->signature->info;
    uint32_t count = 0;
    for (int kind = OWN_NAME; kind <= BARE_MEMBER && !count; kind++)
        for (uint32_t i = 0; i < info->param_count; i++) {
            if (kind == USED_ALIAS && !info->params[i]->used)
                continue;
            const char *rest = kind == BARE_MEMBER
                                   ? NULL
                                   : after_param_name(info->params[i], name, kind != OWN_NAME);
            Named found = {i, NO_MEMBER, info->params[i]->layout};
            if (kind == BARE_MEMBER
                    ? find_member(kernel, i, name, &found)
                    : rest && (!*rest || find_member(kernel, i, rest + 1, &found))) {
                // A name that several views have stands for the first of them.
                if (count && info->params[i]->next_view && found.member == NO_MEMBER &&
                    first_view(kernel->signature, i) == first_view(kernel->signature, named->param))
                    continue;
                *named = found;
                count++;
            }
        }
    return count;
}

static const char *list_params(Arena *arena, const shoal_kernel *kernel) {
    const shoal_kernel_info *info = &kernel->signature->info;
    Text list = text_new(arena);
    for (uint32_t i = 0; i < info->param_count; i++)
        text_format(&list, "%s%s", i ? ", " : "", info->params[i]->name);
    return list.size ? list.data : "nothing";
}

Named resolve_name(Arena *arena, const shoal_kernel *kernel, const char *name) {
    Named named;
    uint32_t count = find_name(kernel, name, &named);
    if (count != 1)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "kernel %s has %s named `%.200s`; it takes %s",
                   kernel->signature->info.entry, count ? "several things" : "nothing", name,
                   list_params(arena, kernel));
    return named;
}

static void hold_value(Arena *arena, Argument *argument, const void *bytes, uint64_t size) {
    argument->kind = SHOAL_ARG_VALUE;
    argument->size = size;
    argument->host = (HostArray){arena_alloc(arena, size, 1), size};
    if (bytes)
        memcpy(argument->host.data, bytes, size);
}

static HostArray copy_to_value(Arena *arena, HostArray array, uint64_t size) {
    HostArray value = {arena_alloc(arena, size, 1), size};
    host_array_move(host_array_part(array, 0, size), value.data, TO_STAGING);
    return value;
}

HostArray read_value_arg(Arena *arena, const shoal_kernel *kernel, Named named,
                         const shoal_arg *arg, const char *name) {
    const ParamLayout *param_layout = &kernel->param_layouts[named.param];
    if (!is_described(arg))
        return value_encode(arena,
                            named.member == NO_MEMBER ? param_layout : &(ParamLayout){named.layout},
                            arg, name);
    HostArray array = match_arg(arena, kernel, named, arg, name).array;
    uint64_t size = named.member != NO_MEMBER ? named.layout->size
                    : param_layout->runtime   ? array.size
                                              : param_layout->prefix;
    value_check_limit(arena, size, name);
    return copy_to_value(arena, array, size);
}

static void bind_value(Arena *arena, const ParamBinding *binding, const shoal_arg *arg,
                       Named named) {
    const shoal_param *param = &binding->param->info;
    Argument *argument = binding->argument;
    if (param->written || (argument->shared && binding->param->any_view_written))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel writes `%s`, so it takes an output or a buffer, not a value",
                   param->name);
    if (named.member == NO_MEMBER) {
        argument->host = read_value_arg(arena, binding->kernel, named, arg, param->name);
        argument->kind = SHOAL_ARG_VALUE;
        argument->size = argument->host.size;
        return;
    }
    if (!argument->members_given) {
        value_check_limit(arena, param->layout->size, param->name);
        hold_value(arena, argument, binding->param->default_value, param->layout->size);
        argument->members_given = NEW_ARRAY(arena, bool, param->layout->count);
    }
    argument->members_given[named.member] = true;
    HostArray member = read_value_arg(arena, binding->kernel, named, arg, arg->name);
    memcpy(argument->host.data + named.offset, member.data, member.size);
}

static void bind_word(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    uint64_t word = arg->kind == SHOAL_ARG_SAMPLER ? arg->value.u : arg->count;
    if (arg->kind == SHOAL_ARG_SAMPLER) {
        arena_check(arena, check_sampling(word));
        *binding->variant = (ParamVariant){.given = true, .sampling = word};
    } else if (!word || word > INT32_MAX) {
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` cannot have %" PRIu64 " bytes of local memory", binding->param->info.name,
                   word);
    }
    hold_value(arena, binding->argument, &(uint32_t){word}, sizeof(uint32_t));
}

static bool accepts(shoal_param_kind param, shoal_arg_kind arg) {
    bool memory = is_host_array(arg) || arg == SHOAL_ARG_BUFFER || arg == SHOAL_ARG_RANGE ||
                  arg == SHOAL_ARG_PIPE;
    switch (param) {
    case SHOAL_PARAM_STORAGE:
    case SHOAL_PARAM_UNIFORM:
        return memory || arg == SHOAL_ARG_VALUE;
    case SHOAL_PARAM_ATTRIBUTE:
        return memory;
    case SHOAL_PARAM_TEXTURE:
        return arg == SHOAL_ARG_TEXTURE;
    case SHOAL_PARAM_SAMPLER:
        return arg == SHOAL_ARG_SAMPLER;
    case SHOAL_PARAM_LOCAL:
        return arg == SHOAL_ARG_LOCAL;
    default:
        return arg == SHOAL_ARG_VALUE || arg == SHOAL_ARG_IN;
    }
}

static const char *const wanted[] = {
    [SHOAL_PARAM_STORAGE] = "an array or a buffer",
    [SHOAL_PARAM_UNIFORM] = "a value, an array or a buffer",
    [SHOAL_PARAM_VALUE] = "a value",
    [SHOAL_PARAM_CONSTANT] = "a value",
    [SHOAL_PARAM_ATTRIBUTE] = "an array or a buffer",
    [SHOAL_PARAM_TEXTURE] = "a texture",
    [SHOAL_PARAM_SAMPLER] = "a sampler",
    [SHOAL_PARAM_LOCAL] = "a size of local memory",
};

static void bind_one(Arena *arena, const shoal_kernel *kernel, Bound bound, Named named,
                     const shoal_arg *arg) {
    ParamBinding binding = param_binding(kernel, bound, named.param);
    const shoal_param *param = &binding.param->info;
    const Argument *argument = binding.argument;
    bool member = named.member != NO_MEMBER;
    const char *name = member ? arg->name : param->name;
    if (argument->kind &&
        (!member || !argument->members_given || argument->members_given[named.member]))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is given twice", name);
    shoal_param_kind kind = member ? SHOAL_PARAM_VALUE : param->kind;
    if (!accepts(kind, arg->kind))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` takes %s", name, wanted[kind]);
    binding.argument->stride = binding.param_layout->stride;
    if (arg->kind == SHOAL_ARG_VALUE || kind == SHOAL_PARAM_VALUE || kind == SHOAL_PARAM_CONSTANT)
        bind_value(arena, &binding, arg, named);
    else if (arg->kind == SHOAL_ARG_SAMPLER || arg->kind == SHOAL_ARG_LOCAL)
        bind_word(arena, &binding, arg);
    else
        bind_memory(arena, &binding, arg);
}

static void complete(Arena *arena, const ParamBinding *binding) {
    const shoal_param *param = &binding->param->info;
    Argument *argument = binding->argument;
    bool block = param->kind == SHOAL_PARAM_STORAGE || param->kind == SHOAL_PARAM_UNIFORM;
    // Only the driver knows the initial value of a __constant__ variable, so it is set whole.
    bool has_defaults = param->optional && !binding->param->symbol;
    if (binding->param->symbol)
        binding->variant->given = argument->kind != 0;
    for (uint32_t i = 0; argument->members_given && !has_defaults && i < param->layout->count; i++)
        if (!argument->members_given[i] && param->used)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s.%s` has no value; give one", param->name,
                       param->layout->members[i].name);
    if (block && !binding->param_layout->runtime && !param->written &&
        binding->param_layout->prefix <= LARGEST_INLINE && !kernel_is_native(binding->kernel)) {
        if (argument->kind == SHOAL_ARG_IN) {
            argument->kind = SHOAL_ARG_VALUE;
            argument->shared = 0;
            argument->size = binding->param_layout->prefix;
            argument->host = copy_to_value(arena, argument->host, argument->size);
        }
        binding->variant->by_value = argument->kind == SHOAL_ARG_VALUE;
    }
    if (argument->kind || binding->variant->given)
        return;
    if (param->kind == SHOAL_PARAM_VALUE && (param->optional || !param->used))
        hold_value(arena, argument, binding->param->default_value, param->layout->size);
    else if (param->kind == SHOAL_PARAM_SAMPLER && kernel_is_native(binding->kernel))
        hold_value(arena, argument, NULL, sizeof(uint32_t));
    else if (param->used && !param->optional && param->kind != SHOAL_PARAM_SAMPLER)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is missing: give %s (kernel %s takes %s)",
                   param->name, wanted[param->kind], binding->kernel->signature->info.entry,
                   list_params(arena, binding->kernel));
}

typedef struct ViewAttempt {
    const shoal_kernel *kernel;
    Bound bound;
    const shoal_arg *arg;
    uint32_t param;
} ViewAttempt;

static void attempt_view(Arena *arena, void *state) {
    const ViewAttempt *attempt = state;
    const Signature *signature = attempt->kernel->signature;
    Argument *arguments = attempt->bound.arguments;
    uint32_t param = attempt->param;
    // An earlier attempt may have failed half way.
    for (uint32_t i = next_view(signature, param); i != param; i = next_view(signature, i))
        arguments[i] = (Argument){0};
    arguments[param] = (Argument){.shared = 1};
    bind_one(arena, attempt->kernel, attempt->bound, (Named){param, NO_MEMBER}, attempt->arg);
}

// `given` has what was given for each view. Views that are given several arguments stay apart.
static void bind_views(Arena *arena, const shoal_kernel *kernel, Bound bound,
                       const shoal_arg *given) {
    const Signature *signature = kernel->signature;
    for (uint32_t param = 0; param < signature->info.param_count; param++) {
        if (!given[param].kind)
            continue;
        bool alone = !bound.arguments[param].kind;
        for (uint32_t i = next_view(signature, param); i != param; i = next_view(signature, i))
            alone &= !given[i].kind && !bound.arguments[i].kind;
        if (alone) {
            ViewAttempt attempt = {kernel, bound, &given[param], param};
            try_each_view(arena, signature, &attempt.param, attempt_view, &attempt);
            share_among_views(arena, kernel, bound, attempt.param);
        } else {
            bind_one(arena, kernel, bound, (Named){param, NO_MEMBER}, &given[param]);
        }
    }
}

// Gives the value that stands for it.
static shoal_arg note_round_index(Arena *arena, Bound *bound, Named named, const shoal_param *param,
                                  const shoal_arg *arg) {
    const char *name = arena_string(arena, arg->name ? arg->name : param->name);
    if (param->kind == SHOAL_PARAM_CONSTANT || param->next_view)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s, so it cannot take a round's index; make it a uniform", name,
                   param->next_view ? "a view of a buffer" : "a constant");
    RoundIndex *index = NEW(arena, RoundIndex);
    *index = (RoundIndex){named, name, arg->count, bound->round_indices};
    bound->round_indices = index;
    return SHOAL_NAMED(arg->name, SHOAL_VALUE(0));
}

bool varies_by_round(Bound bound, uint32_t param, uint64_t offset) {
    for (const RoundIndex *index = bound.round_indices; index; index = index->next) {
        Named named = index->named;
        if (named.param == param &&
            (named.member == NO_MEMBER ||
             (offset >= named.offset / 4 * 4 && offset < named.offset + named.layout->size)))
            return true;
    }
    return false;
}

static Bound bind_given(Arena *arena, const shoal_kernel *kernel, ArgList list, bool pipes) {
    uint32_t count = kernel->signature->info.param_count, position = 0;
    arena_check(arena, check_arg_list(list));
    Bound bound = {NEW_ARRAY(arena, Argument, count),
                   arena_copy(arena, kernel->constants, count * sizeof(ParamVariant))};
    shoal_arg *views = kernel->signature->has_views ? NEW_ARRAY(arena, shoal_arg, count) : NULL;
    bool by_binding = views && counts_bindings(arena, kernel, list);
    for (size_t i = 0; i < list.count; i++) {
        shoal_arg arg = arg_at(list, i);
        while (by_binding && position < count && first_view(kernel->signature, position) < position)
            position++;
        if ((unsigned)arg.kind > (pipes ? SHOAL_ARG_ROUND : SHOAL_ARG_LOCAL))
            arena_fail(arena, SHOAL_ERROR_USAGE, "argument %zu is %s", i + 1,
                       arg.kind == SHOAL_ARG_PIPE    ? "a pipe, which only a sequence has"
                       : arg.kind == SHOAL_ARG_ROUND ? "a round's index, which only a sequence has"
                                                     : "of no kind that Shoal knows");
        if (!arg.name && position == count)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT, "too many arguments; kernel %s takes %s",
                       kernel->signature->info.entry, list_params(arena, kernel));
        Named named =
            arg.name ? resolve_name(arena, kernel, arg.name) : (Named){position++, NO_MEMBER};
        if (!arg.kind)
            continue;
        const shoal_param *param = kernel->signature->info.params[named.param];
        if (arg.kind == SHOAL_ARG_ROUND)
            arg = note_round_index(arena, &bound, named, param, &arg);
        if (!views || !param->next_view || named.member != NO_MEMBER)
            bind_one(arena, kernel, bound, named, &arg);
        else if (views[named.param].kind)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is given twice", param->name);
        else
            views[named.param] = arg;
    }
    if (views)
        bind_views(arena, kernel, bound, views);
    bind_refresh_constants(kernel, bound);
    return bound;
}

void bind_refresh_constants(const shoal_kernel *kernel, Bound bound) {
    const shoal_kernel_info *info = &kernel->signature->info;
    for (uint32_t i = 0; i < info->param_count; i++)
        if (info->params[i]->kind == SHOAL_PARAM_CONSTANT && bound.arguments[i].kind) {
            bound.params[i] = (ParamVariant){.given = true};
            memcpy(&bound.params[i].constant, bound.arguments[i].host.data,
                   bound.arguments[i].size);
        }
}

static void check_outputs_apart(Arena *arena, const shoal_kernel *kernel,
                                const Argument *arguments) {
    const shoal_kernel_info *info = &kernel->signature->info;
    for (uint32_t i = 0; i < info->param_count; i++)
        for (uint32_t j = 0; j < i && is_host_output(arguments[i].kind); j++)
            if (is_host_output(arguments[j].kind) &&
                !share_an_argument(&arguments[i], &arguments[j]) &&
                host_arrays_overlap(arguments[i].host, arguments[j].host))
                arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                           "the outputs `%s` and `%s` overlap; give each its own array, or use a "
                           "buffer",
                           info->params[j]->name, info->params[i]->name);
}

Bound bind_args(Arena *arena, const shoal_kernel *kernel, ArgList list, bool pipes) {
    Bound bound = bind_given(arena, kernel, list, pipes);
    for (uint32_t i = 0; i < kernel->signature->info.param_count; i++) {
        ParamBinding binding = param_binding(kernel, bound, i);
        shoal_arg shape;
        if (!binding.argument->kind && binding.param->info.used &&
            find_shape(arena, kernel, bound, list, i, &shape))
            bind_one(arena, kernel, bound, (Named){i, NO_MEMBER, binding.param->info.layout},
                     &shape);
        complete(arena, &binding);
    }
    check_outputs_apart(arena, kernel, bound.arguments);
    return bound;
}

void bind_constants(Arena *arena, shoal_kernel *kernel, ArgList list) {
    const shoal_kernel_info *info = &kernel->signature->info;
    Bound bound = bind_given(arena, kernel, list, false);
    // The kernel's key in the cache holds each constant's number, and follows no description.
    for (size_t i = 0; i < list.count; i++)
        if (arg_at(list, i).flags & SHOAL_ARG_DESCRIBED)
            arena_fail(arena, SHOAL_ERROR_USAGE, "a constant is one number; use SHOAL_VALUE");
    for (uint32_t i = 0; i < info->param_count; i++) {
        if (bound.arguments[i].kind && info->params[i]->kind != SHOAL_PARAM_CONSTANT)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is not a constant; give it at the launch",
                       info->params[i]->name);
        kernel->constants[i] = bound.params[i];
    }
}
