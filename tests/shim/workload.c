#include "shim/workload.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#define TRY(call) \
    do { \
        shoal_status tried = (call); \
        if (tried) \
            return tried; \
    } while (0)

enum { COUNT = 1003, FILLED = 7, REPLAYS = 3, THREADS = 4 };

// A vertex kernel, so that it runs on devices without compute shaders too.
static const char source[] = "#version 300 es\n"
                             "in uint before; flat out uint after; uniform uint gain;\n"
                             "void main() { after = before + gain + uint(gl_VertexID); }\n";

WorkloadSettings workload_settings = {source, SHOAL_LANGUAGE_GLSL_VERTEX};

typedef struct Workload {
    shoal_context *context;
    shoal_device *device;
    shoal_kernel *kernel;
    shoal_buffer *buffers[2];
    shoal_sequence *sequence;
} Workload;

shoal_status open_backend(const char *cache, shoal_context **context, shoal_device **device) {
    shoal_context_options options = {sizeof options, backend_name, cache};
    assert_ok(shoal_context_create(&options, context));
    return shoal_device_find(&(shoal_device_query){sizeof(shoal_device_query), *context}, device);
}

void close_backend(shoal_context *context) {
    shoal_context_destroy(context);
    assert_int_equal(shim.objects, 0);
    assert_int_equal(shim.complaints, 0);
}

static bool is_after(const uint32_t *values, uint32_t start, uint32_t steps) {
    bool right = true;
    for (uint32_t i = 0; i < COUNT; i++)
        right &= values[i] == start + steps * (i + 2);
    return right;
}

static shoal_status step_host_array(const Workload *work, uint32_t *values) {
    return shoal_launch(work->kernel, COUNT,
                        SHOAL_ARGS(SHOAL_NAMED("before", SHOAL_IN(values, COUNT)),
                                   SHOAL_NAMED("after", SHOAL_OUT(values, COUNT)),
                                   SHOAL_NAMED("gain", SHOAL_VALUE(2))));
}

#define STEP_FROM(work, from) \
    SHOAL_ARGS(SHOAL_NAMED("before", SHOAL_BUFFER((work)->buffers[from])), \
               SHOAL_NAMED("after", SHOAL_BUFFER((work)->buffers[1 - (from)])), \
               SHOAL_NAMED("gain", SHOAL_VALUE(2)))

static shoal_status replay(Workload *work) {
    shoal_sequence_options options = {sizeof options, work->context, work->device};
    shoal_launch_options launch = {.size = sizeof launch, .threads = {COUNT}, .dimensions = 1};
    TRY(shoal_sequence_create(&options, &work->sequence));
    for (int from = 0; from < 2; from++)
        TRY(shoal_sequence_add(work->sequence, NULL, work->kernel, &launch, STEP_FROM(work, from)));
    for (int i = 0; i < REPLAYS; i++)
        TRY(shoal_sequence_run(work->sequence, NULL, SHOAL_NO_ARGS));
    return SHOAL_OK;
}

static shoal_status compile(Workload *work) {
    shoal_kernel_options options = {sizeof options, work->context, workload_settings.language};
    return shoal_kernel_create(workload_settings.source, &options, &work->kernel);
}

static shoal_status run(Workload *work, uint32_t rounds) {
    TRY(compile(work));
    uint32_t values[COUNT] = {0};
    TRY(step_host_array(work, values));
    assert_true(is_after(values, 0, 1));

    shoal_buffer_options options = {sizeof options, work->context, work->device};
    for (int i = 0; i < 2; i++)
        TRY(shoal_buffer_create(values, sizeof values, &options, &work->buffers[i]));
    TRY(shoal_buffer_fill(work->buffers[1], 0, FILLED, sizeof values, NULL));
    TRY(shoal_buffer_copy(work->buffers[0], 0, work->buffers[1], 0, sizeof values, NULL));
    double seconds = -1;
    shoal_launch_options timed = {
        .size = sizeof timed, .threads = {COUNT}, .dimensions = 1, .device_seconds = &seconds};
    shoal_status status = shoal_launch_with(work->kernel, &timed, STEP_FROM(work, 0));
    for (uint32_t i = 1; i < 2 * rounds && !status; i++)
        status = shoal_launch(work->kernel, COUNT, STEP_FROM(work, i % 2));
    if (!status)
        status = replay(work);
    if (status) {
        shoal_finish(work->device, SHOAL_FOREVER); // `seconds` is borrowed until then
        return status;
    }
    TRY(shoal_finish(work->device, SHOAL_FOREVER));
    assert_true((seconds >= 0 && seconds < 60) || (shim.failed && isnan(seconds)));
    TRY(shoal_buffer_read(work->buffers[0], 0, values, sizeof values, NULL));
    assert_true(is_after(values, FILLED, 2 * (rounds + REPLAYS)));
    return SHOAL_OK;
}

