#include "stopwatch.h"

#include "core/device/device.h"

#include <string.h>

enum { MOST_PIPELINES = 256 };

Stopwatch stopwatch;

static const Backend *real;
static Backend wrapped;
static struct {
    _Atomic(void *) handle;
    Kind kind;
} pipelines[MOST_PIPELINES];
static atomic_uint pipeline_count;
static double clock_now, stamps[TIMESTAMP_SLOTS];

static void *pipeline_create(Arena *arena, void *device, const Program *program, Bytes *binary) {
    Choices choices = program->variant->choices;
    Kind kind = choices.as_written ? AS_WRITTEN : program->hot ? OFFER : GUESS;
    stopwatch.compiles[kind]++;
    while (kind != GUESS && stopwatch.holds_rivals)
        thread_sleep(1000000);
    if (kind != GUESS && stopwatch.refuses_rivals)
        arena_fail(arena, SHOAL_ERROR_DRIVER, "the test's compiler refuses it");
    void *handle = real->pipeline_create(arena, device, program, binary);
    unsigned index = pipeline_count++ % MOST_PIPELINES;
    pipelines[index].kind = kind;
    pipelines[index].handle = handle;
    return handle;
}

// The newest first, since an address may be used again.
static Kind kind_of(const void *handle) {
    for (unsigned i = pipeline_count; i--;)
        if (pipelines[i % MOST_PIPELINES].handle == handle)
            return pipelines[i % MOST_PIPELINES].kind;
    return GUESS;
}

static shoal_status execute(void *device, const Command *command) {
    if (command->kind == COMMAND_DISPATCH) {
        stopwatch.last = kind_of(command->dispatch.pipeline);
        stopwatch.dispatches[stopwatch.last]++;
        clock_now += stopwatch.seconds[stopwatch.last];
    }
    if (command->kind == COMMAND_TIMESTAMP) {
        stopwatch.timestamps++;
        stamps[command->timestamp] = clock_now;
    }
    return real->execute(device, command);
}

static shoal_status record(void *device, const Command *commands, size_t count, void **recording) {
    for (size_t i = 0; i < count; i++)
        if (commands[i].kind == COMMAND_DISPATCH)
            stopwatch.last = kind_of(commands[i].dispatch.pipeline);
    return real->record(device, commands, count, recording);
}

static shoal_status elapsed(void *device, uint32_t from, uint32_t to, double *seconds) {
    TRY(real->elapsed(device, from, to, seconds));
    *seconds = stamps[to] - stamps[from];
    return SHOAL_OK;
}

void stopwatch_attach(shoal_device *device) {
    real = device->backend;
    wrapped = *real;
    wrapped.pipeline_create = pipeline_create;
    wrapped.execute = execute;
    wrapped.record = real->record ? record : NULL;
    wrapped.elapsed = elapsed;
    device->backend = &wrapped;
    device->adapter.watchdog = false; // whose pacing would go by the made-up times too
    for (Kind kind = 0; kind < KINDS; kind++)
        stopwatch.compiles[kind] = stopwatch.dispatches[kind] = 0;
    stopwatch.timestamps = 0;
}
