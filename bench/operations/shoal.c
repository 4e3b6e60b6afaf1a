// Shoal's operations, through the public calls. Each call finds its own scratch memory.
#include "library.h"

static shoal_operation_options options;
static shoal_buffer *input, *output, *kept;

static void check(shoal_status status) {
    if (status)
        fail("%s", shoal_error());
}

static bool open_device(const char *device, const uint32_t *words, size_t count) {
    if (shoal_device_find(&(shoal_device_query){.name = device}, &options.device))
        return false;
    shoal_buffer_options there = {.device = options.device};
    check(shoal_buffer_create(words, count * sizeof *words, &there, &input));
    check(shoal_buffer_create(NULL, count * sizeof *words, &there, &output));
    check(shoal_buffer_create(NULL, sizeof *words, &there, &kept));
    return true;
}

static void call(Job job, shoal_arg x, shoal_arg result) {
    x.type = job == HISTOGRAM ? SHOAL_TYPE_U8 : SHOAL_TYPE_U32;
    switch (job) {
    case SUM:
        check(shoal_reduce("+", &options, SHOAL_ARGS(x, result)));
        break;
    case SCAN:
        check(shoal_scan("+", &options, SHOAL_ARGS(x, result)));
        break;
    case SELECT:
        check(shoal_select("x[i] < limit", &options,
                           SHOAL_ARGS(x, result, SHOAL_BUFFER(kept),
                                      SHOAL_NAMED("limit", SHOAL_VALUE(SELECTED_BELOW)))));
        break;
    case HISTOGRAM:
        check(shoal_histogram(0, BINS, &options, SHOAL_ARGS(x, result)));
        break;
    case SORT:
        check(shoal_sort(&options, SHOAL_ARGS(x, result)));
        break;
    }
}

static void start(Job job, size_t count) {
    call(job, SHOAL_RANGE(input, 0, count * sizeof(uint32_t)),
         SHOAL_RANGE(output, 0, result_length(job, count) * sizeof(uint32_t)));
}

static void wait(void) {
    check(shoal_finish(options.device, -1));
}

static uint32_t read_result(uint32_t *result, size_t count) {
    uint32_t number;
    check(shoal_buffer_read(output, 0, result, count * sizeof *result, NULL));
    check(shoal_buffer_read(kept, 0, &number, sizeof number, NULL));
    return number;
}

static void round_trip(Job job, const uint32_t *words, uint32_t *result, size_t count) {
    call(job, SHOAL_IN(words, count), SHOAL_OUT(result, result_length(job, count)));
}

static void close_device(void) {
    shoal_buffer_destroy(input);
    shoal_buffer_destroy(output);
    shoal_buffer_destroy(kept);
}

const Library shoal_library = {open_device, start, wait, read_result, round_trip, close_device};
