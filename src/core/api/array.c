// Matching and repacking a described array without a launch.
#include "core/api/api.h"

#include "core/kernel/bind_array.h"
#include "core/kernel/views.h"
#include "core/memory/copy_threads.h"

#include <inttypes.h>

typedef struct Request {
    const shoal_kernel *kernel;
    const shoal_arg *arg;
    ArrayMatch match;
    Named named;
    // Of a copy.
    uint8_t *bytes;
    uint64_t size;
    Direction direction;
} Request;

static void match_named(Arena *arena, void *state) {
    Request *request = state;
    request->match =
        match_arg(arena, request->kernel, request->named, request->arg, request->arg->name);
}

static void find_match(Arena *arena, void *state) {
    Request *request = state;
    const shoal_arg *arg = request->arg;
    const Signature *signature = request->kernel->signature;
    request->named = resolve_name(arena, request->kernel, arg->name);
    const shoal_param *param = signature->info.params[request->named.param];
    // A buffer is never repacked, so it does not matter which view it fits.
    if (param->next_view && arg->kind == SHOAL_ARG_BUFFER && request->named.member == NO_MEMBER) {
        try_each_view(arena, signature, &request->named.param, match_named, request);
        return;
    }
    if (param->kind != SHOAL_PARAM_TEXTURE) {
        match_named(arena, request);
        return;
    }
    ArrayView view = view_of_array(arena, arg->value.array, arg->data, arg->name);
    request->match = (ArrayMatch){array_in_c_order(arena, view, arg->data, arg->name), view.count,
                                  arg->value.array->rank};
}

static void copy(Arena *arena, void *state) {
    Request *request = state;
    const shoal_arg *arg = request->arg;
    bool packs = request->direction == TO_STAGING;
    if (packs ? !is_host_array(arg->kind) && arg->kind != SHOAL_ARG_VALUE
              : !is_host_output(arg->kind))
        arena_fail(arena, SHOAL_ERROR_USAGE, "`%s` must be a host %s", arg->name,
                   packs ? "array" : "output");
    if (request->size && !request->bytes)
        arena_unwind(arena, FAIL_NULL("the bytes"));
    find_match(arena, request);
    // The last element of an array of a fixed size may come without its padding.
    const shoal_layout *layout = request->named.layout;
    HostArray array = request->match.array;
    bool ends_early = layout->kind == SHOAL_LAYOUT_ARRAY && layout->count &&
                      layout->count == request->match.count;
    if (request->size < (ends_early ? layout->size : array.size))
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "`%s` has %" PRIu64 " bytes in the kernel's layout, and %" PRIu64 " were given",
                   arg->name, array.size, request->size);
    copy_threads_move(request->kernel->context->copy_threads,
                      host_array_part(array, 0, request->size), request->bytes, request->direction);
}

static shoal_status run(void (*work)(Arena *arena, void *state), Request *request) {
    const shoal_arg *arg = request->arg;
    if (!request->kernel || !arg)
        return context_report(NULL, FAIL_NULL(arg ? "the kernel" : "the argument"));
    if (!arg->name || !is_described(arg))
        return context_report(request->kernel->context,
                              FAIL(SHOAL_ERROR_USAGE,
                                   "the argument needs a name and a description; "
                                   "use SHOAL_NAMED and SHOAL_IN_ARRAY"));
    return context_report(request->kernel->context, arena_try_once(work, request));
}

// Python asks before each launch that gives no thread count, so the usual case sets up no arena.
static bool is_plain(Request *request) {
    const shoal_arg *arg = request->arg;
    Named named;
    return request->kernel && arg && arg->name && is_described(arg) &&
           find_name(request->kernel, arg->name, &named) == 1 &&
           match_plain_array(&request->kernel->param_layouts[named.param], arg->value.array,
                             arg->data, &request->match);
}

shoal_status shoal_kernel_match(const shoal_kernel *kernel, const shoal_arg *arg,
                                shoal_match *match) {
    Request request = {kernel, arg};
    if (!is_plain(&request))
        TRY(run(find_match, &request));
    shoal_match ours = {0, request.match.count, request.match.array.size, request.match.rank};
    return context_report(kernel->context, options_write(match, &ours, sizeof ours));
}

shoal_status shoal_kernel_pack(const shoal_kernel *kernel, const shoal_arg *arg, void *bytes,
                               uint64_t size) {
    return run(copy, &(Request){kernel, arg, .bytes = bytes, size, TO_STAGING});
}

shoal_status shoal_kernel_unpack(const shoal_kernel *kernel, const shoal_arg *arg,
                                 const void *bytes, uint64_t size) {
    return run(copy, &(Request){kernel, arg, .bytes = (uint8_t *)bytes, size, FROM_STAGING});
}