shoal_status run_workload(shoal_context *context, shoal_device *device, uint32_t rounds) {
    Workload work = {context, device};
    shoal_status status = run(&work, rounds);
    shoal_sequence_destroy(work.sequence);
    shoal_buffer_destroy(work.buffers[0]);
    shoal_buffer_destroy(work.buffers[1]);
    shoal_kernel_destroy(work.kernel);
    return status || !workload_settings.more ? status : workload_settings.more(context, device);
}

static void restart_shim(const char *hidden) {
    shim.hidden = hidden;
    shim.failed = false;
    shim.failing_call = 0;
    for (int i = 0; i < SHIM_MAX_FUNCTIONS; i++)
        shim.calls[i] = 0;
}

static void check_rounds(const char *hidden, const char *cache, uint32_t rounds) {
    restart_shim(hidden);
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend(cache, &context, &device));
    assert_ok(run_workload(context, device, rounds));
    close_backend(context);
}

void check_workload(const char *hidden, const char *cache) {
    check_rounds(hidden, cache, 300);
}

void check_no_device(const char *hidden, const char *message) {
    restart_shim(hidden);
    shoal_context *context;
    shoal_device *device;
    assert_fails(open_backend("", &context, &device), SHOAL_ERROR_NO_DEVICE, message);
    close_backend(context);
}

static void *step_repeatedly(void *work) {
    enum { STEPS = 50 };
    uint32_t values[COUNT] = {0};
    for (int i = 0; i < STEPS; i++) {
        if (step_host_array(work, values))
            return NULL;
    }
    return is_after(values, 0, STEPS) ? work : NULL;
}

void check_threads(const char *hidden) {
    restart_shim(hidden);
    Workload work = {0};
    assert_ok(open_backend("", &work.context, &work.device));
    assert_ok(compile(&work));
    pthread_t threads[THREADS];
    void *results[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, step_repeatedly, &work), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &results[i]);
    for (int i = 0; i < THREADS; i++)
        assert_non_null(results[i]);
    shoal_kernel_destroy(work.kernel);
    close_backend(work.context);
}

// Shoal may get round a failure. If it does not, it must name it, and work again unless the device
// is lost.
static void check_failure(const char *hidden, int function, int call) {
    restart_shim(hidden);
    shim.failing_function = function;
    shim.failing_call = call;
    shoal_context *context;
    shoal_device *device = NULL;
    shoal_status status = open_backend("", &context, &device);
    if (!status)
        status = run_workload(context, device, 2);
    if (status && (!shim.failed || !strstr(shoal_error(), "could not")))
        fail_msg("call %d of %s: %s", call, shim.names[function], shoal_error());
    if (status && device && run_workload(context, device, 2) && !shim.loses_device &&
        !strstr(shoal_error(), "was lost"))
        fail_msg("after call %d of %s: %s", call, shim.names[function], shoal_error());
    close_backend(context);
}

void check_failures(const char *hidden, bool loses_device, int most_calls) {
    check_rounds(hidden, "", 2);
    int calls[SHIM_MAX_FUNCTIONS], failures = 0;
    for (int i = 0; i < SHIM_MAX_FUNCTIONS; i++)
        calls[i] = shim.calls[i];
    shim.loses_device = loses_device;
    for (int function = 0; function < SHIM_MAX_FUNCTIONS; function++) {
        for (int call = 1; call <= calls[function] && call <= most_calls; call++) {
            check_failure(hidden, function, call);
            failures += shim.failed;
        }
    }
    shim.loses_device = false;
    restart_shim(NULL);
    assert_true(failures > 0);
}
