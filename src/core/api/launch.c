// Launches.
#include "core/launch/launch.h"
#include "core/api/api.h"
#include "core/kernel/map.h"
#include "core/launch/call.h"

#include <string.h>

static shoal_status begin_launch(const shoal_kernel *kernel, shoal_launch_options *options,
                                 const shoal_launch_options *given) {
    if (!kernel)
        return context_report(NULL, FAIL_NULL("the kernel"));
    TRY(context_report(kernel->context, READ_OPTIONS(options, given)));
    if (options->ticket)
        *options->ticket = (shoal_ticket){0};
    return SHOAL_OK;
}

shoal_status shoal_launch(shoal_kernel *kernel, uint64_t threads, SHOAL_ARG_LIST) {
    if (!kernel)
        return context_report(NULL, FAIL_NULL("the kernel"));
    shoal_launch_options options = {.threads = {threads}};
    ArgList list = {args, arg_count, arg_stride};
    return context_report(kernel->context, launch_run(kernel, &options, list));
}

shoal_status shoal_launch_with(shoal_kernel *kernel, const shoal_launch_options *given,
                               SHOAL_ARG_LIST) {
    shoal_launch_options options;
    TRY(begin_launch(kernel, &options, given));
    ArgList list = {args, arg_count, arg_stride};
    return context_report(kernel->context, launch_run(kernel, &options, list));
}

shoal_status shoal_prepare(shoal_kernel *kernel, const shoal_launch_options *given, SHOAL_ARG_LIST,
                           shoal_device **device) {
    shoal_launch_options options;
    TRY(begin_launch(kernel, &options, given));
    ArgList list = {args, arg_count, arg_stride};
    return context_report(kernel->context, launch_prepare(kernel, &options, list, device));
}

typedef struct Question {
    shoal_kernel *kernel;
    ArgList args;
    uint64_t *threads;
} Question;

static void answer(Arena *arena, void *state) {
    static const shoal_launch_options inferred = {.threads = {SHOAL_INFER_THREADS}};
    const Question *question = state;
    Call call;
    call_begin(arena, &call, question->kernel, &inferred, question->args, true);
    memcpy(question->threads, call.extent, sizeof call.extent);
}

shoal_status shoal_infer_threads(shoal_kernel *kernel, SHOAL_ARG_LIST, uint64_t threads[3]) {
    if (!kernel || !threads)
        return context_report(NULL, FAIL_NULL(kernel ? "the result" : "the kernel"));
    Question question = {kernel, {args, arg_count, arg_stride}, threads};
    return context_report(kernel->context, arena_try_once(answer, &question));
}

static shoal_status launch_and_release(shoal_kernel *kernel, uint64_t threads, SHOAL_ARG_LIST) {
    shoal_status status = shoal_launch(kernel, threads, args, arg_count, arg_stride);
    kernel_release(kernel);
    return status;
}

shoal_status shoal_run(const char *source, uint64_t threads, SHOAL_ARG_LIST) {
    shoal_kernel *kernel;
    TRY(shoal_kernel_create(source, NULL, &kernel));
    return launch_and_release(kernel, threads, args, arg_count, arg_stride);
}

static shoal_status create_map(const char *body, const shoal_kernel_options *given, ArgList args,
                               shoal_kernel **kernel) {
    shoal_kernel_options options;
    TRY(read_kernel_options(&options, given));
    TRY(check_arg_list(args));
    return body ? kernel_for_map(body, args, &options, kernel) : FAIL_NULL("the map's body");
}

shoal_status shoal_map(const char *body, uint64_t threads, SHOAL_ARG_LIST) {
    shoal_kernel *kernel = NULL;
    TRY(context_report(NULL,
                       create_map(body, NULL, (ArgList){args, arg_count, arg_stride}, &kernel)));
    return launch_and_release(kernel, threads, args, arg_count, arg_stride);
}

shoal_status shoal_kernel_for_map(const char *body, const shoal_kernel_options *options,
                                  SHOAL_ARG_LIST, shoal_kernel **kernel) {
    if (!kernel)
        return context_report(NULL, FAIL_NULL("the result"));
    *kernel = NULL;
    return context_report(
        NULL, create_map(body, options, (ArgList){args, arg_count, arg_stride}, kernel));
}
