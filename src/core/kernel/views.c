#include "core/kernel/views.h"

#include "core/kernel/bind_array.h"

uint32_t first_view(const Signature *signature, uint32_t param) {
    uint32_t first = param;
    for (uint32_t i = next_view(signature, param); i != param; i = next_view(signature, i))
        first = MIN(first, i);
    return first;
}

// Arguments that reach every required parameter, at one for each block, are read that way.
bool counts_bindings(Arena *arena, const shoal_kernel *kernel, ArgList list) {
    const shoal_kernel_info *info = &kernel->signature->info;
    bool named[MAX_PARAMS] = {0};
    uint32_t positions = 0;
    for (size_t i = 0; i < list.count; i++) {
        const char *name = arg_at(list, i).name;
        if (name)
            named[resolve_name(arena, kernel, name).param] = true;
        else
            positions++;
    }
    for (uint32_t i = positions; i < info->param_count; i++)
        if (info->params[i]->used && !info->params[i]->optional && !named[i])
            return true;
    return false;
}

void try_each_view(Arena *arena, const Signature *signature, uint32_t *param,
                   void (*attempt)(Arena *arena, void *state), void *state) {
    uint32_t start = *param;
    do {
        if (arena_try(arena, attempt, state) == SHOAL_OK)
            return;
        *param = next_view(signature, *param);
    } while (*param != start);
    attempt(arena, state);
}

void share_among_views(Arena *arena, const shoal_kernel *kernel, Bound bound, uint32_t param) {
    const Signature *signature = kernel->signature;
    Argument *given = &bound.arguments[param];
    // Values are never written, so each view may as well have its own.
    uint8_t shared = given->kind == SHOAL_ARG_VALUE ? 0 : param + 1;
    given->shared = 0;
    for (uint32_t i = next_view(signature, param); i != param; i = next_view(signature, i)) {
        if (!signature->params[i].info.used)
            continue;
        ParamBinding view = param_binding(kernel, bound, i);
        given->shared = shared;
        *view.argument = *given;
        view.argument->stride = view.param_layout->stride;
        view.argument->follows = true;
        if (!given->pipe)
            check_array_size(arena, &view, given->size);
        if (!shared && !view.param_layout->runtime)
            view.argument->size = view.argument->host.size = view.param_layout->prefix;
    }
}
