// The built-in operations.
#include "core/operations/operations.h"
#include "core/api/api.h"
#include "core/operations/bins.h"
#include "core/operations/elements.h"
#include "core/operations/operator.h"
#include "core/sequence/sequence.h"

#include <string.h>

// The options that only some operations have a use for.
enum {
    TAKES_COUNT = 1 << 0,
    TAKES_EXPRESSION = 1 << 1,
    TAKES_AXIS = 1 << 2,
    TAKES_EXCLUSIVE = 1 << 3,
    TAKES_DESCENDING = 1 << 4,
    TAKES_NORMAL = 1 << 5
};

static shoal_status check_options(const Operation *op, uint32_t takes) {
    const shoal_operation_options *options = &op->options;
    const struct {
        bool given;
        uint32_t flag;
        const char *name;
    } uses[] = {
        {options->count != 0, TAKES_COUNT, "count"},
        {options->expression != NULL, TAKES_EXPRESSION, "expression"},
        {options->axis_length != 0, TAKES_AXIS, "axis_length"},
        {options->axis_stride != 0, TAKES_AXIS, "axis_stride"},
        {options->exclusive, TAKES_EXCLUSIVE, "exclusive"},
        {options->descending, TAKES_DESCENDING, "descending"},
        {options->normal, TAKES_NORMAL, "normal"},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].given && !(takes & uses[i].flag))
            return FAIL(SHOAL_ERROR_USAGE, "%s has no use for the option `%s`; leave it out",
                        op->name, uses[i].name);
    if (!shoal_type_size(options->type))
        return FAIL(SHOAL_ERROR_USAGE, "the option `type` is not one of Shoal's types");
    if (options->name && !options->sequence)
        return FAIL(SHOAL_ERROR_USAGE, "`name` is that of a pass, so give `sequence` too");
    return SHOAL_OK;
}

static shoal_status take_from_sequence(shoal_operation_options *options) {
    const shoal_sequence *sequence = options->sequence;
    if (sequence->running)
        return FAIL(SHOAL_ERROR_USAGE,
                    "the sequence is running; add to it once the signal handler has returned");
    if (options->device || options->ticket ||
        (options->context && options->context != sequence->context))
        return FAIL(SHOAL_ERROR_USAGE,
                    "a pass has no context, device or ticket of its own; the sequence has them");
    options->context = sequence->context;
    options->device = sequence->device;
    return SHOAL_OK;
}

// With no context or device given, it is that of the buffers.
static shoal_context *context_of_buffers(ArgList args) {
    for (size_t i = 0; i < args.count; i++) {
        shoal_arg arg = arg_at(args, i);
        if ((arg.kind == SHOAL_ARG_BUFFER || arg.kind == SHOAL_ARG_RANGE) && arg.data)
            return ((const shoal_buffer *)arg.data)->context;
    }
    return NULL;
}

static shoal_status begin(Operation *op, const shoal_operation_options *given, uint32_t takes) {
    shoal_operation_options *options = &op->options;
    TRY(READ_OPTIONS(options, given));
    TRY(check_arg_list(op->args));
    TRY(check_options(op, takes));
    if (options->sequence)
        TRY(take_from_sequence(options));
    if (!options->context && !options->device)
        options->context = context_of_buffers(op->args);
    if (options->ticket)
        *options->ticket = (shoal_ticket){0};
    return context_resolve(&options->context, options->device);
}

static shoal_status run(Operation op, OperationWork work, const shoal_operation_options *given,
                        uint32_t takes) {
    shoal_status status = begin(&op, given, takes);
    return context_report(op.options.context, status ? status : operation_run(&op, work));
}

#define OPERATION(name, ...) \
    (Operation) { \
        name, .args = {args, arg_count, arg_stride}, .request = __VA_ARGS__ \
    }
#define WITH_TEXT(name, text) OPERATION(name, text, .request_size = strlen(text) + 1)
#define WITH_VALUE(name, value) OPERATION(name, &(value), .request_size = sizeof(value))

shoal_status shoal_reduce(const char *combine, const shoal_operation_options *options,
                          SHOAL_ARG_LIST) {
    if (!combine)
        return context_report(NULL, FAIL_NULL("the operator"));
    return run(WITH_TEXT("reduce", combine), run_reduce, options,
               TAKES_COUNT | TAKES_EXPRESSION | TAKES_AXIS);
}

shoal_status shoal_scan(const char *combine, const shoal_operation_options *options,
                        SHOAL_ARG_LIST) {
    if (!combine)
        return context_report(NULL, FAIL_NULL("the operator"));
    return run(WITH_TEXT("scan", combine), run_scan, options,
               TAKES_COUNT | TAKES_EXPRESSION | TAKES_EXCLUSIVE);
}

shoal_status shoal_sort(const shoal_operation_options *options, SHOAL_ARG_LIST) {
    return run(WITH_TEXT("sort", ""), run_sort, options, TAKES_COUNT | TAKES_DESCENDING);
}

shoal_status shoal_argsort(const shoal_operation_options *options, SHOAL_ARG_LIST) {
    return run(WITH_TEXT("argsort", ""), run_argsort, options, TAKES_COUNT | TAKES_DESCENDING);
}

shoal_status shoal_select(const char *condition, const shoal_operation_options *options,
                          SHOAL_ARG_LIST) {
    if (!condition)
        return context_report(NULL, FAIL_NULL("the condition"));
    return run(WITH_TEXT("select", condition), run_select, options, TAKES_COUNT);
}

shoal_status shoal_histogram(double low, double high, const shoal_operation_options *options,
                             SHOAL_ARG_LIST) {
    BinRange range = {low, high};
    return run(WITH_VALUE("histogram", range), run_histogram, options,
               TAKES_COUNT | TAKES_EXPRESSION);
}

shoal_status shoal_random(uint64_t seed, const shoal_operation_options *options, SHOAL_ARG_LIST) {
    return run(WITH_VALUE("random", seed), run_random, options, TAKES_NORMAL);
}

shoal_status shoal_matmul(const shoal_product *product, const shoal_operation_options *options,
                          SHOAL_ARG_LIST) {
    if (!product)
        return context_report(NULL, FAIL_NULL("the product's sizes"));
    return run(OPERATION("matmul", product), run_matmul, options, 0);
}

typedef struct Answers {
    shoal_type *type;
    uint64_t *count;
} Answers;

static void describe_input(Operation *op) {
    const Answers *answers = op->request;
    Elements elements = read_elements(op, IDENTITY_NAME, NULL);
    *answers->type = elements.type;
    *answers->count = elements.count;
}

shoal_status shoal_operation_input(const shoal_operation_options *options, SHOAL_ARG_LIST,
                                   shoal_type *type, uint64_t *count) {
    if (!type || !count)
        return context_report(NULL, FAIL_NULL("the result"));
    Answers answers = {type, count};
    return run(OPERATION("the operation", &answers), describe_input, options, UINT32_MAX);
}
